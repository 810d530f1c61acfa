"""Trends between means of whole cycles, which no season can disturb."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel
from narrows.forecasting.candidates.kernels._arithmetic import trailing_mean

#: The kinds of trend. A slope is added each step; a growth is the logarithm of a factor.
N_TRENDS = 6
FLAT, SLOPE, MEDIUM_SLOPE, RECENT_SLOPE, GROWTH, MEDIUM_GROWTH = range(N_TRENDS)

# The long trend spans this many cycles, and at least this many steps.
_LONG_CYCLES = 8
_LONG_STEPS = 100
# Its cycles are those of the long season, once the series has had this many of them.
_ENOUGH_LONG_CYCLES = 1.5
# The medium trend spans this many cycles, and at least this many steps.
_MEDIUM_CYCLES = 3
_MEDIUM_STEPS = 8
# The recent trend spans one of this many parts of a cycle, and at least this many steps.
_RECENT_PARTS = 3
_RECENT_STEPS = 2
# The mean at each end of a span covers about one of this many parts of it.
_SPAN_PARTS = 5


@lean_kernel
def find_trends(sums: Floats, offsets: Ints, season: int, long_season: int, out: Singles) -> None:
    """Fill `out` (rows, trends), which starts as zeros, from the values' `sums` (rows + 1,).

    slope = (now − then) / span,   growth = log(now / then) / span
    """
    medium_span = max(_MEDIUM_CYCLES * season, _MEDIUM_STEPS)
    recent_span = max(season // _RECENT_PARTS, _RECENT_STEPS)
    for i in range(len(offsets) - 1):
        own = sums[offsets[i] :]
        for t in range(offsets[i + 1] - offsets[i]):
            row = offsets[i] + t
            period = long_season if 1 < long_season <= t / _ENOUGH_LONG_CYCLES else season
            then, now, span = two_means(own, t, period, max(_LONG_CYCLES * period, _LONG_STEPS))
            out[row, SLOPE] = (now - then) / span
            if min(now, then) > 0:
                out[row, GROWTH] = np.log(now / then) / span

            then, now, span = two_means(own, t, season, medium_span)
            out[row, MEDIUM_SLOPE] = (now - then) / span
            if min(now, then) > 0:
                out[row, MEDIUM_GROWTH] = np.log(now / then) / span

            then, now, span = two_means(own, t, season, recent_span)
            out[row, RECENT_SLOPE] = (now - then) / span


@inlined
def two_means(sums: Floats, t: int, period: int, span: int) -> tuple[float, float, int]:
    """Two means of whole periods, the later ending at t, and their distance: at most `span`."""
    cycles = max(min(span, t + 1 - period) // (_SPAN_PARTS * period), 1)
    width = cycles * period
    span = max(min(span, t + 1 - width), 0)
    return trailing_mean(sums, t - span, width), trailing_mean(sums, t, width), max(span, 1)
