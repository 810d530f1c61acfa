"""Nearest neighbours in the full representation, and the scores that rest on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks, kernel

# Distances are held this many at a time, so that memory never grows as a square.
_CELLS = 2**21
_NOVELTY_NEIGHBORS = 5
_QUALITY_NEIGHBORS, _QUALITY_SERIES = 10, 1_000
NOWHERE = -(2**62)


def nearest(
    queries: NDArray, points: NDArray, k: int, spots: NDArray, own: NDArray, reach: int = 1
) -> tuple[NDArray, NDArray]:
    """The positions of, and distances to, the `k` nearest points; both (queries, k).

    `spots` is an increasing number for each point, and `own` one for each query. A point is passed
    over if the two are less than `reach` apart: that is how a series is kept from being its own
    neighbour, and a window from those that overlap it. Where points run out, distance is infinite.
    """
    found, distances = np.empty((len(queries), k), np.int64), np.empty((len(queries), k))
    halves = 0.5 * np.einsum("ij,ij->i", points, points)
    barred = np.searchsorted(spots, np.column_stack([own - reach + 1, own + reach]))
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


class Reference(NamedTuple):
    """The series against which novelty is judged.

    Attributes
    ----------
    codes : (series, features)
    spots : (series,)
        As `nearest` takes them.
    reach
        As `nearest` takes it.
    scores : (series,)
        Their own isolation, sorted.
    """

    codes: NDArray
    spots: NDArray
    reach: int
    scores: NDArray

    @classmethod
    def fit(cls, codes: NDArray, spots: NDArray, reach: int) -> "Reference":
        self = cls(codes, spots, reach, np.empty(0))
        return self._replace(scores=np.sort(self.isolation(codes, spots)))

    def isolation(self, codes: NDArray, own: NDArray) -> NDArray:
        """The mean distance to the nearest few of the reference."""
        _, distances = nearest(codes, self.codes, _NOVELTY_NEIGHBORS, self.spots, own, self.reach)
        found = np.isfinite(distances)
        return distances.sum(axis=1, where=found) / np.maximum(found.sum(axis=1), 1)

    def novelty(self, codes: NDArray, own: NDArray) -> NDArray:
        """The percentage of the reference that is less isolated.

        Past the most isolated it goes on rising toward 100, so strangers can still be ranked.
        """
        isolation, count = self.isolation(codes, own), len(self.scores)
        # A slight slope through equal scores keeps rounding from deciding between them.
        knots = np.append(0, self.scores + np.linspace(1e-4, 2e-4, count))
        beyond = 1 - knots[-1] / np.maximum(isolation, knots[-1])
        return 100 * (np.interp(isolation, knots, np.arange(count + 1)) + beyond) / (count + 1)


def trustworthiness(codes: NDArray, z: NDArray) -> float:
    """Venna and Kaski's score: 1 if neighbours on the map are true neighbours, 0.5 by chance."""
    codes, z = codes[:_QUALITY_SERIES], z[:_QUALITY_SERIES]
    count, each = len(z), np.arange(len(z))
    k = min(_QUALITY_NEIGHBORS, (count - 1) // 2)
    if not k:
        return 1.0
    distances = np.sum(codes * codes, axis=1) - 2 * codes @ codes.T
    np.fill_diagonal(distances, np.inf)
    shown = np.take_along_axis(distances, nearest(z, z, k, each, each)[0], axis=1)
    ranks = 1 + np.sum(distances[:, None] < shown[..., None], axis=2)
    return float(1 - 2 * np.maximum(ranks - k, 0).sum() / (count * k * (2 * count - 3 * k - 1)))
