"""From the labels that a user gives for a few series to a label for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import serial_blas
from narrows.mapping.analysis import Classifier, Features, Overlap, Reach, fair_share
from narrows.mapping.features import TIMING_BINS
from narrows.mapping.fitted._examples import Examples, features_of, gather_examples
from narrows.mapping.fitted._given_labels import as_classes, by_id, rows_of
from narrows.mapping.linalg import content_order, evenly
from narrows.mapping.model import MapModel
from narrows.mapping.points import Placement, PointIndex

# Beside the labelled ones, this many series show how far a class reaches.
_REACH_SERIES = 2_000

NO_LABELS = pd.Series(dtype=object)


@dataclass(frozen=True)
class LabelSpreader:
    """Labels any series that is like one of the classes.

    Attributes
    ----------
    given
        Labels by id, for whatever series has that id.
    kept, fitted_labels
        The model's own labels by id, and the row there of each fitted point, or -1. These hold
        only for the very series that were fitted, and not for newer data under their ids.
    names
        The label of each class.
    labelled : (series, axes)
        The labelled series, as the map's encoder reads them.
    """

    model: MapModel
    given: pd.Series
    kept: pd.Series
    fitted_labels: NDArray
    names: pd.Index
    labelled: NDArray
    classifier: Classifier
    reach: Reach

    @classmethod
    def fit(
        cls,
        model: MapModel,
        index: PointIndex | None,
        placed: Placement | None = None,
        given: pd.Series = NO_LABELS,
        kept: pd.Series = NO_LABELS,
    ) -> "LabelSpreader":
        with serial_blas():
            examples = gather_examples(model, index, placed, given, kept)
            features, _, owners = examples
            classes = np.full(len(owners), -1)
            classes[owners >= 0], names = as_classes(_joined(given, kept).iloc[owners[owners >= 0]])
            classifier = Classifier.fit(features, classes, owners, _blocks(model, features))
            order = content_order(features.projected)
            labelled = fair_share(order, classes)
            some = np.union1d(labelled, evenly(order, _REACH_SERIES))
            reach = _reach(model, examples, classes, some)
        fitted_labels = np.empty(0, int) if index is None else rows_of(index.ids, kept)
        projected = features.projected[labelled]
        return cls(model, given, kept, fitted_labels, names, projected, classifier, reach)

    def columns(self, placed: Placement, labels: Any = None) -> dict[str, Any]:
        """``label`` and ``confidence`` for each point. A label that was given stays as it is.

        `labels` are those of these points, if the spreader was fitted on others.
        """
        points = placed.points
        panel = points.source
        given = self.given if labels is None else by_id(labels, panel, panel.schema.id_col)
        found = np.full(len(points), -1)
        confidence = np.full(len(points), np.nan)
        rows = points.usable
        with serial_blas():
            features = features_of(self.model, placed.encodings[rows], placed.shapes[rows])
            found[rows], confidence[rows] = self.predict(features, placed.allowance[rows])
        own = self.own_labels(panel.ids[points.series], placed.matches, given)
        return self._columns(found, confidence, own, given)

    def fitted_columns(self, index: PointIndex, rows: NDArray) -> dict[str, Any]:
        """The same for the fitted points `rows`, whose series are not at hand."""
        found = np.full(len(rows), -1)
        confidence = np.full(len(rows), np.nan)
        is_usable = np.isin(rows, index.usable)
        usable = rows[is_usable]
        with serial_blas():
            features = features_of(self.model, index.encodings[usable], index.shapes[usable])
            found[is_usable], confidence[is_usable] = self.predict(features)
        own = self.own_labels(index.ids[rows], rows, NO_LABELS)
        return self._columns(found, confidence, own, NO_LABELS)

    def _columns(
        self, found: NDArray, confidence: NDArray, own: NDArray, given: pd.Series
    ) -> dict[str, Any]:
        """The classes that were `found`, except where a point has its `own` label."""
        # `found` points into `choices`: the classes, and after them the labels that were given.
        found[own >= 0] = len(self.names) + own[own >= 0]
        confidence[own >= 0] = 1.0
        known = _joined(given, self.kept)
        choices = self.names.append(pd.Index(known)) if len(known) else self.names
        if (found < 0).any() and choices.dtype.kind in "iub":  # These types cannot be blank.
            choices = pd.Index(pd.Series(choices).convert_dtypes())
        return {"label": choices.array.take(found, allow_fill=True), "confidence": confidence}

    def predict(self, features: Features, allowance: NDArray | float = 0.0) -> tuple[NDArray, ...]:
        """Each series' class and the chance that it is right; -1 and NaN if it is like none."""
        classes, chances = self.classifier(features)
        alike = self.reach(features.encodings, allowance)
        return np.where(alike, classes, -1), np.where(alike, chances, np.nan)

    def own_labels(self, ids: pd.Index, matches: NDArray, given: pd.Series) -> NDArray:
        """The row of each point's label in `given` and then `kept`, or -1."""
        newer = rows_of(ids, given)
        older = np.r_[self.fitted_labels, -1][matches]
        return np.select([newer >= 0, older >= 0], [newer, older + len(given)], -1)


def _joined(given: pd.Series, kept: pd.Series) -> pd.Series:
    """An empty one has no say in the type."""
    return pd.concat([given, kept]) if len(given) and len(kept) else max(given, kept, key=len)


def _blocks(model: MapModel, features: Features) -> dict[str, NDArray]:
    """A number for each block of the encodings, where each trait is one, and for each shape."""
    sizes = [block.size for block in model.extractor.blocks] + [1] * len(model.traits)
    blocks = {"encodings": np.repeat(np.arange(len(sizes)), sizes)}
    if width := features.shapes.shape[1]:
        blocks["shapes"] = np.arange(width) // TIMING_BINS["shape"]
    return blocks


def _reach(model: MapModel, examples: Examples, classes: NDArray, rows: NDArray) -> Reach:
    overlap = Overlap(examples.positions[rows], model.options.window or 1)
    return Reach.fit(
        examples.features.encodings[rows], overlap, classes[rows], examples.owners[rows]
    )
