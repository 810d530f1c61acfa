"""From the user's table of events to the model's, and back."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import InputError, NarrowsWarning, Panel
from narrows.forecasting._arrays import Floats
from narrows.forecasting.days import as_dates, days_of
from narrows.forecasting.events._selectors import header_of, selectors_of
from narrows.forecasting.events._steps import DAY, Stretches, has_whole_days
from narrows.forecasting.events._table import EventTable
from narrows.io import ReadOptions
from narrows.io.events import read_events
from narrows.io.options import listing

# Seconds by which an end that has a time of day is moved, so that it includes that instant.
_INSTANT = 2**-16


class UnknownSeriesWarning(NarrowsWarning):
    """Some events are for series that the data lack."""


def event_table(source: Any, panel: Panel) -> EventTable:
    """The events of a frame or a file, for series that are like those of `panel`."""
    if source is None:
        return EventTable()
    options = ReadOptions(
        time_format="number" if panel.timeline.clock.numeric else None,
        timezone=panel.timeline.clock.zone,
        usual=panel.reading,
    )
    given = read_events(source, options)
    if given.empty:
        return EventTable()
    selectors = selectors_of(given.iloc[:, 3:], panel)
    codes, _ = pd.factorize(given["event"].str.casefold().str.split().str.join(" "))
    starts, stops = _stretches(given["start"], given["end"], panel)
    rows = pd.DataFrame({k: one.values for k, one in enumerate(selectors)})
    rows = rows.assign(event=codes, start=starts, stop=stops, open_ended=given["end"].isna())
    rows = _joined(rows, panel.timeline.stride if panel.timeline.clock.numeric else 0)
    table = EventTable(
        times=_kind_of_times(given["start"].dtype),
        names=tuple(given["event"].groupby(codes).first()),
        full_lengths=tuple(_full_lengths(rows, panel).tolist()),
        events=tuple(rows["event"].tolist()),
        starts=tuple(rows["start"].tolist()),
        stops=tuple(rows["stop"].tolist()),
        open_ended=tuple(rows["open_ended"].tolist()),
        selectors=tuple(replace(one, values=tuple(rows[k])) for k, one in enumerate(selectors)),
    )
    _warn_of_unknown_series(table, panel)
    return table


def event_frame(table: EventTable, id_col: str) -> pd.DataFrame | None:
    """A frame that `event_table` reads as `table`."""
    if not table:
        return None
    rows = table.rows
    starts = rows["start"]
    ends = rows["stop"]
    if table.times != "numbers":
        is_whole_day = (ends % DAY == 0) & (table.times == "dates")
        ends = ends - np.where(is_whole_day, DAY, _INSTANT)
        starts, ends = ((times * 1e6).round().astype(np.int64) for times in (starts, ends))
        dtype = "M8[us]" if table.times == "dates" else "m8[us]"
        starts, ends = (times.astype(dtype) for times in (starts, ends))
    columns = {
        "event": [table.names[event] for event in table.events],
        "start": starts,
        "end": ends.where(~rows["open_ended"]),
    }
    return pd.DataFrame(columns | {header_of(one, id_col): one.values for one in table.selectors})


def _kind_of_times(dtype: Any) -> str:
    return {"M": "dates", "m": "durations"}.get(dtype.kind, "numbers")


def _stretches(starts: pd.Series, ends: pd.Series, panel: Panel) -> Stretches:
    """An end is included, and one with no time of day includes all its day."""
    ours = _kind_of_times(np.dtype(panel.timeline.clock.dtype))
    if (theirs := _kind_of_times(starts.dtype)) != ours:
        raise InputError(f"The times in events= are {theirs}, but the series' are {ours}.")
    ends = ends.fillna(starts)
    if ours == "numbers":
        return Stretches(starts.to_numpy(np.float64), ends.to_numpy(np.float64))
    first, last = (
        times.dt.as_unit("us").to_numpy().view(np.int64) / 1e6 for times in (starts, ends)
    )
    if has_whole_days(panel):
        return Stretches(first // DAY * DAY, last // DAY * DAY + DAY)
    # From 22:00 to 00:00 is two hours, and not 26.
    runs_to_midnight = (first % DAY > 0) & (last > first) & (last - first < DAY)
    is_date = (last % DAY == 0) & ~runs_to_midnight & panel.dated
    return Stretches(first, last + np.where(is_date, DAY, _INSTANT))


def _joined(rows: pd.DataFrame, gap: float) -> pd.DataFrame:
    """Rows of one event and series that overlap or adjoin are one occurrence."""
    keys = list(rows.columns.drop(["start", "stop", "open_ended"]))
    rows = rows.sort_values([*keys, "start", "stop"])
    alike = rows.groupby(keys).ngroup()
    reached = rows["stop"].groupby(alike).cummax().groupby(alike).shift()
    occurrences = (~(rows["start"] <= reached + gap)).cumsum()
    how = dict.fromkeys([*keys, "start"], "first") | {"stop": "max", "open_ended": "last"}
    return rows.groupby(occurrences).agg(how)


def _full_lengths(rows: pd.DataFrame, panel: Panel) -> Floats:
    """Each event's longest occurrence. One that is dated as the steps are means whole steps."""
    if not has_whole_days(panel):
        return np.zeros(rows["event"].nunique())
    days = (rows[["start", "stop"]].to_numpy() // DAY).astype(np.int64) - [0, 1]
    first = np.zeros(1, np.int64)
    if panel.step.kind == "month":
        dates = as_dates(days.ravel())
        is_stamp = dates.is_month_start if panel.stamps(0, 0)[0].day == 1 else dates.is_month_end
        on_stamps = is_stamp.reshape(-1, 2).all(axis=1)
    else:
        on_stamps = ((days - days_of(panel, first, first).starts) % panel.step.size == 0).all(
            axis=1
        )
    lengths = pd.DataFrame({"length": rows["stop"] - rows["start"], "on_stamps": on_stamps})
    by_event = lengths.groupby(rows["event"])
    return np.where(by_event["on_stamps"].all(), DAY, by_event["length"].max())


def _warn_of_unknown_series(table: EventTable, panel: Panel) -> None:
    if not table.selectors:
        return
    named = pd.DataFrame([one.values for one in table.selectors]).T
    unknown = named[~named.index.isin(table.matched_rows(panel))].drop_duplicates()
    if len(unknown):
        labels = ["/".join(filter(None, row)) for row in unknown.to_numpy()]
        warnings.warn(
            f"events= names series that the data lack: {listing(labels, 3)}. Those rows have no "
            f"effect. The data have {listing(panel.ids.tolist(), 3)}.",
            UnknownSeriesWarning,
            stacklevel=4,
        )
