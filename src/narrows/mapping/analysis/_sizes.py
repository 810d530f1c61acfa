"""Limits for amplitudes and levels, and what each channel's should be, given the others'."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from narrows.mapping.series import Summary

# The share of healthy series that become alerts by each test of their sizes.
_FALSE_ALERTS = 0.0005
#: The spread of sizes is read from this quantile of their distance from the usual,
SIZE_QUANTILE = 0.9
# which for a normal distribution is this many deviations.
_SIZE_DEVIATIONS = 1.645
# Sizes follow a Student's t with at most this many degrees of freedom.
_MOST_FREEDOM = 30
#: However closely the fitted series agree, an alert takes this factor in amplitude,
LEAST_FACTOR = 1.5
#: or a shift in level of this many times the amplitude.
LEAST_SHIFT = 1.0
#: An amplitude below this share of the usual one is none at all.
FLAT = 1e-9

# Channels are judged by each other if this many series were fitted.
_FEWEST_SERIES = 15
# The fitted series are predicted in this many folds, each from the others.
_FOLDS = 5
# The ridge on correlations is this, plus the columns over the series, times the next.
_RIDGE, _RIDGE_PER_COLUMN = 1e-3, 0.3
# A bend in a relation is followed through the median error of this many series.
_BEND_SERIES = 15
# Series with an error this many times `SIZE_QUANTILE` are left out of a second fit.
_OUTLYING = 2.5


def limit_factor(count: int, columns: int) -> float:
    """The multiple of `SIZE_QUANTILE` that few healthy series pass in any of so many columns."""
    freedom = min(count / 2, _MOST_FREEDOM)
    return float(stdtrit(freedom, 1 - _FALSE_ALERTS / columns) / _SIZE_DEVIATIONS)


class _Regression(NamedTuple):
    """Predicts each channel's columns from the other channels', along a line and then its bends."""

    centre: NDArray
    weights: NDArray
    knots: NDArray
    bends: NDArray

    @classmethod
    def fit(cls, x: NDArray) -> "_Regression":
        count, columns = x.shape
        centre = x.mean(axis=0)
        scale = x.std(axis=0) + FLAT
        z = (x - centre) / scale
        ridge = _RIDGE + _RIDGE_PER_COLUMN * columns / count
        precision = np.linalg.inv(z.T @ z / count + ridge * np.eye(columns))
        weights = np.eye(columns)
        for own in np.arange(columns).reshape(2, -1).T:
            weights[own] -= np.linalg.solve(precision[np.ix_(own, own)], precision[own])
        weights = (scale[:, None] * weights / scale).T
        straight = centre + (x - centre) @ weights
        order = np.argsort(straight, axis=0)
        groups = np.array_split(order, max(count // _BEND_SERIES, 1))
        knots, bends = (
            np.array([np.median(np.take_along_axis(of, rows, axis=0), axis=0) for rows in groups])
            for of in (straight, x - straight)
        )
        return cls(centre, weights, knots, bends)

    def __call__(self, x: NDArray) -> NDArray:
        straight = self.centre + (x - self.centre) @ self.weights
        columns = zip(straight.T, self.knots.T, self.bends.T, strict=True)
        return straight + np.transpose([np.interp(*column) for column in columns])


class GivenOthers(NamedTuple):
    """Judges each channel's amplitude and level by those of the other channels of its series.

    Columns are each channel's log amplitude, and then its level: as a log where that is `positive`
    in every fitted series, and else in `units`.

    Attributes
    ----------
    errors : (reference, 2 × channels)
        Those of the fitted series, each predicted without it.
    """

    units: NDArray
    positive: NDArray
    regression: _Regression
    errors: NDArray

    @classmethod
    def fit(cls, summary: Summary, units: NDArray) -> "GivenOthers | None":
        count, channels = summary.level.shape
        if channels == 1 or count < _FEWEST_SERIES:
            return None
        positive = summary.level.min(axis=0) > 0
        x = _columns(summary, units, positive)
        # Folds follow the sizes, so that they do not depend on the order of the series.
        folds = np.argsort(np.argsort(x[:, 0], kind="stable")) % _FOLDS
        errors = x - np.median(x, axis=0)
        for _ in range(3):
            usual = np.quantile(np.abs(errors), SIZE_QUANTILE, axis=0) + FLAT
            worst = np.max(np.abs(errors) / usual, axis=1)
            kept = worst <= max(_OUTLYING, np.quantile(worst, SIZE_QUANTILE))
            for fold in range(_FOLDS):
                held = folds == fold
                errors[held] = x[held] - _Regression.fit(x[kept & ~held])(x[held])
        return cls(units, positive, _Regression.fit(x[kept]), errors)

    def __call__(self, summary: Summary, neighbors: NDArray) -> tuple[NDArray, NDArray]:
        """The severity of each amplitude and level, and its expected value in the user's units.

        An error is odd only if it is also far from that of the series' `neighbors`, its own kind.
        """
        x = _columns(summary, self.units, self.positive)
        expected = self.regression(x)
        errors = x - expected
        errors = np.minimum(np.abs(errors), np.abs(errors - np.median(self.errors[neighbors], 1)))
        limits = limit_factor(*self.errors.shape) * np.quantile(
            np.abs(self.errors), SIZE_QUANTILE, 0
        )
        amplitude, level = np.split(expected, 2, axis=1)
        with np.errstate(over="ignore", divide="ignore"):
            amplitude = self.units * np.exp(amplitude)
            level = self.units * np.where(self.positive, np.exp(level), level)
            shift = np.abs(summary.level - level) / (LEAST_SHIFT * amplitude)
        factor = errors[:, : len(self.units)] / np.log(LEAST_FACTOR)
        severities = np.minimum(errors / (limits + FLAT), np.hstack([factor, shift]))
        return severities, np.hstack([amplitude, level])


def _columns(summary: Summary, units: NDArray, positive: NDArray) -> NDArray:
    with np.errstate(over="ignore"):
        amplitude = (summary.spread / units).clip(FLAT, 1 / FLAT)
        level = (summary.level / units).clip(-1e100, 1e100)
    return np.hstack([np.log(amplitude), np.where(positive, np.log(level.clip(FLAT)), level)])
