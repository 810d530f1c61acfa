"""Copies of a series are trained on once, or each would be a cluster with its own copies."""

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.points import Points
from narrows.mapping.series import Spans

# Signatures this close are those of one series, in other units or in single precision. Among very
# many series a few others are as close, and are then placed without being trained on.
_SAME_SIGNATURE = 1e-6
# Fewer distinct series cannot show any structure, so their copies are all there is to go by.
_FEWEST_DISTINCT = 6


def without_copies(points: Points, rows: NDArray, sized: bool) -> NDArray:
    """The `rows` that differ, in an order that does not depend on how they came.

    A series in other units is a copy, unless the map is `sized`: it compares level and scale.
    """
    keys = points.source.keys()[points.series[rows], 0]
    order = rows[np.lexsort((keys, points.signatures[rows]))]
    spans = points.spans.take(order)
    differs = np.diff(points.signatures[order]) > _SAME_SIGNATURE
    differs |= np.diff(spans.lengths) != 0
    if sized:
        differs |= np.diff(_ranges(spans), axis=0).any(axis=1)
    distinct = order[np.r_[True, differs]]
    return distinct if len(distinct) >= _FEWEST_DISTINCT else order


def _ranges(spans: Spans) -> NDArray:
    """The lowest and highest value of each channel, (spans, 2 × channels)."""
    bounds = zip(spans.starts, spans.starts + spans.lengths, strict=True)
    parts = (spans.values[start:stop] for start, stop in bounds)
    return np.array([np.r_[np.fmin.reduce(part), np.fmax.reduce(part)] for part in parts])
