"""The data of the forecast and backtest page."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import spans
from narrows.view.content import ForecastContent, Scores, text
from narrows.view.pages._fan_chart import fan_block, fan_header
from narrows.view.pages._pack import ragged
from narrows.view.pages._page import Page, pack_blocks
from narrows.view.pages._series import axis_header

#: A page shares this many past values among its series; each gets at least five horizons.
_HISTORY_BUDGET = 600_000


def forecast_page(content: ForecastContent) -> Page:
    paths, surprises = content.details() if content.details else (None, None)
    panel, forecasts = content.panel, replace(content.forecasts, paths=paths)
    history = max(min(_HISTORY_BUDGET // len(panel), 50_000), 5 * forecasts.h, 60)

    def block(rows: np.ndarray) -> dict[str, Any]:
        start = forecasts.extent(panel, rows, history)[0]
        fields = {**fan_block(forecasts, panel, rows, history), "skipped": start.tolist()}
        if content.status is not None:
            fields["status"] = text(content.status[rows])
        counts = panel.lengths[rows] - start
        for name, values in surprises._asdict().items() if surprises else ():
            kept = values[spans(panel.offsets[rows] + start, counts)]
            fields[name] = ragged(kept.astype(fields["values"]["values"].dtype), counts)
        return fields

    index = {
        **axis_header(panel),
        "summary": content.summary,
        "ids": text(panel.ids),
        "seriesCount": len(panel),
        "fan": fan_header(forecasts, panel),
        "leastRecentTail": surprises and _least_recent_tail(content, surprises.tail),
        "scores": content.scores and _tables(content, content.scores),
    }
    title = content.title or ("Backtest" if content.scores else "Forecast")
    return Page("forecast", title, index, pack_blocks(len(panel), block))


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

    return {
        "models": models,
        "names": names,
        "overall": [row.to_numpy(np.float64) for _, row in scores.summary.iterrows()],
        "bySeries": columns(scores.by_series.reindex(range(len(content.panel)))),
        "byLead": columns(scores.by_lead.reindex(range(1, content.forecasts.h + 1))),
    }
