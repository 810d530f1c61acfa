"""Series as one byte a value, which is enough for a small picture."""

from typing import Any

import numpy as np

from narrows.data import Panel, offsets_of
from narrows.view.content import shorten, time_text
from narrows.view.pages._pack import ragged

#: The byte that stands for a missing value; 0 to 254 span the series' range.
GAP = 255


def previews(values: np.ndarray, offsets: np.ndarray, points: int) -> dict[str, Any]:
    """Shorten each series, and keep one byte a value beside the range of each channel."""
    values, counts = shorten(values, offsets, points)
    starts = offsets_of(counts)[:-1][counts > 0]
    low, high = np.full((2, len(counts), values.shape[1]), np.nan)
    low[counts > 0] = np.fmin.reduceat(values, starts)
    high[counts > 0] = np.fmax.reduceat(values, starts)
    above, span = values - np.repeat(low, counts, axis=0), np.repeat(high - low, counts, axis=0)
    share = np.divide(above, span, out=np.full_like(above, 0.5), where=span > 0)
    trace = np.where(np.isnan(values), GAP, np.rint(share * (GAP - 1))).astype(np.uint8)
    ones = np.ones_like(counts)
    return {"trace": ragged(trace, counts), "low": ragged(low, ones), "high": ragged(high, ones)}


def dated_previews(panel: Panel, points: int) -> dict[str, Any]:
    """`previews` of a panel, with each series' length and its first and last time."""
    series = np.arange(len(panel))
    return {
        **previews(panel.values, panel.offsets, points),
        "steps": panel.lengths.tolist(),
        "from": time_text(panel.stamps(series, 0)),
        "to": time_text(panel.stamps(series, np.maximum(panel.lengths - 1, 0))),
    }
