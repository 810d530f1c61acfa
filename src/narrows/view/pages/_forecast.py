"""The data of the page of a forecast, a backtest or a list of incidents."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel, spans
from narrows.view.content import Explanation, ForecastContent, Scores, text
from narrows.view.pages._fan_chart import fan_block, fan_header
from narrows.view.pages._pack import ragged
from narrows.view.pages._page import Page, pack_blocks
from narrows.view.pages._series import axis_header, axis_times

#: A page shares this many past values among its series; each gets at least five horizons.
_HISTORY_BUDGET = 600_000


def forecast_page(content: ForecastContent) -> Page:
    paths, surprises = content.details() if content.details else (None, None)
    panel, forecasts = content.panel, replace(content.forecasts, paths=paths)
    explanation = content.explanation() if content.explanation else None
    incidents = content.incidents().sort_values("series") if content.incidents else None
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
            fields["incidents"] = _incidents_block(incidents, rows)
        return fields | (_effects_block(explanation, panel, rows, start) if explanation else {})

    index = {
        **axis_header(panel),
        "summary": content.summary,
        "ids": text(panel.ids),
        "seriesCount": len(panel),
        "fan": fan_header(forecasts, panel),
        "leastRecentTail": surprises and _least_recent_tail(content, surprises.tail),
        "tiers": None if content.tiers is None else _tiers(content.tiers),
        "effects": explanation and explanation.styles(),
        "covariates": explanation and text(explanation.covariates),
        "hasCauses": content.has_causes,
        "incidents": None if incidents is None else _incidents_header(incidents, len(panel)),
        "onlyIncidents": content.only_incidents,
        "scores": content.scores and _tables(content, content.scores),
    }
    kind = "Backtest" if content.scores else "Incidents" if content.only_incidents else "Forecast"
    return Page("forecast", content.title or kind, index, pack_blocks(len(panel), block))


def _tiers(tiers: np.ndarray) -> dict[str, Any]:
    """The tiers from the top down, which puts the series' own last."""
    codes, names = pd.factorize(tiers)
    return {"names": text(np.roll(names, -1)), "of": ((codes - 1) % len(names)).astype(np.int32)}


def _incidents_header(incidents: pd.DataFrame, count: int) -> dict[str, Any]:
    each = incidents.groupby("series")["size"].agg(["max", "size"])
    each = each.reindex(range(count), fill_value=0)
    return {"worst": each["max"].to_numpy(np.float64), "count": each["size"].to_numpy(np.int32)}


def _incidents_block(incidents: pd.DataFrame, rows: np.ndarray) -> dict[str, Any]:
    own = incidents.iloc[slice(*incidents["series"].searchsorted([rows[0], rows[-1] + 1]))]
    columns = {name: own[name].to_numpy(np.float64) for name in ("excess", "size", "low", "high")}
    columns |= {name: axis_times(pd.Index(own[name])) for name in ("start", "end", "worst")}
    counts = np.bincount(own["series"].to_numpy(int) - rows[0], minlength=len(rows))
    return {name: ragged(column, counts) for name, column in columns.items()}


def _effects_block(
    explanation: Explanation, panel: Panel, rows: np.ndarray, start: np.ndarray
) -> dict[str, Any]:
    """Effects and covariates go by number, so that no user's name is the name of a field."""
    counts, ones = panel.lengths[rows] - start, np.ones(len(rows), int)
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


def _tables(content: ForecastContent, scores: Scores) -> dict[str, Any]:
    models, names = list(scores.summary.index), list(scores.summary.columns)

    def columns(table: pd.DataFrame) -> list[dict[str, np.ndarray]]:
        return [{name: table[m, name].to_numpy(np.float64) for name in names} for m in models]

    forecasts, count = content.forecasts, len(content.panel)
    scored = np.isfinite(forecasts.median)
    own = np.ones(count, bool) if content.tiers is None else content.tiers == content.tiers[0]
    return {
        "valuesBySeries": np.bincount(forecasts.series, scored.sum(axis=1), count),
        "valuesByLead": scored[own[forecasts.series]].sum(axis=0, dtype=np.float64),
        "names": names,
        "overall": [row.to_numpy(np.float64) for _, row in scores.summary.iterrows()],
        "bySeries": columns(scores.by_series.reindex(range(count))),
        "byLead": columns(scores.by_lead.reindex(range(1, forecasts.h + 1))),
    }
