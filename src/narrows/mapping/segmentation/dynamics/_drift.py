"""A level that wanders, as a trend or a random walk does, is no change of regime. A jump is."""

import numpy as np
import scipy
from numpy.typing import NDArray

# A level jumps if it moves this many times as far as is usual
_JUMP = 9
# in so many blocks around.
_AROUND = 41
# A line is a drift only if it leaves less than this share of the level's variance.
_UNEXPLAINED = 0.5
# A segment's level is measured in this many parts.
_PARTS = 4
# Levels drift if those vary this many times as much as noise explains,
_LEAST_RATIO = 2.0
# and that is this unlikely by chance.
_CHANCE = 0.003
# What is left of an exact line is not worth magnifying.
_ROUNDING = 1e-2


def has_drifted(y: NDArray, firsts: NDArray, width: float) -> bool:
    """Whether the level of `y` (steps, channels) drifts, where segments begin at `firsts`.

    It does if a line fits it better than the segments do, or if it moves on within them. It is
    measured in blocks of `width` steps, which are nearly independent.
    """
    edges, means = _blocks(y, width)
    segments = np.split(means, np.searchsorted(edges, firsts[1:] - width / 2))
    about_mean = len(means) * means.var(axis=0)
    about_steps = sum(len(one) * one.var(axis=0) for one in segments if len(one))
    about_line = np.polyfit(edges[1:] / len(y), means, 1, full=True)[1]
    line_fits = (about_line < about_steps) & (about_line < _UNEXPLAINED * about_mean)
    return bool(line_fits.any()) or _moves_within(segments, channels=y.shape[1])


def _moves_within(segments: list[NDArray], channels: int) -> bool:
    """An F test on segments of block means (blocks, channels), less the blocks beside a cut."""
    between = np.zeros(channels)
    noise = np.zeros(channels)
    between_freedom = 0
    noise_freedom = 0
    for segment in segments:
        inside = segment[1:-1]
        if len(inside) >= _PARTS:
            for part in np.array_split(inside - inside.mean(axis=0), _PARTS):
                between += len(part) * part.mean(axis=0) ** 2
            noise += np.sum(np.diff(inside, axis=0) ** 2, axis=0) / 2
            between_freedom += _PARTS - 1
            noise_freedom += len(inside) - 1
    by_chance = scipy.special.fdtri(between_freedom, noise_freedom, 1 - _CHANCE / channels)
    limit = np.fmax(_LEAST_RATIO, by_chance)
    return bool(np.any(between * noise_freedom > limit * between_freedom * noise + 1e-10))


def without_drift(y: NDArray, width: float) -> NDArray:
    """Standardised again, less a line through the means of blocks that follows all but jumps."""
    edges, means = _blocks(y, width)
    moves = np.diff(means, axis=0)
    around = {"size": (_AROUND, 1), "mode": "mirror"}
    usual = scipy.ndimage.median_filter(moves, **around)
    surprise = np.abs(moves - usual)
    noise = np.maximum(scipy.ndimage.median_filter(surprise, **around), np.median(surprise, axis=0))
    jumps = surprise > _JUMP * noise + 1e-6
    # A jump within a block shows in two moves.
    moves = np.where(scipy.ndimage.maximum_filter1d(jumps, 3, axis=0), usual, moves)
    # The line goes on for two blocks past either end.
    drift = np.cumsum(np.vstack([means[:1], 2 * moves[:1], moves, 2 * moves[-1:]]), axis=0)
    centres = (edges[1:] + edges[:-1] - 1) / 2
    centres = np.r_[centres[0] - 2 * width, centres, centres[-1] + 2 * width]
    out = np.empty_like(y)
    for channel, line in enumerate(drift.T):
        left = y[:, channel] - np.interp(np.arange(len(y)), centres, line)
        out[:, channel] = (left - left.mean()) / max(left.std(), _ROUNDING)
    return out


def _blocks(y: NDArray, width: float) -> tuple[NDArray, NDArray]:
    """The edges of the whole blocks, and their means."""
    edges = np.arange(0, len(y) + 0.5, width).astype(int)
    return edges, np.add.reduceat(y[: edges[-1]], edges[:-1], dtype=float) / np.diff(edges)[:, None]
