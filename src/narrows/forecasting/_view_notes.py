"""What a page or a figure says of a series whose forecast needs care."""

from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting.features import is_stale, last_times, recent

_NOTES = {
    "empty": "no values, so forecast from the other series",
    "short": "too short for the network, so smoothed",
    "simple": "the network did not beat smoothing",
}


def notes_and_doubts(forecaster: Any, panel: Panel) -> tuple[np.ndarray, Ints]:
    """For each series "ok" or a note, and how many of its last values may be errors."""
    statuses = forecaster._statuses(panel)
    notes = np.array(pd.Series(statuses).replace(_NOTES), object)
    doubted = np.zeros(len(panel), np.int64)
    doubtful = np.flatnonzero(statuses == "doubtful")
    if len(doubtful):
        builder = forecaster.model_.builder
        histories = recent(panel, builder, doubtful)
        counts = builder.doubtful_steps(histories)
        notes[doubtful] = _doubts(histories, counts)
        doubted[doubtful] = counts
    stale = is_stale(panel)
    if stale.any():
        notes[stale] = [f"no value since {time}" for time in last_times(panel.take(stale))]
    return notes, doubted


def _doubts(panel: Panel, counts: Ints) -> list[str]:
    """A note for each series, which names the first of its last `counts` values."""
    positions = panel.lengths - counts
    values = panel.values[panel.offsets[:-1] + positions, 0]
    times = panel.raw_times(np.arange(len(panel)), positions)
    show = panel.timeline.clock.show
    return [
        f"{value:,.10g} at {show(time)} may be an error"
        for value, time in zip(values, times, strict=True)
    ]
