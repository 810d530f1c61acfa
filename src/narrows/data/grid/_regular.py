"""Put rows on an even grid: their own, with its gaps marked, or one of bins."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid._cadence import Grid
from narrows.data.grid._rows import Rows
from narrows.data.panel import Covariate, Panel
from narrows.data.time import Step
from narrows.data.uneven import cut_short, time_bins
from narrows.errors import InputError, NarrowsWarning
from narrows.ragged import Ints, offsets_of, owners, within

# A series may span this many steps for each of its rows. More suggests a mistyped time.
MAX_STEPS_PER_ROW = 100
# However few its rows, it may span this many.
FREE_STEPS = 10_000
# A longer gap is real if this many rows lie close together on each side of it.
FEWEST_IN_RUN = 16
# All gaps together may take this many steps of memory.
MAX_MISSING_STEPS = 200_000_000
# A gap of more years than this is a mistyped century.
MAX_GAP_YEARS = 300
# Up to this many times at either end may be strays,
_MOST_STRAYS = 2
# among at least this many times.
_FEWEST_TIMES = 10
# A stray lies this many times further off than the longest gap within the rest,
_STRAY_OVER_LONGEST = 5
# this many times further than the usual gap,
_STRAY_OVER_USUAL = 10
# and at least this many days off, which a wrong year puts it.
_STRAY_DAYS = 330
# Whole numbers between these are taken for years.
_FIRST_YEAR = 1500
_LAST_YEAR = 3000
_DAY = 86_400


def on_grid(rows: Rows, grid: Grid, zeros_until: NDArray | None = None) -> Panel:
    """The rows as a panel, with a missing value at every step that has no row.

    Where rows are events, `zeros_until` is the last raw time of the whole collection: such steps
    are then 0, and every series goes on to that time.
    """
    times = None if grid.exact else rows.times
    timeline = grid.timeline
    if grid.gaps is None and zeros_until is None:
        parts = (rows.values, rows.offsets, rows.ids, timeline, rows.static)
        return Panel(*parts, covariates=rows.covariates, times=times)
    widths = np.ones(len(rows.times), dtype=np.int64)  # The steps from each row to the next.
    widths[:-1][within(rows.offsets)] = 1 if grid.gaps is None else grid.gaps
    if zeros_until is None:
        _refuse_vast(rows, widths, timeline.step)
    else:
        lasts = rows.offsets[1:] - 1
        end = rows.clock.count(timeline.step.unit, zeros_until)
        own = rows.clock.count(timeline.step.unit, rows.times[lasts])
        widths[lasts] += np.maximum((end - own) // timeline.stride, 0).astype(np.int64)
        if widths.sum(dtype=float) - len(widths) > MAX_MISSING_STEPS:
            raise InputError(
                f"Too many steps of {timeline.step} are empty. Give a longer resample=."
            )
    places = offsets_of(widths)
    source = np.full(places[-1], -1)
    source[places[:-1]] = np.arange(len(widths))
    if times is not None:
        since = np.arange(places[-1]) - np.repeat(places[:-1], widths)
        times = np.repeat(times, widths) + since * timeline.stride
    return Panel(
        _spread(rows.values, source, None if zeros_until is None else 0.0),
        places[rows.offsets],
        rows.ids,
        timeline,
        rows.static,
        covariates={name: _spread(column, source) for name, column in rows.covariates.items()},
        times=times,
    )


def _spread(column: Covariate, source: Ints, fill: float | None = None) -> Covariate:
    return pd.api.extensions.take(column, source, allow_fill=True, fill_value=fill)


def _between_runs(rows: Rows, widths: Ints) -> NDArray[np.bool_]:
    """The long gaps with an unbroken run of rows on both sides, which no mistyped time has."""
    long = widths > MAX_STEPS_PER_ROW
    starts = np.union1d(np.flatnonzero(long) + 1, rows.offsets)
    full = np.repeat(np.diff(starts) >= FEWEST_IN_RUN, np.diff(starts))
    return long & full & np.roll(full, -1)


def _refuse_vast(rows: Rows, widths: Ints, step: Step) -> None:
    sizes = np.add.reduceat(widths.astype(np.float64), rows.offsets[:-1])
    suspect = np.add.reduceat(np.where(_between_runs(rows, widths), 1.0, widths), rows.offsets[:-1])
    excess = suspect / np.maximum(MAX_STEPS_PER_ROW * np.diff(rows.offsets), FREE_STEPS)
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


def count_years(rows: Rows) -> bool:
    """Whether the times are whole numbers that look like years."""
    whole_numbers = rows.clock.numeric and rows.times.dtype.kind == "i"
    return bool(whole_numbers and _FIRST_YEAR < rows.times[0] < _LAST_YEAR)


def refuse_strays(rows: Rows) -> None:
    """Refuse a time or two that lie a year or more from all the others, as a mistyped one does."""
    are_years = count_years(rows)
    if not (rows.clock.dated or are_years):
        return
    times = np.sort(pd.unique(rows.times))
    if len(times) < _FEWEST_TIMES:
        return
    gaps = np.diff(times.astype(np.float64))
    least = max(
        _STRAY_OVER_LONGEST * gaps[_MOST_STRAYS:-_MOST_STRAYS].max(),
        _STRAY_OVER_USUAL * np.median(gaps),
        0 if are_years else _STRAY_DAYS * rows.clock.day,
    )
    at = int(gaps.argmax())
    if gaps[at] >= least:
        is_early = at < _MOST_STRAYS
        stray = times[at if is_early else at + 1]
        nearest = times[at + 1 if is_early else at]
        raise InputError(
            f"The time {rows.clock.show(stray)} in {rows.name(np.argmax(rows.times == stray))} "
            f"lies far from the rest, which {'begin' if is_early else 'end'} at "
            f"{rows.clock.show(nearest)}. Correct it if it is mistyped. If it is right, state the "
            "step with freq=."
        )


def binned(
    rows: Rows, rule: Any, how: str, pooled: Rows | None = None
) -> tuple[Rows, NDArray, NDArray | None]:
    """A row for each bin, the last bin, and the `Panel.bin_margins`.

    A first or last bin that the data only partly covers is left out. Events may come at any time,
    so for them it is the `pooled` times that cover a bin or do not.
    """
    labels, clock, edges = time_bins(rows.times, rows.offsets, rows.clock, rule)
    partial = np.zeros(len(labels), dtype=bool)
    margins = None
    if pooled is not None:
        shared, _, spans = time_bins(pooled.times, pooled.offsets, pooled.clock, rule)
        shared = shared if spans is None else shared[~_in_partial_bins(pooled, shared, spans)]
        partial = (labels < shared[0]) | (labels > shared[-1])
    elif edges is not None and rows.values.shape[1]:
        partial = _in_partial_bins(rows, labels, edges)
    # No series is left with nothing.
    partial &= np.logical_or.reduceat(~partial, rows.offsets[:-1])[owners(rows.offsets)]
    if edges is not None and rows.clock.dated:
        starts, stops = edges
        sides = pd.DataFrame({"before": rows.times - starts, "after": stops - rows.times})
        margins = sides[~partial].groupby(labels[~partial]).min().to_numpy() / rows.clock.day * _DAY
    if partial.any():
        row = np.flatnonzero(partial)[-1]
        warnings.warn(
            f"Left out {partial.sum():,} rows in first or last bins that the data only partly "
            f"covers, such as {clock.show(labels[row])} of {rows.name(row)}.",
            NarrowsWarning,
            stacklevel=6,
        )
        rows = rows.where(~partial)
        labels = labels[~partial]
    last = (labels if pooled is None else shared).max(keepdims=True)
    return replace(rows, times=labels, clock=clock).combine(how), last, margins


def _in_partial_bins(rows: Rows, labels: NDArray, edges: tuple[NDArray, NDArray]) -> NDArray:
    firsts = np.flatnonzero(~replace(rows, times=labels).repeats())
    sizes = np.diff(firsts, append=len(labels))
    bins = np.searchsorted(firsts, rows.offsets)
    starts, stops = edges
    before = rows.times[firsts] - starts[firsts]
    after = stops[firsts] - rows.times[firsts + sizes - 1]
    partial = np.zeros(len(firsts), dtype=bool)
    for uncovered, ends in ((before, bins[:-1]), (after, bins[1:] - 1)):
        partial[ends] |= cut_short(uncovered, sizes, owners(bins), ends)
    return np.repeat(partial, sizes)
