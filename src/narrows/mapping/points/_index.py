"""The placed series that a map remembers, and searches among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from narrows.compute import chunks, in_threads
from narrows.data import hash_ids
from narrows.mapping.analysis import NO_POSITION, Overlap, nearest
from narrows.mapping.points._placement import Placement
from narrows.mapping.points._points import Points

# Encodings this close, relative to their length, are one series seen twice.
_SAME = 1e-4
# A thread seeks the neighbours of this many points at a time.
_SEARCHED_TOGETHER = 256


@dataclass(frozen=True)
class PointIndex:
    """A row for each point of some data, NaN where it could not be placed.

    Attributes
    ----------
    starts
        The time of each window's first step, or None.
    z : (points, components)
    encodings : (points, features)
    overlap
        Where each point lies in its recording.
    sample
        The rows that novelty is judged against, in increasing order.
    shapes : (points, channels × bins)
        As `Placement` has them. A map from a file before format 3 has no columns here.
    """

    ids: pd.Index
    starts: pd.Index | None
    z: NDArray
    encodings: NDArray
    overlap: Overlap
    sample: NDArray
    shapes: NDArray

    @classmethod
    def of(
        cls, points: Points, z: NDArray, encodings: NDArray, sample: NDArray, shapes: NDArray
    ) -> "PointIndex":
        ids = points.source.ids[points.series]
        starts = points.bounds().get("start")
        return cls(ids, starts, z, encodings, points.overlap, np.sort(sample), shapes)

    @classmethod
    def of_placed(cls, placed: Placement) -> "PointIndex":
        points = placed.points
        return cls.of(points, placed.z, placed.encodings, points.usable, placed.shapes)

    @cached_property
    def usable(self) -> NDArray:
        return np.flatnonzero(np.isfinite(self.z).all(axis=1))

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.z[self.usable])

    def matches(self, z: NDArray, encodings: NDArray) -> NDArray:
        """The row that holds each of these usable series already, or -1."""
        if not len(self.usable):
            return np.full(len(z), -1)
        rows = self.usable[self._tree.query(z)[1]]
        return np.where(self.holds(rows, encodings), rows, -1)

    def neighbors(self, placed: Placement, k: int, n_jobs: int | None) -> Any:
        """The table of `SeriesMap.neighbors`."""
        points = placed.points
        rows = self.usable
        queries = placed.encodings[points.usable]
        own = self.positions_of(self._own_rows(placed))
        encodings = self.encodings[rows]
        positions = self.overlap.positions[rows]
        k = max(1, min(k, len(rows)))

        def search(part: slice) -> tuple[NDArray, NDArray]:
            return nearest(
                queries[part], encodings, k, positions, own[part], self.overlap.exclusion
            )

        parts = chunks(np.ones(len(queries)), _SEARCHED_TOGETHER)
        results = list(in_threads(search, parts, n_jobs, "Searching"))
        found, distances = map(np.vstack, zip(*results, strict=True))
        query, rank = np.nonzero(np.isfinite(distances))
        point = points.usable[query]
        neighbor = rows[found[query, rank]]
        columns = {name: times[point] for name, times in points.bounds().items()}
        columns |= {"rank": rank + 1, "neighbor_id": self.ids[neighbor]}
        if self.starts is not None:
            columns["neighbor_start"] = self.starts[neighbor]
        columns["distance"] = distances[query, rank]
        return points.source.frame(points.series[point], columns)

    def _own_rows(self, placed: Placement) -> NDArray:
        """Like `matches`, but a copy under another name is a neighbour, not the series itself."""
        points = placed.points
        usable = points.usable
        encodings = placed.encodings[usable]
        rows = self.matches(placed.z[usable], encodings)
        mine = _hashes(points.source.ids[points.series], points.bounds().get("start"))[usable]
        theirs = _hashes(self.ids, self.starts)
        order = np.argsort(theirs)
        namesakes = order[np.searchsorted(theirs, mine, sorter=order).clip(max=len(order) - 1)]
        same = (theirs[namesakes] == mine) & self.holds(namesakes, encodings)
        return np.where(same, namesakes, -1 if points.source.named else rows)

    def holds(self, rows: NDArray, encodings: NDArray) -> NDArray:
        """Whether each of `rows` holds the series that has that encoding."""
        apart = np.linalg.norm(self.encodings[rows] - encodings, axis=1)
        return apart <= _SAME * np.linalg.norm(encodings, axis=1)

    def positions_of(self, rows: NDArray) -> NDArray:
        """For `nearest`, where the points are that `matches` gave."""
        return np.where(rows >= 0, self.overlap.positions[rows], NO_POSITION)


def _hashes(ids: pd.Index, starts: pd.Index | None) -> NDArray:
    """A number that stands for each point's id, and its start if it is a window."""
    return hash_ids(ids) if starts is None else hash_ids(ids) + 3 * hash_ids(starts)
