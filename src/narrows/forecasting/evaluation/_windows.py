"""Forecast from cutoffs in the past, with a model that has seen nothing after them."""

import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel, to_panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting._checks import check_levels
from narrows.forecasting.features import lined_up, observed
from narrows.forecasting.prediction import Hierarchy
from narrows.options import check, whole
from narrows.progress import track


class Window(NamedTuple):
    """The forecasts from one cutoff; `cells` picks those with a known truth from (series, h)."""

    model: Any
    past: Panel
    cells: tuple[Ints, Ints]
    series: Ints
    frame: pd.DataFrame


def cross_validation(
    forecaster: Any,
    df: Any,
    h: int,
    n_windows: int = 1,
    step_size: int | None = None,
    level: Sequence[float] | None = None,
    refit: bool = False,
) -> Any:
    """The frame of `Forecaster.cross_validation`."""
    panel = read_panel(forecaster, df)
    windows = forecast_windows(
        forecaster, panel, h, n_windows, step_size, check_levels(level), refit
    )
    frames = [window.frame.drop(columns="RIB-mean").set_axis(window.series) for window in windows]
    return panel.native(pd.concat(frames).sort_index(kind="stable").reset_index(drop=True))


def read_panel(forecaster: Any, df: Any) -> Panel:
    schema = forecaster.input_schema()
    panel = replace(to_panel(df, schema), schema=schema)
    return panel if schema.hierarchy is None else lined_up(panel)


def with_totals(panel: Panel) -> tuple[Panel, Hierarchy | None]:
    if panel.schema.hierarchy is None:
        return panel, None
    hierarchy = Hierarchy.of(panel, panel.schema.groupings)
    return hierarchy.with_totals(panel), hierarchy


def forecast_windows(
    forecaster: Any,
    panel: Panel,
    h: int,
    n_windows: int,
    step_size: int | None,
    levels: Sequence[float],
    refit: bool,
) -> Iterator[Window]:
    step_size = h if step_size is None else step_size
    for name, count in (("h", h), ("n_windows", n_windows), ("step_size", step_size)):
        check(name, count, whole(1))
    held_out = h + (n_windows - 1) * step_size
    # Series that share their times, or form one vector, are cut where the last to end is.
    ends = panel.raw_times(np.arange(len(panel)), panel.lengths - 1)
    leader = None
    if panel.shares_times or forecaster.joint or panel.schema.hierarchy is not None:
        leader = int(np.lexsort((panel.lengths, ends))[-1])
    longest = panel.lengths.max() if leader is None else panel.lengths[leader]
    if held_out >= longest:
        raise InputError(
            f"{n_windows} window(s) of {h} steps hold out {held_out} steps, leaving nothing of "
            f"{longest} to fit on. Ask for fewer windows or a shorter horizon."
        )
    if leader is not None:
        _warn_of_few(panel, leader, ends, held_out)
    model, scored = None, 0
    for back in track(range(held_out, h - 1, -step_size), "Backtesting"):
        known, cutoffs = _cut(panel, back, leader)
        if model is None or refit:
            model = type(forecaster)(**deepcopy(forecaster.get_params()))
            model = model.fit(_past(panel, known, known > 0), h=h)
        window = _forecast(model, panel, known, cutoffs, h, levels)
        scored += len(window.frame)
        yield window
    if not scored:
        raise InputError("Every value after the cutoffs is missing. Ask for more windows.")


def _warn_of_few(panel: Panel, leader: int, ends: NDArray, held_out: int) -> None:
    """Say so if one late series, perhaps by a mistyped date, puts the cutoffs past most others."""
    ended = ends <= panel.raw_times(leader, panel.lengths[leader] - held_out - 1)
    if ended.mean() > 0.5:
        show = panel.timeline.clock.show
        warnings.warn(
            f"Series {panel.ids.tolist()[leader]!r} runs to {show(ends[leader])}, but "
            f"{ended.sum():,} of {len(panel):,} series end by {show(ends[ended].max())}, before "
            "the first cutoff, and are not scored. Check that time, or leave that series out.",
            NarrowsWarning,
            stacklevel=4,
        )


def _cut(panel: Panel, back: int, leader: int | None) -> tuple[Ints, NDArray]:
    """How many rows of each series are known `back` steps before the end, and its raw cutoff."""
    if leader is None:
        known = np.maximum(panel.lengths - back, 0)
        return known, panel.raw_times(np.arange(len(panel)), known - 1)
    cutoff = panel.raw_times(leader, panel.lengths[leader] - back - 1)
    series, positions = panel.rows()
    early = panel.raw_times(series, positions) <= cutoff
    return np.bincount(series[early], minlength=len(panel)), np.repeat(cutoff, len(panel))


def _past(panel: Panel, known: Ints, chosen: NDArray[np.bool_]) -> Panel:
    return replace(panel.cut(np.flatnonzero(chosen), 0, known[chosen]), backend="pandas")


def _forecast(
    model: Any,
    panel: Panel,
    known: Ints,
    cutoffs: NDArray,
    h: int,
    levels: Sequence[float],
) -> Window:
    chosen = (known > 0) & ((known < panel.lengths) | bool(model.joint))
    if panel.schema.hierarchy is not None:  # A series joins its totals once it has begun.
        chosen &= observed(panel.cut(np.arange(len(panel)), 0, known)) > 0
    past, series = _past(panel, known, chosen), np.flatnonzero(chosen)
    positions = known[series, None] + np.arange(h)
    inside = positions < panel.lengths[series, None]
    rows = np.where(inside, panel.offsets[series, None] + positions, -1)
    future = {
        name: np.asarray(pd.api.extensions.take(column, rows.ravel(), allow_fill=True)).reshape(
            -1, h
        )
        for name, column in panel.covariates.items()
        if name in panel.schema.futures
    }
    forecast = model.predict(h, df=past, X_df=future or None, level=levels or None, point="both")
    places = series
    if panel.schema.hierarchy is not None:
        everything = Hierarchy.of(panel, panel.schema.groupings).ids_after(panel)
        panel, past = with_totals(panel.take(series))[0], with_totals(past)[0]
        series, places = np.arange(len(panel)), everything.get_indexer(panel.ids)
        alike = 0 * series
        positions, inside, cutoffs = positions[alike], inside[alike], cutoffs[alike]
        rows = panel.offsets[:-1, None] + positions
    i, lead = np.nonzero(inside & ~np.isnan(panel.values[rows, 0]))
    columns = {
        "cutoff": panel.timeline.clock.index(cutoffs[series[i]]),
        panel.schema.targets[0]: panel.values[rows[i, lead], 0],
        **{name: column.to_numpy()[i * h + lead] for name, column in forecast.iloc[:, 2:].items()},
    }
    frame = panel.table(series[i], columns, positions[i, lead])
    return Window(model, past, (i, lead), places[i], frame)
