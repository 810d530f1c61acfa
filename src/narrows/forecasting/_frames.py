"""The estimator's results as frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._arrays import Floats
from narrows.forecasting.prediction import Request


def shown(request: Request) -> Panel:
    """The series that a request's results are for: the panel's, and then any totals."""
    return request.hierarchy.with_totals(request.panel) if request.hierarchy else request.panel


def bound_name(side: str, level: float) -> str:
    """The column of an interval's "lo" or "hi" side."""
    return f"RIB-{side}-{level:g}"


def forecast_frame(request: Request, levels: Sequence[float], point: str) -> Any:
    bounds = {bound_name("lo", k): 0.5 - k / 200 for k in reversed(levels)}
    bounds |= {bound_name("hi", k): 0.5 + k / 200 for k in levels}
    values = request.quantiles(np.array([0.5, *bounds.values()]), mean=point != "median")
    columns = dict(zip(["RIB", *bounds, "RIB-mean"], values, strict=False))
    if point == "mean":
        columns["RIB"] = columns.pop("RIB-mean")
    return future_frame(request, columns)


def future_frame(request: Request, columns: Mapping[str, Floats]) -> Any:
    """The id, the time, and `columns`, each (series, h)."""
    panel, h = shown(request), request.h
    positions, flat = (
        panel.lengths[:, None] + np.arange(h),
        {k: c.ravel() for k, c in columns.items()},
    )
    return panel.frame(np.arange(len(panel)).repeat(h), flat, positions.ravel())


def paths_frame(request: Request, count: int) -> Any:
    panel, h, paths = shown(request), request.h, request.paths(count)
    # The ids and times of one path are worked out once, and repeated for the others.
    series, leads = np.indices((len(panel), h)).reshape(2, -1)
    rows = np.arange(len(series)).reshape(-1, 1, h).repeat(count, axis=1).ravel()
    keys = panel.table(series, {}, panel.lengths[series] + leads)
    columns = {name: column.array.take(rows) for name, column in keys.items()}
    columns["sample_id"] = np.tile(np.arange(count).repeat(h), len(panel))
    return panel.native(pd.DataFrame({**columns, "RIB": paths.ravel()}, copy=False))
