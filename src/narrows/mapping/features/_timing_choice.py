"""Whether a collection's series should be compared on their profiles, their shape, or neither."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from narrows.mapping.features._timing import CYCLES, profiles, shapes, step_days
from narrows.mapping.options import MapOptions
from narrows.mapping.series import MIN_TIMED_PAIRS, SeriesBatch, Spans

# Timing is sought in about this many values.
_SEARCHED_VALUES = 500_000
# But in no fewer series than this.
_LEAST_SERIES = 16
# Series are aligned if two of them correlate this much on average,
_SHARED_SHAPE = 0.15
# and if all but the shortest and longest tenths have lengths within this ratio.
_LENGTH_RATIO = 1.25
# Groups that share a shape are sought among this many series,
_GROUPED_SERIES = 300
# each of which is compared with this share of the others, the most like it.
_GROUP_SHARE = 0.1
# To see whether timing matters to them, they are shifted by up to this many of a shape's bins.
_LONGEST_SHIFT = 8
# That must lower the mean product of their shapes by this much, if those have a variance of 1,
_SHIFT_LOSS = 0.05
# and by this many standard errors.
_SHIFT_STANDARD_ERRORS = 5
# A cycle is considered if the median series covers this much of it,
_ONE_CYCLE = 0.9
# and if it is longer than this many steps.
_LEAST_PERIOD = 3
# With this many cycles, each half of a series shows a profile of its own.
_TWO_CYCLES = 1.9
# The profile then counts if this share of the variance repeats from the first half to the second,
_REPEATED_SHARE = 0.05
# and that is this many standard errors.
_STANDARD_ERRORS = 3
# Series of fewer steps show little of their dynamics, so a cycle that they span always counts.
_BRIEF = 32


def choose_timing(sample: Spans, options: MapOptions, always: bool) -> list[str]:
    """The cycles that these series follow; else their shape, if groups share one; else nothing.

    Series that are too short for any other feature `always` get one of these.
    """
    if options.timing == "aligned":
        return ["shape"]
    if options.timing == "ignore" or options.fold:
        return []
    within = np.cumsum(sample.lengths) * sample.n_channels <= _SEARCHED_VALUES
    sample = sample.take(slice(max(within.sum(), _LEAST_SERIES)))
    batch = sample.batch(standardize=True)
    if cycles := _followed_cycles(sample, batch):
        return cycles
    short, long = np.quantile(sample.lengths, [0.1, 0.9])
    if always or (long <= _LENGTH_RATIO * short and _are_aligned(shapes(batch))):
        return ["shape"]
    return []


def _are_aligned(curves: NDArray) -> bool:
    """Whether all series share a shape, or groups do. `curves` is (channels, series, bins)."""
    return _are_shared(curves) or any(map(_groups_share_shapes, curves[:, :_GROUPED_SERIES]))


def _groups_share_shapes(curves: NDArray) -> bool:
    """Whether series are less like their nearest once each is shifted in time at random.

    Waves of any phase, random walks and events at random times have near neighbours too, but
    just as near ones after a shift. `curves` is (series, bins).
    """
    count, bins = curves.shape
    windows = sliding_window_view(curves, bins - _LONGEST_SHIFT, axis=1)
    shifts = _LONGEST_SHIFT + 1
    draws = np.random.default_rng(0).integers(shifts, size=(shifts, count))
    in_step = [_likeness_to_nearest(windows[:, shift]) for shift in range(shifts)]
    shifted = [_likeness_to_nearest(windows[np.arange(count), draw]) for draw in draws]
    losses = np.mean(in_step, axis=0) - np.mean(shifted, axis=0)
    chance = _SHIFT_STANDARD_ERRORS * losses.std(ddof=1) / np.sqrt(count)
    return bool(losses.mean() > max(_SHIFT_LOSS * curves.std(), chance))


def _likeness_to_nearest(curves: NDArray) -> NDArray:
    """The mean product of each of `curves` (series, bins) with the others that are most like it."""
    curves = curves - curves.mean(axis=1, keepdims=True)
    products = curves @ curves.T / curves.shape[1]
    np.fill_diagonal(products, -np.inf)
    nearest = min(max(round(_GROUP_SHARE * len(curves)), 2), len(curves) - 1)
    return np.partition(products, -nearest, axis=1)[:, -nearest:].mean(axis=1)


def _followed_cycles(sample: Spans, batch: SeriesBatch) -> list[str]:
    if not len(batch.days):
        return []
    step = np.median(step_days(batch))
    length = np.median(sample.lengths)
    first, second, rows = sample.halves(0, MIN_TIMED_PAIRS)
    early = first.batch(standardize=True)
    late = second.batch(standardize=True)

    def is_followed(name: str) -> bool:
        cycles = length * step / CYCLES[name].days
        if cycles <= _ONE_CYCLE or CYCLES[name].days <= _LEAST_PERIOD * step:
            return False
        if cycles > _TWO_CYCLES and len(rows) > 1:
            return _repeats(profiles(early, name), profiles(late, name))
        return bool(length < _BRIEF) or _are_shared(profiles(batch, name))

    return list(filter(is_followed, CYCLES))


def _are_shared(curves: NDArray) -> bool:
    """Whether, in some channel, the mean product of two series' curves is large beyond chance.

    `curves` is (channels, series, bins).
    """
    count = curves.shape[1]
    products = (curves.sum(axis=1) ** 2 - (curves**2).sum(axis=1)) / (count * (count - 1))
    chance = 2 * (curves**2).mean(axis=(1, 2)) / count
    return bool(np.any(products.mean(axis=1) > _SHARED_SHAPE + chance))


def _repeats(first: NDArray, second: NDArray) -> bool:
    """Whether, in some channel, both halves have one profile. Each is (channels, series, bins)."""
    shares = np.mean(first * second, axis=2)
    chance = _STANDARD_ERRORS * shares.std(axis=1, ddof=1) / np.sqrt(shares.shape[1])
    return bool(np.any(shares.mean(axis=1) > np.maximum(_REPEATED_SHARE, chance)))
