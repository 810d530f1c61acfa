"""The series that a classifier learns from: placed ones and fitted ones, labelled or not."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.mapping.analysis import Features
from narrows.mapping.fitted._given_labels import refuse_absent, rows_of
from narrows.mapping.linalg import content_order
from narrows.mapping.model import MapModel
from narrows.mapping.points import Placement, PointIndex

# Projected series are about 1 apart, and those that are this close are copies.
_SAME = 1e-4
# Added to the positions of fitted points, so that none of them overlaps a placed one.
_FITTED_POSITIONS = 2**50


class Examples(NamedTuple):
    """Distinct points in order of position. `owners` is the row of each one's label, or -1."""

    features: Features
    positions: NDArray
    owners: NDArray


def gather_examples(
    model: MapModel,
    index: PointIndex | None,
    placed: Placement | None,
    given: pd.Series,
    kept: pd.Series,
) -> Examples:
    """An id of `given` is sought among the placed points, and else among the fitted ones.

    Those of `kept` are fitted ones. Their rows count on from the last of `given`.
    """
    parts = []
    absent = np.arange(len(given))
    matches = np.empty(0, int)
    if placed is not None:
        points = placed.points
        owners = rows_of(points.source.ids, given)[points.series]
        parts.append(_part(placed, points.positions, owners, points.usable))
        matches = placed.matches
        absent = np.setdiff1d(absent, owners)
    if index is not None:
        newer = rows_of(index.ids, given)
        older = rows_of(index.ids, kept)
        owners = np.select([np.isin(newer, absent), older >= 0], [newer, older + len(given)], -1)
        # The training series fill in the space between a few labelled ones.
        rows = np.union1d(np.setdiff1d(index.sample, matches), np.flatnonzero(owners >= 0))
        positions = index.overlap.positions + _FITTED_POSITIONS
        parts.append(_part(index, positions, owners, np.intersect1d(rows, index.usable)))
        absent = np.setdiff1d(absent, newer)
    refuse_absent(given, absent, "are neither in the data nor fitted")

    encodings, shapes, positions, owners = zip(*parts, strict=True)
    width = min(table.shape[1] for table in shapes)
    features = features_of(model, np.vstack(encodings), np.vstack([s[:, :width] for s in shapes]))
    rows = distinct(features.projected, np.hstack(owners))
    return Examples(features.take(rows), np.hstack(positions)[rows], np.hstack(owners)[rows])


def _part(
    source: Placement | PointIndex, positions: NDArray, owners: NDArray, rows: NDArray
) -> tuple[NDArray, ...]:
    return source.encodings[rows], source.shapes[rows], positions[rows], owners[rows]


def features_of(model: MapModel, encodings: NDArray, shapes: NDArray) -> Features:
    return Features(model.project(encodings), encodings, shapes)


def distinct(projected: NDArray, owners: NDArray) -> NDArray:
    """The rows less their copies, in order. Of copies, the first that has a label stays.

    Copies would be each other's only neighbours, and predict each other's labels too well.
    """
    order = content_order(projected)
    steps = np.linalg.norm(np.diff(projected[order], axis=0, prepend=np.inf), axis=1)
    groups = np.cumsum(steps > _SAME)
    ranked = np.lexsort((order, owners[order] < 0, groups))
    firsts = np.unique(groups[ranked], return_index=True)[1]
    return np.sort(order[ranked[firsts]])
