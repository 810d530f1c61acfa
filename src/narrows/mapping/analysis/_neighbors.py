"""Nearest neighbours in the full representation, and how well a map keeps them."""

import numpy as np
from numpy.typing import NDArray
from sklearn import manifold

from narrows.compute import chunks, kernel

# Distances are held this many at a time, so that memory never grows as a square.
_CELLS = 2**21
_QUALITY_NEIGHBORS, _QUALITY_SERIES = 10, 1_000
NO_POSITION = -(2**62)


def nearest(
    queries: NDArray, points: NDArray, k: int, positions: NDArray, own: NDArray, exclusion: int = 1
) -> tuple[NDArray, NDArray]:
    """The rows of, and distances to, the `k` nearest points; both (queries, k).

    `positions` is an increasing number for each point, and `own` one for each query. A point is
    passed over if the two are less than `exclusion` apart: that keeps a series from being its own
    neighbour, and a window from those that overlap it. Where points run out, distance is infinite.
    """
    found, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    halves = 0.5 * np.einsum("ij,ij->i", points, points)
    barred = np.searchsorted(positions, np.column_stack([own - exclusion + 1, own + exclusion]))
    for part in chunks(np.full(len(queries), len(points) + k * points.shape[1]), _CELLS):
        rough = np.empty_like(found[part])
        _closest(queries[part] @ points.T, halves, barred[part], rough)
        # The product above loses small distances to rounding, so the winners are measured again.
        exact = np.linalg.norm(points[rough] - queries[part, None], axis=2)
        exact[rough < 0] = np.inf
        order = np.argsort(exact, axis=1, kind="stable")
        found[part] = np.take_along_axis(rough, order, axis=1)
        distances[part] = np.take_along_axis(exact, order, axis=1)
    return found, distances


@kernel
def _closest(products: NDArray, halves: NDArray, barred: NDArray, found: NDArray) -> None:
    """For each row, the columns with the least ``halves - products``, outside a barred range."""
    k = found.shape[1]
    best = np.empty(k, products.dtype)
    for row in range(len(found)):
        best[:], found[row], worst = np.inf, -1, np.inf
        for column in range(len(halves)):
            value = halves[column] - products[row, column]
            if value < worst and not barred[row, 0] <= column < barred[row, 1]:
                i = k - 1
                while i and best[i - 1] > value:
                    best[i], found[row, i], i = best[i - 1], found[row, i - 1], i - 1
                best[i], found[row, i] = value, column
                worst = best[k - 1]


def trustworthiness(encodings: NDArray, z: NDArray) -> float:
    """Venna and Kaski's score: 1 if neighbours on the map are true neighbours, 0.5 by chance."""
    encodings, z = encodings[:_QUALITY_SERIES], z[:_QUALITY_SERIES]
    k = min(_QUALITY_NEIGHBORS, (len(z) - 1) // 2)
    return float(manifold.trustworthiness(encodings, z, n_neighbors=k)) if k else 1.0
