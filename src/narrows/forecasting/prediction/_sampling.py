"""Sample paths: a block of leads at a time, each block drawn from the history before it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import hash_ids
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import lead_factor, normals, value_at
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.prediction import _chunks

_OWN, _SHARED, _LATENT = range(3)


def first_block(model: ForecastModel, features: PanelFeatures, h: int) -> Floats | None:
    """The knots of the leads that are forecast directly, unless each path has its own."""
    if model.draws_latent:
        return None
    return model.knots(features, from_ends(features, 1, 0, min(h, model.builder.max_lead)))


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
    first: Floats | None,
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

    def scores(self, model: ForecastModel, done: int, leads: int) -> Floats:
        """Normal scores (paths, series, leads), correlated across leads and joint series."""
        steps, loadings = done + np.arange(leads), model.loadings
        draws = normals(self.keys[:, None], _OWN, self.numbers, steps)
        if loadings.size:
            factors = np.arange(loadings.shape[1])[:, None]
            shared = normals(self.keys[:1], _SHARED, factors, self.numbers, steps)
            alone = np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1, keepdims=True), 0))
            draws = alone * draws + loadings @ shared
        factor = _factor(tuple(model.copula), model.builder.season, leads)
        return self.signs * (draws.reshape(-1, leads) @ factor.T).reshape(draws.shape)

    def latent(self, model: ForecastModel, done: int) -> NDArray[np.float32]:
        """Draws (window, paths × groups, latent). A step keeps its draw as the window slides."""
        builder, size = model.builder, model.sizes.latent
        cells = done * size + np.arange(builder.window * size)
        draws = self.signs * normals(
            self.keys[:: builder.members, None], _LATENT, self.numbers, cells
        )
        return draws.reshape(-1, builder.window, size).swapaxes(0, 1).astype(np.float32, order="C")


@lru_cache(maxsize=8)
def _factor(copula: tuple[float, ...], season: int, leads: int) -> Floats:
    return lead_factor(np.array(copula), season, leads)


def _roll(
    model: ForecastModel, features: PanelFeatures, h: int, draws: _Draws, first: Floats | None
) -> Floats:
    """Sample a block of leads, take it as history, and go on. `first` is the first's knots."""
    n, max_lead = len(features.panel), model.builder.max_lead
    floors = features.floors(features.locate(from_ends(features, 1, 0, 1)))[:, None]
    out = np.empty((draws.count, n, h))
    features = features.copies(draws.count) if h > max_lead else features
    for done in range(0, h, max_lead):
        leads = min(max_lead, h - done)
        scores = draws.scores(model, done, leads).reshape(draws.count, -1)
        if done == 0 and first is not None:
            values = value_at(first, scores.T).T
        else:
            queries = from_ends(features, draws.count, done, leads)
            if done == 0:
                queries = queries._replace(groups=queries.groups % (n // model.builder.members))
            state = None
            if model.draws_latent:
                state = model.encode(*features.encoder_inputs(queries), draws.latent(model, done))
            values = value_at(model.knots(features, queries, state), scores.reshape(-1, 1))
        block = out[..., done : done + leads] = np.maximum(values.reshape(-1, n, leads), floors)
        if done + leads < h:
            ends = np.tile(features.panel.lengths + done, draws.count)
            features.extend(ends, block.reshape(-1, leads))
    return out
