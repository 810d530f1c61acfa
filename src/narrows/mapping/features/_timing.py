"""When things happen: a series' shape from start to end, and its profile by the clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import lean_kernel
from narrows.mapping.series import SeriesBatch


class Cycle(NamedTuple):
    days: float
    bins: int


#: Bins are the hours of the day, the days of the week from Monday, and the months of the year.
CYCLES = {"day": Cycle(1, 24), "week": Cycle(7, 7), "year": Cycle(365.2425, 12)}
TIMING_BINS = {"shape": 32} | {name: cycle.bins for name, cycle in CYCLES.items()}

# The weekday of day 0.
_THURSDAY = 3
# A time on the edge of a bin may be a rounding error short of it, by up to this share of the bin.
_ROUNDING = 1e-6
# A standardised series that departs less than this from its trend has no profile.
_LEAST_DEVIATION = 1e-6


def shapes(batch: SeriesBatch) -> NDArray:
    """Each series' mean over equal parts of its length; (channels, series, bins)."""
    bins = TIMING_BINS["shape"]
    lengths = np.diff(batch.offsets)[:, None]
    # The edges of the parts, (series, bins + 1), lie `remainder / bins` of the way into a step.
    whole, remainder = np.divmod(lengths * np.arange(bins + 1), bins)
    edges = batch.offsets[:-1, None] + whole
    y = np.pad(batch.y, [(0, 0), (0, 1)])
    sums = np.add.reduceat(y, edges.ravel(), axis=1).reshape(-1, *edges.shape)[..., :-1]
    # Where two edges share a step, reduceat gives that step's value and not 0.
    sums = np.where(np.diff(edges) > 0, sums, 0)
    return (sums + np.diff(y[:, edges] * remainder / bins)) * bins / lengths


def flat_shapes(batch: SeriesBatch) -> NDArray:
    """`shapes` as (series, channels × bins)."""
    return np.hstack(list(shapes(batch)), dtype=np.float32)


def profiles(batch: SeriesBatch, name: str) -> NDArray:
    """Each series' mean in each bin of a cycle, less its trend; (channels, series, bins).

    The unit is the standard deviation about the trend. A bin with no values is 0, and series
    without dates are NaN.
    """
    cycle = CYCLES[name]
    shape = (len(batch.y), len(batch.offsets) - 1, cycle.bins)
    if not len(batch.days):
        return np.full(shape, np.nan)
    bins = _ticks(batch.days, name) % cycle.bins
    periods = np.rint(cycle.days / step_days(batch)).astype(np.int64)
    periods = periods.clip(1, np.diff(batch.offsets))
    sums, counts, squares = np.zeros((3, *shape))
    _fold(batch.y, batch.weights, batch.offsets, periods, bins, sums, counts, squares)
    power = squares.sum(axis=2, keepdims=True) / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return sums / (np.maximum(counts, 1) * (np.sqrt(power) + _LEAST_DEVIATION))


def step_days(batch: SeriesBatch) -> NDArray:
    """The step of each dated series, in days."""
    first = np.minimum.reduceat(batch.days, batch.offsets[:-1])
    last = np.maximum.reduceat(batch.days, batch.offsets[:-1])
    return np.maximum(last - first, 1e-9) / (np.diff(batch.offsets) - 1)


def _ticks(days: NDArray, name: str) -> NDArray:
    """Whole hours since a midnight, days since a Monday, or months since a January."""
    if name == "day":
        return np.floor(days * 24 + _ROUNDING).astype(np.int64)
    whole_days = np.floor(days + _ROUNDING).astype(np.int64)
    if name == "week":
        return whole_days + _THURSDAY
    return whole_days.view("M8[D]").astype("M8[M]").view(np.int64)


@lean_kernel
def _fold(
    y: NDArray,
    weights: NDArray,
    offsets: NDArray,
    periods: NDArray,
    bins: NDArray,
    sums: NDArray,
    counts: NDArray,
    squares: NDArray,
) -> None:
    """Add each value, less the trend, to its bin.

    The trend is the mean over one whole period, centred where the series has room.
    """
    for channel in range(len(y)):
        for s in range(len(periods)):
            period = periods[s]
            first = offsets[s]
            # The sum of the period that ends before the row `stop`.
            total = 0.0
            stop = first
            for t in range(first, offsets[s + 1]):
                wanted = min(max(t - period // 2, first) + period, offsets[s + 1])
                while stop < wanted:
                    leaving = y[channel, stop - period] if stop - period >= first else 0.0
                    total += y[channel, stop] - leaving
                    stop += 1
                if weights[channel, t] > 0:
                    value = y[channel, t] - total / period
                    sums[channel, s, bins[t]] += value
                    counts[channel, s, bins[t]] += 1
                    squares[channel, s, bins[t]] += value * value
