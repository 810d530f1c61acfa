"""A fitted model with the series it remembers: the passes over data behind `SeriesMap`."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from narrows.compute import serial_blas
from narrows.data import InputError, NarrowsWarning, Panel, Step
from narrows.mapping.alerts import Assessor, like_fitted, mark_dead_sensors
from narrows.mapping.analysis import Isolation, Monitor, ScoreBias, Verdicts
from narrows.mapping.features import TIMING_BINS, flat_shapes
from narrows.mapping.fitted._clusters import Clusters
from narrows.mapping.fitted._format1 import PlainNovelty
from narrows.mapping.fitted._format2 import name_cycles
from narrows.mapping.fitted._given_labels import by_id, for_fitted
from narrows.mapping.fitted._labels import NO_LABELS, LabelSpreader
from narrows.mapping.fitted._suggestions import suggest
from narrows.mapping.measures import Measurements, volume_shares
from narrows.mapping.model import MapModel
from narrows.mapping.options import MapOptions
from narrows.mapping.points import Placement, PointIndex, Points, gather
from narrows.mapping.series import SeriesBatch, Summary, summarize

# Fitted points are judged this many at a time, to bound memory.
_JUDGED_TOGETHER = 1_024
_WITHOUT_DATA = (
    "This model was saved with with_data=False, so it holds no fitted series. Give "
    "the series to work on, as in neighbors(X, among=data) or plot(data)."
)
_WITHOUT_LABELS = (
    "This map keeps no labels. Give labels=, or call set_labels first. A model that is fitted "
    "again, or saved with with_data=False, loses them."
)
_NO_STRUCTURE = "no structure found: these series could all come from one process"
_NO_DIFFERENCE = "no single measure sets it apart"

#: Some of `Placement`'s and `Verdicts`' columns, by name, for a batch of points.
_Columns = dict[str, NDArray]


class WithoutDataError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "embedding_")` answers."""


class Analysis(NamedTuple):
    """What alerts and clusters need beside the index.

    `summaries` and `measurements` have a row for each point. `drift` is from `measure_drift`.
    Only a map from a format 2 file stores `descriptions`, since it lacks what they are made from.
    """

    summaries: NDArray
    bias: ScoreBias
    clusters: Clusters
    measurements: Measurements
    drift: dict[str, float]
    descriptions: list[str] | None = None


