"""Which forecasts of a user's series a model is trained on, and which are held out from it."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks, in_threads
from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.features import PanelFeatures, Queries
from narrows.forecasting.training._examples import Examples, draw_leads

# One stretch in so many is held out.
_ONE_IN = 7
# A typical series has at least so many stretches held out.
_STRETCHES = 5
# A stretch is at most this many times as long as the furthest lead.
_STRETCH_HORIZONS = 4
# The leads drawn from one origin.
_LEADS = 8
# A window costs as much to describe as this many queries, even if it has fewer.
_WINDOW_COST = 3
# An origin has at least this many steps before it, unless its series is very short.
_FIRST_ORIGIN = 4
# The chance of an origin grows as this power of its position.
_RECENCY = 0.8
# A thread describes this many queries at once.
_CHUNK = 6_000
# All windows together hold at most this many numbers.
_MOST_CELLS = 40_000_000
# This share is trained without the calendar, so that undated series can be forecast too.
_UNDATED = 0.05
# At 1, errors would count as they do in the data's units, and a few wild stretches would rule.
_SCALE_POWER = 0.5
# The bounds on the log of a scale over its series' usual one, as it weighs an example.
_LOG_SCALE_BOUNDS = (-3, 2)
# The chance of a zero is learned only from at least this many falls to zero. With fewer, only the
# sizes of the other values are.
_FEWEST_STOPS = 40


def held_out(panel: Panel, series: Ints, positions: Ints, furthest: int) -> NDArray[np.bool_]:
    """Which values are held out: stretches spread over the history, the latest among them.

    One period alone, such as a crisis or a holiday, would say little about the next. Series that
    share their times share the stretches, so that none shows what another holds out.
    """
    if panel.shares_times:
        ends = (panel.ticks + panel.lengths).max() - panel.ticks[series]
    else:
        ends = panel.lengths[series]
    ages = ends - 1 - positions
    stretch = np.median(panel.lengths) // (_STRETCHES * _ONE_IN)
    stretch = np.clip(stretch, 1, _STRETCH_HORIZONS * furthest)
    return ages // stretch % _ONE_IN == 0


def draw_examples(
    features: PanelFeatures, furthest: int, count: int, n_jobs: int | None, rng: np.random.Generator
) -> tuple[Examples, NDArray[np.bool_]]:
    """About `count` examples, favouring recent ones, and which have their target held out."""
    builder = features.builder
    queries, room = _draw_queries(features, furthest, count, rng)
    examples, scales, truths = _describe(features, queries, n_jobs)
    series, positions = queries.targets(builder.members)

    # An origin near the end has only short leads, which would otherwise be overweighted.
    weights = examples.weights * np.minimum(2 * room[:, None] / furthest, 1)
    weights *= _relative_scales(scales, series) ** _SCALE_POWER
    if 0 < _count_stops(features.panel) < _FEWEST_STOPS:
        weights = np.where(truths == 0, 0, weights)
        examples = examples._replace(hurdle=np.zeros_like(examples.hurdle))
    if phases := len(builder.columns.calendar):
        examples.side[rng.random(weights.shape) < _UNDATED, -phases:] = 0
    examples = examples._replace(weights=weights.astype(np.float32))
    return examples, held_out(features.panel, series, positions, furthest)


def _describe(
    features: PanelFeatures, queries: Queries, n_jobs: int | None
) -> tuple[Examples, Floats, Floats]:
    """The examples for `queries`, and the scale and the truth (windows, queries) of each."""

    def describe(part: slice) -> tuple[Examples, Floats, Floats]:
        some = Queries(*(column[part] for column in queries))
        inputs = features.inputs(some)
        truth = features.truth(some)
        season = features.builder.season
        examples = Examples.of(inputs, truth, some.leads, season, some.backs, some.members)
        return examples, inputs.scale, truth

    windows, each = queries.leads.shape
    parts = chunks(np.full(windows, each), _CHUNK)
    described = in_threads(describe, parts, n_jobs, "Reading the past")
    examples, scales, truths = zip(*described, strict=True)
    return Examples.join(examples), np.concatenate(scales), np.concatenate(truths)


def _count_stops(panel: Panel) -> int:
    """How often a value falls to zero."""
    y = panel.values[:, 0]
    return int(np.count_nonzero((y[1:] == 0) & (abs(y[:-1]) > 0)))


def _relative_scales(scales: Floats, series: Ints) -> Floats:
    """Each scale over the geometric mean of its series' scales."""
    known = scales > 0
    logs = np.log(scales, where=known, out=np.zeros(scales.shape))
    counts = np.bincount(series.ravel(), known.ravel())
    usual = np.bincount(series.ravel(), logs.ravel()) / counts.clip(1)
    return np.exp((logs - usual[series]).clip(*_LOG_SCALE_BOUNDS))


def _draw_queries(
    features: PanelFeatures, furthest: int, count: int, rng: np.random.Generator
) -> tuple[Queries, Ints]:
    """Queries in the order of their series and ends, and each window's furthest possible lead."""
    builder = features.builder
    each = min(furthest, _LEADS)
    cells = builder.window * len(builder.columns.encoder)
    wanted = min(count // max(each, _WINDOW_COST), _MOST_CELLS // cells)

    lengths = features.panel.lengths
    earliest = max(builder.season + 1, builder.min_history, _FIRST_ORIGIN)
    groups, ends = _draw_ends(lengths, earliest, wanted, rng)
    room = np.minimum(lengths[groups] - 1 - ends, furthest)
    leads = draw_leads(room, each, rng)
    return Queries(groups, ends, np.zeros_like(leads), np.zeros_like(leads), leads), room


def _draw_ends(
    lengths: Ints, earliest: int, wanted: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The group and the last position of up to `wanted` different windows."""
    lows = np.minimum(earliest, lengths // 2)
    counts = np.maximum(lengths - 1 - lows, 0)
    groups = np.arange(len(counts)).repeat(counts)
    ranks = np.arange(len(groups)) - (counts.cumsum() - counts)[groups] + 1
    # Long series count for more than short ones, but do not drown them.
    chances = (ranks / counts[groups]) ** _RECENCY / np.sqrt(counts[groups])
    # The first arrivals of exponential clocks are a weighted sample without replacement.
    arrivals = rng.exponential(size=len(groups)) / chances
    chosen = np.sort(np.argsort(arrivals)[:wanted])
    return groups[chosen], (lows[groups] + ranks - 1)[chosen]
