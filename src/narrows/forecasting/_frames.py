"""The estimator's results as frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._arrays import Floats
from narrows.forecasting.periods import Per, Totals
from narrows.forecasting.prediction import Request


def shown(request: Request) -> Panel:
    """The series that a request's results are for: the panel's, and then any totals."""
    return request.hierarchy.with_totals(request.panel) if request.hierarchy else request.panel


def bound_name(side: str, level: float) -> str:
    """The column of an interval's "lo" or "hi" side."""
    return f"RIB-{side}-{level:g}"


def forecast_frame(request: Request, levels: Sequence[float], point: str) -> Any:
    """The frame of `Forecaster.predict`."""
    values = request.quantiles(probabilities(levels), mean=point != "median")
    return future_frame(request, named(values, levels, point))


def period_totals(forecaster: Any, h: int, df: Any, X_df: Any, per: Per) -> Totals:
    """The totals of some of the series. Unlike `predict`, it allows that all of them are blank."""
    return Totals.of(forecaster._request(h, df, X_df, 1), per)


def periods_frame(totals: Totals, levels: Sequence[float], point: str) -> Any:
    """The frame of `Forecaster.predict` with `per`."""
    panel = shown(totals.request)
    columns = {
        panel.schema.time_col: panel.timeline.clock.index(totals.spans.labels),
        **named(totals.quantiles(probabilities(levels)), levels, point),
    }
    if not totals.per.steps:  # A count of steps starts with the forecast.
        columns |= {"actual": totals.actual, "blanks": totals.blanks}
    return panel.frame(totals.spans.series, columns)


def probabilities(levels: Sequence[float]) -> Floats:
    """Those of the median, the lower bounds and the upper bounds."""
    halves = np.array(levels) / 200
    return 0.5 + np.concatenate([[0], -halves[::-1], halves])


def named(values: Floats, levels: Sequence[float], point: str) -> dict[str, Floats]:
    """The columns of `values`, which are at `probabilities`, and end with any mean."""
    lows = [bound_name("lo", level) for level in reversed(levels)]
    highs = [bound_name("hi", level) for level in levels]
    columns = dict(zip(["RIB", *lows, *highs], values, strict=False))
    if point == "mean":
        columns["RIB"] = values[-1]
    elif point == "both":
        columns["RIB-mean"] = values[-1]
    return columns


def future_frame(request: Request, columns: Mapping[str, Floats]) -> Any:
    """The id, the time, and `columns`, each (series, h)."""
    panel = shown(request)
    series = np.arange(len(panel)).repeat(request.h)
    positions = panel.lengths[:, None] + np.arange(request.h)
    flat = {name: column.ravel() for name, column in columns.items()}
    return panel.frame(series, flat, positions.ravel())


def paths_frame(request: Request, count: int) -> Any:
    """The frame of `Forecaster.simulate`, with `count` paths of each series."""
    panel = shown(request)
    h = request.h
    # The ids and times of one path are worked out once, and repeated for the others.
    series, leads = np.indices((len(panel), h)).reshape(2, -1)
    keys = panel.table(series, {}, panel.lengths[series] + leads)
    rows = np.arange(len(series)).reshape(-1, 1, h).repeat(count, axis=1).ravel()
    columns = {name: column.array.take(rows) for name, column in keys.items()}
    columns["sample_id"] = np.tile(np.arange(count).repeat(h), len(panel))
    columns["RIB"] = request.paths(count).ravel()
    return panel.native(pd.DataFrame(columns, copy=False))
