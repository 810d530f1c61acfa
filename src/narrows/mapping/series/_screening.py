"""Which series can be mapped, and why the others cannot."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel
from narrows.mapping.options import MIN_STEPS

STATUSES = np.array(["ok", "empty", "too short", "constant"], dtype=object)
OK, EMPTY, SHORT, CONSTANT = range(len(STATUSES))
#: A series that lacks more than this share of its values is placed, but its status says so.
MOSTLY = 0.5
#: The adjacent pairs of values that a readout needs.
MIN_PAIRS = MIN_STEPS - 1
#: Those that a shape or a profile alone needs.
MIN_TIMED_PAIRS = 5
#: A series that varies by less than this share of its level varies by rounding alone.
ROUNDING = 1e-15

# A linear congruential generator modulo 2³², which gives every series the same noise.
_MULTIPLIER = 1664525
_INCREMENT = 1013904223


@lean_kernel
def screen(
    values: NDArray,
    starts: NDArray,
    lengths: NDArray,
    washout: int,
    min_pairs: int,
    status: NDArray,
    signatures: NDArray,
) -> None:
    """Trim each span of `values` (rows, channels) in place, and give it a status and a signature.

    The signature is the span's projection on fixed noise, in units of its own range.
    """
    for s in range(len(starts)):
        start = starts[s]
        stop = start + lengths[s]
        while start < stop and _is_blank(values, start):
            start += 1
        while start < stop and _is_blank(values, stop - 1):
            stop -= 1
        starts[s] = start
        lengths[s] = stop - start

        short = False
        varies = False
        for channel in range(values.shape[1]):
            pairs = 0
            first = np.nan
            previous = np.nan
            extent = 0.0
            projection = 0.0
            noise = 1
            for t in range(start, stop):
                value = values[t, channel]
                noise = (noise * _MULTIPLIER + _INCREMENT) & 0xFFFFFFFF
                if not np.isnan(value):
                    if np.isnan(first):
                        first = value
                    if t - start > washout and not np.isnan(previous):
                        pairs += 1
                    if abs(value - first) > extent:
                        extent = abs(value - first)
                    projection += (value - first) * (noise / 2**32 - 0.5)
                previous = value
            if pairs < min_pairs:
                short = True
            if extent > ROUNDING * abs(first):
                varies = True
                signatures[s] += (channel + 1) * (projection / extent)

        if start == stop:
            status[s] = EMPTY
        elif short:
            status[s] = SHORT
        else:
            status[s] = OK if varies else CONSTANT


@inner_kernel
def _is_blank(values: NDArray, row: int) -> bool:
    channel = 0
    while channel < values.shape[1] and np.isnan(values[row, channel]):
        channel += 1
    return channel == values.shape[1]
