"""When things happen: a series' shape from start to end, and its profile by the clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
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
    return np.stack([_shapes(y, batch.offsets, TIMING_BINS["shape"]) for y in batch.y])


@kernel
def _shapes(y: NDArray, offsets: NDArray, bins: int) -> NDArray:
    means = np.zeros((len(offsets) - 1, bins))
    for s in range(len(means)):
        x = y[offsets[s] : offsets[s + 1]]
        width = len(x) / bins
        for b in range(bins):
            low, high = b * width, (b + 1) * width
            for t in range(int(low), min(int(high) + 1, len(x))):
                means[s, b] += x[t] * (min(high, t + 1) - max(low, t)) / width
    return means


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
    channels = zip(batch.y, batch.weights, strict=True)
    return np.stack([_profiles(*one, batch.offsets, periods, bins, cycle.bins) for one in channels])


def _step_days(batch: SeriesBatch) -> NDArray:
    first, last = (end.reduceat(batch.days, batch.offsets[:-1]) for end in (np.minimum, np.maximum))
    return np.maximum(last - first, 1e-9) / (np.diff(batch.offsets) - 1)


@kernel
def _profiles(
    y: NDArray, weights: NDArray, offsets: NDArray, periods: NDArray, bins: NDArray, size: int
) -> NDArray:
    """The trend is the mean over one whole period, centred where the series has room."""
    means = np.zeros((len(offsets) - 1, size))
    for s in range(len(means)):
        a, length = offsets[s], offsets[s + 1] - offsets[s]
        period, sums = max(min(periods[s], length), 1), np.zeros(length + 1)
        counts, power = np.zeros(size), 0.0
        for t in range(length):
            sums[t + 1] = sums[t] + y[a + t]
        for t in range(length):
            if weights[a + t]:
                first = min(max(t - period // 2, 0), length - period)
                value = y[a + t] - (sums[first + period] - sums[first]) / period
                means[s, bins[a + t]] += value
                counts[bins[a + t]] += 1
                power += value * value
        deviation = np.sqrt(power / max(counts.sum(), 1.0)) + 1e-6
        for b in range(size):
            means[s, b] /= max(counts[b], 1.0) * deviation
    return means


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
