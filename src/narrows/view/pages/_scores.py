"""A backtest's scores, in the form that ``scripts/forecast/scores.js`` shows."""

from typing import Any

import numpy as np
import pandas as pd

from narrows.view.content import ForecastContent, Scores


def scores_header(content: ForecastContent, scores: Scores, tiers: list[str]) -> dict[str, Any]:
    """The scores of each series, and of each of `tiers`, of which the last is the series' own."""
    models = list(scores.summary.index)
    names = list(scores.summary.columns)
    forecasts = content.forecasts
    count = len(content.panel)
    scored = np.isfinite(forecasts.median)

    def columns(table: pd.DataFrame) -> list[dict[str, np.ndarray]]:
        return [{name: table[m, name].to_numpy(np.float64) for name in names} for m in models]

    def of_tier(tier: str) -> dict[str, Any]:
        summary, by_lead = scores.by_tier.get(tier, (scores.summary, scores.by_lead))
        is_member = np.ones(count, bool) if content.tiers is None else content.tiers == tier
        return {
            "overall": list(summary.loc[models, names].to_numpy(np.float64)),
            "byLead": columns(by_lead.reindex(range(1, forecasts.h + 1))),
            "valuesByLead": scored[is_member[forecasts.series]].sum(axis=0, dtype=np.float64),
        }

    return {
        "names": names,
        "bySeries": columns(scores.by_series.reindex(range(count))),
        "valuesBySeries": np.bincount(forecasts.series, scored.sum(axis=1), count),
        "byTier": [of_tier(tier) for tier in tiers],
    }
