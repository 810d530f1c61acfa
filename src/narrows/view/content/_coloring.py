"""What a user gives as ``color=``, joined to the points of a map."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import InputError, once_each
from narrows.view.content._text import text


def color_columns(
    known: pd.DataFrame, color: Any, others: pd.Index | None, found: Mapping[str, pd.Series]
) -> tuple[pd.DataFrame, str | None]:
    """The columns to colour by, with a row for each point, and the chosen one (None for novelty).

    Parameters
    ----------
    known
        What the data holds for each point, indexed by id. Windows repeat their recording's id.
    color
        The name of a column, "novelty", labels in order, or a Series or mapping by id.
    others
        The ids of further points, of which nothing is known.
    found
        More columns, by position among all points. They replace any of the same name.
    """
    own = pd.Index(text(known.index))
    ids = own if others is None else own.append(pd.Index(text(others)))
    columns = _padded(known.rename(columns=str), np.arange(len(ids)))
    columns = columns.assign(**found)
    if isinstance(color, str) and color in columns:
        return columns, color
    if color is None or (isinstance(color, str) and color == "novelty"):
        return columns, None
    if isinstance(color, str):
        raise InputError(
            f"Cannot colour by {color!r}. Give one of {['novelty', *columns]} (the columns with "
            "one value for each series, where data is passed), or labels by id or in order."
        )
    name = str(getattr(color, "name", None) or "label")
    if isinstance(color, Mapping):
        color = pd.Series(list(color.values()), pd.Index(text(color)), object).infer_objects()
    if isinstance(color, pd.Series) and _has_ids(color, own):
        labels = _by_id(color, ids)
    else:
        labels = _padded(_in_order(color, own), np.arange(len(ids)))
    return columns.assign(**{name: labels}), name


def _padded(table: Any, rows: np.ndarray) -> Any:
    """Rows by position, blank where there is none, without turning whole numbers into floats."""
    exact = table.reset_index(drop=True).convert_dtypes()
    return exact.reindex(rows).reset_index(drop=True)


def _has_ids(labels: pd.Series, ids: pd.Index) -> bool:
    """An index that pandas made up is no list of ids, unless it is exactly these."""
    made_up = labels.index.name is None and labels.index.equals(pd.RangeIndex(len(labels)))
    return not made_up or set(text(labels.index)) == set(ids)


def _by_id(labels: pd.Series, ids: pd.Index) -> pd.Series:
    labels = once_each(labels, "color=")
    rows = pd.Index(text(labels.index)).get_indexer(ids)
    if (rows < 0).all():
        raise InputError(
            f"color= has no label for any id here, such as {ids[0]!r}. Index it by id, or pass an "
            "array in the order of the series."
        )
    return _padded(labels, rows)


def _in_order(color: Any, ids: pd.Index) -> pd.Series:
    """One label for each point or, for windows, for each recording."""
    series, names = pd.factorize(ids)
    if np.shape(color) not in ((len(ids),), (len(names),)):
        raise InputError(
            f"color= has shape {np.shape(color)}, but there are {len(names):,} series. Give one "
            "label for each, or the name of a column."
        )
    labels = color if isinstance(color, pd.Series) else pd.Series(list(color), dtype=object)
    return labels.infer_objects().iloc[series if len(labels) == len(names) else slice(None)]
