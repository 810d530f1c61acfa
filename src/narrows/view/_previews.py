"""Short copies of series, for drawing."""

from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel, offsets_of, owners, spans
from narrows.view._pack import ragged

#: The byte that stands for a missing value; 0 to 254 span the series' range.
GAP = 255


def shorten(values: np.ndarray, offsets: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut each series down to at most ``points`` values without losing a spike.

    A longer series is split into ``points // 2`` stretches, each of which gives its lowest and its
    highest value, in the order in which they occur.

    Parameters
    ----------
    values : (rows, channels) array, with NaN where missing
    offsets : (series + 1,) array

    Returns
    -------
    values : (fewer rows, channels) array
    counts : (series,) array of the rows that each series now has
    """
    lengths = np.diff(offsets)
    if lengths.max(initial=0) <= points:
        return values, lengths
    cut = lengths > points
    stretches = np.where(cut, points // 2, lengths)
    owner, number = owners(offsets_of(stretches)), spans(0 * lengths, stretches)
    starts = offsets[owner] + number * lengths[owner] // stretches[owner]
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    widths, row = np.diff(starts, append=len(values)), np.arange(len(values))[:, None]
    at_low, at_high = (
        np.maximum.reduceat(row * (values == np.repeat(extreme, widths, axis=0)), starts)
        for extreme in (low, high)
    )
    pairs = np.where(
        (at_low < at_high)[:, None], np.stack([low, high], 1), np.stack([high, low], 1)
    )
    return pairs[np.c_[np.ones(len(owner), bool), cut[owner]]], stretches * (1 + cut)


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


def time_text(stamps: pd.Index) -> list[str]:
    if stamps.dtype.kind == "f":
        return [f"{stamp:.12g}" for stamp in stamps]
    return wall_clock(stamps).astype(str).tolist()


def wall_clock(stamps: pd.Index) -> pd.Index:
    """Dates as the clocks of their own zone show them, and durations in seconds."""
    if stamps.dtype.kind == "m":
        return stamps.total_seconds()
    return stamps.tz_localize(None) if stamps.dtype.kind == "M" else stamps
