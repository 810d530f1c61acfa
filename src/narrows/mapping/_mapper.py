"""A fitted model with the series it remembers: the passes over data behind `SeriesMap`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel, Step
from narrows.mapping._atlas import Atlas
from narrows.mapping._batch import Batch
from narrows.mapping._compute import serial_blas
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
        points.warn(options.washout)
        with serial_blas():
            model, sampled = Model.fit(points.spans.take(sample), options, rng, options.n_jobs)
            z = np.full((len(points), options.n_components), np.nan)
            codes = np.full((len(points), model.n_features), np.nan, dtype=np.float32)
            z[sample], codes[sample] = model.place(sampled), sampled
            quality = trustworthiness(sampled, z[sample])
        rest = np.setdiff1d(points.usable, sample)
        _fill([z, codes], lambda batch: _place(model, batch), model, points, rest, options.n_jobs)
        return cls(model, Atlas.of(points, z, codes, sample), panel.step, quality)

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
        points.warn(self.options.washout)
        return points

    def place(self, points: Points, n_jobs: int | None, *, codes: bool, novelty: bool) -> Placed:
        """Place the points, and keep their codes or judge their novelty if asked."""
        count, width = len(points), self.model.n_features if codes else 0
        atlas = self.atlas if novelty else None
        if atlas is not None:
            with serial_blas():
                atlas.reference  # noqa: B018 (built once, before the threads share it)

        def work(batch: Batch) -> list[NDArray]:
            z, found = _place(self.model, batch)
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
        _fill(outputs, work, self.model, points, points.usable, n_jobs)
        return Placed(points, *outputs)

    def readouts(self, points: Points, n_jobs: int | None) -> NDArray:
        """Equation 4 for each point, with channels and horizons side by side."""
        describer = self.model.describer
        out = np.full((len(points), *describer.bases[0].centre.shape), np.nan)

        def work(batch: Batch) -> list[NDArray]:
            return [next(describer.readouts(batch)).swapaxes(0, 1)]

        _fill([out], work, self.model, points, points.usable, n_jobs)
        return out.reshape(len(points), -1)


def _place(model: Model, batch: Batch) -> list[NDArray]:
    codes = model.codes(batch)
    return [model.place(codes), codes]


def _fill(
    outputs: list[NDArray],
    work: Callable[[Batch], list[NDArray]],
    model: Model,
    points: Points,
    rows: NDArray,
    n_jobs: int | None,
) -> None:
    """Write the results of `work` on the points at `rows` into those rows of `outputs`."""
    if not len(rows):
        return
    done = 0
    for results in model.describer.each(work, points.spans.take(rows), n_jobs, "Placing"):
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
    width = options.n_units + options.n_lags + 1
    directions = width if options.metric == "raw" else min(width, MAX_DIRECTIONS)
    room = _FORM_CELLS // (points.spans.values.shape[1] * (directions + 1) ** 2)
    return rng.permutation(order)[: min(options.max_train, max(room, 2))]
