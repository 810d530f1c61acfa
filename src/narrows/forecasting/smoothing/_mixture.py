"""Additive Holt–Winters smoothers of one series, weighted by their past errors.

Saved models rest on these numbers, and a test pins them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, kernel

# The kinds of trend.
_FLAT, _DRIFT, _DAMPED = range(3)
# The gains for the level that are tried.
_LEVEL_GAINS = (0.03, 0.15, 0.45, 1.0)
# The gains for the season that are tried. With 0 there is no season.
_SEASON_GAINS = (0.0, 0.1, 0.7)
# The share of a damped slope that lasts to the next step.
_DAMPING = 0.93
# A damped slope's gain, as a share of the level's.
_SLOPE_GAIN = 0.1
# Weights fall as a power of the errors, which grows by one with every so many values.
_VALUES_A_POWER = 8
# That power grows no further than this.
_LARGEST_POWER = 4
# Errors are also taken at a far lead, which fits this many times into the history.
_FAR_SPANS = 4
# The deviation grows as a power of the lead. This is a random walk's, for pasts too short to say.
_WALK_GROWTH = 0.5
# The bounds on that power.
_LEAST_GROWTH = 0.05
_LARGEST_GROWTH = 0.7
# A smoother has fitted this many numbers to the past, which flatters its errors.
_FITTED = 3
# This keeps the weight of a smoother with no error finite.
_TINY = 1e-12


class _Smoother(NamedTuple):
    level_gain: float
    season_gain: float
    trend: int


class _States(NamedTuple):
    """A smoother's level, slope and seasonal effect (steps,) after each step."""

    level: Floats
    slope: Floats
    effect: Floats


@kernel
def mix(
    y: Floats, seen: NDArray[np.bool_], leads: Ints, season: int, horizon: int
) -> tuple[Floats, Floats]:
    """The mean and the standard deviation (leads,) of forecasts from the end of `y`.

    Smoothers are weighed by their errors one step ahead, and about half a `horizon` ahead.
    """
    steps = len(y)
    if steps < season + 2:
        season = 1
    far = max(min((horizon + 1) // 2, (steps - season) // _FAR_SPANS), 1)
    power = min(steps / _VALUES_A_POWER, _LARGEST_POWER)
    states = _States(np.zeros(steps), np.zeros(steps), np.zeros(steps))
    means = np.zeros(len(leads))
    total = near_total = far_total = 0.0
    for level_gain in _LEVEL_GAINS:
        for season_gain in _SEASON_GAINS:
            if season_gain and season == 1:
                continue
            for trend in (_FLAT, _DRIFT, _DAMPED):
                smoother = _Smoother(level_gain, season_gain, trend)
                _run(y, seen, season if season_gain else 1, smoother, states)
                near_error = _error(y, seen, states, season, 1, trend) + _TINY
                far_error = _error(y, seen, states, season, far, trend) + _TINY
                weight = (near_error * far_error) ** -power
                total += weight
                near_total += weight * near_error
                far_total += weight * far_error
                for i, lead in enumerate(leads):
                    moved = states.level[-1] + _slopes(lead, trend) * states.slope[-1]
                    means[i] += weight * (moved + states.effect[-1 - (-lead) % season])

    growth = np.log(far_total / near_total) / np.log(far) / 2 if far > 1 else _WALK_GROWTH
    growth = min(max(growth, _LEAST_GROWTH), _LARGEST_GROWTH)
    deviations = np.zeros(len(leads))
    for i, lead in enumerate(leads):
        means[i] /= total
        variance = near_total / total * (1 + (_FITTED + lead) / steps)
        deviations[i] = np.sqrt(variance) * lead**growth
    return means, deviations


@kernel
def _run(
    y: Floats, seen: NDArray[np.bool_], season: int, smoother: _Smoother, states: _States
) -> None:
    """Fill `states`. No gain is below that of a plain mean of the values so far."""
    level = y[:season].mean()
    slope = 0.0
    for t in range(len(y)):
        effect = y[t] - level if t < season else states.effect[t - season]
        if smoother.trend == _DAMPED:
            slope *= _DAMPING
        level += slope
        if t >= season and seen[t]:
            error = y[t] - level - effect
            gain = max(smoother.level_gain, 1 / (t + 1))
            level += gain * error
            if smoother.season_gain:
                effect += max(smoother.season_gain, 1 / (t // season + 1)) * (1 - gain) * error
            if smoother.trend == _DAMPED:
                slope += _SLOPE_GAIN * gain * error
            elif smoother.trend == _DRIFT:
                # The mean slope so far, shrunk while it rests on a step or two.
                slope += ((y[t] - y[t - season]) / season - slope) / (t - season + 2)
        states.level[t] = level
        states.slope[t] = slope
        states.effect[t] = effect


@kernel
def _slopes(lead: int, trend: int) -> float:
    """How many slopes a trend adds up to in `lead` steps."""
    return _DAMPING * (1 - _DAMPING**lead) / (1 - _DAMPING) if trend == _DAMPED else lead


@kernel
def _error(
    y: Floats, seen: NDArray[np.bool_], states: _States, season: int, lead: int, trend: int
) -> float:
    """The mean squared error of past forecasts `lead` steps ahead; 1 if there were none."""
    same_phase = (-lead) % season
    slopes = _slopes(lead, trend)
    total = 0.0
    count = 0
    for t in range(season - 1, len(y) - lead):
        if seen[t + lead]:
            forecast = states.level[t] + slopes * states.slope[t] + states.effect[t - same_phase]
            total += (y[t + lead] - forecast) ** 2
            count += 1
    return total / count if count else 1.0
