"""Series with their times, in the form that ``scripts/chart/series.js`` draws."""

from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel, offsets_of, owners
from narrows.view.content import channel_names, kept_rows, time_name, wall_clock
from narrows.view.pages._pack import ragged

#: Below this, single precision keeps the two decimals that a chart shows of any value.
_SINGLE_LIMIT = 1e5
#: So many of a series' times show how all should be written.
_FIRST_TIMES = 8


def axis_header(panel: Panel) -> dict[str, Any]:
    """What a page's index says of the axes of all its charts."""
    clock = panel.timeline.clock
    unit = "" if clock.dated or clock.numeric else "s"
    axis = {"dated": clock.dated, "zone": clock.zone, "name": time_name(panel), "unit": unit}
    return {"axis": axis | _date_style(panel), "channels": channel_names(panel)}


def _date_style(panel: Panel) -> dict[str, bool]:
    """Whether times have an hour to show, even at midnight, and whether their weekdays differ."""
    if not panel.dated:
        return {}
    longest = panel.lengths.argmax()
    times = wall_clock(panel.stamps(longest, np.arange(min(panel.lengths[longest], _FIRST_TIMES))))
    return {
        "hasHours": bool((times != times.normalize()).any()),
        "namesDays": bool((times.diff() < pd.Timedelta(days=6)).any()),
    }


def axis_times(stamps: pd.Index) -> np.ndarray:
    """Times as a chart takes them: dates in milliseconds of UTC, and durations in seconds."""
    if stamps.dtype.kind == "M":
        return stamps.as_unit("us").asi8 / 1000
    return (stamps.total_seconds() if stamps.dtype.kind == "m" else stamps).to_numpy(np.float64)


def series_block(panel: Panel, points: int) -> dict[str, Any]:
    """Each series' length, and at most ``points`` of its values with their times."""
    rows, counts = kept_rows(panel.values, panel.offsets, points)
    positions = rows - np.repeat(panel.offsets[:-1], counts)[:, None]
    values = np.take_along_axis(panel.values, rows, axis=0)
    return {
        **times_block(panel, np.arange(len(panel)), positions, counts),
        "values": ragged(values.astype(precision(values, counts)), counts),
        "steps": panel.lengths.tolist(),
    }


def times_block(
    panel: Panel, series: np.ndarray, positions: np.ndarray, counts: np.ndarray
) -> dict[str, Any]:
    """The times of ``positions`` (rows, channels), of which each of ``series`` has ``counts``.

    They are sent as the gaps between them, in whole steps where they can be, which packs tightly.
    """
    offsets = offsets_of(counts)
    owner = owners(offsets)
    firsts = offsets[:-1][counts > 0]
    start, second = (axis_times(panel.stamps(series, k)) for k in (0, 1))
    times = axis_times(panel.stamps(series[owner, None], positions)).reshape(positions.shape)
    unit = second - start
    elapsed = times - start[owner, None]
    steps = positions * unit[owner, None]
    if even := (np.abs(steps - elapsed) <= 1e-6 * unit[owner, None]).all():
        elapsed = positions
    gaps = np.diff(elapsed, axis=0, prepend=0)
    gaps[firsts] = elapsed[firsts]
    if even:
        gaps = gaps.astype(np.min_scalar_type(gaps.max(initial=0)))
    return {"start": start, "unit": unit if even else unit**0, "gaps": ragged(gaps, counts)}


def precision(values: np.ndarray, counts: np.ndarray) -> type[np.floating]:
    """Single precision halves a page, and serves unless it would change a digit that is shown."""
    starts = offsets_of(counts)[:-1][counts > 0]
    low, high = (reduce.reduceat(values, starts) for reduce in (np.fmin, np.fmax))
    size = np.fmax(-low, high)
    level_dwarfs_changes = (high > low) & (high - low < 1e-2 * size)
    coarse = level_dwarfs_changes | (size >= _SINGLE_LIMIT) | ((size > 0) & (size < 1e-30))
    return np.float64 if coarse.any() else np.float32
