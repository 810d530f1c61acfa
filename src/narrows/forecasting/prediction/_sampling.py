"""Sample paths: normal scores that depend on each other, read off the forecast distributions.

A model that forecasts only so far ahead takes each block of its paths as history for the next.
"""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import hash_ids
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import Forecast, ForecastModel
from narrows.forecasting.distribution import SHARED_STEPS, across_leads, across_series, normals
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.prediction import _chunks

_OWN, _SHARED, _LATENT, _LASTING = range(4)


def first_block(model: ForecastModel, features: PanelFeatures, h: int) -> Forecast | None:
    """The forecasts of the leads that are forecast directly, unless each path has its own."""
    if model.draws_latent:
        return None
    return model.forecast(features, from_ends(features, 1, 0, min(h, model.builder.max_lead)))


def from_ends(features: PanelFeatures, copies: int, done: int, leads: int) -> Queries:
    """Every lead of every series in `copies` of the panel, from `done` steps past its end."""
    members = features.builder.members
    ends = np.tile(features.panel.lengths[::members] - 1 + done, copies)
    each = np.arange(members).repeat(leads), np.tile(np.arange(1, leads + 1), members)
    return Queries(np.arange(len(ends)), ends, 0, *each)


def sample(
    model: ForecastModel,
    features: PanelFeatures,
    h: int,
    count: int,
    first: Forecast | None,
    mirrored: bool,
) -> Floats:
    """Shape (count, series, h), given the `first_block`."""
    cost = _chunks.path_cost(model, h, features.panel.lengths).sum()
    keys = hash_ids(features.panel.ids) ^ np.uint64(model.seed)
    numbers = (np.arange(count)[part] for part in chunks(np.full(count, cost), 2 * _chunks.BUDGET))
    return np.concatenate(
        [_roll(model, features, h, _Draws(keys, n, mirrored), first) for n in numbers]
    )


class _Draws:
    """The random numbers of some paths, keyed by series, path and step."""

    def __init__(self, keys: NDArray[np.uint64], numbers: Ints, mirrored: bool) -> None:
        self.keys, self.count = keys, len(numbers)
        self.numbers = (numbers // 2 if mirrored else numbers)[:, None, None]
        self.signs = (1 - 2 * (numbers % 2) * mirrored)[:, None, None]

    def scores(
        self, model: ForecastModel, features: PanelFeatures, copulas: Floats, done: int, leads: int
    ) -> Floats:
        """Normal scores (paths, series, leads), correlated across series and across leads."""
        steps, loadings, season = done + np.arange(leads), model.loadings, model.builder.season
        if (errors := features.past_errors(SHARED_STEPS)) is not None:
            kinds = np.array([_OWN, _LASTING])[:, None, None, None]
            draws = normals(self.keys[:, None], kinds, self.numbers, steps)
            ends, paths = features.panel.ticks + features.panel.lengths, self.numbers[:, 0, 0]
            scores = across_series(draws, errors, ends, copulas, season, model.seed, paths)
            return self.signs * scores
        draws = normals(self.keys[:, None], _OWN, self.numbers, steps)
        if loadings.size:
            factors = np.arange(loadings.shape[1])[:, None]
            shared = normals(self.keys[:1], _SHARED, factors, self.numbers, steps)
            alone = np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1, keepdims=True), 0))
            draws = alone * draws + loadings @ shared
        return self.signs * across_leads(draws, copulas, season)

    def latent(self, model: ForecastModel, done: int) -> NDArray[np.float32]:
        """Draws (window, paths × groups, latent). A step keeps its draw as the window slides."""
        builder, size = model.builder, model.sizes.latent
        cells = done * size + np.arange(builder.window * size)
        draws = self.signs * normals(
            self.keys[:: builder.members, None], _LATENT, self.numbers, cells
        )
        return draws.reshape(-1, builder.window, size).swapaxes(0, 1).astype(np.float32, order="C")


def _roll(
    model: ForecastModel, features: PanelFeatures, h: int, draws: _Draws, first: Forecast | None
) -> Floats:
    """Sample a block of leads, take it as history, and go on."""
    n, max_lead = len(features.panel), model.builder.max_lead
    out, copulas = np.empty((draws.count, n, h)), model.copulas(first.state if first else None)
    copulas = copulas.repeat(model.builder.members if len(copulas) > 1 else 1, axis=0)
    copulas = features.limit_copulas(copulas)
    features = features.copies(draws.count) if h > max_lead else features
    for done in range(0, h, max_lead):
        leads = min(max_lead, h - done)
        scores = draws.scores(model, features, copulas, done, leads).reshape(draws.count, -1)
        if done == 0 and first is not None:
            values = first.marginals.at(scores.T, paths=True).T
        else:
            queries = from_ends(features, draws.count, done, leads)
            if done == 0:
                queries = queries._replace(groups=queries.groups % (n // model.builder.members))
            noise = draws.latent(model, done) if model.draws_latent else None
            values = model.forecast(features, queries, noise).marginals.at(
                scores.reshape(-1, 1), paths=True
            )
        block = out[..., done : done + leads] = values.reshape(-1, n, leads)
        if done + leads < h:
            ends = np.tile(features.panel.lengths + done, draws.count)
            features.extend(ends, block.reshape(-1, leads))
    return out
