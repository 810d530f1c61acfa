"""A forecast as a baseline, and what each covariate, holiday and season adds to it."""

import numpy as np

from narrows.data import InputError
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import Forecast
from narrows.forecasting.distribution import Marginals
from narrows.forecasting.features import PanelFeatures
from narrows.forecasting.prediction._forecasts import Request
from narrows.forecasting.prediction._sampling import from_ends


def explain(request: Request, mean: bool) -> dict[str, Floats]:
    """``RIB``, ``baseline`` and each effect, as (series, h). The others add up to the first."""
    model = request.model
    if model.builder.component_names is None:
        raise InputError(
            "Only the default forecaster has separate effects, and not paper() or a model of "
            "format 1. Fit one with Forecaster()."
        )
    names = ["RIB", "baseline", *model.builder.component_names]
    out = np.empty((len(names), len(request.panel), request.h))

    def point(marginals: Marginals) -> Floats:
        return marginals.mean() if mean else marginals.at(np.zeros((1, 1)))[:, 0]

    def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> None:
        assert first is not None, "A model whose forecasts split makes them directly."
        queries = from_ends(features, 1, 0, request.h)

        def point_under(other: PanelFeatures) -> Floats:
            return point(model.distributions(other, queries, first.inputs, first.state))

        forecast = point(first.marginals)
        components = features.components(queries, first.inputs, point_under)
        baseline = forecast - components.sum(axis=1)
        columns = np.column_stack([forecast, baseline, components])
        out[:, series] = columns.T.reshape(len(names), len(series), request.h)

    list(request.in_chunks(work))
    if request.hierarchy:
        out[:, request.hierarchy.ended] = 0
        out = np.concatenate([out, [request.hierarchy.sums @ part for part in out]], axis=1)
    return dict(zip(names, out, strict=True))
