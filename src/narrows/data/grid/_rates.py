"""Recordings at different sample rates, brought to one through a low-pass filter.

Averaging in bins would fold the frequencies that the new rate cannot hold onto those that it can.
`Schema.rates_` says what is wanted:

- "binned": never filter. A filter looks ahead, which a forecaster must not.
- "match": as a map is fitted. Filter if `resample` is given, or else if the rates differ.
- "filtered": the fitted recordings were, so all others are too, and lose the same top of the band.
- "finer": they were not, so only `resample` filters, and it keeps the whole band.
"""

from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.data.grid._rows import Rows
from narrows.data.panel import Panel, Schema
from narrows.data.time import DAY_NS, SINGLE_STEP, Clock, Step, Timeline
from narrows.ragged import offsets_of

# Rates this close are the same.
_SAME_RATE = 0.01
# A time may be this many steps off its recording's grid.
_JITTER = 0.3
# The share of the new band that is kept.
_PASSBAND = 0.85
# The filter's half-length, in new steps.
_HALF_LENGTH = 20
# The β of its Kaiser window.
_KAISER = 8.0
# A rate is lowered by less than this factor, since the filter's length grows with it.
_MOST_RATIO = 1_000
# A row stands for fewer steps than this, whether those are missing or come from a higher rate.
_MOST_STEPS_PER_ROW = 10


def at_one_rate(rows: Rows, schema: Schema, expected: Step | None) -> Panel | None:
    """The rows filtered to one rate; None unless they are recordings, and that is wanted.

    Recordings are evenly sampled, more than once a second or once a unit of a numeric time.
    """
    stated = schema.resample is not None
    if schema.rates_ == "binned" or schema.agg or (schema.rates_ == "finer" and not stated):
        return None
    clock = rows.clock
    long = np.flatnonzero(np.diff(rows.offsets) > 1)
    unit = 1 if clock.numeric else clock.day / 86_400
    firsts = rows.offsets[long]
    intervals = rows.times[firsts + 1] - rows.times[firsts]
    if not len(long) or np.median(intervals) >= unit:
        return None
    step = Step.parse(schema.resample, "resample") if stated else expected
    takes_slowest = not stated and schema.rates_ == "match"
    if takes_slowest and np.ptp(intervals) <= _SAME_RATE * intervals.max():
        return None
    grids = [_own_grid(rows.times[start:stop]) for start, stop in pairwise(rows.offsets)]
    own = np.array([size for size, _ in grids])[long]
    if not np.all(own < unit):  # Also if any is uneven.
        return None
    if takes_slowest:
        if np.ptp(own) <= _SAME_RATE * own.max():
            return None
        step = _step_of(own.max(), clock)
    if step is None or step.kind != ("number" if clock.numeric else "fixed"):
        return None
    size = step.size if clock.numeric else step.size * clock.day / DAY_NS
    too_slow = not stated and own.max() > (1 + _SAME_RATE) * size
    if size > unit or too_slow or not 1 / _MOST_STEPS_PER_ROW < size / own.max() < _MOST_RATIO:
        return None
    passband = 1.0 if schema.rates_ == "finer" else _PASSBAND
    recordings = np.split(rows.values, rows.offsets[1:-1])
    parts = [
        _filtered(values, places, 1.0 if np.isnan(own_size) else own_size / size, passband)
        for values, (own_size, places) in zip(recordings, grids, strict=True)
    ]
    timeline = Timeline.starting(step, clock, rows.times[rows.offsets[:-1]])
    offsets = offsets_of(np.array([len(part) for part in parts]))
    return Panel(np.concatenate(parts), offsets, rows.ids, timeline, rows.static)


def _step_of(size: float, clock: Clock) -> Step:
    if clock.numeric:
        return Step("number", float(f"{size:.9g}"))
    return Step("fixed", round(size * DAY_NS / clock.day))


def _own_grid(times: NDArray) -> tuple[float, NDArray]:
    """A recording's step, or NaN if it has none, and the place of each row on that grid."""
    intervals = np.diff(times).astype(np.float64)
    if not len(intervals) or intervals.min() <= 0:
        return np.nan, np.zeros(1, int)
    single = intervals[intervals < SINGLE_STEP * np.median(intervals)].mean()
    places = offsets_of(np.rint(np.minimum(intervals / single, 1e9)).astype(np.int64))
    size = (times[-1] - times[0]) / places[-1]
    even = np.abs((times - times[0]) / size - places).max() <= _JITTER
    return (size if even and places[-1] < _MOST_STEPS_PER_ROW * len(times) else np.nan), places


def _filtered(values: NDArray, places: NDArray, ratio: float, passband: float) -> NDArray:
    """`ratio` is the new rate over the old. Gaps are bridged for the filter, and then restored."""
    from scipy.signal import resample_poly

    up, down = Fraction(ratio).limit_denominator(_MOST_RATIO).as_integer_ratio()
    steps = np.arange(places[-1] + 1)
    at = np.arange(-(-len(steps) * up // down)) * down / up
    out = np.full((len(at), values.shape[1]), np.nan)
    for channel, y in enumerate(values.T):
        if (seen := ~np.isnan(y)).any():
            bridged = np.interp(steps, places[seen], y[seen])
            present = np.zeros(len(steps))
            present[places[seen]] = 1
            # The filter's ripple would otherwise make a constant vary.
            level = np.median(bridged)
            taps = _low_pass(max(up, down), passband)
            if up == down:
                moves = np.convolve(np.pad(bridged - level, _HALF_LENGTH, "edge"), taps, "valid")
            else:
                moves = resample_poly(bridged - level, up, down, window=taps, padtype="edge")
            out[:, channel] = np.where(np.interp(at, steps, present) > 0.5, level + moves, np.nan)
    return out


@lru_cache(16)
def _low_pass(factor: int, passband: float) -> NDArray:
    offsets = np.arange(-_HALF_LENGTH * factor, _HALF_LENGTH * factor + 1)
    taps = np.sinc(offsets * passband / factor) * np.kaiser(len(offsets), _KAISER)
    return taps / taps.sum()
