"""The recent cycles, moved as the level moved one long cycle ago.

The smoothers' long profiles need two years of days to show their worth. This needs little more
than one.
"""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries, running_sums

# A level is the mean of this many main cycles.
_LEVEL_CYCLES = 3
# The level may move by a factor between these.
_RATIO_LIMITS = (0.05, 20)
# The long season must hold at least this many levels.
_FEWEST_LEVELS = 4
# Zeros are sought among this many steps, since a date moves by a day or two from year to year.
_NEAR_STEPS = 4
# A scaled value under this was recorded as 0.
_ROUNDING = 1e-12


def last_long_cycle(smoothed: SmoothedSeries, leads: Ints) -> NamedInputs:
    """The forecasts, and how well the level has followed the last long cycle's so far."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    period = smoothed.bank.long_season
    width = _LEVEL_CYCLES * season
    sums = running_sums(y)
    ends = np.arange(1, len(y) + 1)
    levels = (sums[ends] - sums[np.maximum(ends - width, 0)]) / width
    ages = ends - smoothed.starts
    levels[(ages < width) | (period < _FEWEST_LEVELS * width)] = np.nan

    level_then = np.where(ages > period, smoothed.before(levels, period), np.nan)
    at_origin = level_then[smoothed.rows, None]
    # A level is that of the middle of its steps, so the target's ends half of them later.
    at_target = smoothed.last_cycle(levels, leads + width // 2, period)
    cycles = [smoothed.last_cycle(y, leads, season, k) for k in range(_LEVEL_CYCLES)]
    recent = np.mean(cycles, axis=0)
    ratios = (at_target / np.where(at_origin > 0, at_origin, np.nan)).clip(*_RATIO_LIMITS)
    return _zeros(smoothed, leads) | NamedInputs(
        forecasts={
            "long_cycle.added": recent + at_target - at_origin,
            "long_cycle.scaled": recent * ratios,
        },
        plain={"long_cycle.likeness": 3 * _likeness(smoothed, levels, level_then, width)},
    )


def _zeros(smoothed: SmoothedSeries, leads: Ints) -> NamedInputs:
    """Whether the target's and the origin's time had zeros a long cycle ago: −1 if not, 1 if so."""
    period = smoothed.bank.long_season
    is_zero = abs(smoothed.bank.y + smoothed.excess) < _ROUNDING
    near = np.mean([smoothed.before(is_zero, lag) for lag in range(_NEAR_STEPS)], axis=0)
    near = 2 * near - 1 if period > 1 else np.full(len(near), np.nan)
    at_target = smoothed.last_cycle(near, leads + 1, period)
    at_origin = np.where(smoothed.counts > period, smoothed.before(near, period)[smoothed.rows], 0)
    return NamedInputs(plain={"long_cycle.zeros": at_target, "long_cycle.zeros_now": at_origin})


def _likeness(smoothed: SmoothedSeries, levels: Floats, levels_then: Floats, lag: int) -> Floats:
    """The correlation of the level's changes with those a long cycle before, shrunk if few."""
    now = levels - smoothed.before(levels, lag)
    then = levels_then - smoothed.before(levels_then, lag)
    known = ~np.isnan(now + then)
    now = np.where(known, now, 0)
    then = np.where(known, then, 0)
    span = len(levels)
    squares = smoothed.mean(now**2 + then**2, span) / 2
    count = smoothed.mean(known, span) * smoothed.counts / lag
    correlation = smoothed.mean(now * then, span) / np.where(squares > 0, squares, np.inf)
    return correlation.clip(-1, 1) * count / (count + 1)
