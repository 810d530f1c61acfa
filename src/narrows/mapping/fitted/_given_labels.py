"""The labels that a user gives, in any of their forms, as a Series by id."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, Panel, once_each

#: The classifier's time grows as the cube of this.
MAX_CLASSES = 1_000


def by_id(labels: Any, panel: Panel | None, id_col: str) -> pd.Series:
    """The labels that are not blank, each id once. Without a `panel`, they must name their ids."""
    return once_each(not_blank(_as_series(labels, panel, id_col)), "labels")


def not_blank(labels: pd.Series) -> pd.Series:
    labels = labels.dropna().infer_objects()
    return labels[labels.astype(str).str.strip() != ""]


def rows_of(ids: pd.Index, given: pd.Series) -> NDArray:
    """Where each of `ids` is in `given`, or -1. As text, 7 in a frame and "7" from a file agree."""
    return given.index.astype(str).get_indexer(ids.astype(str))


def as_classes(labels: pd.Series) -> tuple[NDArray, pd.Index]:
    """A number for each label, and the label of each number. Labels, too, are compared as text."""
    codes, _ = pd.factorize(labels.map(_text))
    names = pd.Index(labels.iloc[np.unique(codes, return_index=True)[1]], tupleize_cols=False)
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"labels must name 2 to {MAX_CLASSES:,} classes among the series that can be placed, "
            f"and names {len(names):,}."
        )
    return codes, names


def _text(label: Any) -> str:
    """A column with blanks holds its whole numbers as floats."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _as_series(labels: Any, panel: Panel | None, id_col: str) -> pd.Series:
    if hasattr(labels, "columns"):
        labels = labels if isinstance(labels, pd.DataFrame) else labels.to_pandas()
        others = ["label"] if "label" in labels else [name for name in labels if name != id_col]
        if id_col not in labels or len(others) != 1:
            raise InputError(f"A table of labels needs the columns {id_col!r} and 'label'.")
        return labels.drop_duplicates([id_col, *others]).set_index(id_col)[others[0]]
    if isinstance(labels, pd.Series | Mapping):
        return pd.Series(labels)
    by_name = "labels must be a mapping or Series by id, a table of ids and labels"
    if panel is None:
        raise InputError(f"{by_name}, or a label or None for each fitted series.")
    if isinstance(labels, str):
        return panel.column(labels).set_axis(panel.ids)
    if np.ndim(labels) != 1 or len(labels) != len(panel):
        raise InputError(
            f"{by_name}, the name of a column, or a label or None for each of the "
            f"{len(panel):,} series."
        )
    return pd.Series(list(labels), panel.ids, dtype=object)


def for_fitted(labels: Any, ids: pd.Index, usable: NDArray, id_col: str) -> pd.Series:
    """Checked labels for the fitted points `ids`, under the name of their column."""
    series = ids.unique()
    if isinstance(labels, list | tuple | np.ndarray) and np.shape(labels) == (len(series),):
        labels = pd.Series(list(labels), series, dtype=object)
    given = by_id(labels, None, id_col)
    rows = rows_of(ids, given)
    refuse_absent(given, np.setdiff1d(np.arange(len(given)), rows), "were not fitted")
    as_classes(given.iloc[np.setdiff1d(rows[usable], -1)])
    named = isinstance(given.name, str) and given.name != id_col
    return given if named else given.rename("label")


def refuse_absent(given: pd.Series, rows: NDArray, where: str) -> None:
    if len(rows):
        raise InputError(
            f"labels names {len(rows):,} id(s) that {where}, such as "
            f"{given.index[rows[:1]].tolist()[0]!r}."
        )
