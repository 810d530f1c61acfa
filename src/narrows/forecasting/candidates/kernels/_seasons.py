"""Seasonal profiles: estimates, at every step, of what the next cycle will add or multiply.

Row t of a profile is its estimate for step t + period, from the values up to t. The rows of the
first cycle read all of that cycle, so they serve origins from its end on.

A value's deviation from the trend is read twice. The first reading is made at once, from a trend
that is carried forward. The revised one is made a cycle later, from a trend centred on the value.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel, subroutine
from narrows.forecasting.candidates.kernels._arithmetic import sort, trailing_mean
from narrows.forecasting.candidates.kernels._profiles import (
    DETRENDED,
    GAIN,
    LONG,
    LONG_GAIN,
    MAIN,
    N_PROFILES,
    RATIO,
    ROBUST,
    SMOOTHED,
)
from narrows.forecasting.candidates.kernels._trends import two_means

# The median profile reads this many cycles.
_MEDIAN_CYCLES = 7
# The slope of the trend is taken over this many cycles.
_TREND_CYCLES = 6
# A robust profile moves by at most this many mean absolute changes.
_CLIP = 2.5
# It is free until it has seen this many cycles.
_FREE_CYCLES = 3
_NO_LIMIT = 1e30
# The mean absolute change remembers this many cycles, and this many steps more.
_SPREAD_CYCLES = 2
_SPREAD_STEPS = 20
# Smoothing reaches this share of the main season, or of the long one, to either side.
_MAIN_REACH = 1 / 24
_LONG_REACH = 1 / 50


class _Deviations(NamedTuple):
    """Each value less the trend, and over the trend. Each is (steps,)."""

    differences: Floats
    ratios: Floats


class _Room(NamedTuple):
    """Scratch arrays (steps,) for one profile of one series.

    Attributes
    ----------
    first, revised
        The two readings of what is averaged.
    settled
        The average across cycles of the revised readings.
    average
        The same, with the first reading of the newest cycle taken in.
    """

    first: Floats
    revised: Floats
    settled: Floats
    average: Floats


def seasonal_profiles(y: Floats, sums: Floats, offsets: Ints, seasons: Ints, out: Singles) -> None:
    """Fill `out` (2, rows, profiles), for the main and the long one of `seasons`.

    A ratio is held less 1. A detrended profile of the long season holds what the main one leaves.
    """
    size = max(np.diff(offsets).max(), _MEDIAN_CYCLES)
    first = _Deviations(*np.zeros((2, size)))
    revised = _Deviations(*np.zeros((2, size)))
    _estimate(y, sums, offsets, seasons, first, revised, _Room(*np.zeros((4, size))), out)


@lean_kernel
def _estimate(
    y: Floats,
    sums: Floats,
    offsets: Ints,
    seasons: Ints,
    first: _Deviations,
    revised: _Deviations,
    room: _Room,
    out: Singles,
) -> None:
    for i in range(len(offsets) - 1):
        start = offsets[i]
        stop = offsets[i + 1]
        values = y[start:stop]
        for which, period in enumerate(seasons):
            if not 1 < period <= len(values):
                continue
            is_long = which == LONG
            _read_deviations(values, sums[start:], period, first, revised)
            for q in range(N_PROFILES):
                profile = out[which, start:stop, q]
                gain = float(LONG_GAIN[q] if is_long else GAIN[q])
                if gain < 0:
                    _cycle_medians(values, period, room.first, profile)
                elif gain > 0:
                    main = out[MAIN, start:stop, q]
                    _choose_readings(values, first, revised, q, is_long, main, room)
                    _average_cycles(len(values), period, gain, ROBUST[q] > 0, room)
                    _smooth_phases(room.average, period, _reach(q, is_long, period), profile)


@subroutine
def _read_deviations(
    y: Floats, sums: Floats, period: int, first: _Deviations, revised: _Deviations
) -> None:
    for t in range(len(y)):
        now = max(t, period - 1)
        first.differences[t], first.ratios[t] = _deviation(y, sums, period, t, now, now)
    for t in range(len(y) - period):
        centred = max(t + (period - 1) // 2, period - 1)
        found = _deviation(y, sums, period, t, centred, t + period)
        revised.differences[t], revised.ratios[t] = found


@inlined
def _deviation(
    y: Floats, sums: Floats, period: int, t: int, end: int, known: int
) -> tuple[float, float]:
    """y[t] less, and over, a line through the cycle up to `end`, with the slope up to `known`."""
    mean = trailing_mean(sums, end, period)
    then, now, span = two_means(sums, known, period, _TREND_CYCLES * period)
    trend = mean + (now - then) / span * (t - end + (period - 1) / 2)
    ratio = min(max(y[t], 0) / max(trend, mean / 2), period) if mean > 0 else 1.0
    return y[t] - trend, ratio


@inlined
def _choose_readings(
    y: Floats,
    first: _Deviations,
    revised: _Deviations,
    q: int,
    is_long: bool,
    main: Singles,
    room: _Room,
) -> None:
    """Fill `room` with what profile q averages. `main` is its estimate of the main season."""
    firsts = first.ratios if RATIO[q] else first.differences
    revisions = revised.ratios if RATIO[q] else revised.differences
    neutral = 1.0 if RATIO[q] else 0.0
    for t in range(len(y)):
        if DETRENDED[q]:
            explained = neutral + main[t] if is_long else neutral
            room.first[t] = firsts[t] - explained
            room.revised[t] = revisions[t] - explained
        else:
            room.first[t] = room.revised[t] = y[t]


@subroutine
def _average_cycles(n: int, period: int, gain: float, robust: bool, room: _Room) -> None:
    """Fill `room.average` with an exponential average across cycles, at first a plain mean."""
    spread = 0.0
    for t in range(period):
        room.average[t] = room.first[t]
    for t in range(period, n):
        before = t - period
        cycle = t // period
        limit = _CLIP * spread if robust and cycle >= _FREE_CYCLES else _NO_LIMIT
        settled = room.settled[before - period] if cycle > 1 else 0.0
        settled += max(gain, 1 / cycle) * min(max(room.revised[before] - settled, -limit), limit)
        room.settled[before] = settled
        change = room.first[t] - settled
        room.average[t] = settled + max(gain, 1 / (cycle + 1)) * min(max(change, -limit), limit)
        spread += (abs(change) - spread) / min(before + 1, _SPREAD_CYCLES * period + _SPREAD_STEPS)


@inlined
def _reach(q: int, is_long: bool, period: int) -> int:
    """The phases to either side that profile q averages: none, except in its longest season."""
    if not SMOOTHED[q] or is_long != (LONG_GAIN[q] > 0):
        return 0
    return max(int(period * (_LONG_REACH if is_long else _MAIN_REACH)), 1)


@subroutine
def _smooth_phases(profile: Floats, period: int, reach: int, out: Singles) -> None:
    """A triangular mean. Phases that lie ahead are taken from the cycle before."""
    for t in range(len(out)):
        last_known = max(t, period - 1)
        total = (reach + 1) * profile[t]
        for distance in range(1, reach + 1):
            before = t - distance
            if before < 0:
                before += period
            after = t + distance
            if after > last_known:
                after -= period
            total += (reach + 1 - distance) * (profile[before] + profile[after])
        out[t] = total / (reach + 1) ** 2


@subroutine
def _cycle_medians(y: Floats, period: int, ordered: Floats, out: Singles) -> None:
    """The median of each phase in the last cycles. `ordered` is scratch."""
    for t in range(len(y)):
        count = min(t // period + 1, _MEDIAN_CYCLES)
        for k in range(count):
            ordered[k] = y[t - k * period]
        sort(ordered, count)
        out[t] = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
