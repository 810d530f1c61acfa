"""Forecast from cutoffs in the past, with a model that has seen nothing after them."""

import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, Panel, to_panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import period_totals, periods_frame
from narrows.forecasting.evaluation._cutoffs import Cutoff, cutoffs
from narrows.forecasting.features import DoubtWarning, lined_up, observed
from narrows.forecasting.periods import Per, PeriodWarning, Spans, counted
from narrows.forecasting.prediction import Hierarchy
from narrows.options import check, whole


class Window(NamedTuple):
    """The forecasts from one cutoff.

    Attributes
    ----------
    model
        The forecaster, fitted before this cutoff or an earlier one.
    past
        The series that were forecast, and then their totals, up to the cutoff.
    cells : two of (rows of frame,)
        Each row's series in `past`, and its lead, counted from 0. Under `per`, that is the number
        of its period.
    series : (rows of frame,)
        Each row's place among all the series and totals of the backtest.
    frame
        A row for each forecast whose truth is known.
    spans
        Under `per`, the period of each row.
    """

    model: Any
    past: Panel
    cells: tuple[Ints, Ints]
    series: Ints
    frame: pd.DataFrame
    spans: Spans | None = None

    @property
    def positions(self) -> Ints:
        """The place of each row's first step in its series."""
        owner, lead = self.cells
        return self.past.lengths[owner] + (lead if self.spans is None else self.spans.starts)


def cross_validation(
    forecaster: Any,
    df: Any,
    h: int,
    n_windows: int = 1,
    step_size: int | None = None,
    level: Sequence[float] | None = None,
    refit: bool = False,
    per: Any = None,
) -> Any:
    """The frame of `Forecaster.cross_validation`."""
    panel = read_panel(forecaster, df)
    levels = check_levels(level)
    windows = forecast_windows(forecaster, panel, h, n_windows, step_size, levels, refit, per)
    frames = [window.frame.drop(columns="RIB-mean").set_axis(window.series) for window in windows]
    return panel.native(pd.concat(frames).sort_index(kind="stable").reset_index(drop=True))


def read_panel(forecaster: Any, df: Any) -> Panel:
    """`df` as the forecaster would read it."""
    schema = forecaster.input_schema()
    panel = replace(to_panel(df, schema), schema=schema)
    return panel if schema.hierarchy is None else lined_up(panel)


def with_totals(panel: Panel) -> tuple[Panel, Hierarchy | None]:
    """The panel followed by its totals, if it has a hierarchy, and that hierarchy."""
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
    per: Any,
) -> Iterator[Window]:
    """Yield the forecasts from each cutoff, the earliest first."""
    step_size = h if step_size is None else step_size
    for name, count in (("h", h), ("n_windows", n_windows), ("step_size", step_size)):
        check(name, count, whole(1))
    together = panel.shares_times or forecaster.joint or panel.schema.hierarchy is not None
    if per is not None:
        per = Per.of(per)
        per.check(panel)
    model = None
    scored = 0
    for cutoff in cutoffs(panel, h, n_windows, step_size, together):
        if model is None or refit:
            clone = type(forecaster)(**deepcopy(forecaster.get_params()))
            model = clone.fit(_past(panel, cutoff, np.flatnonzero(cutoff.known)), h=h)
        window = _forecast(model, panel, cutoff, h, levels, per)
        scored += len(window.frame)
        yield window
    if not scored and per is not None:
        raise InputError(
            f"No total per {per} ends within {h:,} steps of a cutoff and has all its values. Give "
            "a longer h=, or ask for more windows."
        )
    if not scored:
        raise InputError("Every value after the cutoffs is missing. Ask for more windows.")


def _past(panel: Panel, cutoff: Cutoff, series: Ints) -> Panel:
    return replace(panel.cut(series, 0, cutoff.known[series]), backend="pandas")


