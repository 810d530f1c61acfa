"""Nearest neighbours in the full representation, and how well a map keeps them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from narrows.compute import chunks, lean_kernel

# Distances are held this many at a time, so that memory never grows as a square.
_CELLS = 2**21
# Trustworthiness looks at this many neighbours.
_QUALITY_NEIGHBORS = 10
# It is measured among this many series.
_QUALITY_SERIES = 1_000
#: The position of a query that is none of the points, and overlaps none.
NO_POSITION = -(2**62)


def nearest(
    queries: NDArray, points: NDArray, k: int, positions: NDArray, own: NDArray, exclusion: int = 1
) -> tuple[NDArray, NDArray]:
    """The rows of, and distances to, the `k` nearest points; both (queries, k).

    `queries` and `points` are (count, features).

    `positions` is an increasing number for each point, and `own` one for each query. A point is
    passed over if the two are less than `exclusion` apart: that keeps a series from being its own
    neighbour, and a window from those that overlap it. Where points run out, distance is infinite.
    """
    found = closest(queries, points, k, positions, own, exclusion)
    distances = []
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
    found = np.full((len(queries), k), -1)
    least = np.full((len(queries), k), np.inf)
    half_squares = 0.5 * np.einsum("ij,ij->i", points, points)
    barred = np.searchsorted(positions, np.column_stack([own - exclusion + 1, own + exclusion]))
    for part in chunks(np.full(len(queries), len(points)), _CELLS):
        _closest(queries[part] @ points.T, half_squares, barred[part], least[part], found[part])
    return found


@lean_kernel
def _closest(
    products: NDArray, half_squares: NDArray, barred: NDArray, least: NDArray, found: NDArray
) -> None:
    """For each row, the columns with the least ``half_squares - products``, by insertion sort.

    That is half the squared distance, less a constant. `barred` (rows, 2) is a range to pass over.
    """
    k = found.shape[1]
    for row in range(len(found)):
        best = least[row]
        worst = np.inf
        for column in range(len(half_squares)):
            value = half_squares[column] - products[row, column]
            if value < worst and not barred[row, 0] <= column < barred[row, 1]:
                i = k - 1
                while i and best[i - 1] > value:
                    best[i] = best[i - 1]
                    found[row, i] = found[row, i - 1]
                    i -= 1
                best[i] = value
                found[row, i] = column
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
        ordered = self.positions[order]
        k = max(min(k, len(x) - 1), 1)
        found, distances = nearest(x, x[order], k, ordered, self.positions, self.exclusion)
        real = np.isfinite(distances)
        rows = np.where(real, order[found], np.arange(len(x))[:, None])
        return rows, np.where(real, distances, 0)

    def graph(self, x: NDArray, k: int) -> csr_array:
        """The weights of links from each point to its `k` nearest, which fall with their rank."""
        rows = self.neighbors(x, k)[0]
        weights = np.tile(rank_weights(rows.shape[1]), len(x))
        starts = np.arange(0, rows.size + 1, rows.shape[1])
        return csr_array((weights, rows.ravel(), starts), shape=(len(x), len(x)))

    def disjoint(self) -> NDArray:
        """The rows of as many points as can be had with no two overlapping, in their order."""
        rows = []
        free = NO_POSITION
        for row in np.argsort(self.positions):
            if self.positions[row] >= free:
                rows.append(row)
                free = self.positions[row] + self.exclusion
        return np.sort(rows)


def rank_odds(k: int) -> NDArray:
    """How much each of the `k` nearest counts, from the nearest on."""
    return 1 / (2 + np.arange(k))


def rank_weights(k: int) -> NDArray:
    odds = rank_odds(k)
    return odds / odds.sum()


def trustworthiness(encodings: NDArray, z: NDArray) -> float:
    """Venna and Kaski's score: 1 if neighbours on the map are true neighbours, 0.5 by chance."""
    z = z[:_QUALITY_SERIES]
    count = len(z)
    k = min(_QUALITY_NEIGHBORS, (count - 1) // 2)
    if not k:
        return 1.0
    x = encodings[:count].astype(np.float64)
    # Along each row, this rises with distance.
    far = 0.5 * np.einsum("ij,ij->i", x, x) - x @ x.T
    np.fill_diagonal(far, np.inf)
    on_map = Overlap.none(count).neighbors((z - z.mean(axis=0)).astype(np.float32), k)[0]
    shown = np.take_along_axis(far, on_map, axis=1)
    ranks = 1 + np.array([np.sum(far < one[:, None], axis=1) for one in shown.T])
    return float(1 - 2 * np.maximum(ranks - k, 0).sum() / (count * k * (2 * count - 3 * k - 1)))
