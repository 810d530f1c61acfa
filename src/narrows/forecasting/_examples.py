"""Which forecasts a model is trained on, and which are held out from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._inputs import LARGEST, Batch, Queries, Source
from narrows.forecasting._tape import Ints, Singles

_HELD_OUT = 0.15
_MOST_HELD_OUT, _MOST_LEADS, _FEWEST_ORIGINS = 24_000, 16, 48
# Windows in a training step, and forecasts from each; then the same for a joint model.
_SHARED, _JOINT = (64, 8), (16, 48)
_RECENCY = 1.7


class Examples(NamedTuple):
    """One training step's inputs, draws for z_t, dropout mask, scaled targets and their weights."""

    batch: Batch
    noise: Singles
    kept: Singles
    targets: Singles
    weights: Singles


def split(panel: Panel, reach: int, aligned: bool) -> Ints:
    """How many rows of each series may be trained on before the held-out part begins.

    Series on a shared calendar are cut at one time, so that none shows another's held-out period.
    """
    if not aligned:
        held = np.maximum(np.ceil(_HELD_OUT * panel.lengths), np.minimum(reach, panel.lengths // 3))
        return panel.lengths - held.astype(np.int64)
    series, positions = panel.rows()
    ticks = panel.ticks[series] + positions
    cutoff = min(np.quantile(ticks, 1 - _HELD_OUT, method="higher"), ticks.max() + 1 - reach)
    cutoff = max(cutoff, np.quantile(ticks, 2 / 3, method="higher"))
    return np.clip(cutoff - panel.ticks, 0, panel.lengths)


def held_out(source: Source, limits: Ints, rng: np.random.Generator) -> Queries:
    """Forecasts past `limits`: of every member, at the same few leads from each origin.

    Leads that pass the end of their series are among them; `inside` tells which.
    """
    design = source.design
    lengths, limits = source.panel.lengths[:: design.members], limits[:: design.members]
    reach = min(design.geometry.reach, max((lengths - limits).max(), 1))
    # A joint model is judged on every member from each origin, so many members get fewer leads.
    count = np.clip(5 * _MOST_HELD_OUT // (_FEWEST_ORIGINS * design.members), 2, _MOST_LEADS - 1)
    leads = np.unique(np.linspace(1, reach, count).round().astype(np.int64))
    leads = np.union1d(leads, [min(2, reach)])
    counts = np.where(limits > 0, lengths - limits, 0)
    wanted = max(_MOST_HELD_OUT // (len(leads) * design.members), _FEWEST_ORIGINS)
    bounds = np.concatenate([[0], counts.cumsum()])
    picks = np.sort(rng.choice(bounds[-1], min(wanted, bounds[-1]), replace=False))
    groups = np.searchsorted(bounds, picks, side="right") - 1
    ends = limits[groups] - 1 + picks - bounds[groups]
    members = np.arange(design.members).repeat(len(leads))
    return Queries(groups, ends, 0, members, np.tile(leads, design.members))


def inside(source: Source, queries: Queries) -> NDArray[np.bool_]:
    """Which queries have their target within the series."""
    lengths = source.panel.lengths[queries.groups * source.design.members]
    return (queries.ends[:, None] + queries.leads < lengths[:, None]).ravel()


class Sampler:
    """Draws training examples from the rows before `limits`, favouring recent ones."""

    def __init__(self, source: Source, limits: Ints, rng: np.random.Generator) -> None:
        design, tape = source.design, source.tape
        self.source, self.rng, self.limits = source, rng, limits[:: design.members]
        firsts = (tape.firsts - tape.starts).reshape(-1, design.members).min(axis=1)
        self.lows = firsts + design.least - 1
        self.counts = np.maximum(self.limits - 1 - self.lows, 0)
        self.values = int(self.counts.sum()) * design.members
        # The fewer the values, the more of the decoder's side inputs are dropped at each step.
        self.dropout = min(0.1 * (50_000 / max(self.values, 1)) ** 0.4, 0.6) * design.geometry.lags
        # Long series count for more than short ones, but do not drown them.
        self.shares = np.sqrt(self.counts).cumsum()

    def draw(self, latent: int, noisy: bool) -> Examples:
        source, rng, design = self.source, self.rng, self.source.design
        queries, room = self._queries()
        origins = source.locate(queries)
        centre, scale = source.units(origins)
        truth = source.truth(origins)
        valid = source.usable(origins) & ~np.isnan(truth)
        targets = np.where(valid, truth - centre, 0) / np.where(valid, scale, 1)
        # An origin near the end has only short leads, which would otherwise be overweighted.
        weights = valid * np.minimum(2 * room.ravel() / design.geometry.reach, 1)
        batch = source.batch(queries, origins)
        if design.waves:
            # Now and then without the calendar, so that undated series can be forecast too.
            batch.side[rng.random(len(weights)) < 0.05, -design.waves :] = 0
        noise = rng.standard_normal((design.window, len(queries.groups), latent), np.float32)
        kept = rng.random(batch.side.shape, np.float32) >= self.dropout
        parts = noise * noisy, kept / (1 - self.dropout), targets.clip(-LARGEST, LARGEST), weights
        return Examples(batch, *(part.astype(np.float32) for part in parts))

    def _queries(self) -> tuple[Queries, Ints]:
        rng, design = self.rng, self.source.design
        windows, each = _SHARED if design.members == 1 else _JOINT
        groups = np.searchsorted(self.shares, rng.random(windows) * self.shares[-1], side="right")
        depth = (self.counts[groups] * rng.random(windows) ** (1 / _RECENCY)).astype(np.int64)
        ends = self.lows[groups] + depth
        # A new origin costs several times what a new lead does, so few are used where leads abound.
        scored = min(max(design.window // 3, 1), max(each // design.geometry.reach, 2))
        backs = np.arange(each) * scored // each
        room = self.limits[groups, None] - 1 - ends[:, None] + backs
        furthest = np.minimum(room, design.geometry.reach)
        leads = 1 + (furthest * rng.random(room.shape) ** 1.2).astype(np.int64)
        members = rng.integers(design.members, size=room.shape)
        return Queries(groups, ends, backs, members, leads), room
