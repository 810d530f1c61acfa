"""From the labels that a user gives for a few series to a label for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from narrows.compute import serial_blas
from narrows.data import InputError, Panel
from narrows.mapping._fitted import FittedMap
from narrows.mapping._points import Placement
from narrows.mapping.analysis import spread_labels

MAX_CLASSES = 300


def classify(fitted: FittedMap, placed: Placement, labels: Any) -> dict[str, Any]:
    """The columns ``label`` and ``confidence``, with a row for each placed point.

    A labelled id is sought among those points, and else among the fitted ones.
    """
    points, index = placed.points, fitted.index
    given = _by_id(labels, points.source)
    codes, names = pd.factorize(given, sort=False)
    ids, rows = points.source.ids[points.series], points.usable
    own = _rows_of(ids, given.index)
    encodings, owners = placed.encodings[rows], own[rows]
    strange = np.setdiff1d(np.arange(len(given)), own)
    if index is not None:
        earlier = np.where(np.isin(at := _rows_of(index.ids, given.index), strange), at, -1)
        # The training series fill in the space between a few new ones.
        helping = np.setdiff1d(index.sample, placed.matches)
        helping = np.union1d(helping, index.usable[earlier[index.usable] >= 0])
        encodings = np.vstack([encodings, index.encodings[helping]])
        owners, strange = np.r_[owners, earlier[helping]], np.setdiff1d(strange, earlier)
    if len(strange):
        raise InputError(
            f"labels names {len(strange):,} id(s) that are neither in the data nor fitted, such "
            f"as {given.index[strange[:1]].tolist()[0]!r}."
        )
    present, classes = np.unique(codes[owners[owners >= 0]], return_inverse=True)
    if not 2 <= len(present) <= MAX_CLASSES:
        raise InputError(
            f"labels must name 2 to {MAX_CLASSES} classes among the series that can be placed, "
            f"and names {len(present):,}."
        )
    known = np.full(len(owners), -1)
    known[owners >= 0] = classes
    with serial_blas():
        best, chance = spread_labels(fitted.model.project(encodings), known, owners)
    # A series that cannot be placed keeps any label that it was given.
    found, confidence = np.where(own >= 0, codes[own], -1), np.where(own >= 0, 1.0, np.nan)
    found[rows], confidence[rows] = present[best[: len(rows)]], chance[: len(rows)]
    label = names.take(found) if found.min() >= 0 else pd.array(names).take(found, allow_fill=True)
    return {"label": label, "confidence": confidence}


def _by_id(labels: Any, panel: Panel) -> pd.Series:
    """The labels that are not blank, indexed by id."""
    if isinstance(labels, str):
        labels = panel.column(labels).set_axis(panel.ids)
    if hasattr(labels, "columns"):
        labels, id_col = (
            labels if isinstance(labels, pd.DataFrame) else labels.to_pandas(),
            panel.schema.id_col,
        )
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
    labels = pd.Series(labels).dropna().infer_objects()
    labels = labels[labels.astype(str).str.strip() != ""]
    pairs = pd.DataFrame({"id": labels.index.astype(str), "label": labels.array})
    labels = labels[~pairs.duplicated().to_numpy()]
    if len(twice := labels.index[labels.index.astype(str).duplicated()]):
        raise InputError(f"labels gives the id {twice.tolist()[0]!r} two different labels.")
    return labels


def _rows_of(ids: pd.Index, labelled: pd.Index) -> np.ndarray:
    """Ids are compared as text, so that 7 in a frame and "7" from a file agree."""
    return labelled.astype(str).get_indexer(ids.astype(str))
