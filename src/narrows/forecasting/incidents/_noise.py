"""How noisy each value is: that may grow with what is expected, and differ by the hour."""

from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.incidents._seasons import Seasonal
from narrows.forecasting.incidents._windows import (
    by_phase,
    deviation,
    mean_of_known,
    quantile,
    window_medians,
)

# Errors are measured from the median of this many values before them,
_RECENT = 9
# and the level that noise grows with is the median of this many.
_LEVEL_STEPS = 65
# Noise is steady, or grows as a count's does, or in proportion to the level.
_POWERS = np.array([0, 0.5, 1])[:, None, None]
# Each unit of the power must gain this much log-likelihood a value.
_POWER_COST = 0.03
# So few cycles cannot show that a season's peak is no noisier, so it is taken to be in proportion.
_SHOWN_CYCLES = 11
# Noise stops shrinking at this share of the usual level.
_LOWEST_LEVEL = 0.1
# Errors are clipped at this quantile before they are averaged, and at the next within a phase.
_USUAL_ERROR = 0.995
_USUAL_AT_PHASE = 0.8
# A phase has a spread of its own if that is this many standard errors from the common one.
_DISTINCT = 2.5
# Neighbouring phases pool their spreads over this share of the cycle.
_POOLED = 1 / 8
# No noise is less than this share of the unit of rounding,
_TICK = 0.6
# or than this share of the level, which arithmetic alone may move.
_PRECISION = 1e-6
# A slow seller's noise is at least this many times its mean sale,
_SALE = 1.5
# leaving out this many of the largest, which may be bursts.
_LARGEST_SALES = 3
# Its sales come in stretches of at most this mean length. Longer ones are a machine's time on.
_BRIEF = 4
# Dips from a ceiling, or rises from a floor, count as sales if there are more than this many,
_ROUTINE = 12
# and under this share of the values lie on its other side.
_BEYOND_REST = 0.02


