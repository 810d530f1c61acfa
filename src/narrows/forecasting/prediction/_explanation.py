"""A forecast as a baseline, and what each covariate, holiday and season adds to it."""

import numpy as np

from narrows.data import InputError
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import Forecast
from narrows.forecasting.distribution import Marginals
from narrows.forecasting.features import PanelFeatures
from narrows.forecasting.prediction._forecasts import Request
from narrows.forecasting.prediction._hierarchy import Hierarchy
from narrows.forecasting.prediction._sampling import from_ends


def effect_names(request: Request) -> list[str]:
    """The keys of what `explain` gives."""
    components = request.model.builder.component_names
    if components is None:
        raise InputError(
            "Only the default forecaster has separate effects, and not paper() or a model of "
            "format 1. Fit one with Forecaster()."
        )
    return ["RIB", "baseline", *_told_apart(components)]


def explain(request: Request, mean: bool) -> dict[str, Floats]:
    """``RIB``, ``baseline`` and each effect, as (series, h). The others add up to the first."""
    names = effect_names(request)
    parts = _of_series(request, len(names), mean)
    if request.hierarchy:
        means = parts if mean else _of_series(request, len(names), mean=True)
        totals = np.stack([request.hierarchy.sums @ part for part in means])
        if not mean:
            totals = _at_medians(request, request.hierarchy, totals)
        parts = np.concatenate([parts, totals], axis=1)
    return dict(zip(names, parts, strict=True))


def _told_apart(components: list[str]) -> list[str]:
    """The names, with " (covariate)" after that of a covariate if another column has it.

    Covariates come first among the components, so of two equal names the earlier is marked.
    """
    names = list(components)
    for k in range(len(names)):
        while names[k] in ("RIB", "baseline", *names[:k], *names[k + 1 :]):
            names[k] += " (covariate)"
    return names


def _of_series(request: Request, count: int, mean: bool) -> Floats:
    """The forecast, the baseline and the effects: `count` columns in all, each (series, h)."""
    model = request.model
    out = np.empty((count, len(request.panel), request.h))

    def point(marginals: Marginals) -> Floats:
        return marginals.mean() if mean else marginals.at(np.zeros((1, 1)))[:, 0]

    def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> None:
        assert first is not None, "A model whose forecasts split makes them directly."
        queries = from_ends(features, 1, 0, request.h)
        forecast = point(first.marginals)

        def point_under(other: PanelFeatures) -> Floats:
            if other is features:
                return forecast
            marginals = model.distributions(other, queries, first.inputs, first.state)
            return point(request.shifted(marginals, series, other))

        components = features.components(queries, first.inputs, point_under)
        baseline = forecast - components.sum(axis=1)
        columns = np.column_stack([forecast, baseline, components])
        out[:, series] = columns.T.reshape(count, len(series), request.h)

    list(request.in_chunks(work))
    if request.absent is not None:
        out[:, request.absent] = 0
    return out


def _at_medians(request: Request, hierarchy: Hierarchy, parts: Floats) -> Floats:
    """The `parts` (columns, totals, h) of the totals' means, as parts of their medians.

    Medians do not add up: those of slow sellers are all 0. So where values are of one sign, the
    mean's parts are scaled to the median. Elsewhere, the baseline takes the difference.
    """
    panel = request.panel
    medians = request.quantiles(np.array([0.5]), mean=False)[0, len(panel) :]
    y = panel.values.reshape(len(panel), -1)
    has_negative = hierarchy.sums @ (y < 0).any(axis=1) > 0
    has_positive = hierarchy.sums @ (y > 0).any(axis=1) > 0
    scaled = ~(has_negative & has_positive)[:, None] & (parts[0] != 0)
    effects = parts[2:] * np.divide(medians, parts[0], out=np.ones(medians.shape), where=scaled)
    return np.stack([medians, medians - effects.sum(axis=0), *effects])
