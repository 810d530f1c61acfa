"""A bank of exponential smoothers: each seasonal profile under each of twelve kinds of level.

    forecast = (level + trend) × factor + addend

Their levels are kept for every step, so a forecast from any past origin costs one pass over the
bank. Smoother k has level ``k // N_PROFILES`` and profile ``k % N_PROFILES``.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import (
    Floats,
    Ints,
    Singles,
    inlined,
    lean_kernel,
    subroutine,
)
from narrows.forecasting.candidates.kernels._profiles import (
    DETRENDED,
    GAIN,
    LONG_GAIN,
    N_PROFILES,
    RATIO,
    ROBUST,
    change,
    trailing,
)

FLAT, SLOPE, MEDIUM_SLOPE, RECENT_SLOPE, GROWTH, MEDIUM_GROWTH = range(6)
#: The gain of each level, and its trend.
LEVELS = {
    "last": (1, FLAT),
    "quick": (0.55, FLAT),
    "medium": (0.25, FLAT),
    "slow": (0.09, FLAT),
    "still": (0.02, FLAT),
    "quick_slope": (0.9, SLOPE),
    "medium_slope": (0.35, SLOPE),
    "slow_slope": (0.12, SLOPE),
    "local_slope": (0.7, MEDIUM_SLOPE),
    "damped_slope": (0.85, RECENT_SLOPE),
    "growth": (0.8, GROWTH),
    "local_growth": (0.45, MEDIUM_GROWTH),
}
N_LEVELS = len(LEVELS)
N_SMOOTHERS = N_LEVELS * N_PROFILES

#: The smoothers whose one-step errors are kept for every step.
WATCHED = ((0, 0), (2, 0), (4, 1), (5, 0), (9, 0), (0, 5), (3, 5), (2, 7), (3, 10), (3, 14))
#: What else is kept: the weighted bank's one-step error, and its estimate of the season.
ERROR, SEASON = len(WATCHED), len(WATCHED) + 1
N_TRACKS = SEASON + 1
N_TRENDS = 6

_WATCHED = np.array([level * N_PROFILES + profile for level, profile in WATCHED])
_TRENDS = np.array([trend for _, trend in LEVELS.values()])
# An average of whole cycles carries its own level, so the stillest smoother leaves it as it is.
_GAINS = np.array([g * (g > 0.02 or d) for g, _ in LEVELS.values() for d in DETRENDED], np.float32)
# A robust level moves by at most this many mean absolute errors.
_CLIPS = np.tile(np.where(ROBUST > 0, 2, 1e6), N_LEVELS).astype(np.float32)
_REPLACES_MAIN = (1 - DETRENDED) * (LONG_GAIN > 0)
# A level learns less from a step whose factor is below this share of the usual one.
_LEAST_FACTOR = 0.35
# Values lie within 201 of zero, so only a smoother that has run away gets here.
_HIGHEST = 1e3
# The rows of the room that a forecast works in.
_FACTOR, _ADDEND, _TRENDED, _ADDED, _GROWN, _INVERSE = range(6)
_ONE, _ZERO = np.float32(1), np.float32(0)


class Bank(NamedTuple):
    """The smoothers of series that lie end to end.

    Attributes
    ----------
    y, seen : (rows,)
        The values, with blanks filled, and 1 where there was a value.
    sums : (rows + 1,)
    profiles : (2, rows, profiles)
    trends : (rows, 6)
        Each kind of trend, per step.
    levels : (rows, smoothers)
    """

    y: Floats
    seen: Floats
    sums: Floats
    profiles: Singles
    trends: Singles
    levels: Singles
    season: int
    long_season: int


def scratch() -> tuple[Singles, Singles]:
    """Room to work in: six rows for each profile, and six for each smoother."""
    return np.zeros((6, N_PROFILES), np.float32), np.zeros((6, N_SMOOTHERS), np.float32)


@lean_kernel
def find_trends(sums: Floats, offsets: Ints, season: int, long_season: int, out: Singles) -> None:
    """Trends between means of whole cycles, which no season can disturb."""
    for i in range(len(offsets) - 1):
        own = sums[offsets[i] :]
        for t in range(offsets[i + 1] - offsets[i]):
            period = long_season if 1 < long_season <= t / 1.5 else season
            spans = max(8 * period, 100), max(3 * season, 8), max(season // 3, 2)
            for k in range(3):
                then, now, span = change(own, t, season if k else period, spans[k])
                out[offsets[i] + t, SLOPE + k] = (now - then) / span
                if k < 2 and min(now, then) > 0:
                    out[offsets[i] + t, GROWTH + k] = np.log(now / then) / span


@inlined
def _read_profiles(bank: Bank, first: int, origin: int, lead: int, work: Singles) -> None:
    season, long_season, row = bank.season, bank.long_season, first + origin
    cycles, long_cycles = (lead - 1) // season + 1, (lead - 1) // long_season + 1
    has_main, has_long = 1 < season <= origin + 1, 1 < long_season <= origin + 1
    main_row = np.uint64(row + lead - cycles * season if has_main else 0)
    long_row = np.uint64(row + lead - long_cycles * long_season if has_long else 0)
    # An average of whole cycles holds the trend of one cycle, and needs that of the others.
    onward = np.float32((cycles - 1) * season) * bank.trends[row, SLOPE]
    main, long = np.float32(has_main), np.float32(has_long)
    for q in range(np.uint64(work.shape[1])):
        replaced = long * _REPLACES_MAIN[q]
        whole = (_ONE - DETRENDED[q]) * max(main, replaced)
        index = main * (_ONE - replaced) * (bank.profiles[0, main_row, q] + whole * onward)
        index += long * bank.profiles[1, long_row, q]
        work[_FACTOR, q] = max(_ONE + RATIO[q] * (index - whole), _ZERO)
        work[_ADDEND, q], work[_TRENDED, q] = (_ONE - RATIO[q]) * index, _ONE - whole


@inlined
def _move_levels(bank: Bank, row: int, lead: int, work: Singles, out: Singles) -> None:
    trends, season = bank.trends, bank.season
    work[_ADDED, SLOPE] = trends[row, SLOPE] * lead
    work[_ADDED, MEDIUM_SLOPE] = trends[row, MEDIUM_SLOPE] * lead / (1 + (lead - 1) / (30 * season))
    work[_ADDED, RECENT_SLOPE] = trends[row, RECENT_SLOPE] * lead / (1 + (lead - 1) / (6 + season))
    for k in range(GROWTH, MEDIUM_GROWTH + 1):
        x = min(max(trends[row, k] * lead, -2), 2) / 4
        work[_GROWN, k] = (1 + x * (1 + x * (0.5 + x / 6))) ** 4 - 1  # e^(4x) − 1, but quicker
    for j in range(np.uint64(N_LEVELS)):
        added, grown = work[_ADDED, _TRENDS[j]], work[_GROWN, _TRENDS[j]]
        at = j * np.uint64(N_PROFILES)
        for q in range(np.uint64(work.shape[1])):
            level = bank.levels[np.uint64(row), at + q]
            level += work[_TRENDED, q] * (added + grown * level)
            out[at + q] = level * work[_FACTOR, q] + work[_ADDEND, q]


@inlined
def forecast(bank: Bank, first: int, origin: int, lead: int, work: Singles, out: Singles) -> None:
    """Every smoother's forecast, for the series that starts at row `first`."""
    _read_profiles(bank, first, origin, lead, work)
    _move_levels(bank, first + origin, lead, work, out)


