"""A forecast as a baseline, and what each covariate, holiday and season adds to it."""

from typing import Any

import numpy as np

from narrows.data import InputError, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import Marginals
from narrows.forecasting.pipeline import EnsembleBuilder
from narrows.forecasting.prediction._forecasts import Request
from narrows.forecasting.prediction._sampling import from_ends

# Factors whose logarithms add up to less than this are shared out by their first derivative.
_SMALL = 0.05


def explain(request: Request, mean: bool) -> dict[str, Floats]:
    """``RIB``, ``baseline`` and each effect, as (series, h). The others add up to the first."""
    model, h, builder = request.model, request.h, request.model.builder
    if not isinstance(builder, EnsembleBuilder):
        raise InputError(
            "Only the default forecaster has separate effects, and not paper() or a model of "
            "format 1. Fit one with Forecaster()."
        )
    seasons = {
        f"season {n}": k for k, n in enumerate((builder.season, builder.long_season)) if n > 1
    }
    names = ["RIB", "baseline", *builder.effects.names, *seasons]
    out = np.empty((len(names), len(request.panel), h))

    def point(marginals: Marginals) -> Floats:
        return marginals.mean() if mean else marginals.at(np.zeros((1, 1)))[:, 0]

    def work(series: Ints, features: Any, first: Any) -> None:
        forecast, effects = point(first.marginals), features.effects
        parts = effects.parts[spans(features.starts[1:] - h, np.full(len(series), h))]
        bare = features.without_effects()
        queries = from_ends(bare, 1, 0, h)
        base = point(model.distributions(bare, queries, first.inputs, first.state))
        moved = point(model.distributions(features, queries, first.inputs, first.state)) - base
        # Factors share their joint effect in proportion to their logarithms.
        total = parts.sum(axis=1)
        rate = np.divide(moved, total, out=base.copy(), where=abs(total) > _SMALL)
        amounts = parts * np.where(effects.ratio.repeat(h), rate, 1)[:, None]
        cycles = (
            first.inputs.seasons.reshape(-1, 2)[:, list(seasons.values())] * (base != 0)[:, None]
        )
        baseline = forecast - amounts.sum(axis=1) - cycles.sum(axis=1)
        out[:, series] = np.column_stack([forecast, baseline, amounts, cycles]).T.reshape(
            len(names), -1, h
        )

    list(request.in_chunks(work))
    if request.hierarchy:
        out[:, request.hierarchy.ended] = 0
        out = np.concatenate([out, [request.hierarchy.sums @ part for part in out]], axis=1)
    return dict(zip(names, out, strict=True))
