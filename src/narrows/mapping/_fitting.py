"""The course of a fit."""

from dataclasses import replace
from functools import partial
from operator import call

import numpy as np
from numpy.typing import NDArray

from narrows.compute import in_background, serial_blas
from narrows.data import InputError, Panel
from narrows.mapping._answers import Clusters, TrainingSample
from narrows.mapping._fitted import Answers, FittedMap, gather
from narrows.mapping._folded import Traits
from narrows.mapping._index import PointIndex
from narrows.mapping._model import MapModel
from narrows.mapping._points import Points
from narrows.mapping.analysis import Allowance, Overlap, Wording, trustworthiness
from narrows.mapping.features import (
    MAX_DIRECTIONS,
    MIN_PAIRS,
    MIN_TIMED_PAIRS,
    DecoderTarget,
    Summary,
    summarize,
    supported_lags,
)
from narrows.mapping.options import MIN_STEPS, MapOptions

# The sample shrinks where its quadratic forms would hold more numbers than this.
_FORM_CELLS = 2**25
# Where this share of the series is too short for readouts, all are mapped by their timing.
_NEARLY_ALL = 0.9
_FEWEST_SPACED = 10


def fit_map(panel: Panel, options: MapOptions) -> FittedMap:
    traits = Traits.fit(panel, options)
    points, dynamics = _points_to_fit(panel, options, traits)
    rng = np.random.default_rng(options.random_state)
    rows = _draw_sample(points, options, rng)
    points.warn(stacklevel=4)
    seed, rest, jobs = int(rng.integers(2**63)), np.setdiff1d(points.usable, rows), options.n_jobs
    spans, overlap = points.spans.take(rows), points.overlap.take(rows)
    with serial_blas():
        bare, sampled, summary, target = MapModel.untrained(spans, overlap, options, seed, dynamics)
        bare = replace(bare, traits=traits)
        encodings = np.full((len(points), sampled.shape[1]), np.nan, dtype=np.float32)
        summaries = np.full((len(points), summary.shape[1]), np.nan)
        encodings[rows], summaries[rows] = sampled, summary
        sample = TrainingSample(bare, spans, overlap, sampled)

        wording = Wording(bare.extractor.columns, traits.names, points.channels, panel.step)
        # Learning keeps one core busy, so the others read the rest of the series.
        with bare.extractor.each_in_background(
            lambda batch: [bare.encode(batch), summarize(batch)],
            points.spans.take(rest),
            jobs,
            "Placing",
        ) as reading:
            model, allowance, clusters, quality = _learn(
                sample, Summary.of(summary), target, wording, rng
            )
            gather(reading, rest, [encodings, summaries])
        z = model.place(encodings, jobs)
        answers = Answers(summaries, allowance, clusters.spread(rows, z))
    index, filtered = PointIndex.of(points, z, encodings, rows), panel.schema.rates_ == "filtered"
    return FittedMap(
        model, index, answers, panel.step, quality, "filtered" if filtered else "finer"
    )


def _learn(
    sample: TrainingSample,
    summary: Summary,
    target: DecoderTarget,
    wording: Wording,
    rng: np.random.Generator,
) -> tuple[MapModel, Allowance, Clusters, float]:
    """Train on this thread, while others try the sample in halves, short and gappy."""
    trials, jobs = [sample.halves, partial(sample.allowance, summary)], sample.options.n_jobs
    with in_background(call, trials, jobs, "Calibrating") as results:
        model = sample.model.trained(sample.encodings, sample.overlap, target, rng)
        halves, allowance = results
    z, apart = model.place(sample.encodings), sample.overlap.disjoint()
    quality = trustworthiness(sample.encodings[apart], z[apart])
    return model, allowance, sample.clusters(z, halves, wording), quality


def _points_to_fit(panel: Panel, options: MapOptions, traits: Traits) -> tuple[Points, bool]:
    """The points, and whether they are long enough to show their dynamics."""
    points = Points.of(panel, options, traits, MIN_PAIRS)
    brief = np.quantile(points.spans.lengths, _NEARLY_ALL) < MIN_STEPS
    if not brief or options.timing == "ignore" or options.fold or options.window:
        return points, True
    return Points.of(panel, options, traits, MIN_TIMED_PAIRS), False


def _draw_sample(points: Points, options: MapOptions, rng: np.random.Generator) -> NDArray:
    """The points to train on, shuffled in a way that ignores the order in which they came."""
    usable = points.usable
    if len(usable) < 2:
        why = f" {points.explain_unusable()}" if len(usable) < len(points) else ""
        raise InputError(
            f"A map needs at least 2 usable series, and there are {len(usable)}.{why} To map the "
            "parts of one long recording, set window= (--window)."
        )
    if (options.n_clusters or 0) > min(len(usable), options.max_train):
        raise InputError(
            f"n_clusters={options.n_clusters} is more than the "
            f"{min(len(usable), options.max_train):,} series that the map is trained on."
        )
    if options.window:
        # Windows that are mostly the same values would draw each other into threads.
        spaced = usable[Overlap(points.positions[usable], options.window // 2).disjoint()]
        usable = spaced if len(spaced) >= max(options.n_clusters or 0, _FEWEST_SPACED) else usable
    keys = points.source.keys()[points.series[usable], 0]
    order = usable[np.lexsort((keys, points.signatures[usable]))]
    width = options.n_units + supported_lags(points.spans.take(usable), options) + 1
    directions = width if options.metric == "raw" else min(width, MAX_DIRECTIONS)
    room = _FORM_CELLS // (points.spans.values.shape[1] * (directions + 1) ** 2)
    return rng.permutation(order)[: min(options.max_train, max(room, options.n_clusters or 2, 2))]
