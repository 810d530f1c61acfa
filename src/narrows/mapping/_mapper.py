"""A fitted model with the series it remembers: the passes over data behind `SeriesMap`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from narrows.compute import serial_blas
from narrows.data import InputError, Panel, Step
from narrows.mapping._atlas import Atlas
from narrows.mapping._batch import Batch
from narrows.mapping._describe import granted_lags
from narrows.mapping._model import Model
from narrows.mapping._neighbors import trustworthiness
from narrows.mapping._options import Options
from narrows.mapping._points import Placed, Points
from narrows.mapping._readouts import MAX_DIRECTIONS

# The sample shrinks where its quadratic forms would hold more numbers than this.
_FORM_CELLS = 2**25


@dataclass(frozen=True)
class Mapper:
    """`atlas` is None in a model saved without its data."""

    model: Model
    atlas: Atlas | None
    step: Step
    quality: float

    @classmethod
    def fit(cls, panel: Panel, options: Options) -> "Mapper":
        points, rng = Points.of(panel, options), np.random.default_rng(options.random_state)
        sample = _draw_sample(points, options, rng)
        points.warn(options.washout, stacklevel=4)
        seed, jobs, trained = int(rng.integers(2**63)), options.n_jobs, []
        with serial_blas():
            bare, sampled, target = Model.untrained(points.spans.take(sample), options, seed, jobs)
            codes = np.full((len(points), sampled.shape[1]), np.nan, dtype=np.float32)
            codes[sample], rest = sampled, np.setdiff1d(points.usable, sample)
            # Training keeps one core busy, so the others read the rest of the series meanwhile.
            reading = bare.describer.each(
                lambda batch: [bare.codes(batch)],
                points.spans.take(rest),
                jobs,
                "Placing",
                meanwhile=lambda: trained.append(bare.trained(sampled, target, rng)),
            )
            _gather(reading, rest, [codes])
            z = trained[0].place(codes)
            quality = trustworthiness(sampled, z[sample])
        return cls(trained[0], Atlas.of(points, z, codes, sample), panel.step, quality)

    @property
    def options(self) -> Options:
        return self.model.describer.options

    def points(self, panel: Panel) -> Points:
        channels, fitted = panel.values.shape[1], len(self.model.describer.units)
        if channels != fitted:
            raise InputError(
                f"The map was fitted on {fitted} channel(s), but this data has {channels}."
            )
        points = Points.of(panel, self.options)
        points.warn(self.options.washout, stacklevel=5)
        return points

    def place(self, points: Points, n_jobs: int | None, *, codes: bool, novelty: bool) -> Placed:
        """Place the points, and keep their codes or judge their novelty if asked."""
        count, width = len(points), self.model.n_features if codes else 0
        atlas = self.atlas if novelty else None
        if atlas is not None:
            with serial_blas():
                atlas.reference  # noqa: B018 (built once, before the threads share it)

        def work(batch: Batch) -> list[NDArray]:
            found = self.model.codes(batch)
            z = self.model.place(found)
            if atlas is None:
                return [z, found[:, :width]]
            twins = atlas.twins(z, found)
            return [z, found[:, :width], atlas.novelty(found, twins), twins]

        outputs = [
            np.full((count, self.options.n_components), np.nan),
            np.full((count, width), np.nan, dtype=np.float32),
            np.full(count, np.nan),
            np.full(count, -1),
        ]
        self._fill(outputs, work, points, n_jobs)
        return Placed(points, *outputs)

    def readouts(self, points: Points, n_jobs: int | None) -> NDArray:
        """Equation 4 for each point, with channels and horizons side by side."""
        describer = self.model.describer
        out = np.full((len(points), *describer.bases[0].centre.shape), np.nan)

        def work(batch: Batch) -> list[NDArray]:
            return [next(describer.readouts(batch)).swapaxes(0, 1)]

        self._fill([out], work, points, n_jobs)
        return out.reshape(len(points), -1)

    def _fill(
        self, outputs: list[NDArray], work: Callable, points: Points, n_jobs: int | None
    ) -> None:
        spans = points.spans.take(points.usable)
        _gather(self.model.describer.each(work, spans, n_jobs, "Placing"), points.usable, outputs)


def _gather(batches: Iterable[list[NDArray]], rows: NDArray, outputs: list[NDArray]) -> None:
    """Write the results of successive batches into the `rows` of `outputs`."""
    done = 0
    for results in batches:
        here = rows[done : (done := done + len(results[0]))]
        for output, result in zip(outputs, results, strict=False):
            output[here] = result


def _draw_sample(points: Points, options: Options, rng: np.random.Generator) -> NDArray:
    """The points to train on, shuffled in a way that ignores the order in which they came."""
    usable = points.usable
    if len(usable) < 2:
        why = f" {points.complaint(options.washout)}" if len(usable) < len(points) else ""
        raise InputError(
            f"A map needs at least 2 usable series, and there are {len(usable)}.{why} To map the "
            "parts of one long recording, set window= (--window)."
        )
    keys = points.source.keys()[points.series[usable], 0]
    order = usable[np.lexsort((keys, points.signatures[usable]))]
    width = options.n_units + granted_lags(points.spans.take(usable), options) + 1
    directions = width if options.metric == "raw" else min(width, MAX_DIRECTIONS)
    room = _FORM_CELLS // (points.spans.values.shape[1] * (directions + 1) ** 2)
    return rng.permutation(order)[: min(options.max_train, max(room, 2))]
