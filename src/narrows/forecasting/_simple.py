"""The forecast for data that are too few for a network: a mixture of exponential smoothers."""

import numpy as np

from narrows.forecasting._tape import AGE, VALUE, Floats, Geometry, Ints, kernel

# Each smoother's gain for the level, its gain for the season (0: no season), and whether it drifts.
_SMOOTHERS = np.array(
    [(a, g, d) for a in (0.03, 0.15, 0.45, 1) for g in (0, 0.1, 0.7) for d in (0, 1)]
)


@kernel
def smooth(tracks: Floats, firsts: Ints, rows: Ints, leads: Ints, geometry: Geometry) -> Floats:
    """The mean and standard deviation, (queries, 2), of `leads` steps from each of `rows`."""
    out, start = np.zeros((len(rows), 2)), 0
    for stop in range(1, len(rows) + 1):
        if stop < len(rows) and rows[stop] == rows[start]:
            continue
        end = rows[start] + 1
        begin = max(firsts[start], end - max(6 * geometry.season, 96))
        if begin < end:
            y, ages = tracks[VALUE, begin:end], tracks[AGE, begin:end]
            _mix(y, ages, leads[start:stop], geometry, out[start:stop])
        start = stop
    return out


@kernel
def _mix(y: Floats, ages: Floats, leads: Ints, geometry: Geometry, out: Floats) -> None:
    """Weigh the smoothers by their past errors, one step ahead and `far` steps ahead."""
    n, unit = len(y), 0.0
    for value in y:
        unit = max(unit, abs(value - y[-1]))
    season = geometry.season if n >= geometry.season + 2 else 1
    far = max(min((geometry.reach + 1) // 2, (n - season) // 4), 1)
    states, total, near_error, far_error = np.zeros((3, n)), 0.0, 0.0, 0.0
    for smoother in _SMOOTHERS:
        if unit == 0 or (smoother[1] > 0 and season == 1):
            continue
        _run(y, ages, season if smoother[1] else 1, smoother, states)
        errors = [_error(y, ages, states, season, lead, unit) for lead in (1, far)]
        weight = (errors[0] * errors[1] + 1e-12) ** -min(n / 8, 4)
        total += weight
        near_error, far_error = near_error + weight * errors[0], far_error + weight * errors[1]
        for i, lead in enumerate(leads):
            out[i, 0] += weight * (_ahead(states, n - 1, lead, season) - y[-1]) / unit
    # Errors grow as a power of the lead: that of a random walk, where the past is too short to say.
    power = np.log(far_error / near_error) / np.log(far) / 2 if far > 1 and near_error else 0.5
    for i, lead in enumerate(leads):
        if unit == 0:
            out[i, 0], out[i, 1] = y[-1], abs(y[-1]) if n == 1 else 0.0
        else:
            spread = np.sqrt(near_error / total * (1 + (3 + lead) / n)) * lead ** min(
                max(power, 0.05), 0.7
            )
            out[i, 0], out[i, 1] = y[-1] + unit * out[i, 0] / total, unit * spread


@kernel
def _run(y: Floats, ages: Floats, season: int, smoother: Floats, states: Floats) -> None:
    """Fill `states` with the level, slope and seasonal effect after each step."""
    level, slope = y[:season].mean(), 0.0
    for t in range(len(y)):
        effect = y[t] - level if t < season else states[2, t - season]
        if t >= season:
            level += slope
            if ages[t] == 0:
                error, gain = y[t] - level - effect, max(smoother[0], 1 / (t + 1))
                level += gain * error
                if smoother[1]:
                    effect += max(smoother[1], 1 / (t // season + 1)) * (1 - gain) * error
                # The mean slope so far, shrunk while it rests on a step or two.
                change = (y[t] - y[t - season]) / season
                slope += smoother[2] * (change - slope) / (t - season + 2)
        states[0, t], states[1, t], states[2, t] = level, slope, effect


@kernel
def _ahead(states: Floats, t: int, lead: int, season: int) -> float:
    return states[0, t] + lead * states[1, t] + states[2, t - (-lead) % season]


@kernel
def _error(y: Floats, ages: Floats, states: Floats, season: int, lead: int, unit: float) -> float:
    """The mean squared error of past forecasts `lead` steps ahead."""
    total, count, back = 0.0, 0, (-lead) % season
    for t in range(season - 1, len(y) - lead):
        if ages[t + lead] == 0:
            total += (y[t + lead] - states[0, t] - lead * states[1, t] - states[2, t - back]) ** 2
            count += 1
    return total / count / unit**2 if count else 1.0
