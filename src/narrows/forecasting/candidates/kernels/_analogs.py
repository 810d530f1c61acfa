"""Forecasts by analogy: what followed the past cycles that most resemble the present one."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, kernel, subroutine
from narrows.forecasting.candidates.kernels._profiles import trailing

#: Whole cycles back; also a little out of phase; and those of them that stood at today's value.
WEIGHTINGS = ("cycles", "shifted", "same_value")
#: Each gives its mean at the target, that moved to the present in two ways, and its mismatch.
FIELDS = ("plain", "from_last", "from_mean", "mismatch")

_CYCLES, _SHIFTED_CYCLES, _SHIFTS = 28, 7, (-2, -1, 1, 2)
_MOST = _CYCLES + _SHIFTED_CYCLES * len(_SHIFTS)
_LONGEST_MATCH = 24


@kernel
def analogs(
    y: Floats,
    sums: Floats,
    firsts: Ints,
    origins: Ints,
    leads: Ints,
    season: int,
    floors: Floats,
    out: Singles,
) -> None:
    """Fill `out` (origins, leads, weightings, fields). It is NaN where the history is too short."""
    lags, weights = np.zeros(_MOST, np.int64), np.zeros((len(WEIGHTINGS), _MOST))
    moves, count = np.zeros((len(WEIGHTINGS), len(FIELDS))), 0
    for i, t in enumerate(origins):
        own, cycle = y[firsts[i] :], 0
        for j, lead in enumerate(leads[i]):
            if cycle != (lead - 1) // season + 1:
                cycle = (lead - 1) // season + 1
                count = _match(
                    own, sums[firsts[i] :], t, season, cycle, floors[i], lags, weights, moves
                )
            for w in range(len(WEIGHTINGS)):
                target = 0.0
                for k in range(count):
                    target += weights[w, k] * own[min(t + lead - lags[k], t)]
                for f in range(len(FIELDS)):
                    out[i, j, w, f] = moves[w, f] + target * (f < 3) if count else np.nan


@subroutine
def _match(
    y: Floats,
    sums: Floats,
    t: int,
    season: int,
    cycle: int,
    floor: float,
    lags: Ints,
    weights: Floats,
    moves: Floats,
) -> int:
    """Weigh the lags that reach `cycle` cycles back or more, and return how many there are."""
    count, short = 0, min(max(season // 4, 3), 6)
    for w in range(len(WEIGHTINGS)):
        for f in range(len(FIELDS)):
            moves[w, f] = 0
    for k in range(_MOST if season >= 4 else _CYCLES):
        age = k if k < _CYCLES else (k - _CYCLES) // len(_SHIFTS)
        lag = (cycle + age) * season + (k >= _CYCLES) * _SHIFTS[k % 4] * max(season // 48, 1)
        then = t - lag
        if then < 2:
            continue
        width = min(max(season, 7), _LONGEST_MATCH, then + 1)
        shift, total = trailing(sums, t, width) - trailing(sums, then, width), 0.0
        for i in range(width):
            total += abs(y[t - i] - y[then - i] - shift)
        mismatch = total / width + abs(shift) / 4
        likeness = (floor / (mismatch + floor)) ** 2 + 1e-30
        nearness = np.exp(-min(((y[t] - y[then]) / (floor + mismatch)) ** 2 / 2, 30))
        weights[0, count] = (k < _CYCLES) * likeness**2 / (1 + 0.15 * age) + 1e-200
        weights[1, count] = likeness**3
        weights[2, count] = likeness**3 * nearness / (1 + 0.5 * age) ** 2
        for w in range(len(WEIGHTINGS)):
            moves[w, 0] += weights[w, count]
            moves[w, 1] += weights[w, count] * (y[t] - y[then])
            moves[w, 2] += weights[w, count] * (
                trailing(sums, t, short) - trailing(sums, then, short)
            )
            moves[w, 3] += weights[w, count] * mismatch
        lags[count], count = lag, count + 1
    for w in range(len(WEIGHTINGS) * (count > 0)):
        total, moves[w, 0] = moves[w, 0], 0
        for f in range(len(FIELDS)):
            moves[w, f] /= total
        for k in range(count):
            weights[w, k] /= total
    return count
