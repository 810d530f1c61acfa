"""Which forecasts a model is trained on, and which are held out from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Ints, Singles
from narrows.forecasting.features import LARGEST, NetworkInputs, PanelFeatures, Queries

_HELD_OUT = 0.15
_MOST_HELD_OUT, _MOST_LEADS, _FEWEST_ORIGINS = 24_000, 16, 48
# Windows in a training step, and forecasts from each; then the same for a joint model.
_SHARED, _JOINT = (64, 8), (16, 48)
_RECENCY = 1.7


class Examples(NamedTuple):
    """One training step's inputs, draws for z_t, dropout mask, scaled targets and their weights."""

    inputs: NetworkInputs
    noise: Singles
    kept: Singles
    targets: Singles
    weights: Singles


def split(panel: Panel, max_lead: int, aligned: bool) -> Ints:
    """How many rows of each series may be trained on before the held-out part begins.

    Series on a shared calendar are cut at one time, so that none shows another's held-out period.
    """
    if not aligned:
        held = np.maximum(
            np.ceil(_HELD_OUT * panel.lengths), np.minimum(max_lead, panel.lengths // 3)
        )
        return panel.lengths - held.astype(np.int64)
    series, positions = panel.rows()
    ticks = panel.ticks[series] + positions
    cutoff = min(np.quantile(ticks, 1 - _HELD_OUT, method="higher"), ticks.max() + 1 - max_lead)
    cutoff = max(cutoff, np.quantile(ticks, 2 / 3, method="higher"))
    return np.clip(cutoff - panel.ticks, 0, panel.lengths)


def held_out(features: PanelFeatures, limits: Ints, rng: np.random.Generator) -> Queries:
    """Forecasts past `limits`: of every member, at the same few leads from each origin.

    Leads that pass the end of their series are among them; `inside` tells which.
    """
    builder = features.builder
    lengths, limits = features.panel.lengths[:: builder.members], limits[:: builder.members]
    max_lead = min(builder.max_lead, max((lengths - limits).max(), 1))
    # A joint model is judged on every member from each origin, so many members get fewer leads.
    count = np.clip(5 * _MOST_HELD_OUT // (_FEWEST_ORIGINS * builder.members), 2, _MOST_LEADS - 1)
    leads = np.unique(np.linspace(1, max_lead, count).round().astype(np.int64))
    leads = np.union1d(leads, [min(2, max_lead)])
    counts = np.where(limits > 0, lengths - limits, 0)
    wanted = max(_MOST_HELD_OUT // (len(leads) * builder.members), _FEWEST_ORIGINS)
    bounds = np.concatenate([[0], counts.cumsum()])
    picks = np.sort(rng.choice(bounds[-1], min(wanted, bounds[-1]), replace=False))
    groups = np.searchsorted(bounds, picks, side="right") - 1
    ends = limits[groups] - 1 + picks - bounds[groups]
    members = np.arange(builder.members).repeat(len(leads))
    return Queries(groups, ends, 0, members, np.tile(leads, builder.members))


def inside(features: PanelFeatures, queries: Queries) -> NDArray[np.bool_]:
    """Which queries have their target within the series."""
    lengths = features.panel.lengths[queries.groups * features.builder.members]
    return (queries.ends[:, None] + queries.leads < lengths[:, None]).ravel()


class Sampler:
    """Draws training examples from the rows before `limits`, favouring recent ones."""

    def __init__(self, features: PanelFeatures, limits: Ints, rng: np.random.Generator) -> None:
        builder = features.builder
        self.features, self.rng, self.limits = features, rng, limits[:: builder.members]
        firsts = (features.firsts - features.starts).reshape(-1, builder.members).min(axis=1)
        self.lows = firsts + builder.min_history - 1
        self.counts = np.maximum(self.limits - 1 - self.lows, 0)
        self.values = int(self.counts.sum()) * builder.members
        # The fewer the values, the more of the decoder's side inputs are dropped at each step.
        dropout = min(0.1 * (50_000 / max(self.values, 1)) ** 0.4, 0.6)
        self.dropout = dropout if builder.columns.candidates else 0.0
        # Long series count for more than short ones, but do not drown them.
        self.shares = np.sqrt(self.counts).cumsum()

    def draw(self, latent: int, noisy: bool) -> Examples:
        features, rng, builder = self.features, self.rng, self.features.builder
        queries, room = self._queries()
        origins = features.locate(queries)
        centre, scale = features.units(origins)
        truth = features.truth(origins)
        valid = features.usable(origins) & ~np.isnan(truth)
        targets = np.where(valid, truth - centre, 0) / np.where(valid, scale, 1)
        # An origin near the end has only short leads, which would otherwise be overweighted.
        weights = valid * np.minimum(2 * room.ravel() / builder.max_lead, 1)
        inputs = features.network_inputs(queries, origins)
        if phases := len(builder.columns.calendar):
            # Now and then without the calendar, so that undated series can be forecast too.
            inputs.side[rng.random(len(weights)) < 0.05, -phases:] = 0
        noise = rng.standard_normal((builder.window, len(queries.groups), latent), np.float32)
        kept = rng.random(inputs.side.shape, np.float32) >= self.dropout
        parts = noise * noisy, kept / (1 - self.dropout), targets.clip(-LARGEST, LARGEST), weights
        return Examples(inputs, *(part.astype(np.float32) for part in parts))

    def _queries(self) -> tuple[Queries, Ints]:
        rng, builder = self.rng, self.features.builder
        windows, each = _SHARED if builder.members == 1 else _JOINT
        groups = np.searchsorted(self.shares, rng.random(windows) * self.shares[-1], side="right")
        depth = (self.counts[groups] * rng.random(windows) ** (1 / _RECENCY)).astype(np.int64)
        ends = self.lows[groups] + depth
        # A new origin costs several times what a new lead does, so few are used where leads abound.
        scored = min(max(builder.window // 3, 1), max(each // builder.max_lead, 2))
        backs = np.arange(each) * scored // each
        room = self.limits[groups, None] - 1 - ends[:, None] + backs
        furthest = np.minimum(room, builder.max_lead)
        leads = 1 + (furthest * rng.random(room.shape) ** 1.2).astype(np.int64)
        members = rng.integers(builder.members, size=room.shape)
        return Queries(groups, ends, backs, members, leads), room
