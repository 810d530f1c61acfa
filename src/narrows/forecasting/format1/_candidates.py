"""What the decoder reads of a series: candidate forecasts, and the context to weigh them by.

An *analog* is the series as it was some lag ago. A *profile* is a weighted mean of analogs, and a
*candidate* is a profile's value at the target time, moved to the series' present level in one of
several ways. Means, trends and autoregressions give a few more. All are measured from the last
value, in units of the scale.
"""

from itertools import accumulate, chain

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, kernel
from narrows.forecasting.format1._autoregression import ORDER, extrapolate, scratch
from narrows.forecasting.format1._statistics import (
    SCALE,
    TimeScales,
    extremes,
    series_from,
    trailing,
)

# The analogs: the last cycles, a step either side of the nearest of them, and the long season.
_CYCLES = 28
_NEAR = 7
_LONG = 4
_SHIFTED = _CYCLES + 2 * _NEAR
_ANALOGS = _SHIFTED + _LONG

# What is read from each: around the target, around the origin, and how unlike the present it was.
_TARGET, _SMOOTH, _SLOPE, _UNREST, _ORIGIN, _SHORT, _LEVEL, _MISMATCH = range(8)
_FIELDS = 8


def _profile_weights() -> Floats:
    """Each profile's weights. A trace of the last cycles stands in where its own are missing."""
    weights = np.zeros((9, _ANALOGS))
    weights[:, :_NEAR] = 1e-9
    weights[0, 0] = weights[1, 1] = weights[2, :3] = weights[3, :_NEAR] = 1
    weights[4, :_CYCLES] = 1 / (1 + 0.3 * np.arange(_CYCLES))
    weights[5, _SHIFTED] = weights[6, _SHIFTED:] = 1
    weights[7, :_CYCLES] = 1 / (1 + 0.15 * np.arange(_CYCLES))
    weights[8, :_SHIFTED] = 1
    return weights


_WEIGHTS = _profile_weights()
# The `similar` profiles favour analogs that resemble the present. The median needs no weights.
_PROFILE_NAMES = [
    *("cycle_1", "cycle_2", "cycles_3", "cycles_7", "cycles_28", "long_cycle_1", "long_cycles"),
    *("similar_cycles", "similar_shifted", "median"),
]
_MOVE_NAMES = ["as_is", "smoothed", "shift_last", "shift_recent", "stretch_last", "stretch_level"]
_ALIKE = _PROFILE_NAMES.index("similar_cycles")
_PROFILES = len(_PROFILE_NAMES)
_MOVES = len(_MOVE_NAMES)

# The parts of the decoder's inputs: three of candidates, then five of context.
_PARTS = [
    [f"{profile}.{move}" for profile in _PROFILE_NAMES for move in _MOVE_NAMES],
    [
        *("last", "mean_2", "mean_4", "mean_12", "mean_two_cycles", "mean_lasting"),
        *("cycles_with_trend", "trend", "damped_swing", "damped_step"),
    ],
    ["autoregression", "seasonal_autoregression"],
    [f"{profile}.mismatch" for profile in _PROFILE_NAMES],
    [
        *("cycles.spread_from_last", "cycles.spread_from_level", "cycles.low", "cycles.high"),
        *("cycles.slope", "similar_cycles.slope", "cycles.motion", "similar_cycles.motion"),
    ],
    ["autoregression.error", "seasonal_autoregression.error"],
    ["slope", "value", "step", "recent_motion", "lasting_motion", "recent_low", "recent_high"],
    ["lead.log", "lead.inverse", "lead.phase", "cycles.count", "long_cycles.count"],
]
_SIZES = [len(part) for part in _PARTS]
_TRENDS, _FITTED, CANDIDATES, _SPREAD, _ERRORS, _PRESENT, _LEAD, _END = accumulate(_SIZES)
CANDIDATE_NAMES = list(chain(*_PARTS[:3]))
CONTEXT_NAMES = list(chain(*_PARTS[3:]))
#: The candidate from which the decoder measures the others: a mean of cycles, at the present level.
REFERENCE = "cycles_7.shift_recent"


