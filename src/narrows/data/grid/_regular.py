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

MAX_STEPS_PER_ROW = 100
FREE_STEPS = 10_000
FEWEST_IN_RUN = 16
MAX_MISSING_STEPS = 200_000_000
MAX_GAP_YEARS = 300
_DAY = 86_400


def on_grid(rows: Rows, grid: Grid, zeros_until: NDArray | None = None) -> Panel:
    """The rows as a panel, with a missing value at every step that has no row.

    Where rows are events, `zeros_until` is the last raw time of the whole collection: such steps
    are then 0, and every series goes on to that time.
    """
    times, timeline = None if grid.exact else rows.times, grid.timeline
    if grid.gaps is None and zeros_until is None:
        parts = (rows.values, rows.offsets, rows.ids, timeline, rows.static)
        return Panel(*parts, covariates=rows.covariates, times=times)
    widths, lasts = np.ones(len(rows.times), dtype=np.int64), rows.offsets[1:] - 1
    widths[:-1][within(rows.offsets)] = 1 if grid.gaps is None else grid.gaps
    if zeros_until is None:
        _refuse_vast(rows, widths, timeline.step)
    else:
        end, own = (
            rows.clock.count(timeline.step.unit, t) for t in (zeros_until, rows.times[lasts])
        )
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


def refuse_strays(rows: Rows) -> None:
    """Refuse a time or two that lie a year or more from all the others, as a mistyped one does."""
    years = rows.times.dtype.kind == "i" and rows.clock.numeric and 1500 < rows.times[0] < 3000
    if not (rows.clock.dated or years) or len(times := np.sort(pd.unique(rows.times))) < 10:
        return
    gaps = np.diff(times.astype(np.float64))
    least = max(5 * gaps[2:-2].max(), 10 * np.median(gaps), 0 if years else 330 * rows.clock.day)
    if gaps[at := int(gaps.argmax())] >= least:
        stray, nearest = (times[at], times[at + 1]) if at < 2 else (times[at + 1], times[at])
        raise InputError(
            f"The time {rows.clock.show(stray)} in {rows.name(np.argmax(rows.times == stray))} "
            f"lies far from the rest, which {'begin' if at < 2 else 'end'} at "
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
    partial, margins = np.zeros(len(labels), dtype=bool), None
    if pooled is not None:
        shared, _, spans = time_bins(pooled.times, pooled.offsets, pooled.clock, rule)
        shared = shared if spans is None else shared[~_in_partial_bins(pooled, shared, spans)]
        partial = (labels < shared[0]) | (labels > shared[-1])
    elif edges is not None and rows.values.shape[1]:
        partial = _in_partial_bins(rows, labels, edges)
    # No series is left with nothing.
    partial &= np.logical_or.reduceat(~partial, rows.offsets[:-1])[owners(rows.offsets)]
    if edges is not None and rows.clock.dated:
        sides = pd.DataFrame({"before": rows.times - edges[0], "after": edges[1] - rows.times})
        margins = sides[~partial].groupby(labels[~partial]).min().to_numpy() / rows.clock.day * _DAY
    if partial.any():
        row = np.flatnonzero(partial)[-1]
        warnings.warn(
            f"Left out {partial.sum():,} rows in first or last bins that the data only partly "
            f"covers, such as {clock.show(labels[row])} of {rows.name(row)}.",
            NarrowsWarning,
            stacklevel=6,
        )
        rows, labels = rows.where(~partial), labels[~partial]
    last = (labels if pooled is None else shared).max(keepdims=True)
    return replace(rows, times=labels, clock=clock).combine(how), last, margins


def _in_partial_bins(rows: Rows, labels: NDArray, edges: tuple[NDArray, NDArray]) -> NDArray:
    firsts = np.flatnonzero(~replace(rows, times=labels).repeats())
    sizes, bins = np.diff(firsts, append=len(labels)), np.searchsorted(firsts, rows.offsets)
    before = rows.times[firsts] - edges[0][firsts]
    after = edges[1][firsts] - rows.times[firsts + sizes - 1]
    partial = np.zeros(len(firsts), dtype=bool)
    for uncovered, ends in ((before, bins[:-1]), (after, bins[1:] - 1)):
        partial[ends] |= cut_short(uncovered, sizes, owners(bins), ends)
    return np.repeat(partial, sizes)
