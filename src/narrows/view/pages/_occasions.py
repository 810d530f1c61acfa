"""The holidays and the named events that a forecast page marks."""

from typing import Any

import numpy as np
import pandas as pd

from narrows.view.content import ForecastContent, wall_clock
from narrows.view.pages._pack import ragged


def holidays_of(content: ForecastContent) -> dict[int, list[str]]:
    """The holidays from the first value to the last forecast, by day since 1970."""
    panel = content.panel
    if content.holidays is None or not panel.dated:
        return {}
    series = np.arange(len(panel))
    ends = np.append(np.zeros_like(series), panel.lengths + content.forecasts.h)
    days = wall_clock(panel.stamps(np.tile(series, 2), ends)).to_numpy("M8[D]").view(np.int64)
    found = content.holidays(int(days.min()), int(days.max()) + 1)
    return {int(day): names for day, names in found.items()}


def events_block(events: pd.DataFrame, rows: np.ndarray, start: np.ndarray) -> dict[str, Any]:
    """The `events` of consecutive series, in positions from the `start` of what the page holds.

    `events` is sorted by series, and its names are categories.
    """
    own = events.iloc[slice(*events["series"].searchsorted([rows[0], rows[-1] + 1]))]
    owner = own["series"].to_numpy(int) - rows[0]
    columns = {
        "name": own["name"].cat.codes.to_numpy(),
        "first": np.maximum(own["first"].to_numpy() - start[owner], 0),
        "last": own["last"].to_numpy() - start[owner],
    }
    is_shown = columns["last"] >= 0
    counts = np.bincount(owner[is_shown], minlength=len(rows))
    return {name: ragged(v[is_shown].astype(np.int32), counts) for name, v in columns.items()}