@subroutine
def weigh(errors: Singles, floor: float, squarings: int, out: Singles) -> float:
    """Weights ∝ (error + floor) ^ −2^squarings. Returns the least error."""
    least, total, margin = errors[0], _ZERO, np.float32(floor + 1e-30)
    for k in range(len(out)):
        least = min(least, errors[k])
    for k in range(len(out)):
        out[k] = (least + margin) / (errors[k] + margin)
    for _ in range(squarings):
        for k in range(len(out)):
            out[k] = max(out[k] * out[k], np.float32(1e-12))
    for k in range(len(out)):
        total += out[k]
    for k in range(len(out)):
        out[k] /= total
    return least


def smooth(bank: Bank, offsets: Ints, rows: Ints, errors: Singles, tracks: Singles) -> None:
    _smooth(bank, offsets, rows, errors, tracks, *scratch())


@lean_kernel
def _smooth(
    bank: Bank,
    offsets: Ints,
    rows: Ints,
    errors: Singles,
    tracks: Singles,
    work: Singles,
    wide: Singles,
) -> None:
    """Fill the bank's levels, `tracks` (rows, 12), and the mean one-step `errors` at `rows`."""
    mean_errors, weights, next_row = wide[3], wide[4], 0
    for i in range(len(offsets) - 1):
        first = offsets[i]
        for k in range(N_SMOOTHERS):
            bank.levels[first, k], mean_errors[k] = bank.y[first], 0
        for row in range(first, offsets[i + 1]):
            if row > first:
                if row - first < 64 or (row - first) % 4 == 0:
                    weigh(mean_errors, 0.0, 3, weights)
                _update(bank, first, row - first, work, wide, tracks[row])
            while next_row < len(rows) and rows[next_row] == row:
                for k in range(N_SMOOTHERS):
                    errors[next_row, k] = mean_errors[k]
                next_row += 1


