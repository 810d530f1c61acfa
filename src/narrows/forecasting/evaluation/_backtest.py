"""Forecast from cutoffs in the past, with a model that has seen nothing after them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel, Schema, to_panel
from narrows.forecasting._arrays import Ints
from narrows.forecasting._checks import check_levels
from narrows.forecasting._frames import bound_name
from narrows.forecasting.evaluation import _scores
from narrows.forecasting.features import lined_up, observed, smoothed
from narrows.forecasting.prediction import BOTTOM, Hierarchy
from narrows.options import check, whole
from narrows.progress import track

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


class _Window(NamedTuple):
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
    panel = _read(forecaster, df)
    windows = _windows(forecaster, panel, h, n_windows, step_size, check_levels(level), refit)
    frames = [window.frame.drop(columns="RIB-mean").set_axis(window.series) for window in windows]
    return panel.native(pd.concat(frames).sort_index(kind="stable").reset_index(drop=True))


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
    panel, levels = _read(forecaster, df), check_levels(level) or [80]
    wanted = sorted({*levels, *_DECILE_LEVELS})
    frames, scores, season = [], [], 0
    windows = _windows(forecaster, panel, h, n_windows, step_size, wanted, refit)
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
    shown, hierarchy = _with_totals(panel)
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


def _read(forecaster: Any, df: Any) -> Panel:
    schema = Schema.of(forecaster)
    panel = replace(to_panel(df, schema), schema=schema)
    return panel if schema.hierarchy is None else lined_up(panel)


def _with_totals(panel: Panel) -> tuple[Panel, Hierarchy | None]:
    if panel.schema.hierarchy is None:
        return panel, None
    hierarchy = Hierarchy.of(panel, panel.schema.groupings)
    return hierarchy.with_totals(panel), hierarchy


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


def _windows(
    forecaster: Any,
    panel: Panel,
    h: int,
    n_windows: int,
    step_size: int | None,
    levels: Sequence[float],
    refit: bool,
) -> Iterator[_Window]:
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
) -> _Window:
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
        panel, past = _with_totals(panel.take(series))[0], _with_totals(past)[0]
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
    return _Window(model, past, (i, lead), places[i], frame)


def _score(
    window: _Window, season: int, h: int, levels: Sequence[float]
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
