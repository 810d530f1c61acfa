"""Forecasts by analogy: what followed the past cycles that most resemble the present one.

likeness = (floor / (mismatch + floor))²,   forecast = Σ weight × y[target − lag]
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel, subroutine
from narrows.forecasting.candidates.kernels._arithmetic import TINY, trailing_mean

#: Whole cycles back; also a little out of phase; and those of them that stood at today's value.
WEIGHTINGS = ("cycles", "shifted", "same_value")
_N_WEIGHTINGS = len(WEIGHTINGS)
_WHOLE_CYCLES, _SHIFTED, _SAME_VALUE = range(_N_WEIGHTINGS)
#: Each gives its mean at the target, that moved to the present in two ways, and its mismatch.
FIELDS = ("plain", "from_last", "from_mean", "mismatch")
_PLAIN, _FROM_LAST, _FROM_MEAN, _MISMATCH = range(len(FIELDS))
#: A neighbouring phase is one step away, or one of this many parts of a cycle if that is more.
PHASE_PARTS = 48

# The past cycles that are read in phase.
_CYCLES = 28
# This many of them are also read so many phases out, where the season is at least this long.
_SHIFTED_CYCLES = 7
_SHIFTS = (-2, -1, 1, 2)
_SHORTEST_SHIFTED = 4
_MOST = _CYCLES + _SHIFTED_CYCLES * len(_SHIFTS)
# No analog ends before this step.
_EARLIEST = 2
# The steps that are compared are a season's, held between these.
_SHORTEST_MATCH = 7
_LONGEST_MATCH = 24
# A difference of level adds this share of itself to the mismatch of shape.
_LEVEL_SHARE = 0.25
# The mean that moves an analog to the present covers a quarter of a season, held between these.
_SHORTEST_MEAN = 3
_LONGEST_MEAN = 6
# How quickly weights fall with an analog's age in cycles, in two of the weightings.
_CYCLES_AGEING = 0.15
_SAME_VALUE_AGEING = 0.5
# These keep every weight above 0, so that they can be made to sum to 1.
_LEAST_WEIGHT = 1e-200
_LARGEST_EXPONENT = 30


class _Matches(NamedTuple):
    """Scratch arrays, which hold the analogs of one origin.

    Attributes
    ----------
    lags : (analogs,)
    weights : (weightings, analogs)
    last_gaps, mean_gaps : (analogs,)
        How far the present lies above each analog: in its last value, and in its latest mean.
    mismatches : (analogs,)
    last_gap, mean_gap, mismatch : (weightings,)
        The weighted means of those three.
    """

    lags: Ints
    weights: Floats
    last_gaps: Floats
    mean_gaps: Floats
    mismatches: Floats
    last_gap: Floats
    mean_gap: Floats
    mismatch: Floats


def analogs(
    y: Floats, sums: Floats, firsts: Ints, origins: Ints, leads: Ints, season: int, floors: Floats
) -> Singles:
    """(origins, leads, weightings, fields), which is NaN where the history is too short.

    `firsts`, `origins` and `floors` are (origins,): the first row in `y` of each origin's series,
    its step in that series, and the least that an error counts as.
    """
    out = np.full((*leads.shape, _N_WEIGHTINGS, len(FIELDS)), np.nan, np.float32)
    matches = _Matches(
        lags=np.zeros(_MOST, np.int64),
        weights=np.zeros((_N_WEIGHTINGS, _MOST)),
        last_gaps=np.zeros(_MOST),
        mean_gaps=np.zeros(_MOST),
        mismatches=np.zeros(_MOST),
        last_gap=np.zeros(_N_WEIGHTINGS),
        mean_gap=np.zeros(_N_WEIGHTINGS),
        mismatch=np.zeros(_N_WEIGHTINGS),
    )
    _forecast(y, sums, firsts, origins, leads, season, floors, matches, out)
    return out


@lean_kernel
def _forecast(
    y: Floats,
    sums: Floats,
    firsts: Ints,
    origins: Ints,
    leads: Ints,
    season: int,
    floors: Floats,
    matches: _Matches,
    out: Singles,
) -> None:
    for i, t in enumerate(origins):
        own = y[firsts[i] :]
        matched_cycles = count = 0
        for j, lead in enumerate(leads[i]):
            cycles = (lead - 1) // season + 1
            if cycles != matched_cycles:
                matched_cycles = cycles
                count = _match(own, sums[firsts[i] :], t, season, cycles, floors[i], matches)
                _average(matches, count)
            if not count:
                continue
            for w in range(_N_WEIGHTINGS):
                target = 0.0
                for k in range(count):
                    target += matches.weights[w, k] * own[min(t + lead - matches.lags[k], t)]
                out[i, j, w, _PLAIN] = target
                out[i, j, w, _FROM_LAST] = target + matches.last_gap[w]
                out[i, j, w, _FROM_MEAN] = target + matches.mean_gap[w]
                out[i, j, w, _MISMATCH] = matches.mismatch[w]


@subroutine
def _match(
    y: Floats, sums: Floats, t: int, season: int, cycles: int, floor: float, out: _Matches
) -> int:
    """Weigh the lags that reach `cycles` cycles back or more, and return how many there are."""
    short = min(max(season // 4, _SHORTEST_MEAN), _LONGEST_MEAN)
    count = 0
    for k in range(_MOST if season >= _SHORTEST_SHIFTED else _CYCLES):
        in_phase = k < _CYCLES
        age = k if in_phase else (k - _CYCLES) // len(_SHIFTS)
        lag = (cycles + age) * season
        if not in_phase:
            lag += _SHIFTS[(k - _CYCLES) % len(_SHIFTS)] * max(season // PHASE_PARTS, 1)
        then = t - lag
        if then < _EARLIEST:
            continue
        mismatch = _mismatch(y, sums, t, then, season)
        gap = y[t] - y[then]
        likeness = (floor / (mismatch + floor)) ** 2 + TINY
        nearness = np.exp(-min((gap / (floor + mismatch)) ** 2 / 2, _LARGEST_EXPONENT))
        whole = likeness**2 / (1 + _CYCLES_AGEING * age) if in_phase else 0.0
        out.weights[_WHOLE_CYCLES, count] = whole + _LEAST_WEIGHT
        out.weights[_SHIFTED, count] = likeness**3
        ageing = (1 + _SAME_VALUE_AGEING * age) ** 2
        out.weights[_SAME_VALUE, count] = likeness**3 * nearness / ageing
        out.lags[count] = lag
        out.last_gaps[count] = gap
        out.mean_gaps[count] = trailing_mean(sums, t, short) - trailing_mean(sums, then, short)
        out.mismatches[count] = mismatch
        count += 1
    return count


@inlined
def _mismatch(y: Floats, sums: Floats, t: int, then: int, season: int) -> float:
    """How much the steps up to t differ from those up to `then`: in shape, and less in level."""
    width = min(max(season, _SHORTEST_MATCH), _LONGEST_MATCH, then + 1)
    shift = trailing_mean(sums, t, width) - trailing_mean(sums, then, width)
    total = 0.0
    for i in range(width):
        total += abs(y[t - i] - y[then - i] - shift)
    return total / width + _LEVEL_SHARE * abs(shift)


@inlined
def _average(matches: _Matches, count: int) -> None:
    """Make each weighting's weights sum to 1, and take its means."""
    for w in range(_N_WEIGHTINGS):
        total = last_gap = mean_gap = mismatch = 0.0
        for k in range(count):
            weight = matches.weights[w, k]
            total += weight
            last_gap += weight * matches.last_gaps[k]
            mean_gap += weight * matches.mean_gaps[k]
            mismatch += weight * matches.mismatches[k]
        for k in range(count):
            matches.weights[w, k] /= total
        matches.last_gap[w] = last_gap / total
        matches.mean_gap[w] = mean_gap / total
        matches.mismatch[w] = mismatch / total
