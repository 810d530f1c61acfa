"""Regression of series on regressors, beneath a level and a season that wander.

    y_t = base_t + x_t·β        or        y_t = base_t × exp(x_t·β)

The base is forecast one step ahead by exponential smoothing. The same filter is run over the
regressors, and Gauss–Newton steps on what it leaves give β, as in a regression with ARIMA errors.
Across series, β ~ N(mean, variance), and both are found by maximising the evidence.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, kernel, subroutine

# The gains that are tried for the level, and the gain of the season.
_GAINS, _SEASON_GAIN = (0.03, 0.12, 0.35, 0.75), 0.08
# Beyond this many standard deviations, an error counts linearly.
_HUBER = 2.5
# No series is taken to be less noisy than this share of its size.
_LEAST_NOISE = 1e-4
ROUNDS, _UPDATES = 7, 6
# A lone column survives only with this many times the evidence that would just support it.
_SCEPTICISM = 1.5
_UNMET = 0.3
#: No effect multiplies by more than e to this power, or divides by more.
LARGEST_LOG = 6


class Prior(NamedTuple):
    mean: Floats
    variance: Floats


class Regression:
    """The series of `y`, each of about size 1, and their coefficients so far.

    Attributes
    ----------
    errors : (rows,)
        One-step errors in standard deviations; NaN where there is none.
    misfit : (series,)
        Their mean size, in the units of `y`.
    """

    def __init__(
        self, y: Floats, offsets: Ints, x: Floats, ratio: NDArray[np.bool_], season: int
    ) -> None:
        self._data = y, offsets, np.ascontiguousarray(x), ratio, season
        count, width = len(ratio), x.shape[1]
        self.coefficients, self.covariances = (
            np.zeros((count, width)),
            np.zeros((count, width, width)),
        )
        self._information, self._scores = np.zeros((count, width, width)), np.zeros((count, width))
        self._weights, self.errors, self.misfit = (
            1.0 - np.isnan(y),
            np.zeros(len(y)),
            np.zeros(count),
        )

    def linearise(self, robust: bool) -> None:
        """The quadratic that stands for each series' log-likelihood, near its coefficients."""
        outputs = self._information, self._scores, self._weights, self.errors, self.misfit
        _linearise(*self._data, self.coefficients, robust, *outputs)

    def solve(self, prior: Prior) -> None:
        self.covariances[:] = np.linalg.inv(self._information + np.diag(1 / prior.variance))
        pulls = self._scores + prior.mean / prior.variance
        self.coefficients = np.matvec(self.covariances, pulls)

    def fit(self, prior: Prior) -> None:
        self.coefficients += prior.mean
        for done in range(ROUNDS - 2):
            self.linearise(robust=done > 0)
            self.solve(prior)

    def learn(self, groups: Ints) -> tuple[Prior, Floats]:
        """The prior, whose variances are shared within `groups`, and each mean's Wald statistic."""
        within, between = np.full(len(groups), 0.1), np.full(len(groups), 10.0)
        alone = np.bincount(groups)[groups] == 1
        for done in range(ROUNDS):
            self.linearise(robust=done > 1)
            for _ in range(_UPDATES if done > 1 else 1):
                self.solve(Prior(0 * within, within))
                # What each series says of the mean, once its own deviation is integrated out.
                told = (self.covariances @ self._information).sum(axis=0) / within[:, None]
                doubt = np.linalg.inv(told + np.diag(1 / between))
                mean = doubt @ (self.coefficients / within).sum(axis=0)
                self.solve(Prior(mean, within))
                if done > 1:
                    own = self.covariances.diagonal(axis1=1, axis2=2)
                    deviations = ((self.coefficients - mean) ** 2).sum(axis=0)
                    sceptical = 1 + alone * (_SCEPTICISM - 1)
                    within = _evidence(
                        groups, deviations, (1 - own / within).sum(axis=0) * sceptical
                    )
                    between = _evidence(
                        groups, mean**2, (1 - doubt.diagonal() / between) * sceptical
                    )
        unsure = doubt.diagonal().clip(0)
        # Series that the fit has not met may differ more than a few fitted ones could show.
        variance = within + unsure + (_UNMET * mean) ** 2 / len(self.misfit)
        return Prior(mean, variance), mean**2 / (unsure + 1e-300)


def _evidence(groups: Ints, squares: Floats, determined: Floats) -> Floats:
    """MacKay's update of a variance: the squares, over how many coefficients the data fix."""
    variances = np.bincount(groups, squares) / np.maximum(np.bincount(groups, determined), 1e-9)
    return variances[groups].clip(1e-10, 100)


