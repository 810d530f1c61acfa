"""From the labels that a user gives for a few series to a label for each."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from narrows.compute import serial_blas
from narrows.data import InputError, Panel, once_each
from narrows.mapping.analysis import Classifier
from narrows.mapping.fitted._map import FittedMap
from narrows.mapping.points import Placement

#: A column with more distinct values than this holds no classes.
MAX_CLASSES = 300


@dataclass(frozen=True)
class LabelSpreader:
    """`given` holds the labels by id, and `names` the label of each class."""

    given: pd.Series
    names: pd.Index
    classifier: Classifier

    @classmethod
    def fit(cls, fitted: FittedMap, placed: Placement | None, labels: Any) -> "LabelSpreader":
        """A labelled id is sought among the placed points, and else among the fitted ones."""
        given = _by_id(labels, None if placed is None else placed.points.source)
        encodings, owners = _examples(fitted, placed, given)
        labelled = owners >= 0
        codes, names = pd.factorize(given.iloc[owners[labelled]])
        classes = np.full(len(owners), -1)
        classes[labelled] = codes
        if not 2 <= len(names) <= MAX_CLASSES:
            raise InputError(
                f"labels must name 2 to {MAX_CLASSES} classes among the series that can be placed, "
                f"and names {len(names):,}."
            )
        with serial_blas():
            classifier = Classifier.fit(fitted.model.project(encodings), classes, owners)
        return cls(given, names, classifier)

    def columns(self, fitted: FittedMap, placed: Placement, labels: Any = None) -> dict[str, Any]:
        """``label`` and ``confidence`` for each point. A label that was given stays as it is.

        `labels` are those of these points, if the spreader was fitted on others.
        """
        points = placed.points
        given = self.given if labels is None else _by_id(labels, points.source)
        found = np.full(len(points), -1)
        confidence = np.full(len(points), np.nan)
        with serial_blas():
            projected = fitted.model.project(placed.encodings[points.usable])
            found[points.usable], confidence[points.usable] = self.classifier(projected)
        # `found` points into `choices`: the classes, and after them the labels that were given.
        own = _rows_of(points.source.ids, given)[points.series]
        found[own >= 0] = len(self.names) + own[own >= 0]
        confidence[own >= 0] = 1.0
        choices = self.names.append(pd.Index(given)) if len(given) else self.names
        if (found < 0).any() and choices.dtype.kind in "iub":  # These types cannot be blank.
            choices = pd.Index(pd.Series(choices).convert_dtypes())
        return {"label": choices.array.take(found, allow_fill=True), "confidence": confidence}


def _examples(
    fitted: FittedMap, placed: Placement | None, given: pd.Series
) -> tuple[np.ndarray, np.ndarray]:
    """The encodings (series, features) to learn from, and the row of each in `given`, or -1."""
    encodings = np.empty((0, fitted.model.n_features), np.float32)
    owners = np.empty(0, int)
    matches = np.empty(0, int)
    absent = np.arange(len(given))
    if placed is not None:
        points = placed.points
        own = _rows_of(points.source.ids, given)[points.series]
        encodings = placed.encodings[points.usable]
        owners = own[points.usable]
        matches = placed.matches
        absent = np.setdiff1d(absent, own)
    index = fitted.index
    if index is not None:
        earlier = _rows_of(index.ids, given)
        earlier = np.where(np.isin(earlier, absent), earlier, -1)
        # The training series fill in the space between a few new ones.
        helping = np.setdiff1d(index.sample, matches)
        helping = np.union1d(helping, index.usable[earlier[index.usable] >= 0])
        encodings = np.vstack([encodings, index.encodings[helping]])
        owners = np.r_[owners, earlier[helping]]
        absent = np.setdiff1d(absent, earlier)
    if len(absent):
        raise InputError(
            f"labels names {len(absent):,} id(s) that are neither in the data nor fitted, such "
            f"as {given.index[absent[:1]].tolist()[0]!r}."
        )
    return encodings, owners


def has_blank_classes(column: pd.Series) -> bool:
    """Whether a column looks like classes, of which some are known and some are not."""
    known = _not_blank(column)
    measured = known.dtype.kind == "f" and bool((known % 1).any())
    return len(known) < len(column) and 2 <= known.nunique() <= MAX_CLASSES and not measured


def _not_blank(labels: pd.Series) -> pd.Series:
    labels = labels.dropna().infer_objects()
    return labels[labels.astype(str).str.strip() != ""]


def _as_series(labels: Any, panel: Panel) -> pd.Series:
    """Labels in any of the forms that `SeriesMap.classify` takes, indexed by id."""
    if isinstance(labels, str):
        labels = panel.column(labels).set_axis(panel.ids)
    if hasattr(labels, "columns"):
        labels = labels if isinstance(labels, pd.DataFrame) else labels.to_pandas()
        id_col = panel.schema.id_col
        others = ["label"] if "label" in labels else [name for name in labels if name != id_col]
        if id_col not in labels or len(others) != 1:
            raise InputError(f"A table of labels needs the columns {id_col!r} and 'label'.")
        labels = labels.drop_duplicates([id_col, *others]).set_index(id_col)[others[0]]
    if not isinstance(labels, pd.Series | Mapping):
        if np.ndim(labels) != 1 or len(labels) != len(panel):
            raise InputError(
                "labels must be a mapping or Series by id, a table of ids and labels, the name of "
                f"a column, or a label or None for each of the {len(panel):,} series."
            )
        labels = pd.Series(list(labels), panel.ids, dtype=object)
    return pd.Series(labels)


def _by_id(labels: Any, panel: Panel | None) -> pd.Series:
    """The labels that are not blank, each id once."""
    labels = _not_blank(pd.Series(labels) if panel is None else _as_series(labels, panel))
    return once_each(labels, "labels")


def _rows_of(ids: pd.Index, given: pd.Series) -> np.ndarray:
    """Ids are compared as text, so that 7 in a frame and "7" from a file agree."""
    return given.index.astype(str).get_indexer(ids.astype(str))
