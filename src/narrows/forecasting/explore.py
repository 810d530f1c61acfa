"""From a fitted forecaster, or a backtest, to the plain results that `narrows.view` draws."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import bound_name, forecast_frame, periods_frame, shown
from narrows.forecasting._period_views import by_period, laid_out
from narrows.forecasting.evaluation import Backtest
from narrows.forecasting.features import is_stale, last_times, live_first
from narrows.forecasting.periods import Per, Spans, Totals, check_covered
from narrows.forecasting.prediction import (
    BOTTOM,
    Request,
    explain,
    find_incidents,
    incident_table,
    surprise_columns,
)
from narrows.view import (
    Explanation,
    Forecasts,
    ForecastView,
    Scores,
    Surprises,
    counted,
    headline,
    rows_to_draw,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


# The sample paths that a page draws of each series.
_PATHS = 5
# Each surprise costs a run of the network, so the series share this many.
_SURPRISES = 20_000
# What a page says of a series with each status.
_NOTES = {
    "doubtful": "its newest values may be errors",
    "empty": "no values, so forecast from the other series",
    "short": "too short for the network, so smoothed",
    "simple": "the network did not beat smoothing",
}


def forecast_view(
    forecaster: Any,
    df: Any,
    h: int | None,
    level: Sequence[float] | None,
    X_df: Any = None,
    forecast: Any = None,
    title: str = "",
    per: Any = None,
) -> ForecastView:
    """History and forecast. ``forecast`` is the frame of `predict`, if that is at hand."""
    own: Panel = replace(forecaster._panel(df), backend="pandas")
    if forecast is None and is_stale(own).any():
        df = own = live_first(own)
    levels = check_levels(level)
    request = forecaster._request(h, None if df is None else own, X_df, 1 + 2 * len(levels))
    request = replace(request, panel=own)
    if per is not None:
        return _periods_view(forecaster, request, Per.of(per), levels, forecast, title)
    if forecast is None:
        forecast = forecast_frame(request, levels, "median")
    panel = shown(request)
    forecasts = Forecasts.from_columns(
        np.arange(len(panel)), panel.lengths, forecast, "RIB", levels
    )
    last = max(_SURPRISES // len(panel), forecasts.h)

    model = request.model
    explains = model.builder.component_names is not None
    judged = model.builder.outside_events(own)
    found = cache(partial(find_incidents, model, judged, request.n_jobs, last))

    def details() -> tuple[np.ndarray, Surprises]:
        columns = surprise_columns(
            model, judged, request.n_jobs, last, found() if explains else None
        )
        return request.paths(_PATHS), Surprises(*_padded(columns.T, len(panel.values)).T)

    summary = headline(
        own,
        counted(len(panel) - len(own), "total") if request.hierarchy else "",
        f"forecast {counted(forecasts.h, 'step')} ahead",
        f"surprises for the last {last:,}" if last < panel.lengths.max() else "",
    )
    view = ForecastView(title, summary, panel, forecasts, _notes(forecaster, panel), details)
    view = replace(view, tiers=_tiers(request))
    if not explains:
        return view
    return replace(
        view,
        explanation=cache(partial(_explanation, request, panel)),
        has_causes=bool(own.covariates or forecaster.holidays or model.builder.events),
        incidents=lambda: _incidents(own, incident_table(judged, found())),
    )


def _periods_view(
    forecaster: Any, request: Request, per: Per, levels: Sequence[float], frame: Any, title: str
) -> ForecastView:
    """Past totals, and the forecasts of coming ones."""
    steps = shown(request)
    spans = Spans.ahead(steps, per, request.h)
    if frame is None:
        check_covered(steps, per, request.h)
        frame = periods_frame(Totals.of(request, per), levels, "median")
    frame = frame.assign(**{steps.schema.time_col: steps.timeline.clock.index(spans.labels)})
    panel, forecasts = by_period(steps, per, spans.series, spans.series, frame, levels)
    summary = headline(
        request.panel,
        counted(len(steps) - len(request.panel), "total") if request.hierarchy else "",
        f"sums per {per}, forecast {counted(forecasts.h, 'period')} ahead",
    )
    notes = _notes(forecaster, steps)
    return ForecastView(title, summary, panel, forecasts, notes, tiers=_tiers(request))


def _notes(forecaster: Any, panel: Panel) -> np.ndarray:
    notes = np.array(pd.Series(forecaster._statuses(panel)).replace(_NOTES), object)
    stale = is_stale(panel)
    if stale.any():
        notes[stale] = [f"no value since {time}" for time in last_times(panel.take(stale))]
    return notes


def _tiers(request: Request) -> np.ndarray | None:
    if request.hierarchy is None:
        return None
    return np.array([*[BOTTOM] * len(request.panel), *request.hierarchy.tiers])


def _padded(values: np.ndarray, count: int) -> np.ndarray:
    """With blank rows for the totals, which come last."""
    return np.concatenate([values, np.full((count - len(values), *values.shape[1:]), np.nan)])


def _explanation(request: Request, panel: Panel) -> Explanation:
    """The parts of the median forecasts of `panel`, and its numeric covariates."""
    effects = explain(request, mean=False)
    del effects["RIB"]
    unknown = np.empty((0, request.h))
    covariates = {
        name: (
            _padded(past, len(panel.values)),
            _padded(request.ahead.get(name, unknown), len(panel)),
        )
        for name, past in request.panel.covariates.items()
        if isinstance(past, np.ndarray)
    }
    return Explanation(effects.pop("baseline"), effects, covariates)


def _incidents(panel: Panel, table: pd.DataFrame) -> pd.DataFrame:
    low, high = (table[bound_name(side, 99)] for side in ("lo", "hi"))
    series = panel.ids.get_indexer(table[panel.schema.id_col])
    columns = table[["start", "end", "worst", "excess", "size"]]
    return columns.assign(series=series, low=low, high=high)


def incidents_view(panel: Panel, table: pd.DataFrame, title: str = "") -> ForecastView:
    """The frame of `anomalies`, in the series that have any. If none has, all are shown."""
    struck = panel.ids.isin(table[panel.schema.id_col])
    summary = headline(panel, f"{counted(len(table), 'incident')} in {struck.sum():,} of them")
    panel = panel.take(struck) if struck.any() else panel
    incidents = _incidents(panel, table)
    return ForecastView(title, summary, panel, Forecasts.none(), incidents=lambda: incidents)


def figure(
    forecaster: Any, df: Any, h: int | None, level: Any, X_df: Any, ids: Any, per: Any
) -> "Figure":
    """Only the series that are drawn are forecast, unless the model needs them all."""
    panel = live_first(forecaster._panel(df))
    if not forecaster.joint and forecaster.hierarchy is None:
        panel = panel.take(np.unique(rows_to_draw(panel, ids)))
    return forecast_view(forecaster, panel, h, level, X_df, per=per).plot(ids)


def backtest_view(backtest: Backtest, title: str = "") -> ForecastView:
    """The forecasts of a backtest beside the truth, with their scores."""
    panel = backtest.panel
    drawn_panel, forecasts = _backtest_forecasts(backtest)
    windows = int(np.bincount(forecasts.series).max())
    totals = int(np.count_nonzero(backtest.tiers != BOTTOM))
    summary = headline(
        panel.take(backtest.tiers == BOTTOM) if totals else panel,
        counted(totals, "total") if totals else "",
        f"sums per {backtest.per}" if backtest.per else "",
        f"tested on {counted(windows, 'window')} of {forecasts.h:,}",
        f"naive season {backtest.season:,}",
        f"{backtest.unscaled:,} without a scaled score" if backtest.unscaled else "",
    )
    summary_table = backtest.summary.drop(index="Smoothing")
    drawn = pd.MultiIndex.from_product(summary_table.axes)
    scores = Scores(summary_table, backtest.by_series[drawn], backtest.by_lead[drawn])
    view = ForecastView(title, summary, drawn_panel, forecasts, _untested(backtest), scores=scores)
    return replace(view, tiers=backtest.tiers) if totals else view


def _backtest_forecasts(backtest: Backtest) -> tuple[Panel, Forecasts]:
    """The series as they are drawn, and a forecast for each series and cutoff."""
    panel = backtest.panel
    series = backtest.series
    frame = backtest.frame.assign(_naive=backtest.naive)
    if backtest.per is None:
        leads = backtest.leads - 1
        return panel, laid_out(series, backtest.positions - leads, leads, frame, backtest.levels)
    stops = panel.lengths.copy()
    np.minimum.at(stops, series, backtest.positions)
    past = panel.cut(np.arange(len(panel)), 0, stops)
    windows, _ = frame["cutoff"].factorize()
    return by_period(past, backtest.per, series, windows, frame, backtest.levels)


def _untested(backtest: Backtest) -> np.ndarray:
    """For each series "ok", or why it has no forecast."""
    series = np.arange(len(backtest.panel))
    tested = np.isin(series, backtest.series)
    late = backtest.panel.stamps(series, 0) > backtest.frame["cutoff"].max()
    reason = np.where(
        late,
        "it starts after the last cutoff, so there was nothing to forecast from",
        "it has no value in the windows after the cutoffs",
    )
    return np.where(tested, "ok", reason)
