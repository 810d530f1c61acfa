"""Medians and means along the rows of a block (series, steps) of equally long series."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, Ints

# The values in a block, which then stays in the processor's cache.
_BLOCK = 60_000
# One fault can be a quarter of so few values. Their spread then leaves out those that are
_FEW_VALUES = 100
# this many times as far from the median as half of them.
_FAR = 5.5


def equally_long(lengths: Ints) -> Iterator[Ints]:
    """The series, in blocks of one length. NumPy then costs little, however short they are."""
    order = np.argsort(lengths, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
        if len(group) and lengths[group[0]]:
            size = max(_BLOCK // lengths[group[0]], 1)
            yield from np.split(group, range(size, len(group), size))


def window_medians(x: Floats, width: int) -> Floats:
    """The median of each whole window of an odd `width`. There may be no blanks."""
    # SciPy's fast method is for one dimension. Windows that span two series are cut off.
    medians = median_filter(x.ravel(), width).reshape(x.shape)
    return medians[..., width // 2 : x.shape[-1] - width // 2]


def window_means(x: Floats, width: int) -> Floats:
    """The mean of each whole window."""
    if width == 1:
        return x
    sums = np.cumsum(x, axis=-1)
    sums[..., width:] -= sums[..., :-width].copy()
    return sums[..., width - 1 :] / width


def centred(windows: Floats, steps: int) -> Floats:
    """For each step, the window around it, or the nearest whole one."""
    count = windows.shape[-1]
    return windows[..., (np.arange(steps) - (steps - count) // 2).clip(0, count - 1)]


def running_median(x: Floats, width: int) -> Floats:
    steps = x.shape[-1]
    return centred(window_medians(x, min(width | 1, steps - 1 + steps % 2)), steps)


def quantile(x: Floats, share: float | Floats) -> Floats:
    """Along the last axis, which is kept. Blanks are left out, and give NaN if there is no more."""
    ordered = np.sort(x, axis=-1)
    place = share * np.maximum((~np.isnan(x)).sum(axis=-1, keepdims=True) - 1, 0)
    below = np.take_along_axis(ordered, np.floor(place).astype(int), -1)
    above = np.take_along_axis(ordered, np.ceil(place).astype(int), -1)
    return below + (above - below) * (place % 1)


def mean_of_known(x: Floats) -> Floats:
    """Along the last axis, which is kept; 0 where all are blank."""
    counts = (~np.isnan(x)).sum(axis=-1, keepdims=True)
    return np.nansum(x, axis=-1, keepdims=True) / np.maximum(counts, 1)


def bridged(x: Floats) -> Floats:
    """With straight lines across the blanks. A series with no value becomes 0."""
    blank = np.isnan(x)
    filled = np.where(blank, 0, x)
    for row in np.flatnonzero(blank.any(axis=1) & ~blank.all(axis=1)):
        known = np.flatnonzero(~blank[row])
        filled[row] = np.interp(np.arange(x.shape[1]), known, x[row, known])
    return filled


def by_phase(x: Floats, places: Ints, season: int) -> Floats:
    """As (series, phases, cycles). Of an hour that the clock repeats, one value is kept."""
    cycles = int(places.max()) // season + 1
    laid_out = np.full((len(x), cycles * season), np.nan)
    np.put_along_axis(laid_out, places, x, 1)
    return laid_out.reshape(len(x), cycles, season).swapaxes(1, 2)


def deviation(x: Floats) -> Floats:
    """The standard deviation along the last axis if `x` is normal, which outliers do not move."""
    sizes = abs(x - quantile(x, 0.5))
    if x.shape[-1] < _FEW_VALUES:
        sizes = np.where(sizes > _FAR * quantile(sizes, 0.5), np.nan, sizes)
    return quantile(sizes, 0.75) / ndtri(0.875)