@kernel
def decoder_inputs(
    table: Floats, firsts: Ints, rows: Ints, leads: Ints, timescales: TimeScales
) -> Singles:
    """Candidates, then context, for a forecast of `leads` steps from each of `rows`."""
    inputs = np.zeros((len(rows), _END), np.float32)
    lags = np.zeros(_ANALOGS, np.int64)
    line = np.zeros(_END)
    analogs = np.zeros((_FIELDS, _ANALOGS))
    profiles = np.zeros((_PROFILES, _FIELDS))
    weights = np.zeros(_WEIGHTS.shape)
    present = np.zeros(_FIELDS)
    max_lead = min(int(leads.max()), timescales.max_lead)
    fitted = np.zeros((2, max_lead))
    work = scratch(max_lead)
    last = (-1, -1, -1)
    low = 0.0
    cycles = 1
    for i, row in enumerate(rows):
        first = firsts[i]
        lead = leads[i]
        scale = table[SCALE, row]
        if row <= first or scale == 0:
            continue
        y, sums, motion = series_from(table, first)
        t = row - first
        cycle = (lead - 1) // timescales.season + 1
        key = (row, cycle, (lead - 1) // timescales.long_season + 1)
        if row != last[0]:
            low = _describe_present(y, motion, t, timescales, line)
            _read_origin(y, sums, t, 0, timescales.season, present)
            for k, (lag, order) in enumerate(((0, ORDER), (timescales.season, ORDER // 3))):
                line[_ERRORS + k] = extrapolate(y[: t + 1], scale, lag, order, work, fitted[k])
        if key != last:
            _choose_lags(t, cycle, key[2], timescales, lags)
            for k in range(_ANALOGS):
                _read_origin(y, sums, t, int(lags[k]), timescales.season, analogs[:, k])
            _weigh(lags, analogs[_MISMATCH], scale, weights)
            cycles = _usable(lags[:_NEAR])
            _pool(analogs, weights, cycles, _ORIGIN, profiles)
        last = key
        _read_targets(y, sums, motion, t, lead, lags, timescales.season, analogs)
        _pool(analogs, weights, cycles, _TARGET, profiles)
        _describe_spread(analogs, profiles, cycles, line[_SPREAD:])
        _move(profiles, present, low > 0, line)
        _carry_on(y, sums, t, lead, timescales, line)
        for k in range(2):
            line[_FITTED + k] = fitted[k, min(lead, max_lead) - 1] - y[t]
        for k in range(_LEAD):
            inputs[i, k] = line[k] / scale
        _describe_lead(min(lead, timescales.max_lead), lags, timescales.season, inputs[i, _LEAD:])
    return inputs


@kernel
def _choose_lags(t: int, cycle: int, long_cycle: int, timescales: TimeScales, lags: Ints) -> None:
    """Lags that reach from the target into the known past; 0 where the series is too short."""
    for k in range(_CYCLES):
        lags[k] = (cycle + k) * timescales.season
    for k in range(_NEAR):
        lags[_CYCLES + 2 * k], lags[_CYCLES + 2 * k + 1] = lags[k] - 1, lags[k] + 1
    for k in range(_LONG):
        lags[_SHIFTED + k] = (long_cycle + k) * timescales.long_season
    for k in range(1, _ANALOGS):
        if lags[k] > t - 2:
            lags[k] = 0


@kernel
def _usable(lags: Ints) -> int:
    count = 0
    for lag in lags:
        count += lag > 0
    return count


@kernel
def _read_origin(y: Floats, sums: Floats, t: int, lag: int, season: int, analog: Floats) -> None:
    """The level at t − lag, and the mean mismatch between the steps up to then and up to t."""
    then = max(t - lag, 0)
    analog[_ORIGIN] = y[then]
    analog[_SHORT] = trailing(sums, then, min(max(season // 4, 3), 6))
    analog[_LEVEL] = trailing(sums, then, max(season, 6))
    width = min(max(season, 7), 24, then + 1)
    shift = trailing(sums, t, width) - trailing(sums, then, width)
    now = y[t + 1 - width : t + 1]
    before = y[then + 1 - width : then + 1]
    total = 0.0
    for k in range(width):
        total += abs(now[k] - before[k] - shift)
    analog[_MISMATCH] = total / width + abs(shift) / 4


@kernel
def _weigh(lags: Ints, mismatch: Floats, scale: float, weights: Floats) -> None:
    for k in range(_ANALOGS):
        likeness = 1 / (mismatch[k] / scale + 0.02) ** 2
        for p in range(len(weights)):
            weights[p, k] = _WEIGHTS[p, k] if lags[k] else 0.0
        weights[_ALIKE, k] *= likeness**2
        weights[_ALIKE + 1, k] *= likeness**3
    for row in weights:
        share = 1 / row.sum()
        for k in range(_ANALOGS):
            row[k] *= share


@kernel
def _read_targets(
    y: Floats, sums: Floats, motion: Floats, t: int, lead: int, lags: Ints, season: int, out: Floats
) -> None:
    half = max(season // 48, 1)
    for k, lag in enumerate(lags):
        # A lag that leaves the known past gives the last value.
        at = min(t + lead - lag, t) if t + lead >= lag else t
        after = min(at + half, t)
        out[_TARGET, k] = y[at]
        out[_SMOOTH, k] = trailing(sums, after, 2 * half + 1)
        out[_SLOPE, k] = y[after] - y[max(at - half, 0)]
        out[_UNREST, k] = trailing(motion, after, 2 * half + 1)


@kernel
def _pool(analogs: Floats, weights: Floats, count: int, first: int, profiles: Floats) -> None:
    """Fill the four fields of `profiles` from `first`. The median is of `count` cycles."""
    for p in range(len(weights)):
        a = b = c = d = 0.0
        for k in range(_ANALOGS):
            w = weights[p, k]
            a = a + w * analogs[first, k]
            b = b + w * analogs[first + 1, k]
            c = c + w * analogs[first + 2, k]
            d = d + w * analogs[first + 3, k]
        profiles[p, first] = a
        profiles[p, first + 1] = b
        profiles[p, first + 2] = c
        profiles[p, first + 3] = d
    for field in range(first, first + 4):
        profiles[-1, field] = _median(analogs[field], count)


@kernel
def _describe_spread(analogs: Floats, profiles: Floats, count: int, notes: Floats) -> None:
    """How far the nearest `count` cycles disagree about the target, and how restless it was."""
    for j, field in enumerate((_ORIGIN, _LEVEL)):
        usual = profiles[3, _TARGET] - profiles[3, field]
        total = 0.0
        for k in range(count):
            total += abs(analogs[_TARGET, k] - analogs[field, k] - usual)
        notes[j] = total / count
    notes[2], notes[3] = extremes(analogs[_TARGET, :count])
    notes[4] = profiles[3, _SLOPE]
    notes[5] = profiles[_ALIKE, _SLOPE]
    notes[6] = profiles[3, _UNREST]
    notes[7] = profiles[_ALIKE, _UNREST]


@kernel
def _median(values: Floats, count: int) -> float:
    """The median of the first `count` values, by counting ranks: no copy, and few branches."""
    total = 0.0
    for i in range(count):
        rank = 0
        for j in range(count):
            rank += (values[j] < values[i]) | ((values[j] == values[i]) & (j < i))
        total += values[i] * ((rank == (count - 1) // 2) + (rank == count // 2))
    return total / 2


@kernel
def _move(profiles: Floats, present: Floats, positive: bool, line: Floats) -> None:
    """Each profile as it is, smoothed, shifted to the present, and stretched to it."""
    last = present[_ORIGIN]
    for p in range(_PROFILES):
        at = p * _MOVES
        target = profiles[p, _TARGET]
        line[at] = target - last
        line[at + 1] = profiles[p, _SMOOTH] - last
        for j, field in enumerate((_ORIGIN, _SHORT, _ORIGIN, _LEVEL)):
            now = present[field]
            then = profiles[p, field]
            stretch = j >= 2 and positive and then > 0
            line[at + 2 + j] = (
                target * min(now / then, 3) if stretch else target + now - then
            ) - last
        line[CANDIDATES + p] = profiles[p, _MISMATCH]
    line[_SPREAD + 2] -= last
    line[_SPREAD + 3] -= last


@kernel
def _carry_on(
    y: Floats, sums: Floats, t: int, lead: int, timescales: TimeScales, line: Floats
) -> None:
    """The candidates without a season (the first stays 0, the last value), and the trend."""
    at = _TRENDS
    cycle = max(timescales.season, 6)
    for k, width in enumerate((2, 4, 12, max(2 * timescales.season, 32), timescales.memory)):
        line[at + 1 + k] = trailing(sums, t, width) - y[t]
    width = min(cycle, (t + 1) // 2)
    span = min(4 * cycle, t + 1 - width)
    slope = (trailing(sums, t, width) - trailing(sums, t - span, width)) / span
    line[at + 6] = line[2 * _MOVES + 5] + slope * (lead + cycle / 2)
    line[at + 7] = slope * lead
    # A smooth swing, and the last step, each carried on and dying away.
    swing = trailing(sums, t, 8) - trailing(sums, t, 32)
    line[at + 8] = line[at + 2] + swing * (1 - 0.9 ** (lead + 4))
    line[at + 9] = (y[t] - y[t - 1]) * 3 * (1 - 0.75**lead)
    line[_PRESENT] = 2 * slope * cycle


@kernel
def _describe_present(
    y: Floats, motion: Floats, t: int, timescales: TimeScales, line: Floats
) -> float:
    """The level, the last step, the unrest and the recent range. Returns the recent low."""
    low, high = extremes(y[max(t - max(2 * timescales.season, 24), 0) : t + 1])
    notes = line[_PRESENT + 1 :]
    notes[0] = y[t] / 10
    notes[1] = y[t] - y[t - 1]
    notes[2] = trailing(motion, t, 8)
    notes[3] = trailing(motion, t, timescales.memory)
    notes[4] = low - y[t]
    notes[5] = high - y[t]
    return low


@kernel
def _describe_lead(lead: int, lags: Ints, season: int, out: Singles) -> None:
    out[0] = 0.7 * np.log(lead) - 1
    out[1] = 2 / lead
    out[2] = 2 * ((lead - 1) % season + 1) / season - 1
    out[3] = _usable(lags[:_NEAR]) / 3.5 - 1
    out[4] = _usable(lags[_SHIFTED:]) / 2 - 1
