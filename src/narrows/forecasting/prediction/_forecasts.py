"""Quantiles and sample paths of whole panels and of their totals, a chunk at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from narrows.compute import in_threads
from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting._model import Forecast, ForecastModel
from narrows.forecasting.distribution import Marginals
from narrows.forecasting.features import PanelFeatures, recent
from narrows.forecasting.prediction import _chunks
from narrows.forecasting.prediction._hierarchy import Hierarchy
from narrows.forecasting.prediction._sampling import first_block, from_ends, sample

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
    absent : (series, h)
        Where a series has ended or is off season, and so is 0.
    shifts, sharing : (series, h)
        What reconciling with the totals adds to each mean, and the share that it leaves of each
        series' correlation with the others.
    with_effects
        False leaves the effects of covariates and the calendar out of the forecast.
    """

    model: ForecastModel
    panel: Panel
    h: int
    ahead: Mapping[str, NDArray]
    n_jobs: int | None
    hierarchy: Hierarchy | None = None
    absent: Mask | None = None
    shifts: Floats | None = None
    sharing: Floats | None = None
    with_effects: bool = True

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
            paths = np.vstack([*self.batches(series, features, first, n_paths, mirrored=True)])
            if rolls_on:
                out[:, series, direct:] = _of_paths(paths[..., direct:], probabilities, mean)
            return paths if self.hierarchy else None

        total_paths = self._add_up(self.in_chunks(work, n_paths), n_paths)
        if self.hierarchy is None:
            return out
        out[:, self.absent] = 0
        totals = list(np.quantile(total_paths, probabilities, axis=1))
        if mean:
            totals.append(self.hierarchy.sums @ out[-1])
        return np.concatenate([out, totals], axis=1)

    def paths(self, count: int) -> Floats:
        """Shape (series, count, h)."""
        out = np.empty((len(self.panel), count, self.h))

        def work(series: Ints, features: PanelFeatures, first: Forecast | None) -> Floats:
            drawn = np.vstack([*self.batches(series, features, first, count, mirrored=False)])
            out[series] = drawn.swapaxes(0, 1)
            return drawn

        totals = self._add_up(self.in_chunks(work, count), count)
        return np.concatenate([out, totals]) if self.hierarchy else out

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
            if first is not None:
                first = first._replace(marginals=self.shifted(first.marginals, series, features))
            return series, work(series, features, first)

        return in_threads(read, _chunks.parts(model, panel, costs), self.n_jobs, "Forecasting")

    def shifted(self, marginals: Marginals, series: Ints, features: PanelFeatures) -> Marginals:
        """The forecasts (series × h,) that `features` gave, moved to agree with the totals."""
        if self.shifts is None:
            return marginals
        shifts = self.shifts[series].ravel()
        if self.model.builder.has_own_effects(self.panel):  # The shifts are of what those leave.
            shifts = shifts * features.effect_factors(from_ends(features, 1, 0, self.h))
        return marginals.moved(shifts)

    def batches(
        self,
        series: Ints,
        features: PanelFeatures,
        first: Forecast | None,
        count: int,
        mirrored: bool,
    ) -> Iterator[Floats]:
        """The `count` paths of one chunk, a batch (paths, series, h) at a time."""
        sharing = None if self.sharing is None else self.sharing[series]
        for paths in sample(self.model, features, self.h, count, first, mirrored, sharing):
            if self.absent is not None:
                paths[:, self.absent[series]] = 0
            yield paths

    def _add_up(self, chunks: Iterator[tuple[Ints, Floats | None]], count: int) -> Floats:
        """Run through `chunks`, and return the paths (totals, count, h) of the totals, if any."""
        sums = self.hierarchy.sums.tocsc() if self.hierarchy else None
        totals = np.zeros((0 if sums is None else sums.shape[0], count, self.h))
        for series, paths in chunks:
            if sums is not None and paths is not None:
                add_into(totals, sums[:, series], paths)
        return totals


def add_into(totals: Floats, sums: sparse.csc_array, paths: Floats) -> None:
    """Add `paths` (paths, series, h) to the `totals` (totals, paths, h) that hold those series."""
    touched = np.unique(sums.indices)
    added = sums[touched] @ paths.swapaxes(0, 1).reshape(sums.shape[1], -1)
    totals[touched] += added.reshape(-1, *totals.shape[1:])


def _of_marginals(marginals: Marginals, probabilities: Floats, mean: bool) -> Floats:
    """The quantiles (probabilities, queries), and then any mean."""
    quantiles = marginals.at(ndtri(probabilities)[None]).T
    return np.vstack([quantiles, marginals.mean()]) if mean else quantiles


def _of_paths(paths: Floats, probabilities: Floats, mean: bool) -> Floats:
    """The quantiles (probabilities, series, leads) of `paths`, and then any mean."""
    quantiles = np.quantile(paths, probabilities, axis=0)
    return np.concatenate([quantiles, paths.mean(axis=0, keepdims=True)]) if mean else quantiles
