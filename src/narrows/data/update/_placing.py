"""The step of a stored panel on which each new row falls."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import Rows, fitting_anchors
from narrows.data.panel import Panel
from narrows.data.time import CALENDAR_KINDS, OFF_GRID, Timeline
from narrows.errors import InputError
from narrows.ragged import Ints, owners

# Where the stored times drift, a new one may miss its step by this share of one,
_OFF_DRIFTING_GRID = 0.25
# and this share of the rows may miss by more.
_UNSTEADY_SHARE = 0.1
# A position on a drifting clock is corrected this many times, each from the time stored there.
_CORRECTIONS = 3


class Placed(NamedTuple):
    """For some of the new `rows`, the stored series and the position from its first row."""

    rows: Ints
    series: Ints
    positions: Ints


def place(stored: Panel, rows: Rows, places: Ints) -> Placed:
    """Place the rows of the series at `places`. Off the grid, drop a blank and refuse a value."""
    series = places[owners(rows.offsets)]
    locate = _locate if stored.times is None else _locate_drifting
    positions, is_off = locate(stored, series, rows.times)
    is_refused = is_off & ~np.isnan(rows.values[:, 0])
    if is_refused.any():
        row = is_refused.argmax()
        show = stored.timeline.clock.show
        last = stored.raw_times(series[row], stored.lengths[series[row]] - 1)[0]
        raise InputError(
            f"The time {rows.clock.show(rows.times[row])} of {rows.name(row)} lies between the "
            f"steps of the model, which was fitted at a step of {stored.step} and has one at "
            f"{show(last)}. Correct or remove that row, or bring finer data to the model's step "
            "with resample=."
        )
    kept = np.flatnonzero(~is_off)
    placed = Placed(kept, series[kept], positions[kept])
    _refuse_repeats(placed, rows, stored)
    return placed


def _refuse_repeats(placed: Placed, rows: Rows, stored: Panel) -> None:
    repeats = pd.DataFrame({"series": placed.series, "position": placed.positions}).duplicated()
    if repeats.any():
        row = placed.rows[repeats.argmax()]
        raise InputError(
            f"The row of {rows.name(row)} at {rows.clock.show(rows.times[row])} falls on the same "
            f"step as another, since the model was fitted at a step of {stored.step}. Remove one, "
            "or bring finer data to the model's step with resample=."
        )


def _locate(stored: Panel, series: Ints, times: NDArray) -> tuple[Ints, NDArray[np.bool_]]:
    """The nearest position to each time, and whether the time misses it."""
    line = stored.timeline
    unit = line.step.unit
    elapsed = line.clock.count(unit, times) - line.clock.count(unit, line.origins)[series]
    positions = np.rint(elapsed / line.stride).astype(np.int64) - line.shifts[series]
    expected = line.raw(series, positions)
    is_off = times != expected
    if is_off.any():
        step = np.minimum(
            line.raw(series, positions + 1) - expected, expected - line.raw(series, positions - 1)
        )
        if line.step.kind in CALENDAR_KINDS and stored.dated:  # Another day is another date.
            step = np.minimum(step, line.clock.day)
        is_off = np.abs(times - expected) > OFF_GRID * step
    return positions, is_off


def _locate_drifting(stored: Panel, series: Ints, times: NDArray) -> tuple[Ints, NDArray[np.bool_]]:
    """Within a history, the nearest stored time counts. Outside it, the steps from row to row."""
    stride = stored.timeline.stride
    start = stored.raw_times(series, 0)
    end = stored.raw_times(series, stored.lengths[series] - 1)
    inside = np.clip(times, start, end)
    positions = np.zeros(len(times), np.int64)
    for _ in range(_CORRECTIONS):
        missed = (inside - stored.raw_times(series, positions)) / stride
        positions += np.rint(missed).astype(np.int64)
    ahead = _moves(np.maximum(times - end, 0) / stride, series)
    back = _moves(np.maximum(start - times, 0)[::-1] / stride, series[::-1])
    positions += ahead.round().groupby(series).cumsum().to_numpy(np.int64)
    positions -= back.round().groupby(series[::-1]).cumsum().to_numpy(np.int64)[::-1]
    missed = missed + ahead.to_numpy() + back.to_numpy()[::-1]
    is_off = np.abs(missed - np.rint(missed)) > _OFF_DRIFTING_GRID
    return positions, is_off & (is_off.mean() > _UNSTEADY_SHARE)


def _moves(distances: NDArray, series: Ints) -> pd.Series:
    """How much further each row is than the one before it in its series."""
    by_row = pd.Series(distances)
    return by_row - by_row.groupby(series).shift(fill_value=0)


def timeline_of_new_series(stored: Panel, rows: Rows) -> Timeline:
    """A grid for each series of `rows`, from its first row.

    That is the history's grid, unless the series shows one of its own or the history has several.
    """
    clock = stored.timeline.clock
    firsts = rows.offsets[:-1]
    origins = rows.times[firsts].astype(stored.timeline.origins.dtype)
    own = Timeline.starting(stored.step, clock, origins)
    if stored.times is not None:
        return own
    if stored.dated and stored.step.kind in CALENDAR_KINDS:
        anchors = fitting_anchors(rows, stored.step)
        own = own if anchors is None else replace(own, anchors=anchors)
    positions, is_off = _locate(stored, np.zeros(len(rows.times), np.int64), rows.times)
    common = stored.timeline.cut(np.zeros(len(firsts), np.int64), positions[firsts])
    keeps_own = np.logical_or.reduceat(is_off & ~np.isnan(rows.values[:, 0]), firsts)
    if keeps_own.any() and _has_one_grid(stored):
        keeps_own &= np.diff(rows.offsets) > 1
    return replace(
        own,
        origins=np.where(keeps_own, own.origins, common.origins),
        shifts=np.where(keeps_own, own.shifts, common.shifts),
        anchors=np.where(keeps_own, own.anchors, common.anchors),
    )


def _has_one_grid(stored: Panel) -> bool:
    series = np.arange(len(stored))
    _, is_off = _locate(stored, np.zeros_like(series), stored.raw_times(series, 0))
    return not is_off.any()


def stored_at(stored: Panel, placed: Placed) -> NDArray:
    """The value that each placed row would replace, or NaN."""
    inside = (placed.positions >= 0) & (placed.positions < stored.lengths[placed.series])
    rows: Ints = stored.offsets[placed.series[inside]] + placed.positions[inside]
    values = np.full(len(inside), np.nan)
    values[inside] = stored.values[rows, 0]
    return values
