"""The forecast for data that are too few for a network: a mixture of exponential smoothers."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, kernel
from narrows.forecasting.format1._statistics import AGE, VALUE, TimeScales, extremes

_FLAT, _DRIFT, _DAMPED = range(3)
_DAMPING = 0.93
# Each smoother's gain for the level, its gain for the season (0: no season), and its kind of trend.
_SMOOTHERS = np.array(
    [(a, g, trend) for a in (0.03, 0.15, 0.45, 1) for g in (0, 0.1, 0.7) for trend in range(3)]
)


@kernel
def smooth(table: Floats, firsts: Ints, rows: Ints, leads: Ints, timescales: TimeScales) -> Floats:
    """The mean and standard deviation, (queries, 2), of `leads` steps from each of `rows`."""
    out, start = np.zeros((len(rows), 2)), 0
    for stop in range(1, len(rows) + 1):
        if stop < len(rows) and rows[stop] == rows[start]:
            continue
        end = rows[start] + 1
        begin = max(firsts[start], end - max(6 * timescales.season, 96))
        if begin < end:
            y, ages = table[VALUE, begin:end], table[AGE, begin:end]
            low, high = extremes(y)
            if high > low:
                _mix(
                    (y - y[-1]) / (high - low), ages, leads[start:stop], timescales, out[start:stop]
                )
            for i in range(start, stop):
                out[i, 0] = y[-1] + (high - low) * out[i, 0]
                # One value says nothing of the spread but its order of magnitude.
                out[i, 1] = (high - low) * out[i, 1] if len(y) > 1 else abs(y[0])
        start = stop
    return out


@kernel
def _mix(y: Floats, ages: Floats, leads: Ints, timescales: TimeScales, out: Floats) -> None:
    """Weigh the smoothers by their past errors, one step ahead and `far` steps ahead."""
    n, total, near_error, far_error = len(y), 0.0, 0.0, 0.0
    season = timescales.season if n >= timescales.season + 2 else 1
    far = max(min((timescales.max_lead + 1) // 2, (n - season) // 4), 1)
    states = np.zeros((3, n))
    for smoother in _SMOOTHERS:
        if smoother[1] > 0 and season == 1:
            continue
        _run(y, ages, season if smoother[1] else 1, smoother, states)
        near = _error(y, ages, states, season, 1, smoother[2]) + 1e-12
        distant = _error(y, ages, states, season, far, smoother[2]) + 1e-12
        weight = (near * distant) ** -min(n / 8, 4)
        total += weight
        near_error, far_error = near_error + weight * near, far_error + weight * distant
        for i, lead in enumerate(leads):
            moved = states[0, -1] + _carry(lead, smoother[2]) * states[1, -1]
            out[i, 0] += weight * (moved + states[2, -1 - (-lead) % season])
    # Errors grow as a power of the lead: that of a random walk, where the past is too short to say.
    power = np.log(far_error / near_error) / np.log(far) / 2 if far > 1 else 0.5
    for i, lead in enumerate(leads):
        variance = near_error / total * (1 + (3 + lead) / n)
        out[i, 0], out[i, 1] = (
            out[i, 0] / total,
            np.sqrt(variance) * lead ** min(max(power, 0.05), 0.7),
        )


@kernel
def _run(y: Floats, ages: Floats, season: int, smoother: Floats, states: Floats) -> None:
    """Fill `states` with the level, slope and seasonal effect after each step."""
    level, slope, trend = y[:season].mean(), 0.0, smoother[2]
    for t in range(len(y)):
        effect = y[t] - level if t < season else states[2, t - season]
        slope *= _DAMPING if trend == _DAMPED else 1
        level += slope
        if t >= season and ages[t] == 0:
            error, gain = y[t] - level - effect, max(smoother[0], 1 / (t + 1))
            level += gain * error
            if smoother[1]:
                effect += max(smoother[1], 1 / (t // season + 1)) * (1 - gain) * error
            if trend == _DAMPED:
                slope += 0.1 * gain * error
            elif trend == _DRIFT:
                # The mean slope so far, shrunk while it rests on a step or two.
                slope += ((y[t] - y[t - season]) / season - slope) / (t - season + 2)
        states[0, t], states[1, t], states[2, t] = level, slope, effect


@kernel
def _carry(lead: int, trend: float) -> float:
    """How many slopes a trend adds up to in `lead` steps."""
    return _DAMPING * (1 - _DAMPING**lead) / (1 - _DAMPING) if trend == _DAMPED else lead


@kernel
def _error(y: Floats, ages: Floats, states: Floats, season: int, lead: int, trend: float) -> float:
    """The mean squared error of past forecasts `lead` steps ahead."""
    total, count, back, carry = 0.0, 0, (-lead) % season, _carry(lead, trend)
    for t in range(season - 1, len(y) - lead):
        if ages[t + lead] == 0:
            total += (y[t + lead] - states[0, t] - carry * states[1, t] - states[2, t - back]) ** 2
            count += 1
    return total / count if count else 1.0