class Levels(NamedTuple):
    """A block of series without their effects, seasons and blanks.

    Attributes
    ----------
    values, units : (series, steps)
        The noise of a value is in proportion to its unit.
    noise, least : (series, 1)
        The standard deviation of a value, and the least that rounding allows, both in `units`.
    cycles
        How many of the shortest season each series holds.
    unexplained : (series, 1)
        The share of the values' spread that is not their seasons'.
    """

    values: Floats
    units: Floats
    noise: Floats
    least: Floats
    cycles: float
    unexplained: Floats | float = 1.0

    @classmethod
    def of(cls, y: Floats, seasonal: Seasonal, places: Ints, season: int, ticks: Floats) -> Self:
        """`ticks` (series, 1) are the units in which the series are rounded."""
        values = seasonal.level_of(y)
        steps = values.shape[1]
        errors = (values - _before(values, min(_RECENT, steps // 3))) * seasonal.factors
        expected = _before(values, min(_LEVEL_STEPS, steps // 6)) * seasonal.factors
        sizes = abs(errors - quantile(errors, 0.5))
        relative = _relative(expected + seasonal.amounts, ticks, y.min(axis=1) >= 0)
        scales = _growth(sizes, relative)
        if steps < _SHOWN_CYCLES * season:
            scales = np.where(relative > 1, relative, scales)
        magnitudes = quantile(abs(y), 0.75) + _PRECISION * abs(y).max(axis=1, keepdims=True)
        least = np.maximum(_TICK * ticks, _PRECISION * np.where(magnitudes > 0, magnitudes, 1))
        least = np.maximum(least, _usual_sale(y, sizes))
        if 1 < season < steps:
            scales *= _spreads(np.maximum(sizes, least) / scales, places, season)
        noise = np.maximum(deviation(errors / scales), least)
        scales = np.maximum(scales, least / noise)
        return cls(values, scales / seasonal.factors, noise, least, steps / season)

    def plain(self, values: Floats, factors: Floats, is_closed: Mask) -> Self:
        """The same series with their seasons' `factors` left in the `values`, and in one unit."""
        typical = quantile(self.units, 0.5)
        left = (self.values - quantile(self.values, 0.5)) * factors
        spreads = np.fmax(deviation(np.where(is_closed, np.nan, [left, values])), self.least)
        share = np.minimum(spreads[0] / spreads[1], 1)
        units = np.ones(values.shape)
        return type(self)(values, units, self.noise * typical, self.least, self.cycles, share)


def _usual_sale(y: Floats, sizes: Floats) -> Floats:
    """In a series that mostly rests, the mean of the errors' `sizes` elsewhere; else 0."""
    is_away = y != _rest(y)
    sold = np.sort(np.where(is_away, sizes, 0), axis=1)[:, :-_LARGEST_SALES]
    counts = is_away.sum(axis=1, keepdims=True)
    means = sold.sum(axis=1, keepdims=True) / np.maximum(counts - _LARGEST_SALES, 1)
    stretches = (is_away[:, 1:] & ~is_away[:, :-1]).sum(axis=1, keepdims=True)
    is_slow = (counts < y.shape[1] / 2) & (counts <= _BRIEF * stretches)
    return np.where(is_slow, _SALE * means, 0)


def _rest(y: Floats) -> Floats:
    """The floor or ceiling that a series often leaves and returns to, such as 100%; or else 0."""
    low, usual, high = np.hsplit(quantile(y, np.array([[_BEYOND_REST, 0.5, 1 - _BEYOND_REST]])), 3)
    returns = ((y[:, 1:] == usual) & (y[:, :-1] != usual)).sum(axis=1, keepdims=True)
    return np.where(((usual == low) | (usual == high)) & (returns > _ROUTINE), usual, 0)


def _before(values: Floats, width: int) -> Floats:
    """The median of the values before each, or of the first ones."""
    width |= 1
    return window_medians(values, width)[:, np.maximum(np.arange(values.shape[1]) - width, 0)]


def _relative(expected: Floats, ticks: Floats, may_grow: Mask) -> Floats:
    """What is `expected` over its usual value; 1 in a series whose noise cannot grow with it."""
    usual = quantile(expected, 0.75)
    grows = may_grow[:, None] & (usual > ticks)
    return np.divide(np.maximum(expected, ticks), usual, out=np.ones(expected.shape), where=grows)


def _growth(sizes: Floats, relative: Floats) -> Floats:
    """The power of the `relative` level that best explains errors' `sizes`."""
    logs = np.log(np.maximum(relative, _LOWEST_LEVEL))
    scaled = sizes * np.exp(-_POWERS * logs)
    means = np.sqrt(
        mean_of_known(
            np.minimum(scaled, quantile(scaled, min(_USUAL_ERROR, 1 - 4 / sizes.shape[1]))) ** 2
        )
    )
    costs = means * np.exp(_POWERS * (logs.mean(axis=1, keepdims=True) + _POWER_COST))
    return np.exp(_POWERS.ravel()[costs.argmin(axis=0)] * logs)


def _spreads(sizes: Floats, places: Ints, season: int) -> Floats:
    """The size of each phase's errors over the common one, where they are clearly larger.

    A quiet phase gets no narrower limits: real metrics have spikes of the usual size there too.
    """
    table = by_phase(sizes, places, season)
    means = mean_of_known(np.minimum(table, quantile(table, _USUAL_AT_PHASE)))[..., 0]
    counts = np.maximum((~np.isnan(table)).sum(axis=2), 1)
    common = (means * counts).sum(axis=1, keepdims=True) / sizes.shape[1]
    logs = np.where(counts > 2, np.log(np.maximum(means / common, 1)), 0)
    width = int(season * _POOLED) | 1
    # Neighbours' errors are correlated, so they count for less than their number.
    pooled = _shrunk(uniform_filter1d(logs, width, axis=1, mode="wrap"), 1 / (counts * width**0.5))
    own = np.maximum(_shrunk(logs - pooled, 1 / counts), 0)
    return np.take_along_axis(np.exp(pooled + own), places % season, 1)


def _shrunk(estimates: Floats, variances: Floats) -> Floats:
    """The non-negative garrote: 0 within the noise, and hardly changed far outside it."""
    noise = _DISTINCT**2 * variances
    return estimates * (1 - noise / np.maximum(estimates**2, noise))
