"""Pulling each series toward its neighbours, so that one label carries over a whole group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis._neighbors import NO_POSITION, Overlap, nearest, rank_weights
from narrows.mapping.linalg import unit_rows

# Each series of the graph is linked to this many neighbours,
_NEIGHBORS = 6
# or in a small graph to one for every so many series.
_SERIES_PER_NEIGHBOR = 8
# Smoothing takes this many passes.
_PASSES = 3
# Each replaces this share of a series by the mean of its neighbours.
_SMOOTHING = 0.75


class Smoother(NamedTuple):
    """The series of a graph of neighbours, (nodes, axes), before and after smoothing."""

    nodes: NDArray
    smooth: NDArray

    @classmethod
    def fit(cls, projected: NDArray) -> "Smoother":
        nodes = projected.astype(np.float32)
        links = Overlap.none(len(nodes)).graph(nodes, _neighbors(nodes))
        graph = links + links.T
        smooth = nodes
        for _ in range(_PASSES):
            around = graph @ smooth / graph.sum(axis=1)[:, None]
            smooth = _SMOOTHING * around + (1 - _SMOOTHING) * nodes
        return cls(nodes, smooth)

    def __call__(self, projected: NDArray) -> NDArray:
        """Unit vectors, each pulled toward the smoothed vectors of its nearest nodes."""
        k = _neighbors(self.nodes)
        positions = np.arange(len(self.nodes))
        own = np.full(len(projected), NO_POSITION)
        rows, _ = nearest(projected.astype(np.float32), self.nodes, k, positions, own)
        around = rank_weights(k) @ self.smooth[rows]
        return unit_rows(_SMOOTHING * around + (1 - _SMOOTHING) * projected)


def _neighbors(nodes: NDArray) -> int:
    return int(np.clip(len(nodes) // _SERIES_PER_NEIGHBOR, 1, _NEIGHBORS))
