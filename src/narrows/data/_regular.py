"""Put rows on an even grid: their own, with its gaps marked, or one of bins."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data._cadence import Grid
from narrows.data._clock import Clock
from narrows.data._errors import InputError
from narrows.data._panel import Covariate, Panel
from narrows.data._ragged import Ints, offsets_of, within
from narrows.data._rows import Rows
from narrows.data._step import CALENDAR_KINDS, Step
from narrows.data._timeline import Timeline

MAX_STEPS_PER_ROW = 100
FREE_STEPS = 10_000
MAX_MISSING_STEPS = 200_000_000
MAX_GAP_YEARS = 300


def on_grid(rows: Rows, grid: Grid) -> Panel:
    """The rows as a panel, with a missing value at every step that has no row."""
    times = None if grid.exact else rows.times
    if grid.gaps is None:
        parts = (rows.values, rows.offsets, rows.ids, grid.timeline, rows.static)
        return Panel(*parts, covariates=rows.covariates, times=times)
    widths = np.ones(len(rows.times), dtype=np.int64)
    widths[:-1][within(rows.offsets)] = grid.gaps
    _refuse_vast(rows, widths, grid.timeline.step)
    places = offsets_of(widths)
    source = np.full(places[-1], -1)
    source[places[:-1]] = np.arange(len(widths))
    if times is not None:
        since = np.arange(places[-1]) - np.repeat(places[:-1], widths)
        times = np.repeat(times, widths) + since * grid.timeline.stride
    return Panel(
        _spread(rows.values, source),
        places[rows.offsets],
        rows.ids,
        grid.timeline,
        rows.static,
        covariates={name: _spread(column, source) for name, column in rows.covariates.items()},
        times=times,
    )


def _spread(column: Covariate, source: Ints) -> Covariate:
    return pd.api.extensions.take(column, source, allow_fill=True)


def _refuse_vast(rows: Rows, widths: Ints, step: Step) -> None:
    sizes = np.add.reduceat(widths.astype(np.float64), rows.offsets[:-1])
    excess = sizes / np.maximum(MAX_STEPS_PER_ROW * np.diff(rows.offsets), FREE_STEPS)
    start, stop = rows.offsets[excess.argmax() :][:2]
    row = int(start + widths[start:stop].argmax() if excess.max() > 1 else widths.argmax())
    ages = rows.clock.dated and (
        rows.times[row + 1] - rows.times[row] > MAX_GAP_YEARS * 366 * rows.clock.day
    )
    if ages or excess.max() > 1 or sizes.sum() - len(widths) > MAX_MISSING_STEPS:
        before, after = (rows.clock.show(time) for time in rows.times[row : row + 2])
        raise InputError(
            f"Too much is missing: {rows.name(row)} jumps from {before} to {after}, which is "
            f"{widths[row]:,} steps of {step}. Remove the row if its time is a mistake, or "
            "choose a longer step with resample=."
        )


def binned(rows: Rows, step: Step) -> tuple[Rows, Grid]:
    """Average the rows in bins of one step, each dated by its start."""
    bins, starts, clock = _bins(rows, step)
    opens = np.concatenate([[True], (bins[1:] != bins[:-1]) | ~within(rows.offsets)])
    firsts = np.flatnonzero(opens)
    offsets = np.searchsorted(firsts, rows.offsets)
    rows = replace(
        rows,
        offsets=offsets,
        times=starts[firsts],
        clock=clock,
        values=_merge(rows.values, firsts),
        covariates={name: _merge(column, firsts) for name, column in rows.covariates.items()},
    )
    gaps = np.diff(bins[firsts])[within(offsets)]
    timeline = Timeline.starting(step, clock, rows.times[offsets[:-1]])
    return rows, Grid(timeline, gaps if (gaps > 1).any() else None)


def _bins(rows: Rows, step: Step) -> tuple[Ints, NDArray, Clock]:
    """Each row's bin, the time at which that bin starts, and the clock of those times."""
    clock, stride = rows.clock, rows.clock.stride(step)
    if clock.numeric != (step.kind == "number") or (
        step.kind in CALENDAR_KINDS[1:] and not clock.dated
    ):
        wanted = "a number, in the units of the time column" if clock.numeric else "such as '1h'"
        raise InputError(f"Bins of {step} do not suit these times. Give resample= {wanted}.")
    if step.kind in CALENDAR_KINDS and clock.dated:
        monday = 4 if step.kind == "day" and step.size % 7 == 0 else 0
        bins = (clock.count(step.kind, rows.times) - monday) // int(stride)
        firsts = bins * int(stride) + monday
        return bins, clock.stamp(step.kind, firsts, np.ones_like(bins), 0 * bins), clock
    if rows.times.dtype.kind == "i" and stride % 1 == 0:
        bins = rows.times // int(stride)
        return bins, bins * int(stride), clock
    # A time on a bin's edge may be a rounding error short of it.
    bins = np.floor(np.clip(rows.times / stride + 1e-6, -1e18, 1e18)).astype(np.int64)
    return bins, bins * float(stride), Clock("float64")


def _merge(column: Covariate, firsts: Ints) -> Covariate:
    """The mean of each bin's numbers, or its first category."""
    if isinstance(column, pd.Categorical):
        return column[firsts]
    seen = ~np.isnan(column)
    with np.errstate(invalid="ignore"):
        total = np.add.reduceat(np.where(seen, column, 0), firsts)
        return total / np.add.reduceat(seen, firsts, dtype=np.int64)