def _forecast(
    model: Any, panel: Panel, cutoff: Cutoff, h: int, levels: Sequence[float], per: Per | None
) -> Window:
    """Forecast from one cutoff, and set the truth beside each forecast."""
    series = _series_to_forecast(panel, cutoff, bool(model.joint))
    past = _past(panel, cutoff, series)
    whole = panel.take(series)
    future = _future_covariates(whole, _rows_ahead(whole, past, h))
    forecast, spans = _predict(model, past, future or None, h, levels, per)
    times = cutoff.times[series]
    if per is not None:
        whole, _ = counted(whole)
    if panel.schema.hierarchy is not None:
        whole, _ = with_totals(whole)
        past, _ = with_totals(past)
        every_id = Hierarchy.of(panel, panel.schema.groupings).ids_after(panel)
        series = every_id.get_indexer(whole.ids)
        times = np.repeat(times[0], len(whole))
    owner, lead, truth = _truth(whole, past, h, spans)
    known = np.flatnonzero(~np.isnan(truth))
    owner = owner[known]
    lead = lead[known]
    spans = spans and spans.take(known)
    clock = panel.timeline.clock
    stamps = clock.index(spans.labels) if spans else whole.stamps(owner, past.lengths[owner] + lead)
    columns = {
        panel.schema.time_col: stamps,
        "cutoff": clock.index(times[owner]),
        panel.schema.targets[0]: truth[known],
        **{name: column.to_numpy()[known] for name, column in forecast.iloc[:, 2:].items()},
    }
    return Window(model, past, (owner, lead), series[owner], whole.table(owner, columns), spans)


def _predict(
    model: Any, past: Panel, future: Any, h: int, levels: Sequence[float], per: Per | None
) -> tuple[pd.DataFrame, Spans | None]:
    """The frame of forecasts, and under `per` the period of each row."""
    with warnings.catch_warnings():
        # What was in doubt at a past cutoff is no news, and a period with blanks is not scored.
        warnings.simplefilter("ignore", DoubtWarning)
        warnings.simplefilter("ignore", PeriodWarning)
        if per is None:
            return model.predict(h, df=past, X_df=future, level=levels or None, point="both"), None
        totals = period_totals(model, h, past, future, per)
        return periods_frame(totals, levels, "both"), totals.spans


def _truth(whole: Panel, past: Panel, h: int, spans: Spans | None) -> tuple[Ints, Ints, Floats]:
    """For each forecast: its series, its lead or the number of its period, and its true value."""
    if spans is None:
        owner, lead = np.divmod(np.arange(len(past) * h), h)
        rows = _rows_ahead(whole, past, h)
        return owner, lead, pd.api.extensions.take(whole.values[:, 0], rows, allow_fill=True)
    numbers = np.arange(len(spans.series)) - spans.offsets(len(past))[spans.series]
    truth = np.where(spans.stops <= h, spans.totals(whole, past.lengths), np.nan)
    return spans.series, numbers, truth


def _series_to_forecast(panel: Panel, cutoff: Cutoff, joint: bool) -> Ints:
    """Those that began by the cutoff and go on after it. A joint model needs ended ones too."""
    chosen = cutoff.known > 0
    if not joint:
        chosen &= cutoff.known < panel.lengths
    if panel.schema.hierarchy is not None:  # Lined-up series begin with blanks.
        chosen &= observed(panel.cut(np.arange(len(panel)), 0, cutoff.known)) > 0
    return np.flatnonzero(chosen)


def _rows_ahead(whole: Panel, past: Panel, h: int) -> Ints:
    """The rows (series × h,) of `whole` that follow its `past`; −1 beyond a series' end."""
    rows = (whole.offsets[:-1] + past.lengths)[:, None] + np.arange(h)
    return np.where(rows < whole.offsets[1:, None], rows, -1).ravel()


def _future_covariates(panel: Panel, rows: Ints) -> dict[str, NDArray]:
    """The covariates (series, h) that are known in advance, at those `rows`."""
    future = {}
    for name, column in panel.covariates.items():
        if name in panel.schema.futures:
            values = pd.api.extensions.take(column, rows, allow_fill=True)
            future[name] = np.asarray(values).reshape(len(panel), -1)
    return future
