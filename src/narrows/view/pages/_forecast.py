"""The data of the page of a forecast, a backtest or a list of incidents."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel, owners, spans
from narrows.view.content import Explanation, ForecastContent, Forecasts, text
from narrows.view.pages._fan_chart import fan_block, fan_header
from narrows.view.pages._occasions import events_block, holidays_of
from narrows.view.pages._pack import ragged
from narrows.view.pages._page import Page, pack_blocks
from narrows.view.pages._scores import scores_header
from narrows.view.pages._series import axis_header, axis_times

#: A page shares this many past values among its series; each gets at least five horizons.
_HISTORY_BUDGET = 600_000


def forecast_page(content: ForecastContent) -> Page:
    paths, surprises = content.details() if content.details else (None, None)
    panel = content.panel
    forecasts = replace(content.forecasts, paths=paths)
    explanation = content.explanation() if content.explanation else None
    incidents = content.incidents().sort_values("series") if content.incidents else None
    kinds = [] if incidents is None else sorted(incidents["kind"].unique())
    totals = content.horizon_totals() if content.horizon_totals else None
    events = content.events() if content.events else None
    if events is not None:
        events = events.sort_values(["series", "first"]).astype({"name": "category"})
    history = max(min(_HISTORY_BUDGET // len(panel), 50_000), 5 * forecasts.h, 60)
    if content.only_incidents:
        history = panel.lengths.max()

    def block(rows: np.ndarray) -> dict[str, Any]:
        start = forecasts.extent(panel, rows, history)[0]
        fields = {**fan_block(forecasts, panel, rows, history), "skipped": start.tolist()}
        if content.status is not None:
            fields["status"] = text(content.status[rows])
        counts = panel.lengths[rows] - start
        for name, values in surprises._asdict().items() if surprises else ():
            kept = values[spans(panel.offsets[rows] + start, counts)]
            fields[name] = ragged(kept.astype(fields["values"]["values"].dtype), counts)
        if incidents is not None:
            fields["incidents"] = _incidents_block(incidents, rows, kinds)
        if totals is not None:
            fields["total"] = _total_block(totals, rows)
        if events is not None:
            fields["events"] = events_block(events, rows, start)
        return fields | (_effects_block(explanation, panel, rows, start) if explanation else {})

    index = {
        **_header(content),
        "events": None if events is None else text(events["name"].cat.categories),
        "leastRecentTail": surprises and _least_recent_tail(content, surprises.tail),
        "effects": explanation and explanation.styles(panel),
        "covariates": explanation and text(explanation.covariates),
        "incidents": None if incidents is None else _incidents_header(incidents, len(panel), kinds),
    }
    kind = "Backtest" if content.scores else "Incidents" if content.only_incidents else "Forecast"
    return Page("forecast", content.title or kind, index, pack_blocks(len(panel), block))


def _header(content: ForecastContent) -> dict[str, Any]:
    """The part of the index that takes nothing more to be computed."""
    panel = content.panel
    axes = axis_header(panel)
    axes["axis"]["holidays"] = holidays_of(content)
    tiers = None if content.tiers is None else _tiers(content.tiers, content.parents)
    tier_names = tiers["names"] if tiers else [""]
    return {
        **axes,
        "summary": content.summary,
        "ids": text(panel.ids),
        "uneventful": text(content.uneventful),
        "seriesCount": len(panel),
        "sizes": _sizes(content),
        "doubted": None if content.doubted is None else content.doubted.astype(np.int32),
        "fan": fan_header(content.forecasts, panel) | {"period": content.period},
        "tiers": tiers,
        "hasCauses": content.has_causes,
        "onlyIncidents": content.only_incidents,
        "scores": content.scores and scores_header(content, content.scores, tier_names),
    }


def _sizes(content: ForecastContent) -> dict[str, Any]:
    """The sum of each series' mean forecasts, or else of its values. Both add up to the totals'."""
    panel = content.panel
    mean = content.forecasts.mean
    if mean is None:
        sums = np.bincount(owners(panel.offsets), np.nan_to_num(panel.values[:, 0]), len(panel))
    else:
        sums = np.bincount(content.forecasts.series, np.nansum(mean, axis=1), len(panel))
    return {"of": "history" if mean is None else "forecast", "sums": sums.astype(np.float64)}


def _tiers(tiers: np.ndarray, parents: np.ndarray | None) -> dict[str, Any]:
    """The tiers from the top down, which puts the series' own last."""
    codes, names = pd.factorize(tiers)
    return {
        "names": text(np.roll(names, -1)),
        "of": ((codes - 1) % len(names)).astype(np.int32),
        "parents": [] if parents is None else list(parents.astype(np.int32)),
    }


def _total_block(totals: Forecasts, rows: np.ndarray) -> dict[str, Any]:
    names = ("mean", "median", "lower", "upper")
    return {name: ragged(getattr(totals, name)[rows], np.ones_like(rows)) for name in names}


def _incidents_header(incidents: pd.DataFrame, count: int, kinds: list[str]) -> dict[str, Any]:
    each = incidents.groupby("series")["size"].agg(["max", "size"])
    each = each.reindex(range(count), fill_value=0)
    return {
        "worst": each["max"].to_numpy(np.float64),
        "count": each["size"].to_numpy(np.int32),
        "kinds": kinds,
    }


def _incidents_block(incidents: pd.DataFrame, rows: np.ndarray, kinds: list[str]) -> dict[str, Any]:
    own = incidents.iloc[slice(*incidents["series"].searchsorted([rows[0], rows[-1] + 1]))]
    columns = {name: own[name].to_numpy(np.float64) for name in ("excess", "size", "low", "high")}
    columns |= {name: axis_times(pd.Index(own[name])) for name in ("start", "end", "worst")}
    columns["kind"] = np.searchsorted(kinds, own["kind"].to_numpy(str)).astype(np.uint8)
    counts = np.bincount(own["series"].to_numpy(int) - rows[0], minlength=len(rows))
    return {name: ragged(column, counts) for name, column in columns.items()}


def _effects_block(
    explanation: Explanation, panel: Panel, rows: np.ndarray, start: np.ndarray
) -> dict[str, Any]:
    """Effects and covariates go by number, so that no user's name is the name of a field."""
    counts = panel.lengths[rows] - start
    ones = np.ones(len(rows), int)
    past = spans(panel.offsets[rows] + start, counts)
    return {
        "baseline": ragged(explanation.baseline[rows], ones),
        "effects": {k: ragged(v[rows], ones) for k, v in enumerate(explanation.effects.values())},
        "covariates": {
            k: {"past": ragged(before[past], counts), "ahead": ragged(ahead[rows], ones)}
            for k, (before, ahead) in enumerate(explanation.covariates.values())
        },
    }


def _least_recent_tail(content: ForecastContent, tail: np.ndarray) -> np.ndarray:
    """The least tail probability among each series' last h values."""
    counts = np.minimum(content.panel.lengths, content.forecasts.h)
    least = np.full(len(counts), np.nan)
    recent = tail[spans(content.panel.offsets[1:] - counts, counts)]
    np.fmin.at(least, np.repeat(np.arange(len(counts)), counts), recent)
    return least
