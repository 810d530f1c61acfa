"""Which forecasts of a user's series a model is trained on, and which are held out from it."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks, in_threads
from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.training._examples import Examples, draw_leads

# One stretch in so many is held out, and a typical series has at least so many of those.
_ONE_IN, _STRETCHES = 7, 5
# The leads drawn from one origin; and the queries of a window that holds a vector of series.
_LEADS, _VECTOR_QUERIES = 8, 256
# The chance of an origin grows as this power of its position.
_RECENCY = 0.8
# A thread describes this many queries at once, and all windows together hold this many numbers.
_CHUNK, _MOST_CELLS = 6_000, 40_000_000
# This share is trained without the calendar, so that undated series can be forecast too.
_UNDATED = 0.05
# At 1, errors would count as they do in the data's units, and a few wild stretches would rule.
_SCALE_POWER = 0.5
# How long zeros last is learned only from at least this many falls to zero.
_FEWEST_STOPS = 40


def held_out(panel: Panel, series: Ints, positions: Ints, furthest: int) -> NDArray[np.bool_]:
    """Which values are held out: stretches spread over the history, the latest among them.

    One period alone, such as a crisis or a holiday, would say little about the next. Series that
    share their times share the stretches, so that none shows what another holds out.
    """
    ends = panel.ticks + panel.lengths if panel.shares_times else panel.lengths
    ages = (
        (ends.max() - panel.ticks[series] if panel.shares_times else ends[series]) - 1 - positions
    )
    stretch = np.clip(np.median(panel.lengths) // (_STRETCHES * _ONE_IN), 1, 4 * furthest)
    return ages // stretch % _ONE_IN == 0


def draw_examples(
    features: PanelFeatures, furthest: int, count: int, n_jobs: int | None, rng: np.random.Generator
) -> tuple[Examples, NDArray[np.bool_]]:
    """About `count` examples, favouring recent ones, and which have their target held out."""
    builder, panel = features.builder, features.panel
    queries, room = _queries(features, furthest, count, rng)

    def describe(part: slice) -> tuple[Examples, Floats]:
        some = Queries(*(column[part] for column in queries))
        inputs = features.inputs(some)
        truth = features.truth(some)
        return Examples.of(
            inputs, truth, some.leads, builder.season, some.backs, some.members
        ), inputs.scale

    parts = chunks(np.full(len(room), queries.leads.shape[1]), _CHUNK)
    found, scales = zip(*in_threads(describe, parts, n_jobs, "Reading the past"), strict=True)
    examples, (series, positions) = Examples.join(found), queries.targets(builder.members)
    # An origin near the end has only short leads, which would otherwise be overweighted.
    weights = examples.weights * np.minimum(2 * room[:, None] / furthest, 1)
    if builder.columns.candidates:
        weights *= _relative_scales(np.concatenate(scales), series) ** _SCALE_POWER
    y = panel.values[:, 0]
    if 0 < np.count_nonzero((y[1:] == 0) & (y[:-1] > 0)) < _FEWEST_STOPS:
        weights *= 1 - examples.zero.any(axis=1, keepdims=True) * examples.hurdle
    if phases := len(builder.columns.calendar):
        examples.side[rng.random(weights.shape) < _UNDATED, -phases:] = 0
    examples = examples._replace(weights=weights.astype(np.float32))
    return examples, held_out(panel, series, positions, furthest)


def _relative_scales(scales: Floats, series: Ints) -> Floats:
    """Each scale over the usual one of its series."""
    known = scales > 0
    logs = np.log(scales, where=known, out=np.zeros(scales.shape))
    usual = np.bincount(series.ravel(), logs.ravel()) / np.bincount(
        series.ravel(), known.ravel()
    ).clip(1)
    return np.exp((logs - usual[series]).clip(-3, 2))


def _queries(
    features: PanelFeatures, furthest: int, count: int, rng: np.random.Generator
) -> tuple[Queries, Ints]:
    """Queries in the order of their series and ends, and each window's furthest possible lead."""
    builder = features.builder
    members, lengths = builder.members, features.panel.lengths[:: builder.members]
    # A cell that reads single steps and forecasts one ahead is scored at its last few.
    backs = min(max(builder.window // 6, 1), _LEADS) if builder.max_lead == 1 else 1
    each = min(members * backs * min(furthest, _LEADS), _VECTOR_QUERIES)
    wanted = min(
        count // max(each, 3),
        _MOST_CELLS // (builder.window * members * len(builder.columns.encoder)),
    )
    lows = np.minimum(max(builder.season + 1, builder.min_history, 4), lengths // 2)
    counts = np.maximum(lengths - 1 - lows, 0)
    groups = np.arange(len(counts)).repeat(counts)
    ranks = np.arange(len(groups)) - (counts.cumsum() - counts)[groups] + 1
    # Long series count for more than short ones, but do not drown them.
    chances = (ranks / counts[groups]) ** _RECENCY / np.sqrt(counts[groups])
    chosen = np.sort(np.argsort(rng.exponential(size=len(groups)) / chances)[:wanted])
    groups, ends = groups[chosen], (lows[groups] + ranks - 1)[chosen]
    back = np.minimum(np.arange(each) % backs, ends[:, None])
    room = np.minimum(lengths[groups] - 1 - ends, furthest)
    member = (np.arange(each) // backs + rng.integers(members, size=(len(ends), 1))) % members
    leads = draw_leads(room, each, rng)
    if members > 1:
        leads = rng.permuted(leads, axis=1)
    return Queries(groups, ends, back, member, leads), room