@dataclass(frozen=True)
class FittedMap:
    """A model saved without its data has no `index`, and no `analysis`; nor has one of `format1`.

    `rates` is how recordings at other sample rates are read, as `Schema` takes it. `columns` are
    those of the wide frame that was fitted, as text, or None for other data. `labels` are those
    that the user has set for fitted series, by id.
    """

    model: MapModel
    index: PointIndex | None
    analysis: Analysis | None
    step: Step
    quality: float
    rates: str
    format1: bool = False
    columns: list[str] | None = None
    labels: pd.Series | None = None

    @property
    def options(self) -> MapOptions:
        return self.model.options

    @property
    def stored(self) -> PointIndex:
        """`index`, for callers that cannot do without it."""
        if self.index is None:
            raise WithoutDataError(_WITHOUT_DATA)
        return self.index

    def points(self, panel: Panel) -> Points:
        """The points of new data, with a warning if some cannot be placed well."""
        channels = panel.values.shape[1]
        fitted = self.model.extractor.n_channels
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
        if self.analysis is None:
            raise WithoutDataError(_WITHOUT_DATA)
        return self.analysis.clusters

    @cached_property
    def descriptions(self) -> list[str]:
        """What sets each cluster apart."""
        if self.analysis and self.analysis.descriptions:
            return self.analysis.descriptions
        if len(self.clusters.typical) == 1:
            return ["all series" if self.options.n_clusters else _NO_STRUCTURE]
        return [text or _NO_DIFFERENCE for text in self.assessor.descriptions()]

    def cluster_table(self) -> pd.DataFrame:
        volumes = volume_shares(self.assessor.fitted, self.clusters.labels, len(self.descriptions))
        return self.clusters.table(self.stored, volumes, self.descriptions)

    @cached_property
    def assessor(self) -> Assessor:
        labels = self.clusters.labels
        analysis = cast(Analysis, self.analysis)
        return Assessor(self.stored, analysis.measurements, labels, analysis.drift)

    def place(
        self, points: Points, n_jobs: int | None, *, encodings: bool, judged: bool
    ) -> Placement:
        """Place the points, and if asked keep their encodings, or judge them."""
        assessed = judged and self.analysis is not None
        with_past = assessed and self.assessor.own_past.has_any(points.source)
        encodings |= with_past or (assessed and not self.assessor.fitted.is_whole)
        placed = self._blank(points, self.model.n_features if encodings else 0)
        verdicts = Verdicts.blank(len(points) if judged else 0, points.spans.n_channels)
        index = self.index if judged else None
        if index is not None:
            list(self._judge_own(index.sample[:1]))  # Calibrate before the threads start.

        def work(batch: SeriesBatch) -> _Columns:
            found = self.model.encode(batch)
            z = self.model.place(found)
            columns = {"z": z}
            if encodings:
                columns |= {"encodings": found, "shapes": flat_shapes(batch)}
            if index is not None:
                columns["matches"] = index.matches(z, found)
                columns |= self._judge(z, found, summarize(batch), columns["matches"])
            return columns

        spans = points.spans.take(points.usable)
        batches = self.model.extractor.each(work, spans, n_jobs, "Placing")
        gather(batches, points.usable, vars(placed) | verdicts._asdict())
        if assessed:
            self._allow_for_length(placed, verdicts, n_jobs)
            measurements = Measurements.of(points, self.assessor.fitted.plan, n_jobs)
            self._assess(placed, measurements, verdicts, with_past)
        if judged:
            mark_dead_sensors(placed, verdicts.flat)
        if with_past:
            self.assessor.excuse_closed(placed)
        return placed

    def recall(self, points: Points) -> Placement:
        """What `place` would say of the very points that were fitted, without reading them."""
        index = self.stored
        placed = self._blank(points, 0)
        placed = replace(placed, z=index.z, encodings=index.encodings, shapes=index.shapes)
        verdicts = Verdicts.blank(len(points), points.spans.n_channels)
        placed.matches[index.usable] = index.usable
        gather(self._judge_own(index.usable), index.usable, vars(placed) | verdicts._asdict())
        if self.analysis is not None:
            self._assess(placed, self.analysis.measurements, verdicts, with_past=False)
        mark_dead_sensors(placed, verdicts.flat)
        return placed

    def without_data(self) -> "FittedMap":
        if self.labels is not None:
            advice = "They need the fitted series' encodings, so with_data=False leaves them out."
            warnings.warn(f"The labels are not saved. {advice}", NarrowsWarning, stacklevel=3)
        return replace(self, index=None, analysis=None, labels=None)

    def with_labels(self, labels: Any, id_col: str) -> "FittedMap":
        if labels is None:
            return replace(self, labels=None)
        return replace(self, labels=for_fitted(labels, self.stored.ids, self.stored.usable, id_col))

    @cached_property
    def own_spreader(self) -> LabelSpreader:
        """That of the labels which the map keeps."""
        if self.labels is None:
            raise InputError(_WITHOUT_LABELS)
        return LabelSpreader.fit(self.model, self.stored, kept=self.labels)

    def spreader(
        self, placed: Placement | None, labels: Any, with_own: bool = False
    ) -> LabelSpreader:
        """That of `labels`, with the map's own if asked; or of those alone, if these are None."""
        if labels is None:
            return self.own_spreader
        panel = None if placed is None else placed.points.source
        given = by_id(labels, panel, "unique_id" if panel is None else panel.schema.id_col)
        kept = self.labels if with_own and self.labels is not None else NO_LABELS
        index = self.stored if placed is None else self.index
        return LabelSpreader.fit(self.model, index, placed, given, kept)

    def suggest(self, n: int) -> pd.Index:
        spreader = None if self.labels is None else self.own_spreader
        return suggest(self.model, self.stored, np.arange(len(self.stored.z)), spreader, n)

    def suggest_among(self, placed: Placement, spreader: LabelSpreader | None, n: int) -> pd.Index:
        return suggest(self.model, PointIndex.of_placed(placed), placed.matches, spreader, n)

    @cached_property
    def own_novelty(self) -> NDArray:
        """The novelty of each fitted point."""
        index = self.stored
        novelty = np.full(len(index.z), np.nan)
        batches = self._judge_own(index.usable)
        novelty[index.usable] = np.concatenate([columns["novelty"] for columns in batches])
        return novelty

    def _allow_for_length(self, placed: Placement, verdicts: Verdicts, n_jobs: int | None) -> None:
        """New series that seem odder than most are judged again, in pieces like the fitted ones."""
        odd = np.flatnonzero((verdicts.behaviour > 0) & ~placed.fitted)
        reference = self.assessor.comparison.catalog.reference
        pieces, rows = like_fitted(placed.points.spans.take(odd), self.model, reference)
        if not len(rows):
            return

        def work(batch: SeriesBatch) -> NDArray:
            found = self.model.encode(batch)
            matches = np.full(len(found), -1)
            return self._judge(self.model.place(found), found, summarize(batch), matches)[
                "behaviour"
            ]

        behaviour = np.concatenate(list(self.model.extractor.each(work, pieces, n_jobs, "Judging")))
        self._monitor.allow_for_length(placed.novelty, verdicts, behaviour, odd[rows])

    def _assess(
        self, placed: Placement, now: Measurements, verdicts: Verdicts, with_past: bool
    ) -> None:
        self.assessor.assess(placed, now, verdicts, with_past)
        if not (fitted := self.assessor.fitted).is_whole:
            sample = self.stored.sample
            reference = self.stored.encodings[sample], fitted.arrays["amplitude"][sample]
            name_cycles(self.model, placed, now.arrays["amplitude"], *reference)

    def _blank(self, points: Points, features: int) -> Placement:
        count = len(points)
        shape_width = TIMING_BINS["shape"] * self.model.extractor.n_channels
        placed = Placement(
            points,
            z=np.full((count, self.options.n_components), np.nan),
            encodings=np.full((count, features), np.nan, np.float32),
            novelty=np.full(count, np.nan),
            matches=np.full(count, -1),
            shapes=np.full((count, shape_width if features else 0), np.nan, np.float32),
            allowance=np.zeros(count),
        )
        if self.format1:
            return placed
        return replace(
            placed,
            severity=np.full(count, np.nan),
            reason=np.full(count, "", object),
            cluster=np.full(count, -1),
        )

    def _judge_own(self, rows: NDArray) -> Iterator[_Columns]:
        """Judge some fitted points, in batches."""
        index = self.stored
        summaries = self.analysis.summaries if self.analysis else np.empty((len(index.z), 0))
        with serial_blas():
            for at in np.array_split(rows, 1 + len(rows) // _JUDGED_TOGETHER):
                yield self._judge(index.z[at], index.encodings[at], summaries[at], at)

    def _judge(
        self, z: NDArray, encodings: NDArray, summaries: NDArray, matches: NDArray
    ) -> _Columns:
        """Novelty, and unless the map is of format 1, the cluster and the `Verdicts`."""
        nearest = self.stored.sample[self._sample_tree.query(z)[1]]
        # A copy of a training series is judged as that series is, and not by its distance from it.
        own = self.stored.positions_of(
            np.where(self.stored.holds(nearest, encodings), nearest, matches)
        )
        if self.analysis is None:
            return {"novelty": self._plain_novelty.novelty(encodings, own)}
        novelty, verdicts = self._monitor.judge(encodings, Summary.of(summaries), own)
        cluster = self.clusters.labels[np.where(matches >= 0, matches, nearest)]
        return verdicts._asdict() | {
            "novelty": novelty,
            "cluster": cluster,
            "allowance": verdicts.bias,
        }

    @cached_property
    def _sample_tree(self) -> KDTree:
        return KDTree(self.stored.z[self.stored.sample])

    @cached_property
    def _monitor(self) -> Monitor:
        index = self.stored
        analysis = cast(Analysis, self.analysis)
        isolation = Isolation.of(index.encodings[index.sample], index.overlap.take(index.sample))
        summary = Summary.of(analysis.summaries[index.sample])
        sized = not self.options.fold
        by_channels = sized and analysis.measurements.is_whole
        robust = isolation.robust_to_masking()
        return Monitor(robust, analysis.bias, summary, sized, by_channels, self.assessor.sound)

    @cached_property
    def _plain_novelty(self) -> PlainNovelty:
        index = self.stored
        return PlainNovelty.fit(index.encodings[index.sample], *index.overlap.take(index.sample))
