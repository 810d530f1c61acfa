"""Nearest neighbours in the full representation, and how well a map keeps them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from narrows.compute import chunks, lean_kernel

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
    found, distances = closest(queries, points, k, positions, own, exclusion), []
    # The search loses small distances to rounding, so the winners are measured again.
    for part in chunks(np.full(len(queries), k * points.shape[1]), _CELLS):
        distances.append(np.linalg.norm(points[found[part]] - queries[part, None], axis=2))
    exact = np.where(found < 0, np.inf, np.vstack(distances, dtype=np.float64))
    order = np.argsort(exact, axis=1, kind="stable")
    return np.take_along_axis(found, order, axis=1), np.take_along_axis(exact, order, axis=1)


def closest(
    queries: NDArray, points: NDArray, k: int, positions: NDArray, own: NDArray, exclusion: int
) -> NDArray:
    """The rows that `nearest` gives, in an order that is right but for rounding; -1 for none."""
    found, least = np.full((len(queries), k), -1), np.full((len(queries), k), np.inf)
    halves = 0.5 * np.einsum("ij,ij->i", points, points)
    barred = np.searchsorted(positions, np.column_stack([own - exclusion + 1, own + exclusion]))
    for part in chunks(np.full(len(queries), len(points)), _CELLS):
        _closest(queries[part] @ points.T, halves, barred[part], least[part], found[part])
    return found


@lean_kernel
def _closest(
    products: NDArray, halves: NDArray, barred: NDArray, least: NDArray, found: NDArray
) -> None:
    """For each row, the columns with the least ``halves - products``, outside a barred range."""
    k = found.shape[1]
    for row in range(len(found)):
        best, worst = least[row], np.inf
        for column in range(len(halves)):
            value = halves[column] - products[row, column]
            if value < worst and not barred[row, 0] <= column < barred[row, 1]:
                i = k - 1
                while i and best[i - 1] > value:
                    best[i], found[row, i], i = best[i - 1], found[row, i - 1], i - 1
                best[i], found[row, i] = value, column
                worst = best[k - 1]


class Overlap(NamedTuple):
    """Where some points lie in their recordings, as `nearest` takes it, but in any order."""

    positions: NDArray
    exclusion: int

    @classmethod
    def none(cls, count: int) -> "Overlap":
        return cls(np.arange(count), 1)

    def take(self, rows: NDArray | slice) -> "Overlap":
        return Overlap(self.positions[rows], self.exclusion)

    def neighbors(self, x: NDArray, k: int) -> tuple[NDArray, NDArray]:
        """Each point's `k` nearest that do not overlap it; itself, at 0, where those run out."""
        order = np.argsort(self.positions)
        k, ordered = max(min(k, len(x) - 1), 1), self.positions[order]
        found, distances = nearest(x, x[order], k, ordered, self.positions, self.exclusion)
        real = np.isfinite(distances)
        return np.where(real, order[found], np.arange(len(x))[:, None]), np.where(
            real, distances, 0
        )

    def graph(self, x: NDArray, k: int) -> csr_array:
        """The weights of links from each point to its `k` nearest, which fall with their rank."""
        rows = self.neighbors(x, k)[0]
        weights = np.tile(rank_weights(rows.shape[1]), len(x))
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return csr_array((weights, rows.ravel(), starts), shape=(len(x), len(x)))

    def disjoint(self) -> NDArray:
        """The rows of as many points as can be had with no two overlapping, in their order."""
        rows, free = [], NO_POSITION
        for row in np.argsort(self.positions):
            if self.positions[row] >= free:
                rows.append(row)
                free = self.positions[row] + self.exclusion
        return np.sort(rows)


def unit_rows(x: NDArray) -> NDArray:
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1e-30)


def rank_weights(k: int) -> NDArray:
    weights = 1 / (2 + np.arange(k))
    return weights / weights.sum()


def trustworthiness(encodings: NDArray, z: NDArray) -> float:
    """Venna and Kaski's score: 1 if neighbours on the map are true neighbours, 0.5 by chance."""
    encodings, z = encodings[:_QUALITY_SERIES], z[:_QUALITY_SERIES]
    k = min(_QUALITY_NEIGHBORS, (len(z) - 1) // 2)
    if not k:
        return 1.0
    x, count = encodings.astype(np.float64), len(z)
    far = 0.5 * np.einsum("ij,ij->i", x, x) - x @ x.T
    np.fill_diagonal(far, np.inf)
    on_map = Overlap.none(count).neighbors((z - z.mean(axis=0)).astype(np.float32), k)[0]
    shown = np.take_along_axis(far, on_map, axis=1)
    ranks = 1 + np.array([np.sum(far < one[:, None], axis=1) for one in shown.T])
    return float(1 - 2 * np.maximum(ranks - k, 0).sum() / (count * k * (2 * count - 3 * k - 1)))
