"""A level that wanders, as a trend or a random walk does, is no change of regime. A jump is."""

import numpy as np
import scipy
from numpy.typing import NDArray

# A level jumps if it moves this many times as far as is usual in so many blocks around.
_JUMP, _AROUND = 9, 41
# A segment's level is measured in this many parts.
_PARTS = 4
# Levels drift if those vary this many times as much as noise explains, and this unlikely by chance.
_LEAST_RATIO, _CHANCE = 2.0, 0.003
# What is left of an exact line is not worth magnifying.
_ROUNDING = 1e-2


def has_drifted(y: NDArray, firsts: NDArray, width: float) -> bool:
    """Whether a line fits the level of `y` (steps, channels) better than its segments do, or an F
    test finds that it moves on within them.

    Blocks of `width` steps are nearly independent, and the test leaves out those beside a cut.
    """
    edges, means = _blocks(y, width)
    segments = np.split(means, np.searchsorted(edges, firsts[1:] - width / 2))
    about_steps = sum(len(one) * one.var(axis=0) for one in segments if len(one))
    about_line = np.polyfit(edges[1:] / len(y), means, 1, full=True)[1]
    if np.any((about_line < about_steps) & (about_line < len(means) * means.var(axis=0) / 2)):
        return True
    (between, noise), parts, blocks = np.zeros((2, y.shape[1])), 0, 0
    for segment in segments:
        if len(inside := segment[1:-1]) >= _PARTS:
            for part in np.array_split(inside - inside.mean(axis=0), _PARTS):
                between += len(part) * part.mean(axis=0) ** 2
            noise += np.sum(np.diff(inside, axis=0) ** 2, axis=0) / 2
            parts, blocks = parts + _PARTS - 1, blocks + len(inside) - 1
    limit = np.fmax(_LEAST_RATIO, scipy.special.fdtri(parts, blocks, 1 - _CHANCE / y.shape[1]))
    return bool(np.any(between * blocks > limit * parts * noise + 1e-10))


def without_drift(y: NDArray, width: float) -> NDArray:
    """Standardised again, less a line through the means of blocks that follows all but jumps."""
    edges, means = _blocks(y, width)
    moves, around = np.diff(means, axis=0), {"size": (_AROUND, 1), "mode": "mirror"}
    usual = scipy.ndimage.median_filter(moves, **around)
    surprise = np.abs(moves - usual)
    noise = np.maximum(scipy.ndimage.median_filter(surprise, **around), np.median(surprise, axis=0))
    jumps = surprise > _JUMP * noise + 1e-6
    # A jump within a block shows in two moves.
    moves = np.where(scipy.ndimage.maximum_filter1d(jumps, 3, axis=0), usual, moves)
    # The line goes on for two blocks past either end.
    drift = np.cumsum(np.vstack([means[:1], 2 * moves[:1], moves, 2 * moves[-1:]]), axis=0)
    centres = (edges[1:] + edges[:-1] - 1) / 2
    centres, out = np.r_[centres[0] - 2 * width, centres, centres[-1] + 2 * width], np.empty_like(y)
    for channel, line in enumerate(drift.T):
        left = y[:, channel] - np.interp(np.arange(len(y)), centres, line)
        out[:, channel] = (left - left.mean()) / max(left.std(), _ROUNDING)
    return out


def _blocks(y: NDArray, width: float) -> tuple[NDArray, NDArray]:
    """The edges of the whole blocks, and their means."""
    edges = np.arange(0, len(y) + 0.5, width).astype(int)
    return edges, np.add.reduceat(y[: edges[-1]], edges[:-1], dtype=float) / np.diff(edges)[:, None]
