"""Scores of forecasts from past cutoffs, beside those of two simple forecasts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import bound_name
from narrows.forecasting.evaluation import _scores
from narrows.forecasting.evaluation._windows import (
    Window,
    forecast_windows,
    read_panel,
    with_totals,
)
from narrows.forecasting.periods import Per, Spans, counted
from narrows.forecasting.prediction import BOTTOM, Hierarchy
from narrows.forecasting.smoothing import smoothed

# The central intervals whose bounds are the deciles, on which the quantile loss is taken.
_DECILE_LEVELS = (20, 40, 60, 80)


@dataclass(frozen=True)
class Backtest:
    """Forecasts of known values, and their scores beside those of two simple forecasts.

    Attributes
    ----------
    panel
        The series, and then the totals of any hierarchy.
    frame
        A pandas frame with a row for each value forecast: id, time, cutoff, truth, RIB and bounds.
    series, positions, leads, naive : (rows of frame,)
        Each row's place in `panel`, its steps past the cutoff, and the seasonal naive forecast.
    summary
        Of the series, without totals: a row for "RIB", "SeasonalNaive" and "Smoothing". "MASE",
        "quantile loss" and "width L" are in units of the past seasonal difference. "WAPE" is the
        median's absolute errors and "bias" the mean's excess, both over the sum of the values.
        "coverage L" is the share of values inside the interval of level L.
    by_series, by_lead, by_tier
        The same scores, for each series scored, lead or tier, in columns (model, score).
    by_tier_and_lead
        For each tier, its scores by lead.
    tiers : (series,)
        The tier of each series of `panel`.
    unscaled
        How many series have no scaled score: their past is constant or under a season long.
    per
        The kind of period, if totals were tested. A row's position is then that of its first step,
        its lead counts periods, and scores are in units of the past change from period to period.
    """

    panel: Panel
    frame: pd.DataFrame
    series: Ints
    positions: Ints
    leads: Ints
    naive: Floats
    levels: Sequence[float]
    season: int
    summary: pd.DataFrame
    by_series: pd.DataFrame
    by_lead: pd.DataFrame
    by_tier: pd.DataFrame
    by_tier_and_lead: dict[str, pd.DataFrame]
    tiers: NDArray[np.object_]
    hierarchy: Hierarchy | None
    unscaled: int
    per: Per | None = None


def backtest(
    forecaster: Any,
    df: Any,
    h: int,
    n_windows: int = 1,
    step_size: int | None = None,
    level: Sequence[float] | None = None,
    refit: bool = False,
    per: Per | None = None,
) -> Backtest:
    """Cross-validate, and score the result."""
    panel = read_panel(forecaster, df)
    levels = check_levels(level) or [80]
    forecast_levels = sorted({*levels, *_DECILE_LEVELS})
    shown, hierarchy = with_totals(panel)
    tiers = _tiers(len(panel), hierarchy)
    frames = []
    tables = []
    season = 0
    windows = forecast_windows(
        forecaster, panel, h, n_windows, step_size, forecast_levels, refit, per
    )
    for number, window in enumerate(windows):
        # The first model's season scales every window, so that their scores can be compared.
        season = season or next(iter(window.model.seasons_), 1)
        naive, scores = _score(window, season, h, levels, per)
        _, lead = window.cells
        keys = pd.MultiIndex.from_arrays(
            [window.series, np.full(len(lead), number), lead + 1, tiers[window.series]],
            names=["series", "window", "lead", "tier"],
        )
        frames.append(window.frame.assign(_naive=naive, _position=window.positions).set_axis(keys))
        tables.append(scores.set_axis(keys))
    frame = pd.concat(frames).sort_index().reset_index(drop=True)
    table = pd.concat(tables).sort_index()
    by_series = _summarise(table, "series")
    by_tier = _summarise(table, "tier")
    by_lead = {tier: _summarise(table.xs(tier, level="tier"), "lead") for tier in by_tier.index}
    unasked = [k for k in forecast_levels if k not in levels]
    hidden = [bound_name(side, k) for k in unasked for side in ("lo", "hi")]
    return Backtest(
        panel=shown,
        frame=frame.drop(columns=[*hidden, "RIB-mean", "_naive", "_position"]),
        series=table.index.get_level_values("series").to_numpy(),
        positions=frame["_position"].to_numpy(),
        leads=table.index.get_level_values("lead").to_numpy(),
        naive=frame["_naive"].to_numpy(),
        levels=levels,
        season=season,
        summary=by_tier.loc[BOTTOM].unstack(sort=False),
        by_series=by_series,
        by_lead=by_lead[BOTTOM],
        by_tier=by_tier,
        by_tier_and_lead=by_lead,
        tiers=np.asarray(tiers),
        hierarchy=hierarchy,
        unscaled=int(by_series["RIB", "MASE"].isna().sum()),
        per=per,
    )


def _tiers(n_series: int, hierarchy: Hierarchy | None) -> pd.Categorical:
    """The tier of each series and then of each total. The tiers sort from the top down."""
    upper = hierarchy.tiers if hierarchy else []
    return pd.Categorical([BOTTOM] * n_series + upper, [*dict.fromkeys(upper), BOTTOM])


def _summarise(table: pd.DataFrame, level: str) -> pd.DataFrame:
    """Scaled scores count each series and window alike, and the others each value."""
    groups = table.groupby(level, observed=True)
    pooled = groups.mean()
    sums = groups.sum(min_count=1)
    windows = table.groupby(list(dict.fromkeys([level, "series", "window"])), observed=True).mean()
    scores = windows.groupby(level, observed=True).mean()
    for model, score in table.columns:
        if score.startswith("coverage"):
            scores[model, score] = pooled[model, score]
        elif score in ("WAPE", "bias"):
            scores[model, score] = sums[model, score] / sums[model, "size"].replace(0, np.nan)
    return scores.drop(columns="size", level=1)


def _score(
    window: Window, season: int, h: int, levels: Sequence[float], per: Per | None
) -> tuple[Floats, pd.DataFrame]:
    """The naive forecast of each row, and every model's scores of it."""
    past = window.past
    frame = window.frame
    truth = frame[past.schema.targets[0]].to_numpy()
    owner, _ = window.cells
    scale = _scales(past, season, per)[owner]
    scale[scale == 0] = np.nan
    mean = frame["RIB-mean"].to_numpy()
    tables = {"RIB": _row_scores(truth, scale, partial(_quantile_column, frame), mean, levels)}
    baselines = {
        "SeasonalNaive": _scores.seasonal_naive(past.values[:, 0], past.offsets, season, h),
        "Smoothing": smoothed(past, season, h),
    }
    at_rows = {name: _at_rows(window, *forecast) for name, forecast in baselines.items()}
    for name, (centre, deviation) in at_rows.items():
        quantile = partial(_scores.normal_quantile, centre, deviation)
        tables[name] = _row_scores(truth, scale, quantile, centre, levels)
    naive, _ = at_rows["SeasonalNaive"]
    return naive, pd.concat(tables, axis=1)


