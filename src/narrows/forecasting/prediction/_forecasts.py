"""Quantiles and sample paths of whole panels and of their totals, a chunk at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from narrows.compute import in_threads
from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import Forecast, ForecastModel
from narrows.forecasting.distribution import Marginals
from narrows.forecasting.features import PanelFeatures, recent
from narrows.forecasting.prediction import _chunks
from narrows.forecasting.prediction._hierarchy import Hierarchy
from narrows.forecasting.prediction._sampling import first_block, sample

T = TypeVar("T")

# Where a series' quantiles have no closed form, they come from this many paths.
_PATHS = 200
# A total's always come from paths, and from this many.
_TOTAL_PATHS = 600


@dataclass(frozen=True)
class Request:
    """What to forecast, and with what.

    Attributes
    ----------
    ahead
        The covariates (series, h) of the steps forecast.
    hierarchy
        Totals, whose results follow those of the series.
    shifts : (series, h)
        What reconciling with those totals adds to each mean.
    with_effects
        False leaves the effects of covariates and the calendar out of the forecast.
    """

    model: ForecastModel
    panel: Panel
    h: int
    ahead: Mapping[str, NDArray]
    n_jobs: int | None
    hierarchy: Hierarchy | None = None
    shifts: Floats | None = None
    with_effects: bool = True

    def reconciled(self, hierarchy: Hierarchy) -> Self:
        """This request with totals. They show trends and seasons that noise hides in parts."""
        summable = self.model.builder.for_totals(self.panel)
        if summable is None:
            return replace(self, hierarchy=hierarchy)
        builder, bare = summable
        # A total has no covariates, so what is reconciled is what their effects leave.
        own = replace(self, with_effects=not self.panel.covariates)
        totals = replace(self, model=replace(self.model, builder=builder), panel=bare, ahead={})
        totals = replace(totals, panel=hierarchy.totals(bare))
        means, variances = own.moments()
        means[hierarchy.ended] = 0
        variances[hierarchy.ended] = 0
        shifts = hierarchy.reconcile(means, variances, *totals.moments())
        return replace(self, hierarchy=hierarchy, shifts=shifts)

    def moments(self) -> tuple[Floats, Floats]:
        """The means and the variances (series, h), the latter from the central quantiles."""
        low, high, mean = self.quantiles(ndtr(np.array([-1.0, 1.0])), mean=True)
        # A slow seller's quantiles may all be 0, and its mean then stands for its spread.
        return mean, np.where(high > low, ((high - low) / 2) ** 2, mean**2)

    def quantiles(self, probabilities: Floats, mean: bool) -> Floats:
        """Shape (probabilities, series, h), with the `mean` after them if it is asked for."""
        model = self.model
        direct = 0 if model.draws_latent else min(self.h, model.builder.max_lead)
        rolls_on = direct < self.h
        n_paths = _TOTAL_PATHS if self.hierarchy else _PATHS if rolls_on else 0
        out = np.empty((len(probabilities) + mean, len(self.panel), self.h))

        def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> Floats | None:
            if first is not None:
                found = _of_marginals(first.marginals, probabilities, mean)
                out[:, series, :direct] = found.reshape(len(out), len(series), direct)
            if not n_paths:
                return None
            paths = sample(model, features, self.h, n_paths, first, mirrored=True)
            if rolls_on:
                out[:, series, direct:] = _of_paths(paths[..., direct:], probabilities, mean)
            return paths if self.hierarchy else None

        total_paths = self._add_up(self.in_chunks(work, n_paths), n_paths)
        if self.hierarchy is None:
            return out
        out[:, self.hierarchy.ended] = 0
        totals = list(np.quantile(total_paths, probabilities, axis=1))
        if mean:
            totals.append(self.hierarchy.sums @ out[-1])
        return np.concatenate([out, totals], axis=1)

    def paths(self, count: int) -> Floats:
        """Shape (series, count, h)."""
        out = np.empty((len(self.panel), count, self.h))

        def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> Floats:
            drawn = sample(self.model, features, self.h, count, first, mirrored=False)
            out[series] = drawn.swapaxes(0, 1)
            return drawn

        totals = self._add_up(self.in_chunks(work, count), count)
        if self.hierarchy is None:
            return out
        out[self.hierarchy.ended] = 0
        return np.concatenate([out, totals])

    def in_chunks(
        self, work: Callable[[Ints, PanelFeatures, Forecast | None], T], paths: int = 0
    ) -> Iterator[tuple[Ints, T]]:
        """Do `work` on a few series at a time, sized for `paths` each, given their direct leads."""
        model = self.model
        panel = self.panel
        h = self.h
        lengths = np.minimum(panel.lengths, model.builder.lookback)
        costs = (
            _chunks.ROW * lengths
            + h
            + _chunks.block_cost(model, h)
            + paths * _chunks.path_cost(model, h, lengths)
        )

        def read(series: Ints) -> tuple[Ints, T]:
            known = {name: np.asarray(values)[series] for name, values in self.ahead.items()}
            features = model.builder.read(recent(panel, model.builder, series), h, known)
            if not self.with_effects:
                features = features.without_effects()
            first = first_block(model, features, h)
            if first is not None and self.shifts is not None:
                first = first._replace(marginals=first.marginals.moved(self.shifts[series].ravel()))
            return series, work(series, features, first)

        return in_threads(read, _chunks.parts(model, panel, costs), self.n_jobs, "Forecasting")

    def _add_up(self, chunks: Iterator[tuple[Ints, Floats | None]], count: int) -> Floats:
        """Run through `chunks`, and return the paths (totals, count, h) of the totals, if any."""
        sums = (self.hierarchy.sums * ~self.hierarchy.ended).tocsc() if self.hierarchy else None
        totals = np.zeros((0 if sums is None else sums.shape[0], count * self.h))
        for series, drawn in chunks:
            if sums is not None and drawn is not None:
                members = sums[:, series]
                touched = np.unique(members.indices)
                totals[touched] += members[touched] @ drawn.swapaxes(0, 1).reshape(len(series), -1)
        return totals.reshape(len(totals), count, self.h)


def _of_marginals(marginals: Marginals, probabilities: Floats, mean: bool) -> Floats:
    """The quantiles (probabilities, queries), and then any mean."""
    quantiles = marginals.at(ndtri(probabilities)[None]).T
    return np.vstack([quantiles, marginals.mean()]) if mean else quantiles


def _of_paths(paths: Floats, probabilities: Floats, mean: bool) -> Floats:
    """The quantiles (probabilities, series, leads) of `paths`, and then any mean."""
    quantiles = np.quantile(paths, probabilities, axis=0)
    return np.concatenate([quantiles, paths.mean(axis=0, keepdims=True)]) if mean else quantiles
