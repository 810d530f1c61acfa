"""A fitted model with the series it remembers: the passes over data behind `SeriesMap`."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from narrows.compute import serial_blas
from narrows.data import InputError, NarrowsWarning, Panel, Step
from narrows.mapping._answers import Clusters
from narrows.mapping._format1 import PlainNovelty
from narrows.mapping._index import PointIndex
from narrows.mapping._model import MapModel
from narrows.mapping._points import Placement, Points
from narrows.mapping.analysis import DEAD_SEVERITY, Allowance, Isolation, Monitor, Wording
from narrows.mapping.features import CONSTANT, SeriesBatch, Summary, summarize
from narrows.mapping.options import MapOptions

_JUDGED_TOGETHER = 1_024


class WithoutDataError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "embedding_")` answers."""


class Answers(NamedTuple):
    """What alerts and clusters need beside the index. `summaries` has a row for each point."""

    summaries: NDArray
    allowance: Allowance
    clusters: Clusters


@dataclass(frozen=True)
class FittedMap:
    """A model saved without its data has no `index`, and no `answers`; nor has one of `format1`.

    `rates` is how recordings at other sample rates are read, as `Schema` takes it.
    """

    model: MapModel
    index: PointIndex | None
    answers: Answers | None
    step: Step
    quality: float
    rates: str
    format1: bool = False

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
        points = Points.of(panel, self.options, self.model.traits, self.model.extractor.min_pairs)
        points.warn(stacklevel=5)
        if self.model.extractor.cycles and not panel.dated:
            advice = "Give them dates, or fit the map with timing='ignore'."
            warnings.warn(
                "The map compares series by the clock, and these have no dates, so their places "
                f"are rough and their novelty is too high. {advice}",
                NarrowsWarning,
                stacklevel=4,
            )
        return points

    @property
    def clusters(self) -> Clusters:
        if self.format1:
            raise WithoutDataError("This map is from a release without clusters. Fit it again.")
        return cast(Answers, self.stored and self.answers).clusters

    def cluster_table(self) -> pd.DataFrame:
        """What `SeriesMap.clusters_` holds."""
        (labels, typical, descriptions), index = self.clusters, self.stored
        table: dict[str, object] = {
            "cluster": range(len(typical)),
            "size": np.bincount(labels[labels >= 0]),
        }
        for name, column in [("typical", index.ids), ("typical_start", index.starts)]:
            if column is not None:
                table[name] = [column[rows[rows >= 0]].tolist() for rows in typical]
        return pd.DataFrame(table | {"description": descriptions})

    def place(
        self, points: Points, n_jobs: int | None, *, encodings: bool, judged: bool
    ) -> Placement:
        """Place the points, and if asked keep their encodings, or judge them."""
        placed = self._blank(points, self.model.n_features if encodings else 0)
        index, wording = self.index if judged else None, self._wording(points.channels)
        if index is not None:
            self._judge(index.sample[:1], wording)  # Calibrate once, before the threads start.

        def work(batch: SeriesBatch) -> list[NDArray]:
            found = self.model.encode(batch)
            z = self.model.place(found)
            results = [z, found[:, : placed.encodings.shape[1]]]
            if index is None:
                return results
            matches = index.matches(z, found)
            return [
                *results,
                matches,
                *self._judgements(z, found, summarize(batch), matches, wording),
            ]

        batches = self.model.extractor.each(
            work, points.spans.take(points.usable), n_jobs, "Placing"
        )
        gather(
            batches, points.usable, [placed.z, placed.encodings, placed.matches, *placed.judgements]
        )
        return _with_dead_sensors(placed, wording)

    def recall(self, points: Points) -> Placement:
        """What `place` would say of the very points that were fitted, without reading them."""
        index, wording = self.stored, self._wording(points.channels)
        placed = replace(self._blank(points, 0), z=index.z, encodings=index.encodings)
        placed.matches[index.usable] = index.usable
        gather(self._judge(index.usable, wording), index.usable, placed.judgements)
        return _with_dead_sensors(placed, wording)

    @cached_property
    def own_novelty(self) -> NDArray:
        index, unnamed = self.stored, self._wording([""] * len(self.model.extractor.units))
        novelty = np.full(len(index.z), np.nan)
        gather(self._judge(index.usable, unnamed), index.usable, [novelty])
        return novelty

    def _blank(self, points: Points, width: int) -> Placement:
        def full(value: object, *columns: int, dtype: type | None = None) -> NDArray:
            return np.full((len(points), *columns), value, dtype=dtype)

        z, encodings = (
            full(np.nan, self.options.n_components),
            full(np.nan, width, dtype=np.float32),
        )
        answers = [] if self.format1 else [full(np.nan), full("", dtype=object), full(-1)]
        return Placement(points, z, encodings, full(np.nan), full(-1), *answers)

    def _wording(self, channels: list[str]) -> Wording:
        return Wording(self.model.extractor.columns, self.model.traits.names, channels, self.step)

    def _judge(self, rows: NDArray, wording: Wording) -> list[list[NDArray]]:
        """The judgements of some fitted points, in batches."""
        index, summaries = self.stored, self.answers.summaries if self.answers else self.stored.z
        with serial_blas():
            return [
                self._judgements(index.z[at], index.encodings[at], summaries[at], at, wording)
                for at in np.array_split(rows, 1 + len(rows) // _JUDGED_TOGETHER)
            ]

    def _judgements(
        self, z: NDArray, encodings: NDArray, summaries: NDArray, matches: NDArray, wording: Wording
    ) -> list[NDArray]:
        """The columns of `Placement.judgements`."""
        own = self.stored.positions_of(matches)
        if self.answers is None:
            return [self._plain_novelty.novelty(encodings, own)]
        labels = self.answers.clusters.labels
        nearest = self.stored.sample[self._sample_tree.query(z)[1]]
        alerts = self._monitor.judge(encodings, Summary.of(summaries), own, wording)
        return [*alerts, labels[np.where(matches >= 0, matches, nearest)]]

    @cached_property
    def _sample_tree(self) -> KDTree:
        return KDTree(self.stored.z[self.stored.sample])

    @cached_property
    def _monitor(self) -> Monitor:
        index, answers = self.stored, cast(Answers, self.answers)
        isolation = Isolation.of(index.encodings[index.sample], index.overlap.take(index.sample))
        summary = Summary.of(answers.summaries[index.sample])
        return Monitor(
            isolation.wary_of_groups(), answers.allowance, summary, not self.options.fold
        )

    @cached_property
    def _plain_novelty(self) -> PlainNovelty:
        index = self.stored
        return PlainNovelty.fit(index.encodings[index.sample], *index.overlap.take(index.sample))


def _with_dead_sensors(placed: Placement, wording: Wording) -> Placement:
    """A series that is flat, or has a channel with no values, has no place but is an alert."""
    if placed.severity is not None and placed.reason is not None:
        silent, flat = placed.points.silent_channels(), placed.points.status_codes == CONSTANT
        placed.severity[flat | (silent >= 0)], placed.reason[flat] = DEAD_SEVERITY, wording.dead(0)
        placed.reason[silent >= 0] = [wording.dead(c, silent=True) for c in silent[silent >= 0]]
    return placed


def gather(batches: Iterable[list[NDArray]], rows: NDArray, outputs: list[NDArray]) -> None:
    """Write the results of successive batches into the `rows` of `outputs`."""
    done = 0
    for results in batches:
        here = rows[done : (done := done + len(results[0]))]
        for output, result in zip(outputs, results, strict=False):
            output[here] = result
