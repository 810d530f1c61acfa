"""The Holt–Winters filter that follows a series' level and season beneath its effects."""

import numpy as np

from narrows.forecasting._arrays import Floats, subroutine

# The gains that are tried for the level.
_GAINS = (0.03, 0.12, 0.35, 0.75)
# The gain of the season, once several cycles have passed.
_SEASON_GAIN = 0.08
# The slope is a running mean of the level's moves, which starts as if from this many steps at 0.
_SLOPE_PRIOR_STEPS = 8
# A season is tried on a series of more than this many cycles.
_LEAST_CYCLES = 1.5
# A later choice of filter wins only with less than this share of the best squared error.
_TIE = 0.999
# Under a season that multiplies, errors are divided by no smaller a factor, or level, than these.
_LEAST_FACTOR = 0.5
_LEAST_LEVEL = 0.05


@subroutine
def choose_filter(
    y: Floats, weights: Floats, cycle: Floats, ratio: np.bool_, forecasts: Floats
) -> tuple[float, int]:
    """The gain and the period, 1 or the season, that forecast `y` best one step ahead.

    `cycle` (season,) and `forecasts` (steps,) are scratch.
    """
    season = len(cycle) if len(y) > _LEAST_CYCLES * len(cycle) else 1
    least = np.inf
    choice = (0.0, 1)
    start = 0
    for period in (season, 1):
        for gain in _GAINS:
            # Every filter is scored from where the seasonal one starts.
            start = max(start, holt_winters(y, weights, gain, cycle[:period], ratio, forecasts))
            total = 0.0
            for t in range(start, len(y)):
                total += weights[t] * (y[t] - forecasts[t]) ** 2
            if total < _TIE * least:
                least = total
                choice = (gain, period)
    return choice


@subroutine
def holt_winters(
    y: Floats, weights: Floats, gain: float, cycle: Floats, ratio: np.bool_, forecasts: Floats
) -> int:
    """Fill `forecasts` (steps,) one step ahead, and return the first step that has one.

    Each value moves the filter in proportion to its weight, from 0 to 1. `cycle` (period,) is
    scratch for the season, which multiplies if `ratio`.
    """
    period = len(cycle)
    start, level = _first_cycle(y, weights, cycle, ratio)
    slope = 0.0
    phase = 0
    for t in range(start, len(y)):
        age = t - start
        level = max(level + slope, 0) if ratio else level + slope
        forecasts[t] = level * cycle[phase] if ratio else level + cycle[phase]
        # While the filter is young, its gains are those of a running mean.
        move = max(gain, 1 / (age + 2)) * weights[t] * (y[t] - forecasts[t])
        if ratio:
            move /= max(cycle[phase], _LEAST_FACTOR)
        level += move
        slope += move / (age + _SLOPE_PRIOR_STEPS)
        if period > 1:
            seen = y[t] / max(level, _LEAST_LEVEL) if ratio else y[t] - level
            season_gain = max(_SEASON_GAIN, period / (age + 2 * period))
            cycle[phase] += season_gain * weights[t] * (seen - cycle[phase])
        phase = phase + 1 if phase + 1 < period else 0
    return start


@subroutine
def _first_cycle(y: Floats, weights: Floats, cycle: Floats, ratio: np.bool_) -> tuple[int, float]:
    """Fill `cycle` from the first cycle that is seen. Returns the step after it, and its level."""
    first = 0
    while first < len(y) and weights[first] == 0:
        first += 1
    stop = min(first + len(cycle), len(y))
    total = 0.0
    weight = 1e-12
    for t in range(first, stop):
        total += weights[t] * y[t]
        weight += weights[t]
    level = total / weight
    for phase in range(len(cycle)):
        cycle[phase] = 1.0 if ratio else 0.0
    for t in range(first, stop):
        if not ratio:
            cycle[t - first] += weights[t] * (y[t] - level)
        elif level > 0:
            cycle[t - first] += weights[t] * (y[t] / level - 1)
    return stop, level
