"""The likelihood of a series' coefficients, beneath a level and a season that wander.

    y_t = base_t + x_t·β        or        y_t = base_t × exp(x_t·β)

The base is forecast one step ahead by exponential smoothing. The same filter is run over the
regressors, and Gauss–Newton steps on what it leaves give β, as in a regression with ARIMA errors.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, kernel, subroutine
from narrows.forecasting.effects._smoothing import choose_filter, holt_winters

#: No effect multiplies by more than e to this power, or divides by more.
LARGEST_LOG = 6
# Beyond this many standard deviations, an error counts linearly.
_HUBER = 2.5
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
    """

    y: Floats
    offsets: Ints
    x: Floats
    ratio: NDArray[np.bool_]
    season: int


class Likelihood(NamedTuple):
    """The quadratic β·score − β·information·β / 2 that stands for each log-likelihood.

    Attributes
    ----------
    information : (series, columns, columns)
    scores : (series, columns)
    weights : (rows,)
        How much each value counts: 0 for a blank, and less than 1 for an outlier.
    errors : (rows,)
        One-step errors in standard deviations; NaN where there is none.
    misfit : (series,)
        Their mean size, in the units of `y`.
    """

    information: Floats
    scores: Floats
    weights: Floats
    errors: Floats
    misfit: Floats

    @classmethod
    def flat(cls, data: Data) -> Self:
        count = len(data.ratio)
        width = data.x.shape[1]
        return cls(
            information=np.zeros((count, width, width)),
            scores=np.zeros((count, width)),
            weights=np.where(np.isnan(data.y), 0.0, 1.0),
            errors=np.zeros(len(data.y)),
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
        errors = out.errors[rows]
        steps, width = x.shape

        effects = np.zeros(steps)
        base = np.zeros(steps)
        gains = np.zeros(steps)
        _take_out_effects(y, x, coefficients[i], weights, ratio, effects, base, gains)
        forecasts = np.zeros(steps)
        gain, period = choose_filter(base, gains, season, ratio, forecasts)
        cycle = season[:period]
        start = holt_winters(base, gains, gain, cycle, ratio, forecasts)

        sensitivity = np.zeros(steps)
        out.misfit[i] = _standardise(
            y, forecasts, effects, weights, start, ratio, errors, sensitivity
        )
        response = np.zeros(steps)
        for t in range(steps):
            if sensitivity[t] > 0:
                weights[t] = min(1, _HUBER / (abs(errors[t]) + 1e-12)) if robust else 1.0
                sensitivity[t] *= np.sqrt(weights[t])
                response[t] = np.sqrt(weights[t]) * errors[t]

        jacobian = np.zeros((width, steps))
        column = np.zeros(steps)
        for k in range(width):
            for t in range(steps):
                column[t] = x[t, k]
            holt_winters(column, gains, gain, cycle, np.bool_(False), forecasts)
            for t in range(steps):
                jacobian[k, t] = sensitivity[t] * (column[t] - forecasts[t])
                response[t] += jacobian[k, t] * coefficients[i, k]
        if steps and width:
            np.dot(jacobian, jacobian.T, out.information[i])
            np.dot(jacobian, response, out.scores[i])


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
    effects: Floats,
    weights: Floats,
    start: int,
    ratio: np.bool_,
    errors: Floats,
    sensitivity: Floats,
) -> float:
    """Fill `errors` in standard deviations, and how many of those a unit of effect makes.

    Returns the errors' mean size in the units of `y`.
    """
    squares = 0.0
    sizes = 0.0
    count = 0
    for t in range(len(y)):
        errors[t] = np.nan
        if t >= start and weights[t] > 0:
            mean = forecasts[t] * effects[t] if ratio else forecasts[t] + effects[t]
            # A count's variance is its mean. Taken halfway to the value, no step overshoots.
            variance = max((mean + y[t]) / 2, _LEAST_MEAN) if ratio else 1.0
            sensitivity[t] = np.sqrt(variance)
            errors[t] = (y[t] - mean) / sensitivity[t]
            squares += weights[t] * errors[t] ** 2
            sizes += abs(y[t] - mean)
            count += 1
    noise = np.sqrt(squares / max(count, 1)) + _LEAST_NOISE
    for t in range(len(y)):
        errors[t] /= noise
        sensitivity[t] = sensitivity[t] / noise if count >= _LEAST_ERRORS else 0.0
    return sizes / max(count, 1)
