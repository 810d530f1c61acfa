"""The likelihood of a series' coefficients, beneath a level and a season that wander.

    y_t = base_t + x_t·β        or        y_t = base_t × exp(x_t·β)

The base is forecast one step ahead by exponential smoothing. The same filter is run over the
regressors, and Gauss–Newton steps on what it leaves give β, as in a regression with ARIMA errors.
Errors are weighted as by a likelihood with heavy tails, so a value that no regressor explains
together with others of its kind is set aside.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints, kernel, subroutine
from narrows.forecasting.effects._smoothing import choose_filter, holt_winters

#: No effect multiplies by more than e to this power, or divides by more.
LARGEST_LOG = 6
#: A value that effects have cut to under this share, as by a closure, says nothing of the rest.
LEAST_FACTOR = 0.12
# Beyond this many standard deviations, an error counts linearly.
_HUBER = 2.5
# Beyond this many robust deviations, an error counts the less the larger it is.
_GROSS = 5.0
# The robust deviation is found in this many rounds...
_SCALE_ROUNDS = 12
# ...from errors that are clipped at this many deviations...
_CLIP = 1.5
# ...and whose mean size is then this many, if they are normal.
_CLIPPED_MEAN = 0.739
# It is at least this share of the plain deviation.
_LEAST_DEVIATION = 0.01
# Forecasts look several steps ahead, so errors are freed only of what lingers for this many...
_MOST_LINGERING = 4
# ...where the series can afford it: each takes this many values.
_VALUES_PER_LINGERING = 250
# A value counts towards its series' size as no more than this many times this quantile of them.
_LARGEST_SIZE = 20
_SIZE_QUANTILE = 0.9
# No series is taken to be less noisy than this share of its size.
_LEAST_NOISE = 1e-4
# No count is taken to have a smaller mean than this share of the series' size.
_LEAST_MEAN = 0.01
# A series with fewer errors than this says nothing of its coefficients.
_LEAST_ERRORS = 3


class Data(NamedTuple):
    """Series end to end, each of about size 1, and their regressors.

    Attributes
    ----------
    y : (rows,)
    offsets : (series + 1,)
    x : (rows, columns)
    ratio : (series,)
        Whether effects multiply.
    sizes : (series,)
        By which the series were divided.
    autoregressive
        Whether errors may linger.
    """

    y: Floats
    offsets: Ints
    x: Floats
    ratio: NDArray[np.bool_]
    sizes: Floats
    season: int
    autoregressive: bool

    @classmethod
    def of(
        cls, y: Floats, offsets: Ints, x: Floats, ratio: bool, season: int, autoregressive: bool
    ) -> Self:
        """`ratio` says whether effects multiply the series that are positive throughout."""
        series = owners(offsets)
        every = range(len(offsets) - 1)
        magnitudes = pd.Series(np.where(y == 0, np.nan, abs(y))).groupby(series)
        limits = _LARGEST_SIZE * magnitudes.quantile(_SIZE_QUANTILE).fillna(0).reindex(every)
        limits = limits.to_numpy()[series]
        own = pd.Series(y.clip(-limits, limits)).groupby(series).agg(["min", "mean", "std"])
        low, mean, deviation = own.reindex(every).to_numpy().T
        sizes = np.where(low < 0, deviation, mean)
        sizes = np.where(sizes > 0, sizes, 1)
        # An empty series has no size to add to.
        ratios = (low == 0) | np.isnan(low) | ((low > 0) & ratio)
        x = np.ascontiguousarray(x)
        return cls(y / sizes[series], offsets, x, ratios, sizes, season, autoregressive)

    def without_effects(self, coefficients: Floats) -> Floats:
        """The values (rows,) less the effects of `coefficients` (series, columns)."""
        series = owners(self.offsets)
        effects = np.vecdot(self.x, coefficients[series])
        factors = np.exp(effects.clip(-LARGEST_LOG, LARGEST_LOG))
        return np.where(self.ratio[series], self.y / factors, self.y - effects)


class Likelihood(NamedTuple):
    """The quadratic β·score − β·information·β / 2 that stands for each log-likelihood.

    Attributes
    ----------
    information : (series, columns, columns)
    scores : (series, columns)
    weights : (rows,)
        How much each value counts: 0 for a blank, and less than 1 for an outlier.
    misfit : (series,)
        The mean size of the one-step errors, in the units of `y`.
    """

    information: Floats
    scores: Floats
    weights: Floats
    misfit: Floats

    @classmethod
    def flat(cls, data: Data) -> Self:
        count = len(data.ratio)
        width = data.x.shape[1]
        return cls(
            information=np.zeros((count, width, width)),
            scores=np.zeros((count, width)),
            weights=np.where(np.isnan(data.y), 0.0, 1.0),
            misfit=np.zeros(count),
        )


@kernel
def linearise(data: Data, coefficients: Floats, robust: bool, out: Likelihood) -> None:
    """Update `out` to hold near `coefficients` (series, columns). `robust` reweighs outliers."""
    season = np.zeros(data.season)
    for i, ratio in enumerate(data.ratio):
        rows = slice(data.offsets[i], data.offsets[i + 1])
        y = data.y[rows]
        x = data.x[rows]
        weights = out.weights[rows]
        steps, width = x.shape

        effects = np.zeros(steps)
        base = np.zeros(steps)
        gains = np.zeros(steps)
        _take_out_effects(y, x, coefficients[i], weights, ratio, effects, base, gains)
        forecasts = np.zeros(steps)
        gain, period, correlation = choose_filter(
            base, gains, ratio, data.autoregressive, season, forecasts
        )
        cycle = season[:period]
        start = holt_winters(base, gains, gain, cycle, ratio, forecasts)

        for t in range(steps):
            forecasts[t] = forecasts[t] * effects[t] if ratio else forecasts[t] + effects[t]
        out.misfit[i] = _misfit(y[start:], forecasts[start:], weights[start:], correlation)

        errors = np.zeros(steps)
        sensitivity = np.zeros(steps)
        _standardise(y, forecasts, weights, start, ratio, errors, sensitivity)
        gross = _GROSS * _robust_deviation(errors, y)
        response = np.zeros(steps)
        for t in range(steps):
            if sensitivity[t] > 0:
                weight = _weight(errors[t], errors[t], gross) if robust else weights[t]
                sensitivity[t] *= np.sqrt(weight)
                response[t] = np.sqrt(weight) * errors[t]
                if robust:
                    # An error like the last ones says that the level has moved: the filter follows.
                    weights[t] = _weight(errors[t], _jump(errors, t), gross)

        jacobian = np.zeros((width, steps))
        column = np.zeros(steps)
        for k in range(width):
            for t in range(steps):
                column[t] = x[t, k]
            holt_winters(column, gains, gain, cycle, np.bool_(False), forecasts)
            for t in range(steps):
                jacobian[k, t] = sensitivity[t] * (column[t] - forecasts[t])
                response[t] += jacobian[k, t] * coefficients[i, k]
        if correlation > 0:
            lingering = min(max(steps / _VALUES_PER_LINGERING, 1.0), _MOST_LINGERING)
            _whiten(response, correlation**lingering)
            for k in range(width):
                _whiten(jacobian[k], correlation**lingering)
        if steps and width:
            np.dot(jacobian, jacobian.T, out.information[i])
            np.dot(jacobian, response, out.scores[i])


@subroutine
def _weight(error: float, jump: float, gross: float) -> float:
    """Huber's weight, which falls faster, as Student's does, where `jump` is beyond `gross`."""
    return min(1, _HUBER / (abs(error) + 1e-12)) * min(1, gross / (abs(jump) + 1e-12))


@subroutine
def _jump(errors: Floats, t: int) -> float:
    """How far an error is from the two before it, or from 0 if that is nearer."""
    if t < 2 or np.isnan(errors[t - 1] + errors[t - 2]):
        return abs(errors[t])
    furthest = max(abs(errors[t] - errors[t - 1]), abs(errors[t] - errors[t - 2]))
    return min(abs(errors[t]), furthest)


@subroutine
def _whiten(values: Floats, correlation: float) -> None:
    """Take from each value what an autoregression expects of it, keeping its variance."""
    scale = 1 / np.sqrt(1 - correlation**2)
    for t in range(len(values) - 1, 0, -1):
        values[t] = scale * (values[t] - correlation * values[t - 1])


@subroutine
def _robust_deviation(errors: Floats, y: Floats) -> float:
    """The standard deviation of the bulk of the errors, from their clipped mean size.

    Zeros are left out: where most values are 0, every sale would be an outlier.
    """
    deviation = 1.0
    for _ in range(_SCALE_ROUNDS):
        total = 0.0
        count = 0
        for t in range(len(y)):
            if y[t] != 0 and not np.isnan(errors[t]):
                total += min(abs(errors[t]), _CLIP * deviation)
                count += 1
        deviation = total / max(count, 1) / _CLIPPED_MEAN
    return max(deviation, _LEAST_DEVIATION)


@subroutine
def _take_out_effects(
    y: Floats,
    x: Floats,
    coefficients: Floats,
    weights: Floats,
    ratio: np.bool_,
    effects: Floats,
    base: Floats,
    gains: Floats,
) -> None:
    """Fill `effects`, the `base` that they leave of `y`, and how far each may move the filter."""
    for t in range(len(y)):
        total = 0.0
        for k in range(len(coefficients)):
            total += x[t, k] * coefficients[k]
        if ratio:
            effects[t] = np.exp(min(max(total, -LARGEST_LOG), LARGEST_LOG))
            # A value that a small factor has cut down says little of the base.
            gains[t] = weights[t] * min(effects[t], 1)
        else:
            effects[t] = total
            gains[t] = weights[t]
        if weights[t] > 0:
            base[t] = y[t] / effects[t] if ratio else y[t] - effects[t]


@subroutine
def _standardise(
    y: Floats,
    forecasts: Floats,
    weights: Floats,
    start: int,
    ratio: np.bool_,
    errors: Floats,
    sensitivity: Floats,
) -> None:
    """Fill `errors` in standard deviations, and how many of those a unit of effect makes."""
    squares = 0.0
    count = 0
    for t in range(len(y)):
        errors[t] = np.nan
        if t >= start and weights[t] > 0:
            # A count's variance is its mean. Taken halfway to the value, no step overshoots.
            variance = max((forecasts[t] + y[t]) / 2, _LEAST_MEAN) if ratio else 1.0
            sensitivity[t] = np.sqrt(variance)
            errors[t] = (y[t] - forecasts[t]) / sensitivity[t]
            squares += weights[t] * errors[t] ** 2
            count += 1
    noise = np.sqrt(squares / max(count, 1)) + _LEAST_NOISE
    for t in range(len(y)):
        errors[t] /= noise
        sensitivity[t] = sensitivity[t] / noise if count >= _LEAST_ERRORS else 0.0


@subroutine
def _misfit(y: Floats, forecasts: Floats, weights: Floats, correlation: float) -> float:
    """The mean size of the errors, less what lingers from the step before."""
    total = 0.0
    count = 0
    previous = 0.0
    for t in range(len(y)):
        if weights[t] > 0:
            error = y[t] - forecasts[t]
            total += abs(error - correlation * previous)
            count += 1
            previous = weights[t] * error
    return total / max(count, 1)
