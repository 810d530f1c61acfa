"""Measurements of a block of series, a row each. All are free of the values' units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures._plan import WHOLE_CYCLE, Plan

# A series' usual range runs between these quantiles.
_USUAL_RANGE = (0.05, 0.95)
#: A series is idle where it is blank, or below this share of its mean.
IDLE = 0.1
# A shift of level is sought between this many equal parts of a series of the usual length.
_STRETCHES = 6
# The weekday of 1 January 1970, from 0 for Monday.
_THURSDAY = 3
# A time on the hour may be a rounding error short of it, by up to this many days.
_ROUNDING = 1e-7


class Block(NamedTuple):
    """One channel of some series.

    Attributes
    ----------
    values : (series, width)
        NaN where missing, and past the end.
    z : (series, width)
        Standardised, with 0 in those places.
    seen : (series, width)
    lengths, counts, level, spread : (series,)
        The steps, the values present, and their mean and standard deviation.
    """

    values: NDArray
    z: NDArray
    seen: NDArray
    lengths: NDArray
    counts: NDArray
    level: NDArray
    spread: NDArray

    @classmethod
    def of(cls, values: NDArray, lengths: NDArray) -> "Block":
        seen = ~np.isnan(values)
        counts = seen.sum(axis=1)
        low = np.fmin.reduce(values, axis=1)
        extent = np.fmax.reduce(values, axis=1) - low
        # In units of the range, no square overflows.
        z = values - low[:, None]
        z /= np.where(extent > 0, extent, 1)[:, None]
        z[~seen] = 0
        mean = z.sum(axis=1) / counts
        z -= mean[:, None]
        z[~seen] = 0
        deviation = np.sqrt(dot(z, z) / counts)
        z *= np.where(deviation > 0, 1 / deviation, 0)[:, None]
        z = z.astype(np.float32)
        return cls(values, z, seen, lengths, counts, low + extent * mean, extent * deviation)


def dot(a: NDArray, b: NDArray) -> NDArray:
    """Of each row with the same row."""
    return np.einsum("ij,ij->i", a, b)


def moves(block: Block) -> dict[str, NDArray]:
    """How a series gets from one step to the next."""
    before, after = block.values[:, :-1], block.values[:, 1:]
    rises = np.count_nonzero(after > before, axis=1)
    falls = np.count_nonzero(after < before, axis=1)
    pairs = np.count_nonzero(block.seen[:, :-1] & block.seen[:, 1:], axis=1)
    return {
        "smoothness": (dot(block.z[:, :-1], block.z[:, 1:]) / pairs).clip(-1, 1),
        "rising": rises / (rises + falls),
        "stuck": 1 + _longest_runs(after == before),
    }


def _longest_runs(flags: NDArray) -> NDArray:
    row, column = np.nonzero(np.diff(flags, axis=1, prepend=False, append=False))
    longest = np.zeros(len(flags))
    np.maximum.at(longest, row[::2], column[1::2] - column[::2])
    return longest


def extremes(block: Block) -> dict[str, NDArray]:
    """Spikes and dips are the furthest from the median, over the usual range."""
    ordered = np.sort(np.where(block.seen, block.z, np.float32(np.inf)), axis=1)
    ranks = np.rint(np.outer(block.counts - 1, [0, 0.5, 1, *_USUAL_RANGE])).astype(int)
    lowest, median, highest, low, high = np.take_along_axis(ordered, ranks, axis=1).T
    usual_range = np.where(high > low, high - low, np.nan)
    squares = block.z * block.z
    return {
        "zeros": np.count_nonzero(block.values == 0, axis=1) / block.counts,
        "spikes": (highest - median) / usual_range,
        "dips": (median - lowest) / usual_range,
        "spikiness": np.where(block.spread > 0, dot(squares, squares) / block.counts, np.nan),
    }


def parts(block: Block, plan: Plan) -> NDArray:
    """The `part_means` of the series that can be compared part by part."""
    comparable = block.lengths == plan.length if plan.aligned else block.lengths >= plan.parts
    return np.where(comparable[:, None], part_means(block, plan.parts), np.nan)


def swing(block: Block, plan: Plan) -> NDArray:
    """How far the mean of `z` lies apart between the highest and the lowest of a few parts.

    Brief parts would show cycles and noise as shifts, so a short series has fewer, or no swing.
    """
    counts = np.minimum(np.rint(_STRETCHES * block.lengths / plan.length), _STRETCHES).astype(int)
    swings = np.full(len(counts), np.nan)
    for count in np.unique(counts[counts > 1]):
        rows = counts == count
        means = part_means(block, count)[rows]
        swings[rows] = np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1)
    return swings


def part_means(block: Block, count: int) -> NDArray:
    """The mean of `z` in equal parts of each series, (series, count)."""
    edges = block.lengths[:, None] * np.arange(count + 1) // count
    rows = block.z.shape[1] * np.arange(len(edges))[:, None]
    firsts = (rows + edges[:, :-1]).ravel()
    sums = np.add.reduceat(block.z.ravel(), firsts)
    counts = np.add.reduceat(block.seen.ravel(), firsts, dtype=np.int32)
    return (sums / counts).reshape(len(edges), -1)


def calendar_bins(days: NDArray, cycle: str) -> NDArray:
    """The hour, weekday or month of `days` since 1970."""
    if cycle == "day":
        return np.floor(24 * (days + _ROUNDING)).astype(np.int64) % 24
    dates = np.floor(days + _ROUNDING).astype(np.int64)
    if cycle == "week":
        return (dates + _THURSDAY) % 7
    return dates.view("M8[D]").astype("M8[M]").view(np.int64) % 12


def profiles(block: Block, bins: dict[str, NDArray], plan: Plan) -> dict[str, NDArray]:
    """The mean of `z` over each season, and how much more each weekday is idle.

    `bins` gives the bin of each value in each cycle, (series, width).
    """
    found = {}
    inside = np.arange(block.z.shape[1]) < block.lengths[:, None]
    for cycle, of_value in bins.items():
        steps, size = plan.seasons[cycle]
        cells = of_value + size * np.arange(len(of_value))[:, None]
        too_short = block.lengths < WHOLE_CYCLE * steps
        found[cycle] = binned_means(block.z, cells, block.seen, size)
        found[cycle][too_short] = np.nan
        if cycle == "week":
            busy = np.abs(block.values) > IDLE * np.abs(block.level)[:, None]
            busy = binned_means(busy, cells, inside, size)
            found["closed"] = np.fmax.reduce(busy, axis=1)[:, None] - busy
            found["closed"][too_short] = np.nan
    return found


def binned_means(values: NDArray, cells: NDArray, counted: NDArray, size: int) -> NDArray:
    """(series, size). `cells` numbers the bins of all series in turn."""
    sums, counts = (
        np.bincount(cells.ravel(), weights.ravel(), size * len(cells))
        for weights in (values, counted)
    )
    return (sums / counts).reshape(-1, size)


def correlation(first: Block, second: Block) -> NDArray:
    """Pearson's, over the steps at which both have a value."""
    both = first.seen & second.seen
    a, b = (block.z * both for block in (first, second))
    counts = both.sum(axis=1)
    a, b = ((z - (z.sum(axis=1) / counts)[:, None]) * both for z in (a, b))
    return dot(a, b) / np.sqrt(dot(a, a) * dot(b, b))
