"""What a map can be coloured by: the data's columns, and the map's own answers."""

from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.view import color_columns


class Colors(NamedTuple):
    """The `columns`, with a row for each point, and the names of some. None is for novelty."""

    columns: pd.DataFrame
    chosen: str | None
    cluster: str
    severity: str


def colors(
    known: pd.DataFrame,
    others: pd.Index | None,
    color: Any,
    labels: pd.DataFrame | None,
    cluster: NDArray | None,
    severity: NDArray | None = None,
) -> Colors:
    """The columns of `color_columns`, and those that the map found.

    Without `color`, the first of these is chosen: the labels, the clusters if there are several,
    and the severity if there is an alert.
    """
    found = {} if labels is None else {str(name): labels[name] for name in labels}
    defaults = list(found)[:1]
    taken = [*known, *found, getattr(color, "name", None)]
    cluster_name = _free_name("cluster", taken)
    severity_name = _free_name("severity", taken)
    if cluster is not None:
        categories = pd.Categorical.from_codes(cluster, pd.RangeIndex(cluster.max() + 1))
        found[cluster_name] = pd.Series(categories)
        if cluster.max() > 0:
            defaults.append(cluster_name)
    if severity is not None:
        found[severity_name] = pd.Series(severity)
        if np.any(severity > 1):
            defaults.append(severity_name)
    if color is None and defaults:
        color = defaults[0]
    return Colors(*color_columns(known, color, others, found), cluster_name, severity_name)


def _free_name(name: str, taken: Container[Any]) -> str:
    return f"{name} (of the map)" if name in taken else name
