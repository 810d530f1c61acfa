"""What the network reads: a few numbers a step for the encoder, and candidates for the decoder.

An *analog* is the series as it was some lag ago. A *profile* is a weighted mean of analogs, and a
*candidate* is a profile's value at the target time, moved to the series' present level in one of
several ways. All are measured from the last value, in units of the scale.
"""

import numpy as np

from narrows.forecasting._tape import (
    AGE,
    CENTRE,
    MOTION,
    SCALE,
    SUM,
    VALUE,
    Floats,
    Geometry,
    Ints,
    Singles,
    extremes,
    kernel,
    trailing,
)

# The analogs: the last cycles, a step either side of the nearest of them, and the long season.
_CYCLES, _NEAR, _LONG = 28, 7, 4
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
# The last two profiles favour analogs that resemble the present; a tenth is the cycles' median.
_ALIKE, _PROFILES, _MOVES, _PLAIN = 7, 10, 6, 10

# Features of a step: for one series, and for each of many read together.
INPUTS, FEW_INPUTS = 13, 3
CANDIDATES = _PROFILES * _MOVES + _PLAIN
CONTEXT = _PROFILES + 20


@kernel
def encoder_inputs(
    tracks: Floats, firsts: Ints, rows: Ints, geometry: Geometry, count: int
) -> Singles:
    """The first `count` features of x_t at each of `rows` (windows, steps); 0 where blank."""
    inputs, x = np.zeros((len(rows), rows.shape[1], count), np.float32), np.zeros(INPUTS)
    for i, first in enumerate(firsts):
        y, sums, motion = _series(tracks, first)
        for j, row in enumerate(rows[i]):
            if row < first or tracks[SCALE, row] == 0 or tracks[AGE, row] > 0:
                continue
            t = row - first
            x[0] = y[t] - tracks[CENTRE, row]
            if geometry.lags:
                x[0], x[1] = (y[t] - trailing(sums, t, geometry.memory)) / 2, y[t] - y[t - 1]
                x[2] = y[t] - y[max(t - geometry.season, 0)]
            if count > FEW_INPUTS:
                _describe_step(y, sums, motion, t, geometry, x)
            for k in range(count):
                inputs[i, j, k] = x[k] / tracks[SCALE, row]
    return inputs


@kernel
def _series(tracks: Floats, first: int) -> tuple[Floats, Floats, Floats]:
    return tracks[VALUE, first:], tracks[SUM, first - 1 :], tracks[MOTION, first - 1 :]


