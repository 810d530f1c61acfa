"""The Holt–Winters filter that follows a series' level and season beneath its effects."""

import numpy as np

from narrows.forecasting._arrays import Floats, subroutine

# The gains that are tried for the level.
_GAINS = (0.01, 0.03, 0.12, 0.35, 0.75)
# Errors that may not linger leave more to the level, and the slowest gain is not tried with them.
_SLOWEST_PLAIN_GAIN = 0.03
# The largest correlation of one error with the next.
_LARGEST_CORRELATION = 0.99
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
    y: Floats,
    weights: Floats,
    ratio: np.bool_,
    autoregressive: bool,
    cycle: Floats,
    forecasts: Floats,
) -> tuple[float, int, float]:
    """The gain, the period (1 or the season) and the errors' correlation that forecast `y` best.

    If `autoregressive`, that share of each error is expected again at the next step. Otherwise it
    is 0. `cycle` (season,) and `forecasts` (steps,) are scratch.
    """
    season = len(cycle) if len(y) > _LEAST_CYCLES * len(cycle) else 1
    least = np.inf
    choice = (0.0, 1, 0.0)
    start = 0
    for period in (season, 1):
        for gain in _GAINS:
            if gain < _SLOWEST_PLAIN_GAIN and not autoregressive:
                continue
            # Every filter is scored from where the seasonal one starts.
            start = max(start, holt_winters(y, weights, gain, cycle[:period], ratio, forecasts))
            squares, correlation = _moments(y[start:], forecasts[start:], weights[start:])
            correlation = (
                min(max(correlation, 0.0), _LARGEST_CORRELATION) if autoregressive else 0.0
            )
            squares *= 1 - correlation**2
            if squares < _TIE * least:
                least = squares
                choice = (gain, period, correlation)
    return choice


@subroutine
def _moments(y: Floats, forecasts: Floats, weights: Floats) -> tuple[float, float]:
    """The weighted sum of the squared errors, and the correlation of each with the next."""
    squares = 0.0
    products = 0.0
    previous = 0.0
    for t in range(len(y)):
        error = np.sqrt(weights[t]) * (y[t] - forecasts[t])
        squares += error**2
        products += error * previous
        previous = error
    return squares, products / (squares + 1e-300)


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
