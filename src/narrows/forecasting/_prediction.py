"""Quantiles, sample paths and surprises of whole panels, a chunk at a time."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from narrows.data import Panel, hash_ids
from narrows.data.progress import track
from narrows.forecasting._distribution import lead_factor, mean_of, normals, score_of, value_at
from narrows.forecasting._inputs import Queries, Source
from narrows.forecasting._model import Model
from narrows.forecasting._network import MEDIAN
from narrows.forecasting._panels import chunks, recent
from narrows.forecasting._tape import Floats, Ints

Ahead = Mapping[str, NDArray]

# Where quantiles have no closed form they come from this many paths, in mirrored pairs.
PATHS = 200
# The work held in memory at once, in rows of tape. A forecast costs as much as _QUERY rows.
_BUDGET, _QUERY = 500_000, 60
_OWN, _SHARED, _LATENT = range(3)


def quantiles(
    model: Model, panel: Panel, h: int, ahead: Ahead, probabilities: Floats, mean: bool
) -> Floats:
    """Shape (1 + probabilities, series, h): the point forecast, then the quantiles."""
    direct = 0 if model.draws_latent else min(h, model.design.geometry.reach)
    probabilities = np.concatenate([[0.5], probabilities])
    out = np.empty((len(probabilities), len(panel), h))
    for series, source in _sources(model, panel, h, ahead, PATHS * (direct < h)):
        if direct < h:
            paths = _paths(model, source, h, PATHS, mirrored=True)
            out[:, series] = np.quantile(paths, probabilities, axis=0)
            out[0, series] = paths.mean(axis=0) if mean else out[0, series]
        if direct:
            queries = _from_ends(source, 1, 0, direct)
            knots, floors = model.knots(source, queries), source.floors(source.locate(queries))
            values = np.maximum(value_at(knots, ndtri(probabilities)[None]), floors[:, None])
            values[:, 0] = mean_of(knots, floors) if mean else values[:, 0]
            out[:, series, :direct] = values.T.reshape(-1, len(series), direct)
    return out


def paths(model: Model, panel: Panel, h: int, ahead: Ahead, count: int) -> Floats:
    """Shape (series, count, h)."""
    out = np.empty((len(panel), count, h))
    for series, source in _sources(model, panel, h, ahead, count):
        out[series] = _paths(model, source, h, count, mirrored=False).swapaxes(0, 1)
    return out


def surprises(model: Model, panel: Panel, last: int | None = None) -> Floats:
    """Shape (3, rows): the one-step median, the tail probability and the bits.

    They are NaN for a row with no value or no past, or before the `last` rows of its series.
    """
    out, members = np.full((3, len(panel.values)), np.nan), model.design.members
    for series in _parts(model, panel, panel.lengths + 1):
        source = Source.of(model.design, panel.take(series))
        owners, positions = source.panel.rows()
        start = 1 if last is None else np.maximum(source.panel.lengths[owners] - last, 1)
        windows = np.flatnonzero((owners % members == 0) & (positions >= start))
        costs = np.full(len(windows), members * (_QUERY + model.design.window))
        for part in chunks(costs, _BUDGET) if len(windows) else ():
            groups, ends = owners[windows[part]] // members, positions[windows[part]]
            rows = panel.offsets[series].reshape(-1, members)[groups] + ends[:, None]
            queries = Queries(groups, ends - 1, 0, np.arange(members), 1)
            out[:, rows.ravel()] = _surprise(model, source, queries)
    return out


def _surprise(model: Model, source: Source, queries: Queries) -> Floats:
    origins = source.locate(queries)
    knots, truth = model.knots(source, queries), source.truth(origins)
    floors = source.floors(origins)
    scores = score_of(knots, truth)
    # All that lies below the floor is forecast as the floor itself.
    scores = np.where(truth == floors, np.minimum(scores, 0), scores)
    bits = model.bits(source, queries._replace(ends=queries.ends + 1)).repeat(model.design.members)
    found = np.stack([np.maximum(knots[:, MEDIAN], floors), 2 * ndtr(-np.abs(scores)), bits])
    judged = ~np.isnan(truth) & (origins.rows >= source.tape.firsts[origins.series])
    return np.where(judged, found, np.nan)


def _parts(model: Model, panel: Panel, costs: Ints) -> list[Ints]:
    """Series to take together: for a joint model all of them, in its own order."""
    if model.design.members > 1:
        return [np.argsort(hash_ids(panel.ids))]
    return list(chunks(costs, _BUDGET))


def _sources(
    model: Model, panel: Panel, h: int, ahead: Ahead, count: int
) -> Iterator[tuple[Ints, Source]]:
    geometry = model.design.geometry
    costs = np.minimum(panel.lengths, geometry.lookback) + _QUERY * min(h, geometry.reach) + h
    costs = costs * max(count, 1) if _rolls(model, h) else costs + count * h
    for series in track(_parts(model, panel, costs), "Forecasting"):
        known = {name: np.asarray(values)[series] for name, values in ahead.items()}
        yield series, Source.of(model.design, recent(panel, model.design, series), h, known)


def _rolls(model: Model, h: int) -> bool:
    """Whether each path needs its own runs of the network."""
    return model.draws_latent or h > model.design.geometry.reach


def _from_ends(source: Source, copies: int, done: int, leads: int) -> Queries:
    """Every lead of every series in `copies` of the tape, from `done` steps past its end."""
    members = source.design.members
    ends = np.tile(source.panel.lengths[::members] - 1 + done, copies)
    each = np.arange(members).repeat(leads), np.tile(np.arange(1, leads + 1), members)
    return Queries(np.arange(len(ends)), ends, 0, *each)


def _paths(model: Model, source: Source, h: int, count: int, mirrored: bool) -> Floats:
    """Shape (count, series, h)."""
    cost = len(source.panel) * h
    if _rolls(model, h):
        cost = source.tape.tracks.shape[1] * (h > model.design.geometry.reach)
        cost += len(source.panel) * _QUERY * min(h, model.design.geometry.reach)
    keys = hash_ids(source.panel.ids) ^ np.uint64(model.seed)
    first = None
    if not model.draws_latent:
        first = model.knots(source, _from_ends(source, 1, 0, min(h, model.design.geometry.reach)))
    numbers = chunks(np.full(count, cost), 2 * _BUDGET)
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
    floors = source.floors(source.locate(_from_ends(source, 1, 0, 1)))[:, None]
    out = np.empty((draws.count, n, h))
    source = source.copies(draws.count) if h > reach else source
    for done in range(0, h, reach):
        leads = min(reach, h - done)
        scores = draws.scores(model, done, leads).reshape(draws.count, -1)
        if done == 0 and first is not None:
            values = value_at(first, scores.T).T
        else:
            queries = _from_ends(source, draws.count, done, leads)
            if done == 0:
                queries = queries._replace(groups=queries.groups % (n // model.design.members))
            noise = draws.latent(model, done) if model.draws_latent else None
            values = value_at(model.knots(source, queries, noise), scores.reshape(-1, 1))
        block = out[..., done : done + leads] = np.maximum(values.reshape(-1, n, leads), floors)
        if done + leads < h:
            ends = np.tile(source.panel.lengths + done, draws.count)
            source.tape.extend(ends, block.reshape(-1, leads), model.design.geometry)
    return out
