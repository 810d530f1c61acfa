"""Which grid rows go on: their own, that of all events together, or one of bins."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data.grid._cadence import Grid, find_grid, grid_at, grid_of_events
from narrows.data.grid._regular import binned, on_grid, refuse_strays
from narrows.data.grid._rows import Rows, read_rows
from narrows.data.panel import Panel, Schema
from narrows.data.time import Step
from narrows.errors import InputError
from narrows.ragged import within

_SECOND_NS = 10**9
# The numbers that may spell dates from 1700 to 2210, under each pattern.
_DIGIT_DATES = {"%Y%m%d": (17_000_000, 22_100_000), "%Y%m": (170_000, 221_000)}
# Such numbers jump by more than this at the end of a month or a year, as from 131 to 201.
_DIGIT_JUMP = 60


def evened(rows: Rows, schema: Schema, expected: Step | None, all_times: Any) -> Panel:
    """The rows as a panel. If they are a part of some events, `all_times` are the whole's."""
    pooled = _pooled_times(rows, schema, all_times) if schema.sums_events else None
    # A stated step vouches for the times, and future covariates may lie anywhere.
    doubts_times = schema.freq is None and bool(schema.targets)
    if schema.resample is None:
        if pooled is None:
            rows, grid = _grid_of_values(rows, expected)
            _refuse_digit_dates(rows, schema)
        else:
            grid = grid_of_events(rows, pooled, expected)
        if doubts_times and grid.gaps is not None:
            refuse_strays(rows)
    elif found := _already_at(rows, Step.parse(schema.resample, "resample")):
        rows, grid = found
    else:
        if doubts_times and rows.clock.dated:
            refuse_strays(rows)
        return _in_bins(rows, schema, pooled)
    return on_grid(rows, grid, None if pooled is None else pooled.times[-1:])


def _grid_of_values(rows: Rows, expected: Step | None) -> tuple[Rows, Grid]:
    """`find_grid`, but a few rows with no value, such as a log's notes, do not decide the step."""
    try:
        placed, grid = find_grid(rows, expected)
    except InputError:
        if (valued := _without_asides(rows)) is None:
            raise
        return find_grid(valued, expected)
    if grid.gaps is None or (valued := _without_asides(placed)) is None:
        return placed, grid
    has_value = placed.has_value()
    between_values = (has_value[1:] & has_value[:-1])[within(placed.offsets)]
    shows_step = (grid.gaps[between_values] == 1).any()
    if not shows_step:
        with suppress(InputError):
            return find_grid(valued, expected)
    return placed, grid


def _without_asides(rows: Rows) -> Rows | None:
    """The rows that hold a value, if some but not most have none. An empty series keeps one row."""
    kept = rows.has_value()
    if not 0.5 < kept.mean() < 1:
        return None
    firsts = rows.offsets[:-1]
    kept[firsts] |= ~np.logical_or.reduceat(kept, firsts)
    return rows.where(kept)


def _pooled_times(rows: Rows, schema: Schema, all_times: Any) -> Rows:
    if all_times is None:
        return rows.pooled()
    whole = pd.DataFrame({"ds": all_times}).dropna()
    return read_rows(whole, Schema(target_col=None, agg="first", timezone=schema.timezone))


def _in_bins(rows: Rows, schema: Schema, pooled: Rows | None) -> Panel:
    bins, last, margins = binned(rows, schema.resample, schema.agg or "mean", pooled)
    grid = grid_at(bins, Step.parse(schema.resample, "resample")) or find_grid(bins, None)[1]
    return replace(on_grid(bins, grid, None if pooled is None else last), bin_margins=margins)


def _already_at(rows: Rows, step: Step) -> tuple[Rows, Grid] | None:
    """No clock counts a rate such as 12 kHz exactly, so bins would drift from data at that rate."""
    inexact = step.kind == "fixed" and step.size < _SECOND_NS and _SECOND_NS % step.size
    if inexact and not rows.repeats().any():
        with suppress(InputError):
            rows, grid = find_grid(rows, None)
            if grid.timeline.step.matches(step):
                return rows, grid
    return None


def _refuse_digit_dates(rows: Rows, schema: Schema) -> None:
    """Integers such as 20240131 would pass for steps, with a long gap after every month."""
    for form, (low, high) in _DIGIT_DATES.items():
        if rows.clock.numeric and low < rows.times[0] < high:
            dates = pd.to_datetime(pd.unique(rows.times).astype(str), format=form, errors="coerce")
            jumps = np.diff(rows.times)[within(rows.offsets)] > _DIGIT_JUMP
            if not dates.hasnans and jumps.any():
                raise InputError(
                    f"Column {schema.time_col!r} holds dates written as numbers, such as "
                    f"{rows.times[0]}. Parse its text with pandas.to_datetime(format={form!r})."
                )