@kernel
def _linearise(
    y: Floats,
    offsets: Ints,
    x: Floats,
    ratios: NDArray[np.bool_],
    season: int,
    coefficients: Floats,
    robust: bool,
    information: Floats,
    scores: Floats,
    weights: Floats,
    errors: Floats,
    misfit: Floats,
) -> None:
    room = np.zeros(season)
    for i, ratio in enumerate(ratios):
        rows, width = slice(offsets[i], offsets[i + 1]), x.shape[1]
        own, trust, standard, n = y[rows], weights[rows], errors[rows], offsets[i + 1] - offsets[i]
        effects, base, gains, expected = np.zeros(n), np.zeros(n), np.zeros(n), np.zeros(n)
        for t in range(n):
            for k in range(width):
                effects[t] += x[offsets[i] + t, k] * coefficients[i, k]
            effects[t] = (
                np.exp(min(max(effects[t], -LARGEST_LOG), LARGEST_LOG)) if ratio else effects[t]
            )
            base[t] = 0 if trust[t] == 0 else own[t] / effects[t] if ratio else own[t] - effects[t]
            gains[t] = trust[t] * min(effects[t], 1) if ratio else trust[t]
        gain, period = _choose_filter(base, gains, room, ratio, expected)
        cycle = room[:period]
        start = _filter(base, gains, gain, cycle, ratio, expected)
        variance = count = misfit[i] = 0.0
        for t in range(n):
            standard[t] = np.nan
            if t >= start and trust[t] > 0:
                mean = expected[t] * effects[t] if ratio else expected[t] + effects[t]
                # A count's variance is its mean. Taken halfway to the value, no step overshoots.
                base[t] = max((mean + own[t]) / 2, 0.01) if ratio else 1.0
                standard[t] = (own[t] - mean) / np.sqrt(base[t])
                variance += trust[t] * standard[t] ** 2
                misfit[i] += abs(own[t] - mean)
                count += 1
        noise = np.sqrt(variance / max(count, 1)) + _LEAST_NOISE
        misfit[i] /= max(count, 1)
        left, column, working = np.zeros((width, n)), np.zeros(n), np.zeros(n)
        for t in range(n):
            standard[t] /= noise
            if np.isnan(standard[t]) or count < 3:
                base[t] = 0
            else:
                trust[t] = min(1, _HUBER / (abs(standard[t]) + 1e-12)) if robust else 1.0
                base[t], working[t] = (
                    np.sqrt(trust[t] * base[t]) / noise,
                    np.sqrt(trust[t]) * standard[t],
                )
        for k in range(width):
            for t in range(n):
                column[t] = x[offsets[i] + t, k]
            _filter(column, gains, gain, cycle, np.bool_(False), expected)
            for t in range(n):
                left[k, t] = base[t] * (column[t] - expected[t])
                working[t] += left[k, t] * coefficients[i, k]
        if n and width:
            np.dot(left, left.T, information[i])
            np.dot(left, working, scores[i])


@subroutine
def _choose_filter(
    y: Floats, gains: Floats, room: Floats, ratio: np.bool_, out: Floats
) -> tuple[float, int]:
    """The best gain, and the period: 1, or the season, for which there is `room`."""
    best, choice, start, season = np.inf, (0.0, 1), 0, len(room)
    for period in (season if len(y) > 1.5 * season else 1, 1):
        for gain in _GAINS:
            start, total = max(start, _filter(y, gains, gain, room[:period], ratio, out)), 0.0
            for t in range(start, len(y)):
                total += gains[t] * (y[t] - out[t]) ** 2
            if total < 0.999 * best:
                best, choice = total, (gain, period)
    return choice


@subroutine
def _filter(
    y: Floats, gains: Floats, gain: float, cycle: Floats, ratio: np.bool_, out: Floats
) -> int:
    """Fill `out` with one-step Holt–Winters forecasts. Returns the first step that has one."""
    first, period = 0, len(cycle)
    while first < len(y) and gains[first] == 0:
        first += 1
    start, level, slope, weight = min(first + period, len(y)), 0.0, 0.0, 1e-12
    for t in range(first, start):
        level, weight = level + gains[t] * y[t], weight + gains[t]
    level, phase = level / weight, 0
    for t in range(period):
        cycle[t] = 1.0 if ratio else 0.0
    for t in range(first, start):
        seen = y[t] / level if ratio and level > 0 else 1.0 if ratio else y[t] - level
        cycle[t - first] += gains[t] * (seen - cycle[t - first])
    for t in range(start, len(y)):
        age, level = t - start, max(level + slope, 0) if ratio else level + slope
        out[t] = level * cycle[phase] if ratio else level + cycle[phase]
        error = gains[t] * (y[t] - out[t])
        moved = max(gain, 1 / (age + 2)) * error / (max(cycle[phase], 0.5) if ratio else 1)
        level, slope = level + moved, slope + moved / (age + 8)
        if period > 1:
            rest = gains[t] * (
                y[t] / max(level, 0.05) - cycle[phase] if ratio else y[t] - level - cycle[phase]
            )
            cycle[phase] += max(_SEASON_GAIN, period / (age + 2 * period)) * rest
        phase = phase + 1 if phase + 1 < period else 0
    return start