@kernel
def _describe_step(
    y: Floats, sums: Floats, motion: Floats, t: int, geometry: Geometry, x: Floats
) -> None:
    """Changes against each season and against the usual, distances from means, and unrest."""
    for k, lag in enumerate((geometry.season, geometry.long_season)):
        x[2 + 2 * k] = y[t] - y[t - lag] if t > lag else 0.0
        x[3 + 2 * k] = x[1] - y[t - lag] + y[t - lag - 1] if t > lag else 0.0
    cycles, usual = min((t - 1) // geometry.season, _NEAR), 0.0
    for k in range(1, cycles + 1):
        usual += y[t - k * geometry.season] - y[t - k * geometry.season - 1]
    x[6] = x[1] - usual / max(cycles, 1)
    for k, width in enumerate((4, 16, 64)):
        x[7 + k] = y[t] - trailing(sums, t, width)
    x[10], x[11] = trailing(motion, t, 8), trailing(motion, t, geometry.memory)
    x[12] = y[t] / 10


@kernel
def decoder_inputs(
    tracks: Floats, firsts: Ints, rows: Ints, leads: Ints, geometry: Geometry
) -> Singles:
    """Candidates, then context, for a forecast of `leads` steps from each of `rows`."""
    inputs = np.zeros((len(rows), CANDIDATES + CONTEXT), np.float32)
    lags, line = np.zeros(_ANALOGS, np.int64), np.zeros(CANDIDATES + CONTEXT)
    analogs, profiles = np.zeros((_FIELDS, _ANALOGS)), np.zeros((_PROFILES, _FIELDS))
    weights, present = np.zeros(_WEIGHTS.shape), np.zeros(_FIELDS)
    last, low, high = (-1, -1, -1), 0.0, 0.0
    for i, row in enumerate(rows):
        first, lead, scale = firsts[i], leads[i], tracks[SCALE, row]
        if row <= first or scale == 0:
            continue
        y, sums, motion = _series(tracks, first)
        t, cycle = row - first, (lead - 1) // geometry.season + 1
        key = (row, cycle, (lead - 1) // geometry.long_season + 1)
        if row != last[0]:
            low, high = extremes(y[max(t - max(2 * geometry.season, 24), 0) : t + 1])
            _read_origin(y, sums, t, 0, geometry.season, present)
        if key != last:
            _choose_lags(t, cycle, key[2], geometry, lags)
            for k in range(_ANALOGS):
                _read_origin(y, sums, t, int(lags[k]), geometry.season, analogs[:, k])
            _weigh(lags, analogs[_MISMATCH], scale, weights)
        last = key
        _read_targets(y, sums, motion, t, lead, lags, geometry.season, analogs)
        _pool(analogs, weights, lags, profiles, line[CANDIDATES + _PROFILES :])
        _move(profiles, present, low > 0, line)
        _describe_origin(y, sums, motion, t, lead, geometry, line)
        line[-7], line[-6] = low - y[t], high - y[t]
        for k in range(len(line) - 5):
            inputs[i, k] = line[k] / scale
        _describe_lead(min(lead, geometry.reach), lags, geometry.season, inputs[i, -5:])
    return inputs


@kernel
def _choose_lags(t: int, cycle: int, long_cycle: int, geometry: Geometry, lags: Ints) -> None:
    """Lags that reach from the target into the known past; 0 where the series is too short."""
    for k in range(_CYCLES):
        lags[k] = (cycle + k) * geometry.season
    for k in range(_NEAR):
        lags[_CYCLES + 2 * k], lags[_CYCLES + 2 * k + 1] = lags[k] - 1, lags[k] + 1
    for k in range(_LONG):
        lags[_SHIFTED + k] = (long_cycle + k) * geometry.long_season
    for k in range(1, _ANALOGS):
        if lags[k] > t - 2:
            lags[k] = 0


@kernel
def _read_origin(y: Floats, sums: Floats, t: int, lag: int, season: int, analog: Floats) -> None:
    """The level at t − lag, and the mean mismatch between the steps up to then and up to t."""
    then = max(t - lag, 0)
    analog[_ORIGIN] = y[then]
    analog[_SHORT] = trailing(sums, then, min(max(season // 4, 3), 6))
    analog[_LEVEL] = trailing(sums, then, max(season, 6))
    width = min(max(season, 7), 24, then + 1)
    shift = trailing(sums, t, width) - trailing(sums, then, width)
    now, before, total = y[t + 1 - width : t + 1], y[then + 1 - width : then + 1], 0.0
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
def _pool(analogs: Floats, weights: Floats, lags: Ints, profiles: Floats, notes: Floats) -> None:
    """Fill `profiles`, and note how far the nearest cycles disagree about the target."""
    count = 1
    while count < _NEAR and lags[count]:
        count += 1
    for field in range(_FIELDS):
        for p in range(len(weights)):
            total = 0.0
            for k in range(_ANALOGS):
                total += weights[p, k] * analogs[field, k]
            profiles[p, field] = total
        profiles[-1, field] = _median(analogs[field], count)
    for j, field in enumerate((_ORIGIN, _LEVEL)):
        usual, total = profiles[3, _TARGET] - profiles[3, field], 0.0
        for k in range(count):
            total += abs(analogs[_TARGET, k] - analogs[field, k] - usual)
        notes[j] = total / count
    notes[2], notes[3] = extremes(analogs[_TARGET, :count])
    notes[4], notes[5] = profiles[3, _SLOPE], profiles[_ALIKE, _SLOPE]
    notes[6], notes[7] = profiles[3, _UNREST], profiles[_ALIKE, _UNREST]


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
        at, target = p * _MOVES, profiles[p, _TARGET]
        line[at], line[at + 1] = target - last, profiles[p, _SMOOTH] - last
        for j, field in enumerate((_ORIGIN, _SHORT, _ORIGIN, _LEVEL)):
            now, then = present[field], profiles[p, field]
            stretch = j >= 2 and positive and then > 0
            line[at + 2 + j] = (
                target * min(now / then, 3) if stretch else target + now - then
            ) - last
        line[CANDIDATES + p] = profiles[p, _MISMATCH]
    line[CANDIDATES + _PROFILES + 2] -= last
    line[CANDIDATES + _PROFILES + 3] -= last


@kernel
def _describe_origin(
    y: Floats, sums: Floats, motion: Floats, t: int, lead: int, geometry: Geometry, line: Floats
) -> None:
    """The candidates without a season (the first stays 0, the last value), and the trend."""
    at, cycle = _PROFILES * _MOVES, max(geometry.season, 6)
    for k, width in enumerate((2, 4, 12, max(2 * geometry.season, 32), geometry.memory)):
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
    line[-12], line[-11], line[-10] = 2 * slope * cycle, y[t] / 10, y[t] - y[t - 1]
    line[-9], line[-8] = trailing(motion, t, 8), trailing(motion, t, geometry.memory)


@kernel
def _describe_lead(lead: int, lags: Ints, season: int, out: Singles) -> None:
    out[0], out[1] = 0.7 * np.log(lead) - 1, 2 / lead
    out[2] = 2 * ((lead - 1) % season + 1) / season - 1
    out[3] = np.count_nonzero(lags[:_NEAR]) / 3.5 - 1
    out[4] = np.count_nonzero(lags[_SHIFTED:]) / 2 - 1
