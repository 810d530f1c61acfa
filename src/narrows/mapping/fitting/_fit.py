"""The course of a fit: draw a sample, learn from it, and place every point."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import in_background, serial_blas
from narrows.data import InputError, Panel
from narrows.mapping.alerts import measure_drift
from narrows.mapping.analysis import Overlap, ScoreBias, trustworthiness
from narrows.mapping.features import DecoderTarget, flat_shapes
from narrows.mapping.fitted import Analysis, Clusters, FittedMap
from narrows.mapping.fitting._copies import without_copies
from narrows.mapping.fitting._sample import TrainingSample
from narrows.mapping.measures import Measurements, Plan
from narrows.mapping.model import MapModel
from narrows.mapping.options import MIN_STEPS, MapOptions
from narrows.mapping.points import PointIndex, Points, Traits, gather
from narrows.mapping.reservoir import MAX_DIRECTIONS, supported_lags
from narrows.mapping.series import MIN_PAIRS, MIN_TIMED_PAIRS, SeriesBatch, Summary, summarize

# The sample shrinks where its quadratic forms would hold more numbers than this.
_FORM_CELLS = 2**25
# Where this share of the series is too short for readouts, all are mapped by their timing.
_NEARLY_ALL = 0.9
# Only windows that overlap by half or less are trained on, if there are this many.
_FEWEST_SPACED = 10


class _Learned(NamedTuple):
    """What the sample teaches. The clusters are those of the sample alone."""

    model: MapModel
    bias: ScoreBias
    clusters: Clusters
    quality: float
    measured: tuple[Measurements, dict[str, float]]


def fit_map(panel: Panel, options: MapOptions) -> FittedMap:
    traits = Traits.fit(panel, options)
    points, dynamics = _points_to_fit(panel, options, traits)
    rng = np.random.default_rng(options.random_state)
    sampled = _draw_sample(points, options, rng)
    rest = np.setdiff1d(points.usable, sampled)
    points.warn(stacklevel=4)

    with serial_blas():
        spans = points.spans.take(sampled)
        overlap = points.overlap.take(sampled)
        seed = int(rng.integers(2**63))
        untrained, reading = MapModel.untrained(spans, overlap, traits, options, seed, dynamics)
        summary = Summary.of(reading.summaries)
        sample = TrainingSample(untrained, spans, overlap, reading.encodings, summary)
        encodings = _among_blanks(reading.encodings, sampled, len(points))
        summaries = _among_blanks(reading.summaries, sampled, len(points))
        of_sample = untrained.extractor.each(flat_shapes, spans, options.n_jobs, "Reading")
        shapes = _among_blanks(np.vstack(list(of_sample)), sampled, len(points))

        def read(batch: SeriesBatch) -> dict[str, NDArray]:
            return {
                "encodings": untrained.encode(batch),
                "summaries": summarize(batch),
                "shapes": flat_shapes(batch),
            }

        # Learning keeps one core busy, so the others read the rest of the series.
        with untrained.extractor.each_in_background(
            read, points.spans.take(rest), options.n_jobs, "Placing"
        ) as batches:
            measure = partial(_measure, sample, points, sampled)
            learned = _learn(sample, reading.target, measure, rng)
            gather(
                batches, rest, {"encodings": encodings, "summaries": summaries, "shapes": shapes}
            )

        z = learned.model.place(encodings, options.n_jobs)
        clusters = learned.clusters.extended(sampled, z)

    return FittedMap(
        model=learned.model,
        index=PointIndex.of(points, z, encodings, sampled, shapes),
        analysis=Analysis(summaries, learned.bias, clusters, *learned.measured),
        step=panel.step,
        quality=learned.quality,
        rates="filtered" if panel.schema.rates_ == "filtered" else "finer",
    )


def _learn(
    sample: TrainingSample, target: DecoderTarget, measure: Callable, rng: np.random.Generator
) -> _Learned:
    """Train on this thread, while others `measure`, and try the sample halved, short and gappy."""
    trials = [sample.halves, sample.score_bias, measure]
    with in_background(call, trials, sample.options.n_jobs, "Calibrating") as results:
        model = sample.model.trained(sample.encodings, sample.overlap, target, rng)
        halves, bias, measured = results
    z = model.place(sample.encodings)
    disjoint = sample.overlap.disjoint()
    quality = trustworthiness(sample.encodings[disjoint], z[disjoint])
    return _Learned(model, bias, sample.clusters(z, halves), quality, measured)


def _measure(
    sample: TrainingSample, points: Points, sampled: NDArray
) -> tuple[Measurements, dict[str, float]]:
    """The measurements of every point, and how far they drift within a series."""
    measurements = Measurements.of(points, Plan.of(points), sample.options.n_jobs)
    return measurements, measure_drift(sample.model, sample.spans, measurements.take(sampled))


def _among_blanks(table: NDArray, rows: NDArray, count: int) -> NDArray:
    """A table of `count` rows, with `table` at `rows` and NaN elsewhere."""
    whole = np.full((count, table.shape[1]), np.nan, table.dtype)
    whole[rows] = table
    return whole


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
        if len(spaced) >= max(options.n_clusters or 0, _FEWEST_SPACED):
            usable = spaced
    order = without_copies(points, usable, sized=options.scale != "ignore")
    width = options.n_units + supported_lags(points.spans.take(order), options) + 1
    directions = width if options.metric == "raw" else min(width, MAX_DIRECTIONS)
    room = _FORM_CELLS // (points.spans.n_channels * (directions + 1) ** 2)
    return rng.permutation(order)[: min(options.max_train, max(room, options.n_clusters or 2, 2))]
