"""A fitted model with the series it remembers: the passes over data behind `SeriesMap`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from narrows.compute import serial_blas
from narrows.data import InputError, Panel, Step
from narrows.mapping._folded import Traits
from narrows.mapping._index import PointIndex
from narrows.mapping._model import MapModel
from narrows.mapping._points import Placement, Points
from narrows.mapping.analysis import trustworthiness
from narrows.mapping.features import MAX_DIRECTIONS, SeriesBatch, supported_lags
from narrows.mapping.options import MapOptions

# The sample shrinks where its quadratic forms would hold more numbers than this.
_FORM_CELLS = 2**25


class WithoutDataError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "embedding_")` answers."""


@dataclass(frozen=True)
class FittedMap:
    """`index` is None in a model saved without its data; `format1` marks one fitted then."""

    model: MapModel
    index: PointIndex | None
    step: Step
    quality: float
    format1: bool = False

    @classmethod
    def fit(cls, panel: Panel, options: MapOptions) -> "FittedMap":
        traits = Traits.fit(panel, options)
        points, rng = (
            Points.of(panel, options, traits),
            np.random.default_rng(options.random_state),
        )
        sample = _draw_sample(points, options, rng)
        points.warn(options.washout, stacklevel=4)
        seed, jobs, trained = int(rng.integers(2**63)), options.n_jobs, []
        with serial_blas():
            bare, sampled, target = MapModel.untrained(
                points.spans.take(sample), options, seed, jobs
            )
            bare = replace(bare, traits=traits)
            encodings = np.full((len(points), sampled.shape[1]), np.nan, dtype=np.float32)
            encodings[sample], rest = sampled, np.setdiff1d(points.usable, sample)
            # Training keeps one core busy, so the others read the rest of the series meanwhile.
            reading = bare.extractor.each(
                lambda batch: [bare.encode(batch)],
                points.spans.take(rest),
                jobs,
                "Placing",
                meanwhile=lambda: trained.append(bare.trained(sampled, target, rng)),
            )
            _gather(reading, rest, [encodings])
            z = trained[0].place(encodings)
            quality = trustworthiness(sampled, z[sample])
        return cls(trained[0], PointIndex.of(points, z, encodings, sample), panel.step, quality)

    @property
    def options(self) -> MapOptions:
        return self.model.extractor.options

    @property
    def stored(self) -> PointIndex:
        """`index`, for callers that cannot do without it."""
        if self.index is None:
            raise WithoutDataError(
                "This model was saved with with_data=False, so it holds no fitted series. Give "
                "the series to work on, as in neighbors(X, among=data) or plot(data)."
            )
        return self.index

    def points(self, panel: Panel) -> Points:
        channels, fitted = panel.values.shape[1], len(self.model.extractor.units)
        if channels != fitted:
            raise InputError(
                f"The map was fitted on {fitted} channel(s), but this data has {channels}."
            )
        points = Points.of(panel, self.options, self.model.traits)
        points.warn(self.options.washout, stacklevel=5)
        return points

    def place(
        self, points: Points, n_jobs: int | None, *, encodings: bool, novelty: bool
    ) -> Placement:
        """Place the points, and keep their encodings or judge their novelty if asked."""
        count, width = len(points), self.model.n_features if encodings else 0
        index = self.index if novelty else None
        if index is not None:
            with serial_blas():
                index.reference  # noqa: B018 (built once, before the threads share it)

        def work(batch: SeriesBatch) -> list[NDArray]:
            found = self.model.encode(batch)
            z = self.model.place(found)
            if index is None:
                return [z, found[:, :width]]
            matches = index.matches(z, found)
            return [z, found[:, :width], index.novelty(found, matches), matches]

        outputs = [
            np.full((count, self.options.n_components), np.nan),
            np.full((count, width), np.nan, dtype=np.float32),
            np.full(count, np.nan),
            np.full(count, -1),
        ]
        self._fill(outputs, work, points, n_jobs)
        return Placement(points, *outputs)

    def _fill(
        self, outputs: list[NDArray], work: Callable, points: Points, n_jobs: int | None
    ) -> None:
        spans = points.spans.take(points.usable)
        _gather(self.model.extractor.each(work, spans, n_jobs, "Placing"), points.usable, outputs)


def _gather(batches: Iterable[list[NDArray]], rows: NDArray, outputs: list[NDArray]) -> None:
    """Write the results of successive batches into the `rows` of `outputs`."""
    done = 0
    for results in batches:
        here = rows[done : (done := done + len(results[0]))]
        for output, result in zip(outputs, results, strict=False):
            output[here] = result


def _draw_sample(points: Points, options: MapOptions, rng: np.random.Generator) -> NDArray:
    """The points to train on, shuffled in a way that ignores the order in which they came."""
    usable = points.usable
    if len(usable) < 2:
        why = f" {points.explain_unusable(options.washout)}" if len(usable) < len(points) else ""
        raise InputError(
            f"A map needs at least 2 usable series, and there are {len(usable)}.{why} To map the "
            "parts of one long recording, set window= (--window)."
        )
    keys = points.source.keys()[points.series[usable], 0]
    order = usable[np.lexsort((keys, points.signatures[usable]))]
    width = options.n_units + supported_lags(points.spans.take(usable), options) + 1
    directions = width if options.metric == "raw" else min(width, MAX_DIRECTIONS)
    room = _FORM_CELLS // (points.spans.values.shape[1] * (directions + 1) ** 2)
    return rng.permutation(order)[: min(options.max_train, max(room, 2))]
