"""From a fitted forecaster, or a backtest, to the plain results that `narrows.view` draws."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import bound_name, periods_frame, shown
from narrows.forecasting._period_views import by_period, laid_out
from narrows.forecasting._view_notes import notes_and_doubts
from narrows.forecasting._view_results import ViewResults, padded
from narrows.forecasting._view_surprises import ViewSurprises
from narrows.forecasting.effects import holidays_between
from narrows.forecasting.evaluation import Backtest
from narrows.forecasting.features import is_stale, live_first
from narrows.forecasting.incidents import find_incidents, incident_table
from narrows.forecasting.periods import Per, Spans, Totals, check_covered
from narrows.forecasting.prediction import (
    BOTTOM,
    Hierarchy,
    Request,
)
from narrows.view import (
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
    if per is None:
        view = _steps_view(forecaster, request, levels, forecast, title)
    else:
        view = _periods_view(forecaster, request, Per.of(per), levels, forecast, title)
    return _with_tiers(view, request.hierarchy)


def _steps_view(
    forecaster: Any, request: Request, levels: Sequence[float], frame: Any, title: str
) -> ForecastView:
    own = request.panel
    panel = shown(request)
    results = ViewResults(request, panel, levels, has_table=frame is not None)
    if frame is None:
        forecasts = results.forecasts()
    else:
        series = np.arange(len(panel))
        forecasts = Forecasts.from_columns(series, panel.lengths, frame, "RIB", levels)

    model = request.model
    explains = model.builder.component_names is not None
    found = cache(partial(find_incidents, model.builder, own, request.n_jobs))
    surprises = ViewSurprises(request, found)

    def details() -> tuple[np.ndarray, Surprises]:
        return results.paths(), Surprises(*padded(surprises.columns().T, len(panel.values)).T)

    summary = headline(
        own,
        counted(len(panel) - len(own), "total") if request.hierarchy else "",
        f"forecast {counted(forecasts.h, 'step')} ahead",
        surprises.note(),
    )
    notes, doubted = notes_and_doubts(forecaster, panel)
    view = ForecastView(title, summary, panel, forecasts, notes, details, doubted=doubted)
    if results.has_totals:
        view = replace(view, horizon_totals=results.horizon_totals)
    if forecaster.holidays:
        view = replace(view, holidays=partial(holidays_between, forecaster.holidays))
    if model.builder.events:
        cover = forecaster.model_.builder.effects.events.cover(own, request.h, model.builder.season)
        view = replace(view, events=cover.occurrences)
    if not explains:
        return view
    return replace(
        view,
        explanation=results.explanation,
        has_causes=bool(own.covariates or forecaster.holidays or model.builder.events),
        incidents=lambda: _incidents(own, incident_table(own, found())),
    )


def _periods_view(
    forecaster: Any, request: Request, per: Per, levels: Sequence[float], frame: Any, title: str
) -> ForecastView:
    """Past totals, and the forecasts of coming ones."""
    steps = shown(request)
    spans = Spans.ahead(steps, per, request.h)
    if frame is None:
        check_covered(steps, per, request.h)
        frame = periods_frame(Totals.of(request, per), levels, "both")
    frame = frame.assign(**{steps.schema.time_col: steps.timeline.clock.index(spans.labels)})
    panel, forecasts = by_period(steps, per, spans.series, spans.series, frame, levels)
    summary = headline(
        request.panel,
        counted(len(steps) - len(request.panel), "total") if request.hierarchy else "",
        f"sums per {per}, forecast {counted(forecasts.h, 'period')} ahead",
    )
    notes, _ = notes_and_doubts(forecaster, steps)
    return ForecastView(title, summary, panel, forecasts, notes, period=str(per))


def _with_tiers(view: ForecastView, hierarchy: Hierarchy | None) -> ForecastView:
    if hierarchy is None:
        return view
    parents = hierarchy.parents()
    tiers = np.array([*[BOTTOM] * parents.shape[1], *hierarchy.tiers])
    return replace(view, tiers=tiers, parents=parents)


def _incidents(panel: Panel, table: pd.DataFrame) -> pd.DataFrame:
    low, high = (table[bound_name(side, 99)] for side in ("lo", "hi"))
    series = panel.ids.get_indexer(table[panel.schema.id_col])
    columns = table[["start", "end", "worst", "excess", "size", "kind"]]
    return columns.assign(series=series, low=low, high=high)


def incidents_view(panel: Panel, table: pd.DataFrame, title: str = "") -> ForecastView:
    """The frame of `anomalies`, in the series that have any. If none has, all are shown."""
    struck = panel.ids.isin(table[panel.schema.id_col])
    summary = headline(panel, f"{counted(len(table), 'incident')} in {struck.sum():,} of them")
    uneventful = panel.ids[~struck].tolist() if struck.any() else []
    panel = panel.take(struck) if struck.any() else panel
    incidents = _incidents(panel, table)
    view = ForecastView(title, summary, panel, Forecasts.none(), incidents=lambda: incidents)
    return replace(view, uneventful=uneventful)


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
    view = ForecastView(title, summary, drawn_panel, forecasts, _untested(backtest))
    period = str(backtest.per) if backtest.per else None
    view = replace(view, scores=_scores(backtest), period=period)
    return _with_tiers(view, backtest.hierarchy)


def _scores(backtest: Backtest) -> Scores:
    """Those of the forecaster and of the seasonal naive forecast."""
    summary = backtest.summary.drop(index="Smoothing")
    drawn = pd.MultiIndex.from_product(summary.axes)
    by_tier = {
        tier: (backtest.by_tier.loc[tier].unstack(sort=False), by_lead)
        for tier, by_lead in backtest.by_tier_and_lead.items()
    }
    return Scores(summary, backtest.by_series[drawn], backtest.by_lead[drawn], by_tier)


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
