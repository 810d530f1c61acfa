"""The trend of each series in a block, beneath its season."""

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures._block import Block, binned_means, dot, part_means
from narrows.mapping.measures._plan import Plan

# A series that lasts this many cycles is compared with itself at the same time in other cycles.
_FEWEST_CYCLES = 1.5
# A trend is steady if a line explains this share of the variance between so many equal parts,
_STRAIGHT, _PARTS = 0.7, 6
# and rises or falls by this many standard deviations in all, beneath the season.
_LEAST_RISE = 0.4
# An exponential's tilt is under 1. This is that of one which grows by a factor of e⁴⁰.
_STEEPEST = 0.95


def line(block: Block) -> tuple[NDArray, NDArray]:
    """The slope of the least-squares line through `z`, and what that line leaves."""
    time = _times(block)
    slope = dot(time, block.z) / dot(time, time)
    return slope, block.z - slope[:, None] * time


def trend(block: Block, slope: NDArray, bins: dict[str, NDArray], plan: Plan) -> dict[str, NDArray]:
    """How far `z` rises from start to end, and whether it does so steadily.

    A peak in December would tilt the plain `line`, whose `slope` is given. So each of the `bins` of
    the longest cycle that repeats gets a level of its own.
    """
    adjusted = block.z
    for cycle in reversed(bins):
        season = plan.seasons[cycle]
        shortest = _FEWEST_CYCLES * season.steps
        if plan.length >= shortest:
            seasonal_slope, without_season = _beneath(block, bins[cycle], season.bins)
            repeats = block.lengths >= shortest
            slope = np.where(repeats, seasonal_slope, slope)
            adjusted = np.where(repeats[:, None], without_season, adjusted)
            break
    means = part_means(block._replace(z=adjusted), _PARTS)
    means -= np.nansum(means, axis=1, keepdims=True) / np.isfinite(means).sum(1, keepdims=True)
    places = (np.arange(_PARTS) - (_PARTS - 1) / 2) * np.isfinite(means)
    means = np.nan_to_num(means)
    explained = dot(means, places) ** 2 / (dot(means, means) * dot(places, places))
    rise = slope * block.lengths
    deviation = np.sqrt(dot(adjusted, adjusted) / block.counts)
    is_steady = (explained >= _STRAIGHT) & (np.abs(rise) >= _LEAST_RISE * deviation)
    return {"trend": rise, "steady": is_steady}


def log_growth(rise: NDArray) -> NDArray:
    """The log of the factor by which an exponential grows, whose line rises by `rise` of its mean.

    That rise is six times Langevin's function of half the log. This is Cohen's inverse of it.
    """
    tilt = (rise / 6).clip(-_STEEPEST, _STEEPEST)
    return 2 * tilt * (3 - tilt**2) / (1 - tilt**2)


def _times(block: Block) -> NDArray:
    """Each value's step, less the mean one; 0 where there is no value."""
    time = np.arange(block.z.shape[1], dtype=np.float32) * block.seen
    time -= (time.sum(axis=1) / block.counts).astype(np.float32)[:, None]
    return time * block.seen


def _beneath(block: Block, bins: NDArray, size: int) -> tuple[NDArray, NDArray]:
    """The slope within bins, and `z` less the bins' levels."""
    cells = bins + size * np.arange(len(bins))[:, None]
    time = _times(block)
    mean_time, mean_z = (
        np.nan_to_num(binned_means(values, cells, block.seen, size)) for values in (time, block.z)
    )
    within = (time - mean_time.take(cells)) * block.seen
    slope = dot(within, block.z) / dot(within, within)
    season = mean_z - slope[:, None] * mean_time
    return slope, (block.z - season.take(cells)) * block.seen
