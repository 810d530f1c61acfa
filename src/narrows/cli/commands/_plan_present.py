"""The forecasts of the planner's sheet, which start at one time for all series."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.cli.commands._forecast_table import ForecastTable
from narrows.data import InputError, NarrowsWarning, Panel
from narrows.forecasting.periods import Lagging, Per, Spans
from narrows.io.options import listing

# Series that end far apart would take this many blanks to reach the present.
_MOST_BLANKS = 50_000_000


class Present(NamedTuple):
    """A panel, its ``series``, ``ds``, ``RIB-mean`` and any ``actual``, and what to say of them."""

    panel: Panel
    means: pd.DataFrame
    remarks: list[str]


def at_present(table: pd.DataFrame, panel: Panel, job: ForecastTable) -> Present:
    """As under a hierarchy, a late series is forecast across its gap, and an ended one is 0."""
    means = _means(table, panel)
    lagging = Lagging.of(panel)
    is_late = (lagging.steps > 0) & ~lagging.ended
    if not (is_late | lagging.ended).any() or lagging.steps.sum() > _MOST_BLANKS:
        return Present(panel, means, [])
    panel = lagging.caught_up()
    parts = [means[~(is_late | lagging.ended)[means["series"]]]]
    remarks = []
    if lagging.ended.any():
        parts.append(_zeros(panel, np.flatnonzero(lagging.ended), job))
        remarks.append(f"Ended, and so 0: {listing(panel.ids[lagging.ended].tolist(), 3)}.")
    if is_late.any():
        names = listing(panel.ids[is_late].tolist(), 3)
        try:
            with warnings.catch_warnings(action="ignore", category=NarrowsWarning):
                parts.append(_means(job.table(panel.take(is_late)), panel))
            remarks.append(f"Late, and here forecast from the same time as the rest: {names}.")
        except InputError:  # Their future covariates end too soon.
            parts.append(_zeros(panel, np.flatnonzero(is_late), job).assign(**{"RIB-mean": np.nan}))
            remarks.append(f"Late, and forecast only on the first sheet: {names}.")
    return Present(panel, pd.concat(parts).sort_values("series", kind="stable"), remarks)


def _means(table: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    series = panel.ids.astype(str).get_indexer(table["unique_id"].astype(str))
    return table.filter(["ds", "RIB-mean", "actual"]).assign(series=series)[series >= 0]


def _zeros(panel: Panel, series: NDArray, job: ForecastTable) -> pd.DataFrame:
    """The rows of series that will sell no more."""
    own = panel.take(series)
    periods = Spans.ahead(own, job.per or Per(steps=1), job.h)
    actual, _ = periods.recorded(own)
    columns = {"ds": own.timeline.clock.index(periods.labels), "RIB-mean": actual, "actual": actual}
    return pd.DataFrame(columns).assign(series=series[periods.series])