@inlined
def _update(bank: Bank, first: int, t: int, work: Singles, wide: Singles, track: Singles) -> None:
    """Take in the value at t. `wide` holds three rows of room, mean errors, weights, and room."""
    season, row, sums = bank.season, first + t, bank.sums[first:]
    level, value, seen = bank.levels[row], np.float32(bank.y[row]), np.float32(bank.seen[row])
    _read_profiles(bank, first, t - 1, 1, work)
    usual = np.float32(abs(trailing(sums, t - 1, season)))
    total = effect = np.float32(1e-30)
    for q in range(N_PROFILES):
        least = max(usual, abs(value) / 300) if RATIO[q] > work[_TRENDED, q] else _ONE
        work[_INVERSE, q] = _ONE / max(work[_FACTOR, q], np.float32(_LEAST_FACTOR * least + 1e-20))
        share = DETRENDED[q] * (wide[4, N_PROFILES + q] + wide[4, 3 * N_PROFILES + q])
        total, effect = total + share, effect + share * seasonal_effect(work, q, usual)
    for j in range(np.uint64(N_LEVELS)):
        for p in range(np.uint64(work.shape[1])):
            at = j * np.uint64(N_PROFILES) + p
            wide[0, at], wide[1, at], wide[2, at] = work[0, p], work[1, p], work[_INVERSE, p]
    for q in range(N_PROFILES):
        work[_FACTOR, q], work[_ADDEND, q] = 1, 0
    _move_levels(bank, row - 1, 1, work, level)
    # Each level is a plain mean at first, and starts again when its profile does.
    young = t < season or season == 1
    age = t + 1 if young else t - season + 1 + min(season, 3)
    memory = np.float32(seen / min(t if young else t - season + 1, max(2 * season, 24)))
    warm, loose, pooled = np.float32(1 / age), np.float32(1e6 * (age < 6)), _ZERO
    for k in range(N_SMOOTHERS):
        wide[5, k] = error = value - level[k] * wide[0, k] - wide[1, k]
        wide[3, k] += memory * (abs(error) - wide[3, k])
        pooled += wide[4, k] * error
        limit = (_CLIPS[k] + loose) * wide[3, k]
        gain = seen * max(_GAINS[k], warm) if _GAINS[k] > 0 or young else _ZERO
        moved = level[k] + gain * min(max(error, -limit), limit) * wide[2, k]
        level[k] = min(moved, np.float32(_HIGHEST))
    for i, k in enumerate(_WATCHED):
        track[i] = seen * wide[5, k]
    track[ERROR], track[SEASON] = seen * pooled, effect / total
    if t + 1 in (season, bank.long_season):
        for k in range(N_SMOOTHERS):
            q = k % N_PROFILES
            if GAIN[q] if t + 1 == season else LONG_GAIN[q]:
                level[k] = trailing(sums, t, t + 1) if DETRENDED[q] else RATIO[q]


@inlined
def seasonal_effect(work: Singles, profile: int, level: float | np.float32) -> float:
    """What a detrended profile adds to `level`, in the forecast last made in `work`."""
    return work[_ADDEND, profile] + (work[_FACTOR, profile] - _ONE) * level
