"""Forecasts in the form from which either page draws a fan chart."""

from typing import Any

import numpy as np

from narrows.data import Panel, offsets_of, owners, spans
from narrows.view.content import Forecasts, wall_clock
from narrows.view.pages._pack import ragged


def fan_header(forecasts: Forecasts, panel: Panel) -> dict[str, Any]:
    return {
        "h": forecasts.h,
        "levels": [float(level) for level in forecasts.levels],
        "dated": panel.dated,
    }


def fan_block(forecasts: Forecasts, panel: Panel, rows: np.ndarray, history: int) -> dict[str, Any]:
    """The times, recent values and forecasts of consecutive series."""
    own = forecasts.within(rows[0], rows[-1])
    start, stop = forecasts.extent(panel, rows, history)
    owner = forecasts.series[own] - rows[0]
    counts, past = np.bincount(owner, minlength=len(rows)), panel.cut(rows, start, stop)
    stamps = panel.stamps(rows[owners(offsets_of(stop - start))], spans(start, stop - start))
    times = wall_clock(stamps).to_numpy()
    if panel.dated:
        times = times.astype("M8[us]").view(np.int64) / 1000
    dtype = _precision(past)
    curves = {
        name: getattr(forecasts, name) for name in ("median", "lower", "upper", "paths", "naive")
    }
    return {
        "time": ragged(times.astype(np.float64), stop - start),
        "y": ragged(past.values[:, 0].astype(dtype), past.lengths),
        "origin": ragged((forecasts.origin[own] - start[owner]).astype(np.int32), counts),
        **{k: ragged(v[own].astype(dtype), counts) for k, v in curves.items() if v is not None},
    }


def _precision(panel: Panel) -> type[np.floating]:
    """Single precision halves a page, but is too coarse where a level dwarfs its variation."""
    starts = panel.offsets[:-1][panel.lengths > 0]
    low, high = (reduce.reduceat(panel.values[:, 0], starts) for reduce in (np.fmin, np.fmax))
    size = np.fmax(-low, high)
    coarse = (
        ((high > low) & (high - low < 1e-2 * size)) | (size > 1e30) | ((size > 0) & (size < 1e-30))
    )
    return np.float64 if coarse.any() else np.float32
