"""Forecasts in the form from which either page draws a fan chart."""

from typing import Any

import numpy as np

from narrows.data import Panel, spans
from narrows.view.content import Forecasts, channel_names
from narrows.view.pages._pack import ragged
from narrows.view.pages._series import precision, times_block


def fan_header(forecasts: Forecasts, panel: Panel) -> dict[str, Any]:
    return {
        "h": forecasts.h,
        "levels": [float(level) for level in forecasts.levels],
        "quantity": channel_names(panel)[0],
    }


def fan_block(forecasts: Forecasts, panel: Panel, rows: np.ndarray, history: int) -> dict[str, Any]:
    """The times, recent values and forecasts of consecutive series."""
    own = forecasts.within(rows[0], rows[-1])
    start, stop = forecasts.extent(panel, rows, history)
    owner = forecasts.series[own] - rows[0]
    counts = np.bincount(owner, minlength=len(rows))
    past = panel.cut(rows, start, stop)
    dtype = precision(past.values, past.lengths)
    names = ("median", "mean", "lower", "upper", "paths", "naive")
    curves = {name: getattr(forecasts, name) for name in names}
    return {
        **times_block(panel, rows, spans(start, stop - start)[:, None], stop - start),
        "values": ragged(past.values[:, 0].astype(dtype), past.lengths),
        "origin": ragged((forecasts.origin[own] - start[owner]).astype(np.int32), counts),
        "apart": ragged(forecasts.apart(own).astype(np.uint8), counts),
        **{k: ragged(v[own].astype(dtype), counts) for k, v in curves.items() if v is not None},
    }
