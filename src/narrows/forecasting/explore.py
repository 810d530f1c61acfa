"""From a fitted forecaster, or a backtest, to the plain results that `narrows.view` draws."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from narrows.data import Panel
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import forecast_frame, shown
from narrows.forecasting.evaluation import Backtest
from narrows.forecasting.features import EnsembleBuilder
from narrows.forecasting.prediction import (
    BOTTOM,
    Request,
    explain,
    find_incidents,
    incident_table,
    surprise_columns,
)
from narrows.view import (
    ForecastAnswers,
    Forecasts,
    ForecastView,
    Scores,
    Surprises,
    headline,
    rows_to_draw,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_PATHS = 5
#: Each surprise costs a run of the network, so the series share this many.
_SURPRISES = 20_000
_NOTES = {
    "empty": "no values, so forecast from the other series",
    "short": "too short for the network, so smoothed",
    "simple": "the network did not beat smoothing",
}


def forecast_view(
    forecaster: BaseEstimator,
    df: Any,
    h: int | None,
    level: Sequence[float] | None,
    X_df: Any = None,
    forecast: Any = None,
    title: str = "",
    incidents: pd.DataFrame | None = None,
) -> ForecastView:
    """History and forecast.

    ``forecast`` and ``incidents`` are the frames of `predict` and `anomalies`, if at hand. Else a
    page looks for incidents among the values whose surprise it shows.
    """
    own: Panel = replace(forecaster._panel(df), backend="pandas")
    levels = check_levels(level)
    request = forecaster._request(h, None if df is None else own, X_df, 1 + 2 * len(levels))
    request = replace(request, panel=own)
    if forecast is None:
        forecast = forecast_frame(request, levels, "median")
    panel = shown(request)
    forecasts = Forecasts.from_columns(
        np.arange(len(panel)), panel.lengths, forecast, "RIB", levels
    )
    last = max(_SURPRISES // len(panel), forecasts.h)

    def details() -> tuple[np.ndarray, Surprises]:
        found = np.full((3, len(panel.values)), np.nan)
        found[:, : len(own.values)] = surprise_columns(request.model, own, request.n_jobs, last)
        return request.paths(_PATHS), Surprises(*found)

    summary = headline(
        panel,
        f"forecast {forecasts.h:,} steps ahead",
        f"surprises for the last {last:,}" if last < panel.lengths.max() else "",
    )
    notes = pd.Series(forecaster._statuses(panel)).replace(_NOTES).to_numpy()
    tiers = None
    if request.hierarchy:
        tiers = np.array([*[BOTTOM] * len(own), *request.hierarchy.tiers])
    answers = None
    if isinstance(request.model.builder, EnsembleBuilder):
        answers = partial(_answers, request, panel, last, incidents)
    return ForecastView(title, summary, panel, forecasts, notes, details, None, tiers, answers)


def _answers(
    request: Request, panel: Panel, last: int, incidents: pd.DataFrame | None
) -> ForecastAnswers:
    """For the series of `panel`. Any totals come last, and have no covariates or incidents."""
    own = request.panel

    def padded(values: np.ndarray, count: int) -> np.ndarray:
        blank = np.full((count - len(values), *values.shape[1:]), np.nan)
        return np.concatenate([values, blank])

    effects = {name: rows for name, rows in explain(request, False).items() if name != "RIB"}
    unknown = np.empty((0, request.h))
    covariates = {
        name: (
            padded(past, len(panel.values)),
            padded(request.ahead.get(name, unknown), len(panel)),
        )
        for name, past in own.covariates.items()
        if isinstance(past, np.ndarray)
    }
    if incidents is None:
        incidents = incident_table(own, find_incidents(request.model, own, request.n_jobs, last))
    series = own.ids.get_indexer(incidents[own.schema.id_col])
    return ForecastAnswers(
        effects, covariates, incidents.assign(series=series).sort_values("series")
    )


def figure(
    forecaster: BaseEstimator, df: Any, h: int | None, level: Any, X_df: Any, ids: Any
) -> "Figure":
    """Only the series that are drawn are forecast, unless the model needs them all."""
    panel = forecaster._panel(df)
    if not forecaster.joint and forecaster.hierarchy is None:
        panel = panel.take(np.unique(rows_to_draw(panel, ids)))
    return forecast_view(forecaster, panel, h, level, X_df).plot(ids)


def backtest_view(backtest: Backtest, title: str = "") -> ForecastView:
    """The forecasts of a backtest beside the truth, with their scores."""
    panel, frame, leads = backtest.panel, backtest.frame, backtest.leads - 1
    # The frame has no row where the truth is missing, so its forecasts are laid out again.
    origins = backtest.positions - leads
    keys, window = np.unique(np.c_[backtest.series, origins], axis=0, return_inverse=True)

    def dense(column: Any) -> np.ndarray:
        values = np.full((len(keys), leads.max() + 1), np.nan)
        values[window, leads] = column
        return values

    columns = {name: dense(column) for name, column in frame.iloc[:, 4:].items()}
    forecasts = Forecasts.from_columns(keys[:, 0], keys[:, 1], columns, "RIB", backtest.levels)
    windows = int(np.bincount(forecasts.series).max())
    summary = headline(
        panel,
        f"tested on {windows} window{'s' * (windows > 1)} of {forecasts.h:,}",
        f"naive season {backtest.season:,}",
        f"{backtest.unscaled:,} without a scaled score" if backtest.unscaled else "",
    )
    # Pictures hold the model against the naive forecast, by the scaled scores and the coverage.
    summary_table = backtest.summary.drop(index="Smoothing", columns=["WAPE", "bias"])
    drawn = pd.MultiIndex.from_product(summary_table.axes)
    scores = Scores(summary_table, backtest.by_series[drawn], backtest.by_lead[drawn])
    forecasts = replace(forecasts, naive=dense(backtest.naive))
    return ForecastView(title, summary, panel, forecasts, _untested(backtest), scores=scores)


def _untested(backtest: Backtest) -> np.ndarray:
    """For each series "ok", or why it has no forecast."""
    series = np.arange(len(backtest.panel))
    late = backtest.panel.stamps(series, 0) > backtest.frame["cutoff"].max()
    reasons = [
        "ok",
        "it starts after the last cutoff, so there was nothing to forecast from",
        "it has no value in the windows after the cutoffs",
    ]
    return np.array(reasons)[np.where(np.isin(series, backtest.series), 0, 2 - late)]
