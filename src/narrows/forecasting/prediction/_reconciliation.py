"""Forecasts of series, corrected by forecasts of their totals.

A total shows trends and seasons that noise hides in its parts. So the series' means are moved to
agree with it. That removes errors which they had in common, so their paths then share only as
much as the total's own forecast is unsure of.
"""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import Forecast
from narrows.forecasting.features import PanelFeatures, recent
from narrows.forecasting.prediction._cohorts import Subtotals
from narrows.forecasting.prediction._forecasts import Request, add_into
from narrows.forecasting.prediction._hierarchy import Hierarchy
from narrows.forecasting.prediction._membership import Membership

# Variances are read from these quantiles, which lie about the bounds of the usual intervals.
_PROBABILITIES = np.array([0.05, 0.1, 0.15, 0.85, 0.9, 0.95])
# The paths that show how much the series' correlation widens their totals.
_TRIAL_PATHS = 200
# A series' correlation stays as it is, unless it makes more than about this share of a total's
# variance.
_LEAST_SHARED = 0.05
# A variance counts as at least this share of the largest.
_LEAST_VARIANCE = 1e-9
# Keeps variances that are all 0 from dividing by zero.
_TINY = 1e-150


class _Spreads(NamedTuple):
    """Three variances (sums, h) of each sum of series.

    Attributes
    ----------
    direct
        That of its own forecast.
    independent, summed
        That of its series' paths: if those were independent, and as they are, but no less.
    """

    direct: Floats
    independent: Floats
    summed: Floats

    @classmethod
    def of(cls, request: Request, sums: sparse.csr_array, direct: Floats) -> Self:
        def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> Floats:
            return np.vstack([*request.batches(series, features, first, _TRIAL_PATHS, False)])

        variances = np.empty((len(request.panel), request.h))
        totals = np.zeros((sums.shape[0], _TRIAL_PATHS, request.h))
        by_series = sums.tocsc()
        for series, paths in request.in_chunks(work, _TRIAL_PATHS):
            variances[series] = paths.var(axis=0)
            add_into(totals, by_series[:, series], paths)
        independent = sums @ variances
        summed = _variances(np.quantile(totals, _PROBABILITIES, axis=1))
        return cls(direct, independent, np.maximum(summed, independent))


def reconciled(request: Request, hierarchy: Hierarchy) -> Request:
    """`request` with the totals of `hierarchy`, and with its series made to agree with them."""
    model = request.model
    panel = recent(request.panel, model.builder, together=True)
    steps = int(panel.lengths[0])
    membership = Membership.of(panel)
    membership.warn_of_ended(panel.ids)
    absent = membership.absent(steps + np.arange(request.h))
    summed = replace(request, hierarchy=hierarchy, absent=absent)
    summable = model.builder.for_totals(panel)
    if summable is None:
        return summed
    builder, bare = summable
    read = slice(-builder.lookback, None)
    y = panel.values.reshape(len(panel), steps)[:, read]
    subtotals = Subtotals.of(hierarchy.sums, y, membership.steady)
    if not len(subtotals.totals):
        return summed
    history = subtotals.history(bare.values.reshape(len(panel), steps)[:, read], builder.season)
    totals = hierarchy.as_panel(panel, subtotals.totals, history)
    of_totals = replace(model.for_totals(), builder=builder)
    total_means, total_variances = _moments(
        replace(request, model=of_totals, panel=totals, ahead={})
    )
    # A total has no covariates or events, so what is reconciled is what their effects leave.
    own = replace(request, with_effects=not model.builder.has_own_effects(panel))
    means, variances = _moments(own)
    spreads = _Spreads.of(own, subtotals.sums, total_variances)
    shifts = _shifts(subtotals.sums, total_means - subtotals.sums @ means, variances, spreads)
    return replace(summed, shifts=shifts, sharing=_sharing(subtotals.sums, spreads))


def _moments(request: Request) -> tuple[Floats, Floats]:
    """The means and the variances (series, h)."""
    found = request.quantiles(_PROBABILITIES, mean=True)
    means = found[-1]
    variances = _variances(found[:-1])
    # A slow seller's quantiles may all be 0, and its mean then stands for its spread. A
    # constant series has none.
    return means, np.where(variances > 0, variances, (means - found[0]) ** 2)


def _variances(quantiles: Floats) -> Floats:
    """Those of the normal distributions that best fit `quantiles` (_PROBABILITIES, …)."""
    scores = ndtri(_PROBABILITIES)
    return (np.tensordot(scores, quantiles - quantiles[0], 1) / (scores @ scores)) ** 2


def _shifts(sums: sparse.csr_array, missed: Floats, variances: Floats, spreads: _Spreads) -> Floats:
    """What brings the series' means (series, h) to agree with their `sums`, which they `missed`.

    Each forecast gives way in proportion to its variance, by weighted least squares. Series err
    together, so their sum is less sure than their variances say. To make up for that, a total's
    variance is divided by its count of series. It is multiplied by as much as it exceeds that of
    the summed paths, since the series then know something that the total does not.
    """
    excess = np.divide(
        spreads.direct, spreads.summed, out=np.ones(missed.shape), where=spreads.summed > 0
    )
    total_variances = spreads.direct * np.maximum(excess, 1) / sums.sum(axis=1)[:, None]
    total_variances += _LEAST_VARIANCE * total_variances.max() + _TINY
    shifts = np.zeros(variances.shape)
    for lead in range(missed.shape[1]):
        covariances = sums * variances[:, lead]
        system = covariances @ sums.T + sparse.diags_array(total_variances[:, lead])
        shifts[:, lead] = covariances.T @ np.atleast_1d(spsolve(system.tocsc(), missed[:, lead]))
    return shifts


def _sharing(sums: sparse.csr_array, spreads: _Spreads) -> Floats:
    """The share (series, h) of each series' correlation that gives its `sums` their own variances.

    With a share ρ, a sum has the variance ``independent + ρ × shared``. A series takes the ρ that
    fits its sums best by least squares, each relative to its variance. A sum counts for less the
    larger its usual member is, so that a slow seller does not take its ρ from fast ones.
    """
    unit = spreads.summed + _TINY
    shared = (spreads.summed - spreads.independent) / unit
    wanted = np.minimum(spreads.direct - spreads.independent, unit) / unit
    usual = spreads.independent / sums.sum(axis=1)[:, None]
    weights = 1 / (usual / (usual.max() + _TINY) + _LEAST_VARIANCE)
    products = sums.T @ (weights * (shared * wanted + _LEAST_SHARED**2))
    squares = sums.T @ (weights * (shared**2 + _LEAST_SHARED**2))
    return np.divide(products, squares, out=np.ones(squares.shape), where=squares > 0).clip(0, 1)
