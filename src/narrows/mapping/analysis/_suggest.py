"""Choosing the series to label: a few that stand for the many whose class is in doubt."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

# The chosen series are moved to the middle of those that they stand for this many times.
_REFINEMENTS = 5


def representatives(x: NDArray, count: int, weights: NDArray, labelled: NDArray) -> NDArray:
    """`count` rows of `x` (series, axes) that bring all nearest to a label; the most useful first.

    This is k-means with series for centres, of which the `labelled` (others, axes) stay fixed.
    `weights` says how much each series matters.
    """
    squares = cdist(x, x, "sqeuclidean").astype(np.float32)
    weights = weights.astype(np.float32)
    to_labelled = np.full(len(x), squares.max() + 1, np.float32)
    if len(labelled):
        to_labelled[:] = cdist(x, labelled, "sqeuclidean").min(axis=1)
    chosen = _greedy(squares, to_labelled, weights, min(count, len(x)))
    for _ in range(_REFINEMENTS):
        owners = squares[chosen].argmin(axis=0)
        owners[squares[chosen].min(axis=0) > to_labelled] = -1
        owners[chosen] = np.arange(len(chosen))
        for at in range(len(chosen)):
            members = np.flatnonzero(owners == at)
            chosen[at] = members[(squares[np.ix_(members, members)] @ weights[members]).argmin()]
    return chosen


def _greedy(squares: NDArray, nearest: NDArray, weights: NDArray, count: int) -> NDArray:
    """Rows that each, in turn, most lower the weighted sum of squares to the `nearest` centre."""
    gains = np.maximum(nearest - squares, 0) @ weights
    chosen = np.empty(count, int)
    for at in range(count):
        chosen[at] = best = gains.argmax()
        served = np.flatnonzero(squares[best] < nearest)
        before = np.maximum(nearest[served] - squares[:, served], 0)
        after = np.maximum(squares[best, served] - squares[:, served], 0)
        gains -= (before - after) @ weights[served]
        gains[best] = -np.inf
        nearest = np.minimum(nearest, squares[best])
    return chosen
