"""Put rows on an even grid: their own, with its gaps marked, or one of bins."""

from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.data._cadence import Grid
from narrows.data._panel import Covariate, Panel
from narrows.data._rows import Rows
from narrows.data.time import Step, Timeline
from narrows.data.uneven import bin_means, time_bins
from narrows.errors import InputError
from narrows.ragged import Ints, offsets_of, within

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
    bins, starts, clock = time_bins(rows.times, rows.clock, step)
    opens = np.concatenate([[True], (bins[1:] != bins[:-1]) | ~within(rows.offsets)])
    firsts = np.flatnonzero(opens)
    offsets = np.searchsorted(firsts, rows.offsets)
    rows = replace(
        rows,
        offsets=offsets,
        times=starts[firsts],
        clock=clock,
        values=bin_means(rows.values, firsts),
        covariates={name: bin_means(column, firsts) for name, column in rows.covariates.items()},
    )
    gaps = np.diff(bins[firsts])[within(offsets)]
    timeline = Timeline.starting(step, clock, rows.times[offsets[:-1]])
    return rows, Grid(timeline, gaps if (gaps > 1).any() else None)
