"""What the seasons do to each value, from medians over cycles, which a fault does not move."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.incidents._windows import (
    bridged,
    by_phase,
    centred,
    mean_of_known,
    quantile,
    running_median,
    window_means,
)

# A season's shape may drift, so it is the median of this many cycles around each.
_CYCLES = 11
# A value is divided by no smaller factor, since its noise would be magnified.
_LEAST_FACTOR = 0.1
# This share of values at either extreme is clipped before a level is averaged.
_EXTREME = 0.01
# A season is taken out if that leaves under this share of the errors, beyond what chance would,
_HELPS = 0.8
# at any of these quantiles. The last ones show a brief daily job.
_QUANTILES = (0.75, 0.95, 0.99, 0.998)
# Such a quantile counts only with this many errors beyond it.
_BEYOND = 6
# From this many cycles on, so does the quantile that one step in each of them decides.
_LEAST_REPEATS = 3
# A longer season of few cycles repeats if changes over it are under this share of those over half.
_NEARER = 0.8
# Growth is measured over this share of a series.
_LONG_CHANGE = 1 / 8
# It is compound if its rate varies less than its amount, and by under this share of itself.
_STEADY_RATE = 0.5


class Seasonal(NamedTuple):
    """A value is `level × factors + amounts`."""

    factors: Floats
    amounts: Floats

    def at(self, rows: Ints | slice) -> "Seasonal":
        return Seasonal(self.factors[rows], self.amounts[rows])

    def level_of(self, y: Floats) -> Floats:
        return (y - self.amounts) / self.factors

    def within(self, outer: "Seasonal") -> "Seasonal":
        """This, and then `outer`."""
        return Seasonal(self.factors * outer.factors, self.amounts * outer.factors + outer.amounts)

    def where(self, chosen: Mask, other: "Seasonal") -> "Seasonal":
        return Seasonal(*(np.where(chosen, a, b) for a, b in zip(self, other, strict=True)))


def compound_growth(y: Floats) -> Floats:
    """The factors of series of a block that grow or shrink at a steady rate; else 1."""
    steps = y.shape[1]
    lag = max(int(steps * _LONG_CHANGE), 1)
    logs = np.log(y, out=np.full(y.shape, np.nan), where=y > 0)
    both = np.stack([logs, y])
    if steps <= 2 * lag:
        return np.ones(y.shape)
    changes = both[..., lag:] - both[..., :-lag]
    rate, amount = usual = quantile(changes, 0.5)
    rate_spread, amount_spread = quantile(abs(changes - usual), 0.5)
    is_compound = rate_spread * abs(amount) < amount_spread * abs(rate)
    is_compound &= (rate_spread < _STEADY_RATE * abs(rate)) & (quantile(y, 0.25) > 0)
    times = (np.arange(steps) - steps / 2) / lag
    return np.exp(np.where(is_compound, rate, 0) * times)


def seasonal(y: Floats, is_closed: Mask, places: Ints, seasons: tuple[int, ...]) -> Seasonal:
    """What one or two `seasons`, the shorter first, do to a block `y` (series, steps).

    `places` count the steps on the clock that seasons follow. Closed hours belong to the shorter.
    """
    none = Seasonal(np.ones(y.shape), np.zeros(y.shape))
    if not seasons or y.shape[1] < 2 * seasons[0]:
        return none
    level = _mean_level(y, places, seasons[0])
    if y.shape[1] <= _CYCLES * seasons[0]:
        # A mean smears a step over two cycles, which is too many of so few.
        level = running_median(
            bridged(y - _shape(y - level, places, seasons[0], False)), seasons[0]
        )
    drifting, helps = _one_season(y, level, places, seasons[0], drifts=True)
    short = drifting.where(helps, none)
    if len(seasons) == 1 or y.shape[1] <= seasons[1]:
        return short
    # A day that drifted with the weekends around it would leave no week that repeats.
    steady = _one_season(y, level, places, seasons[0], drifts=False)[0].where(helps, none)
    rest = np.where(is_closed, np.nan, steady.level_of(y))
    level = running_median(bridged(rest), seasons[1])
    long, helps = _one_season(rest, level, places, seasons[1], drifts=True)
    return long.within(steady).where(helps & _repeats(rest, *seasons[:2]), short)


def _repeats(y: Floats, short: int, long: int) -> Mask:
    """Whether values are nearer to those a `long` season before than to those half-way back.

    A median of few cycles also fits weather, or a machine's random hours, which do not repeat.
    """
    if not _LEAST_REPEATS * long <= y.shape[1] <= _CYCLES * long:
        return np.ones((len(y), 1), bool)
    half = max(long // short // 2, 1) * short
    earlier = np.stack([y[:, :-long], y[:, long - half : -half]])
    at_season, half_way = mean_of_known(abs(y[:, long:] - earlier))
    return at_season < _NEARER * half_way


def _mean_level(y: Floats, places: Ints, season: int) -> Floats:
    """The mean over a cycle. A blank counts as is usual at its phase, so that it biases nothing."""
    filled = y.clip(quantile(y, _EXTREME), quantile(y, 1 - _EXTREME))
    if np.isnan(y).any():
        usual = np.nan_to_num(quantile(by_phase(filled, places, season), 0.5)[..., 0])
        usual = np.take_along_axis(usual, places % season, 1)
        filled = usual + bridged(filled - usual)
    return centred(window_means(filled, season), y.shape[1])


def _one_season(
    y: Floats, level: Floats, places: Ints, season: int, drifts: bool
) -> tuple[Seasonal, Mask]:
    """The season, multiplied or added as fits better, and whether it helps each series."""
    added = _shape(y - level, places, season, drifts)
    ratios = np.divide(y, level, out=np.full(y.shape, np.nan), where=level > 0)
    factors = 1 + _shape(ratios - 1, places, season, drifts)
    errors = abs(y - np.stack([level + added, level * factors]))
    of_adding, of_multiplying = mean_of_known(np.minimum(errors, quantile(errors[0], 0.95)))
    multiplies = (of_multiplying < of_adding) & ~(y < 0).any(axis=1, keepdims=True)
    held = np.maximum(factors, _LEAST_FACTOR)
    found = Seasonal(held, level * (factors - held)).where(
        multiplies, Seasonal(np.ones(y.shape), added)
    )

    steps = y.shape[1]
    shares = [q for q in _QUANTILES if steps * (1 - q) >= _BEYOND] or [_QUANTILES[0]]
    if steps >= _LEAST_REPEATS * season:
        shares.append(min(1 - 0.5 / season, 1 - 1.5 / steps))
    plain = abs(y - np.stack([level, running_median(bridged(y), season)]))
    before = quantile(plain, np.array([[shares]])).min(axis=0)
    after = quantile(np.where(multiplies, errors[1], errors[0]), np.array([shares]))
    by_chance = 1 - 0.7 / np.clip(steps / season, 3, _CYCLES)
    return found, (after < _HELPS * by_chance * before).any(axis=1, keepdims=True)


def _shape(deviations: Floats, places: Ints, season: int, drifts: bool) -> Floats:
    """What is usual at each step's phase. Of two values that disagree, the milder is believed."""
    table = by_phase(deviations, places, season)
    counts = (~np.isnan(table)).sum(axis=2, keepdims=True)
    lowest = np.fmin.reduce(table, axis=2, keepdims=True)
    highest = np.fmax.reduce(table, axis=2, keepdims=True)
    agreed = np.where(counts == 2, np.clip(0, lowest, highest), 0)
    usual = np.where(counts > 2, quantile(table, 0.5), agreed)
    if table.shape[2] <= _CYCLES or not drifts:
        return np.take_along_axis(usual[..., 0], places % season, 1)
    nearby = running_median(np.where(np.isnan(table), usual, table), _CYCLES)
    return np.take_along_axis(nearby.swapaxes(1, 2).reshape(len(table), -1), places, 1)
