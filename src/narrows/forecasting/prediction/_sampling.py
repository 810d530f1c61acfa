"""Sample paths: normal scores that depend on each other, read off the forecast distributions.

A model that forecasts only so far ahead takes each block of its paths as history for the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import hash_ids
from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting._model import Forecast, ForecastModel
from narrows.forecasting.distribution import (
    SHARED_STEPS,
    across_leads,
    across_series,
    keeping_to_one_reading,
    normals,
)
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.prediction import _chunks

# The streams of random numbers. A saved model's paths depend on these values.
_OWN = 0  # A series' own noise.
_SHARED = 1  # The common factors of a joint model.
_LATENT = 2  # The draws of z_t.
_LASTING = 3  # The part of a series' own error that lasts from lead to lead.


def first_block(model: ForecastModel, features: PanelFeatures, h: int) -> Forecast | None:
    """The forecasts of the leads that are forecast directly, unless each path has its own."""
    if model.draws_latent:
        return None
    return model.forecast(features, from_ends(features, 1, 0, min(h, model.builder.max_lead)))


def from_ends(features: PanelFeatures, copies: int, done: int, leads: int) -> Queries:
    """Every lead of every series in `copies` of the panel, from `done` steps past its end."""
    members = features.builder.members
    ends = np.tile(features.panel.lengths[::members] - 1 + done, copies)
    return Queries(
        groups=np.arange(len(ends)),
        ends=ends,
        backs=0,
        members=np.arange(members).repeat(leads),
        leads=np.tile(np.arange(1, leads + 1), members),
    )


def sample(
    model: ForecastModel,
    features: PanelFeatures,
    h: int,
    count: int,
    first: Forecast | None,
    mirrored: bool,
    sharing: Floats | None = None,
) -> Iterator[Floats]:
    """`count` paths, in batches (paths, series, h), given the `first_block`.

    If `mirrored`, they come in antithetic pairs, whose quantiles and means vary less. `sharing`
    (series, h) is the share of each series' correlation with the others that is kept.
    """
    cost = _chunks.path_cost(model, h, features.panel.lengths).sum()
    keys = hash_ids(features.panel.ids) ^ np.uint64(model.seed)
    if sharing is None:
        sharing = np.ones((len(keys), h))
    for part in chunks(np.full(count, cost), 2 * _chunks.BUDGET):
        draws = _Draws.of(keys, np.arange(count)[part], mirrored, sharing)
        yield _roll(model, features, h, draws, first)


@dataclass(frozen=True)
class _Draws:
    """The random numbers of some paths, keyed by series, path and step.

    Attributes
    ----------
    keys : (series,)
    numbers : (counters, 1, 1)
        The distinct counters of the paths.
    places, signs : (paths,) and (paths, 1, 1)
        Each path's place among those, and its sign. The paths of an antithetic pair differ only in
        their sign, so they are drawn once.
    sharing : (series, h)
    """

    keys: NDArray[np.uint64]
    numbers: Ints
    places: Ints
    signs: Ints
    sharing: Floats

    @classmethod
    def of(cls, keys: NDArray[np.uint64], paths: Ints, mirrored: bool, sharing: Floats) -> Self:
        numbers, places = np.unique(paths // 2 if mirrored else paths, return_inverse=True)
        signs = np.where(mirrored & (paths % 2 == 1), -1, 1)
        return cls(keys, numbers[:, None, None], places, signs[:, None, None], sharing)

    @property
    def count(self) -> int:
        return len(self.places)

    def scores(
        self, model: ForecastModel, features: PanelFeatures, copulas: Floats, done: int, leads: int
    ) -> Floats:
        """Normal scores (paths, series, leads), correlated across series and across leads."""
        steps = done + np.arange(leads)
        season = model.builder.season
        errors = features.past_errors(SHARED_STEPS)
        if errors is None:
            draws = self._from_factors(model.loadings, steps)
            return self.signs * across_leads(draws, copulas, season)[self.places]
        streams = np.array([_OWN, _LASTING])[:, None, None, None]
        draws = normals(self.keys[:, None], streams, self.numbers, steps)
        ends = features.panel.ticks + features.panel.lengths
        paths = self.numbers.ravel()
        sharing = self.sharing[:, steps]
        scores = across_series(draws, errors, ends, sharing, copulas, season, model.seed, paths)
        return self.signs * scores[self.places]

    def _from_factors(self, loadings: Floats, steps: Ints) -> Floats:
        """Draws (paths, series, steps), correlated by the `loadings` (series, factors), if any."""
        own = normals(self.keys[:, None], _OWN, self.numbers, steps)
        if not loadings.size:
            return own
        factors = np.arange(loadings.shape[1])[:, None]
        shared = normals(self.keys[:1], _SHARED, factors, self.numbers, steps)
        own_variance = np.maximum(1 - (loadings**2).sum(axis=1, keepdims=True), 0)
        return np.sqrt(own_variance) * own + loadings @ shared

    def latent(self, model: ForecastModel, done: int) -> Singles:
        """Draws (window, paths × groups, latent). A step keeps its draw as the window slides."""
        window = model.builder.window
        size = model.sizes.latent
        group_keys = self.keys[:: model.builder.members, None]
        cells = done * size + np.arange(window * size)
        draws = self.signs * normals(group_keys, _LATENT, self.numbers, cells)[self.places]
        return draws.reshape(-1, window, size).swapaxes(0, 1).astype(np.float32, order="C")


def _roll(
    model: ForecastModel, features: PanelFeatures, h: int, draws: _Draws, first: Forecast | None
) -> Floats:
    """Paths (paths, series, h): sample a block of leads, take it as history, and go on."""
    n_series = len(features.panel)
    max_lead = model.builder.max_lead
    copulas = _copulas(model, features, first)
    if h > max_lead:
        features = features.copies(draws.count)
    paths = np.empty((draws.count, n_series, h))
    for done in range(0, h, max_lead):
        leads = min(max_lead, h - done)
        scores = draws.scores(model, features, copulas, done, leads).reshape(draws.count, -1)
        if done == 0 and first is not None:
            values = first.marginals.at(scores.T, paths=True).T
        else:
            queries = from_ends(features, draws.count, done, leads)
            if done == 0:  # All paths start from the one history, which may have no copies.
                n_groups = n_series // model.builder.members
                queries = queries._replace(groups=queries.groups % n_groups)
            noise = draws.latent(model, done) if model.draws_latent else None
            marginals = model.forecast(features, queries, noise).marginals
            values = marginals.at(scores.reshape(-1, 1), paths=True)
        paths[..., done : done + leads] = values.reshape(-1, n_series, leads)
        if done + leads < h:
            ends = np.tile(features.panel.lengths + done, draws.count)
            features.extend(ends, values.reshape(-1, leads))
    return paths


def _copulas(model: ForecastModel, features: PanelFeatures, first: Forecast | None) -> Floats:
    """The weights (series or 1, kernels) of the correlations between leads."""
    copulas = model.copulas(first.state if first else None)
    if len(copulas) > 1:
        copulas = copulas.repeat(model.builder.members, axis=0)
    copulas = features.limit_copulas(copulas)
    if first is None or first.inputs.second is None:
        return copulas
    return keeping_to_one_reading(copulas, first.inputs.doubtful)
