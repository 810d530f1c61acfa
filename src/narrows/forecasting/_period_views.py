"""Forecasts and backtests by period, as series that have a value for each period."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.data.time import read_times
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.periods import Per, Spans, counted
from narrows.view import Forecasts

# The most past periods that are drawn.
_PAST_PERIODS = 1_000


def by_period(
    past: Panel, per: Per, series: Ints, windows: Ints, frame: pd.DataFrame, levels: Any
) -> tuple[Panel, Forecasts]:
    """The totals of `past` followed by the periods of `frame`, and the forecasts of those.

    `series` and `windows` say whose forecast each row of `frame` is a part of.
    """
    schema = past.schema
    before = Spans.past(past, per, _PAST_PERIODS)
    labels, _ = read_times(frame[schema.time_col])
    truth = frame.get(schema.targets[0], np.full(len(frame), np.nan))
    keys = np.rec.fromarrays([np.append(before.series, series), np.append(before.labels, labels)])
    periods, rows = np.unique(keys, return_inverse=True)
    values = np.empty(len(periods))
    values[rows] = np.append(before.totals(counted(past)[0]), truth)
    offsets = np.searchsorted(periods["f0"], np.arange(len(past) + 1))
    panel = replace(
        past,
        values=values[:, None],
        offsets=offsets,
        times=periods["f1"].copy(),
        covariates={},
        quantity=f"{past.quantity or schema.targets[0]} per {per}",
    )
    positions = rows[len(before.series) :] - offsets[series]
    origins = pd.Series(positions).groupby([series, windows]).transform("min").to_numpy()
    return panel, laid_out(series, origins, positions - origins, frame, levels)


def laid_out(
    series: Ints, origins: Ints, leads: Ints, frame: pd.DataFrame, levels: Any
) -> Forecasts:
    """A forecast for each series and origin, blank at the leads for which `frame` has no row."""
    keys, forecast = np.unique(np.c_[series, origins], axis=0, return_inverse=True)

    def dense(column: pd.Series) -> Floats:
        values = np.full((len(keys), leads.max() + 1), np.nan)
        values[forecast, leads] = column
        return values

    columns = {name: dense(frame[name]) for name in frame if str(name).startswith("RIB")}
    forecasts = Forecasts.from_columns(keys[:, 0], keys[:, 1], columns, "RIB", levels)
    return replace(forecasts, naive=dense(frame["_naive"])) if "_naive" in frame else forecasts