def _scales(past: Panel, season: int, per: Per | None) -> Floats:
    """Each series' mean absolute change over a season or, under `per`, from period to period."""
    if per is None:
        return _scores.seasonal_error(past.values[:, 0], past.offsets, season)
    spans = Spans.past(past, per, past.lengths.max())
    return _scores.seasonal_error(spans.totals(counted(past)[0]), spans.offsets(len(past)), 1)


def _at_rows(window: Window, centre: Floats, deviation: Floats) -> tuple[Floats, Floats]:
    """A normal forecast (series, h) at the window's rows. A period's steps count as independent."""
    if window.spans is None:
        return centre[window.cells], deviation[window.cells]
    total = window.spans.sum_leads(centre) + np.asarray(window.frame.get("actual", 0))
    return total, np.sqrt(window.spans.sum_leads(deviation**2))


def _quantile_column(frame: pd.DataFrame, probability: float) -> Floats:
    """The column of a frame of forecasts that holds this quantile."""
    if probability == 0.5:
        return frame["RIB"].to_numpy()
    side = "lo" if probability < 0.5 else "hi"
    return frame[bound_name(side, 200 * abs(probability - 0.5))].to_numpy()


def _row_scores(
    truth: Floats,
    scale: Floats,
    quantile: Callable[[float], Floats],
    mean: Floats,
    levels: Sequence[float],
) -> pd.DataFrame:
    """One model's scores of each row. `_summarise` divides "WAPE" and "bias" by "size"."""
    deciles = {p: quantile(p) for p in _scores.DECILES}
    scores = {
        "MASE": np.abs(truth - deciles[0.5]) / scale,
        "quantile loss": _scores.quantile_loss(truth, deciles) / scale,
        "WAPE": np.abs(truth - deciles[0.5]),
        "bias": mean - truth,
        "size": np.where(np.isnan(mean), np.nan, np.abs(truth)),
    }
    for level in levels:
        low = quantile(0.5 - level / 200)
        high = quantile(0.5 + level / 200)
        covered = (low <= truth) & (truth <= high)
        scores[f"coverage {level:g}"] = np.where(np.isnan(high - low), np.nan, covered)
        scores[f"width {level:g}"] = (high - low) / scale
    return pd.DataFrame(scores)
