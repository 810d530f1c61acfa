"""When things happen: a series' shape from start to end, and its profile by the clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import lean_kernel
from narrows.mapping.features._batch import MIN_TIMED_PAIRS, SeriesBatch, Spans


class Cycle(NamedTuple):
    days: float
    bins: int


#: Bins are the hours of the day, the days of the week from Monday, and the months of the year.
CYCLES = {"day": Cycle(1, 24), "week": Cycle(7, 7), "year": Cycle(365.2425, 12)}
TIMING_BINS = {"shape": 32} | {name: cycle.bins for name, cycle in CYCLES.items()}

# Series are aligned if two of them correlate this much on average, and their lengths nearly agree.
_SHARED_SHAPE, _LENGTH_RATIO = 0.15, 1.25
# A profile counts if this share of a series' variance repeats from its first half to its second.
_REPEATED_SHARE = 0.05
# Series of fewer steps show little of their dynamics, so a cycle that they span always counts.
_BRIEF = 32
_THURSDAY = 3  # The weekday of day 0.


def shapes(batch: SeriesBatch) -> NDArray:
    """Each series' mean over equal parts of its length; (channels, series, bins)."""
    lengths, bins = np.diff(batch.offsets)[:, None], TIMING_BINS["shape"]
    whole, part = np.divmod(lengths * np.arange(bins + 1), bins)
    edges, y = batch.offsets[:-1, None] + whole, np.pad(batch.y, [(0, 0), (0, 1)])
    # Where two edges share a step, reduceat gives that step's value and not 0.
    sums = np.add.reduceat(y, edges.ravel(), axis=1).reshape(-1, *edges.shape)[..., :-1]
    return (sums * (np.diff(edges) > 0) + np.diff(y[:, edges] * part / bins)) * bins / lengths


def profiles(batch: SeriesBatch, name: str) -> NDArray:
    """Each series' mean in each bin of a cycle, less its trend; (channels, series, bins).

    The unit is the standard deviation about the trend. A bin with no values is 0, and series
    without dates are NaN.
    """
    cycle = CYCLES[name]
    if not len(batch.days):
        return np.full((len(batch.y), len(batch.offsets) - 1, cycle.bins), np.nan)
    # A time on the edge of a bin may be a rounding error short of it.
    ticks = np.floor(batch.days * (24 if name == "day" else 1) + 1e-6).astype(np.int64)
    if name == "year":
        ticks = ticks.view("M8[D]").astype("M8[M]").view(np.int64)
    bins = (ticks + _THURSDAY * (name == "week")) % cycle.bins
    periods = np.rint(cycle.days / _step_days(batch)).astype(np.int64)
    periods = periods.clip(1, np.diff(batch.offsets))
    sums, counts, squares = np.zeros((3, len(batch.y), len(periods), cycle.bins))
    _fold(batch.y, batch.weights, batch.offsets, periods, bins, sums, counts, squares)
    power = squares.sum(axis=2, keepdims=True) / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return sums / (np.maximum(counts, 1) * (np.sqrt(power) + 1e-6))


def _step_days(batch: SeriesBatch) -> NDArray:
    first, last = (end.reduceat(batch.days, batch.offsets[:-1]) for end in (np.minimum, np.maximum))
    return np.maximum(last - first, 1e-9) / (np.diff(batch.offsets) - 1)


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
    """The trend is the mean over one whole period, centred where the series has room."""
    for c in range(len(y)):
        for s in range(len(periods)):
            period, stop, total = periods[s], offsets[s], 0.0
            for t in range(offsets[s], offsets[s + 1]):
                wanted = min(max(t - period // 2, offsets[s]) + period, offsets[s + 1])
                while stop < wanted:
                    total += y[c, stop] - (
                        y[c, stop - period] if stop - period >= offsets[s] else 0
                    )
                    stop += 1
                if weights[c, t]:
                    value = y[c, t] - total / period
                    sums[c, s, bins[t]] += value
                    counts[c, s, bins[t]] += 1
                    squares[c, s, bins[t]] += value * value


def find_timing(sample: Spans, always: bool) -> list[str]:
    """The cycles that these series follow; else their shape, if they share one; else nothing.

    Series that are too short for any other feature `always` get one of these.
    """
    batch, lengths = sample.batch(standardize=True), sample.lengths
    if len(batch.days):
        step = np.median(_step_days(batch))
        turns = {name: np.median(lengths) * step / cycle.days for name, cycle in CYCLES.items()}
        spanned = [name for name in CYCLES if turns[name] > 0.9 and 3 * step < CYCLES[name].days]
        first, second, _ = sample.halves(0, MIN_TIMED_PAIRS)
        halves = [half.batch(standardize=True) for half in (first, second)]

        def follows(name: str) -> bool:
            if turns[name] > 1.9 and len(first.starts) > 1:
                return _repeats(*(profiles(half, name) for half in halves))
            return bool(np.median(lengths) < _BRIEF) or _shared(profiles(batch, name))

        if cycles := list(filter(follows, spanned)):
            return cycles
    short, long = np.quantile(lengths, [0.1, 0.9])
    aligned = long <= _LENGTH_RATIO * short and _shared(shapes(batch))
    return ["shape"] if aligned or always else []


def _shared(curves: NDArray) -> bool:
    """Whether, in some channel, the mean product of two series' curves is large beyond chance."""
    count = curves.shape[1]
    products = (curves.sum(axis=1) ** 2 - (curves**2).sum(axis=1)) / (count * (count - 1))
    chance = 2 * (curves**2).mean(axis=(1, 2)) / count
    return bool(np.any(products.mean(axis=1) > _SHARED_SHAPE + chance))


def _repeats(first: NDArray, second: NDArray) -> bool:
    """Whether, in some channel, the halves of a series have one profile."""
    shares = np.mean(first * second, axis=2)
    chance = 3 * shares.std(axis=1, ddof=1) / np.sqrt(shares.shape[1])
    return bool(np.any(shares.mean(axis=1) > np.maximum(_REPEATED_SHARE, chance)))
