"""Sample paths: a block of leads at a time, each block drawn from the history before it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import hash_ids
from narrows.forecasting import _work
from narrows.forecasting._distribution import lead_factor, normals, value_at
from narrows.forecasting._inputs import Queries, Source
from narrows.forecasting._model import Model
from narrows.forecasting._tape import Floats, Ints

_OWN, _SHARED, _LATENT = range(3)


def first_block(model: Model, source: Source, h: int) -> Floats | None:
    """The knots of the leads that are forecast directly, unless each path has its own."""
    if model.draws_latent:
        return None
    return model.knots(source, from_ends(source, 1, 0, min(h, model.design.geometry.reach)))


def from_ends(source: Source, copies: int, done: int, leads: int) -> Queries:
    """Every lead of every series in `copies` of the tape, from `done` steps past its end."""
    members = source.design.members
    ends = np.tile(source.panel.lengths[::members] - 1 + done, copies)
    each = np.arange(members).repeat(leads), np.tile(np.arange(1, leads + 1), members)
    return Queries(np.arange(len(ends)), ends, 0, *each)


def sample(
    model: Model, source: Source, h: int, count: int, first: Floats | None, mirrored: bool
) -> Floats:
    """Shape (count, series, h), given the `first_block`."""
    cost = _work.path_cost(model, h, source.panel.lengths).sum()
    keys = hash_ids(source.panel.ids) ^ np.uint64(model.seed)
    numbers = (np.arange(count)[part] for part in chunks(np.full(count, cost), 2 * _work.BUDGET))
    return np.concatenate(
        [_roll(model, source, h, _Draws(keys, n, mirrored), first) for n in numbers]
    )


class _Draws:
    """The random numbers of some paths, keyed by series, path and step."""

    def __init__(self, keys: NDArray[np.uint64], numbers: Ints, mirrored: bool) -> None:
        self.keys, self.count = keys, len(numbers)
        self.numbers = (numbers // 2 if mirrored else numbers)[:, None, None]
        self.signs = (1 - 2 * (numbers % 2) * mirrored)[:, None, None]

    def scores(self, model: Model, done: int, leads: int) -> Floats:
        """Normal scores (paths, series, leads), correlated across leads and joint series."""
        steps, loadings = done + np.arange(leads), model.loadings
        draws = normals(self.keys[:, None], _OWN, self.numbers, steps)
        if loadings.size:
            factors = np.arange(loadings.shape[1])[:, None]
            shared = normals(self.keys[:1], _SHARED, factors, self.numbers, steps)
            alone = np.sqrt(np.maximum(1 - (loadings**2).sum(axis=1, keepdims=True), 0))
            draws = alone * draws + loadings @ shared
        factor = _factor(tuple(model.copula), model.design.geometry.season, leads)
        return self.signs * (draws.reshape(-1, leads) @ factor.T).reshape(draws.shape)

    def latent(self, model: Model, done: int) -> NDArray[np.float32]:
        """Draws (window, paths × groups, latent). A step keeps its draw as the window slides."""
        design, size = model.design, model.sizes.latent
        cells = done * size + np.arange(design.window * size)
        draws = self.signs * normals(
            self.keys[:: design.members, None], _LATENT, self.numbers, cells
        )
        return draws.reshape(-1, design.window, size).swapaxes(0, 1).astype(np.float32, order="C")


@lru_cache(maxsize=8)
def _factor(copula: tuple[float, ...], season: int, leads: int) -> Floats:
    return lead_factor(np.array(copula), season, leads)


def _roll(model: Model, source: Source, h: int, draws: _Draws, first: Floats | None) -> Floats:
    """Sample a block of leads, take it as history, and go on. `first` is the first's knots."""
    n, reach = len(source.panel), model.design.geometry.reach
    floors = source.floors(source.locate(from_ends(source, 1, 0, 1)))[:, None]
    out = np.empty((draws.count, n, h))
    source = source.copies(draws.count) if h > reach else source
    for done in range(0, h, reach):
        leads = min(reach, h - done)
        scores = draws.scores(model, done, leads).reshape(draws.count, -1)
        if done == 0 and first is not None:
            values = value_at(first, scores.T).T
        else:
            queries = from_ends(source, draws.count, done, leads)
            if done == 0:
                queries = queries._replace(groups=queries.groups % (n // model.design.members))
            recall = None
            if model.draws_latent:
                recall = model.recall(*source.windows(queries), draws.latent(model, done))
            values = value_at(model.knots(source, queries, recall), scores.reshape(-1, 1))
        block = out[..., done : done + leads] = np.maximum(values.reshape(-1, n, leads), floors)
        if done + leads < h:
            ends = np.tile(source.panel.lengths + done, draws.count)
            source.tape.extend(ends, block.reshape(-1, leads), model.design.geometry)
    return out
