"""Scores of forecasts from past cutoffs, beside those of two simple forecasts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import bound_name
from narrows.forecasting.evaluation import _scores
from narrows.forecasting.evaluation._windows import (
    Window,
    forecast_windows,
    read_panel,
    with_totals,
)
from narrows.forecasting.format1 import smoothed
from narrows.forecasting.prediction import BOTTOM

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
    tiers : (series,)
        The tier of each series of `panel`.
    unscaled
        How many series have no scaled score: their past is constant or under a season long.
    """

    panel: Panel
    frame: pd.DataFrame
    series: Ints
    positions: Ints
    leads: Ints
    naive: NDArray[np.float64]
    levels: Sequence[float]
    season: int
    summary: pd.DataFrame
    by_series: pd.DataFrame
    by_lead: pd.DataFrame
    by_tier: pd.DataFrame
    tiers: NDArray[np.object_]
    unscaled: int


def backtest(
    forecaster: Any,
    df: Any,
    h: int,
    n_windows: int = 1,
    step_size: int | None = None,
    level: Sequence[float] | None = None,
    refit: bool = False,
) -> Backtest:
    """Cross-validate, and score the result."""
    panel, levels = read_panel(forecaster, df), check_levels(level) or [80]
    wanted = sorted({*levels, *_DECILE_LEVELS})
    frames, scores, season = [], [], 0
    windows = forecast_windows(forecaster, panel, h, n_windows, step_size, wanted, refit)
    for number, window in enumerate(windows):
        season = season or next(iter(window.model.seasons_), 1)
        naive, scored = _score(window, season, h, levels)
        keys = pd.MultiIndex.from_arrays(
            [window.series, [number] * len(naive), window.cells[1] + 1]
        )
        positions = window.past.lengths[window.cells[0]] + window.cells[1]
        frames.append(window.frame.assign(_naive=naive, _position=positions).set_axis(keys))
        scores.append(scored.set_axis(keys.set_names(["series", "window", "lead"])))
    frame, table = pd.concat(frames).sort_index(), pd.concat(scores).sort_index()
    shown, hierarchy = with_totals(panel)
    tiers = pd.Categorical([BOTTOM] * len(panel) + (hierarchy.tiers if hierarchy else []))
    tiers = tiers.reorder_categories([*dict.fromkeys(hierarchy.tiers if hierarchy else ()), BOTTOM])
    table = table.set_index(
        pd.Index(tiers[table.index.get_level_values("series")], name="tier"), append=True
    )
    by_series, by_tier = _summarise(table, "series"), _summarise(table, "tier")
    extra = [bound_name(side, k) for k in wanted if k not in levels for side in ("lo", "hi")]
    return Backtest(
        panel=shown,
        frame=frame.drop(columns=[*extra, "RIB-mean", "_naive", "_position"]).reset_index(
            drop=True
        ),
        series=table.index.get_level_values("series").to_numpy(),
        positions=frame["_position"].to_numpy(),
        leads=table.index.get_level_values("lead").to_numpy(),
        naive=frame["_naive"].to_numpy(),
        levels=levels,
        season=season,
        summary=by_tier.loc[BOTTOM].unstack(sort=False),
        by_series=by_series,
        by_lead=_summarise(table.xs(BOTTOM, level="tier"), "lead"),
        by_tier=by_tier,
        tiers=np.asarray(tiers),
        unscaled=int(by_series["RIB", "MASE"].isna().sum()),
    )


def _summarise(table: pd.DataFrame, level: str) -> pd.DataFrame:
    """Scaled scores count each series and window alike, and the others each value."""
    groups = table.groupby(level, observed=True)
    pooled, sums = groups.mean(), groups.sum(min_count=1)
    windows = table.groupby(list(dict.fromkeys([level, "series", "window"])), observed=True).mean()
    scores = windows.groupby(level, observed=True).mean()
    for model, score in table.columns:
        if score.startswith("coverage"):
            scores[model, score] = pooled[model, score]
        elif score in ("WAPE", "bias"):
            scores[model, score] = sums[model, score] / sums[model, "size"].replace(0, np.nan)
    return scores.drop(columns="size", level=1)


def _score(
    window: Window, season: int, h: int, levels: Sequence[float]
) -> tuple[NDArray[np.float64], pd.DataFrame]:
    """The naive forecast of each row, and every model's scores of it."""
    values, offsets, frame = window.past.values[:, 0], window.past.offsets, window.frame
    centre, deviation = (
        a[window.cells] for a in _scores.seasonal_naive(values, offsets, season, h)
    )
    scale = _scores.seasonal_error(values, offsets, season)[window.cells[0]]
    scale[scale == 0] = np.nan
    truth = frame[window.past.schema.targets[0]].to_numpy()

    def ours(p: float) -> NDArray[np.float64]:
        name = "RIB" if p == 0.5 else bound_name("lo" if p < 0.5 else "hi", 200 * abs(p - 0.5))
        return frame[name].to_numpy()

    smooth, spread = (part[window.cells] for part in smoothed(window.past, season, h))
    tables = {
        "RIB": _row_scores(truth, scale, ours, frame["RIB-mean"].to_numpy(), levels),
        "SeasonalNaive": _row_scores(
            truth, scale, partial(_scores.normal_quantile, centre, deviation), centre, levels
        ),
        "Smoothing": _row_scores(
            truth, scale, partial(_scores.normal_quantile, smooth, spread), smooth, levels
        ),
    }
    return centre, pd.concat(tables, axis=1)


def _row_scores(
    truth: NDArray,
    scale: NDArray,
    quantile: Callable[[float], NDArray],
    mean: NDArray,
    levels: Sequence[float],
) -> pd.DataFrame:
    deciles = {p: quantile(p) for p in _scores.DECILES}
    scores = {
        "MASE": np.abs(truth - deciles[0.5]) / scale,
        "quantile loss": _scores.quantile_loss(truth, deciles) / scale,
        "WAPE": np.abs(truth - deciles[0.5]),
        "bias": mean - truth,
        "size": np.where(np.isnan(mean), np.nan, np.abs(truth)),
    }
    for level in levels:
        low, high = quantile(0.5 - level / 200), quantile(0.5 + level / 200)
        covered = (low <= truth) & (truth <= high)
        scores[f"coverage {level:g}"] = np.where(np.isnan(high - low), np.nan, covered)
        scores[f"width {level:g}"] = (high - low) / scale
    return pd.DataFrame(scores)
