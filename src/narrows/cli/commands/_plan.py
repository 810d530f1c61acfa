"""The planner's sheet of a workbook of forecasts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from narrows.cli._terminal import say
from narrows.cli.commands._forecast_table import ForecastTable
from narrows.cli.commands._plan_present import at_present
from narrows.data import Panel
from narrows.data.time import read_times
from narrows.forecasting import Hierarchy
from narrows.forecasting.periods import Per, Spans, counted, without_lost_rows
from narrows.io import MOST_PERIODS, Plan

# The past periods that stand before the forecasts.
_RECENT = 7
# Series that end far apart have few periods in common, and would fill this many cells with blanks.
_MOST_CELLS = 10_000_000


class _Cells(NamedTuple):
    """Values (rows, columns), and which of them are forecasts, or lack some of their parts."""

    values: NDArray[np.float64]
    is_forecast: NDArray[np.bool_]
    is_partial: NDArray[np.bool_]


def plan_of(table: pd.DataFrame, panel: Panel, job: ForecastTable, title: str) -> Plan | None:
    """The means of a `table` of forecasts beside the past of `panel`, if a sheet can hold them."""
    per = job.per
    panel, own, remarks = at_present(table, panel, job)
    series = own["series"].to_numpy()
    labels, _ = read_times(own["ds"])
    period = per or Per(steps=1)
    times, first_shown = _columns(panel, period, series, labels)
    if len(times) > MOST_PERIODS or len(times) * len(panel) > _MOST_CELLS:
        say(f"The workbook has only the long table: {len(times):,} periods are too many to lay out")
        return None
    recorded = without_lost_rows(counted(panel)[0], job.model.model_.builder)
    cells = _past(recorded, period, times)
    cells.values[series, times.searchsorted(labels)] = own["RIB-mean"]
    cells.is_forecast[series, times.searchsorted(labels)] = True
    so_far = np.bincount(series, own["actual"]) if per and per.offset else np.zeros(len(panel))
    cells, sums = _with_row_sums(cells, so_far)
    keys, members = _keys_and_totals(table, panel)
    cells = _Cells._make(map(np.vstack, zip(_totals(cells, members), cells, strict=True)))
    note = "Forecasts are means, so they add up. Their intervals are on the first sheet."
    for remark in remarks:
        say(f"On the sheet plan: {remark}")
        note += f" {remark}"
    if (cells.is_partial & ~np.isnan(cells.values)).any():
        note += " A sum in italics lacks some of its values."
    title = f"{title}: {panel.quantity or 'forecast'}" + (f" per {per}" if per else "")
    stamps = panel.timeline.clock.index(times)
    return Plan(title, note, keys, members.shape[0], stamps, sums, *cells, first_shown)


def _columns(panel: Panel, per: Per, series: NDArray, labels: NDArray) -> tuple[NDArray, int]:
    """Every period that is forecast, and the recent past of most series, with where that starts."""
    firsts = labels[np.searchsorted(series, np.arange(len(panel)))]
    usual = pd.Series(firsts).mode().iloc[-1]
    longest = np.where(firsts == usual, panel.lengths, -1).argmax()
    recent = Spans.past(panel.take([longest]), per, _RECENT).labels
    times = np.union1d(recent, labels)
    return times, int(times.searchsorted(recent.min(initial=usual)))


def _past(panel: Panel, per: Per, times: NDArray) -> _Cells:
    """The sum of each series' values in each of the past periods among `times`."""
    past = Spans.past(panel, per, len(times))
    past = past.take(np.isin(past.labels, times))
    sums, blanks = past.recorded(panel)
    shape = len(panel), len(times)
    cells = _Cells(np.full(shape, np.nan), np.zeros(shape, bool), np.zeros(shape, bool))
    places = past.series, times.searchsorted(past.labels)
    cells.values[places] = np.where(blanks < past.stops - past.starts, sums, np.nan)
    cells.is_partial[places] = blanks > 0
    return cells


def _with_row_sums(cells: _Cells, so_far: NDArray) -> tuple[_Cells, list[str]]:
    """With a column for the total of the periods forecast, and any for its part that is actual."""
    forecasts = np.where(cells.is_forecast, cells.values, 0)
    is_blank = np.isnan(forecasts)
    total = np.where((cells.is_forecast & ~is_blank).any(axis=1), np.nansum(forecasts, 1), np.nan)
    lacks_some = is_blank.any(axis=1)
    no = np.zeros(len(total), bool)
    added = {"Total": (total, ~no, lacks_some)}
    if so_far.any():
        added["So far"] = (np.where(lacks_some, np.nan, so_far), no, no)
    return _Cells(*map(np.column_stack, zip(cells, *added.values(), strict=True))), list(added)


def _keys_and_totals(table: pd.DataFrame, panel: Panel) -> tuple[pd.DataFrame, sparse.csr_array]:
    """What names each total and then each series, and which series (totals, series) they hold."""
    keys = table.loc[:, :"ds"].iloc[:, :-1].drop_duplicates("unique_id").astype(object)
    keys = keys.rename(columns={"unique_id": "Series"}).reset_index(drop=True)
    if panel.schema.hierarchy is not None:
        members = Hierarchy.of(panel, panel.schema.groupings).sums
        return pd.concat([keys[len(panel) :], keys[: len(panel)]]), members
    if len(panel) == 1:
        return keys, sparse.csr_array((0, 1))
    keys = keys.reindex(range(-1, len(keys)))
    keys.iloc[0, 0] = "All series"
    return keys, sparse.csr_array(np.ones((1, len(panel))))


def _totals(cells: _Cells, members: sparse.csr_array) -> _Cells:
    """The sums of the series' own cells, so that they add up to what the sheet shows."""
    is_blank = np.isnan(cells.values)

    def in_any(marks: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return members @ marks.astype(float) > 0

    sums = np.where(in_any(~is_blank), members @ np.where(is_blank, 0, cells.values), np.nan)
    return _Cells(sums, in_any(cells.is_forecast), in_any(cells.is_partial | is_blank))
