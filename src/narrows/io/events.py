"""A table of named stretches of time, from a file or a frame."""

import re
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from narrows.errors import InputError
from narrows.io._blame import blaming
from narrows.io._find import find_files, format_of, series_names
from narrows.io._load import LoadedFiles
from narrows.io.cells import TEXT, as_frame, is_text, kind_of_cell, refuse
from narrows.io.escape import unescape
from narrows.io.inference.time import to_times
from narrows.io.names import matching
from narrows.io.options import ReadOptions, listing
from narrows.io.table import Report, stack

# What each column may be called, as patterns over plain names. An earlier one wins.
_HEADERS = {
    "event": ("event", "events|eventname", "name"),
    "start": ("start", "(start|begin|from|first)s?(date|day|time)?|date(from|start)", "date|ds"),
    "end": ("end", "(end|stop|until|to|last|through)s?(date|day|time)?|date(to|end)"),
}
# A date such as 01/02/2024. With points between its numbers, no one puts the month first.
_EITHER_ORDER = r"\d\d?[-/]\d\d?[-/]\d"
# The cells of one column are read apart if they differ in any of these.
_SPELLING_MARKS = (r"^\d{4}", ":", r":\d\d:", r"[A-Za-z]{3}", r":.*(?:Z|[-+]\d)")


def read_events(source: Any, options: ReadOptions) -> pd.DataFrame:
    """The columns event, start and end, and then any others as text, in which "" is a blank.

    Times are those of a wall clock, in the zone of `options` if it has one. An end may be blank.
    """
    is_path = isinstance(source, str | PathLike)
    cells = _from_files(source, options) if is_path else _from_frame(source)
    with blaming([source if is_path else "events="]):
        cells = _with_headers(cells.dropna(how="all"))
        table = pd.DataFrame({name: _as_text(cells[name]) for name in cells}, cells.index)
        if (is_unnamed := table["event"] == "").any():
            refuse(cells["event"], is_unnamed, "does not name the event. Give each row a name.")
        if table.empty:
            return table
        return table.assign(**_times(cells, options)).reset_index(drop=True)


def _from_files(paths: Any, options: ReadOptions) -> pd.DataFrame:
    files = find_files(paths)
    named = dict(zip(series_names(files), files, strict=True))
    attempts = [ReadOptions(encoding=options.encoding)]
    if format_of(files[0]) == "workbook":  # It may hold the series too.
        attempts[:0] = [ReadOptions(sheet=sheet) for sheet in ("events", "Events")]
    for attempt in attempts[:-1]:
        with suppress(InputError):
            return _cells(LoadedFiles(named, attempt, Report()))
    return _cells(LoadedFiles(named, attempts[-1], Report()))


def _cells(loaded: LoadedFiles) -> pd.DataFrame:
    if loaded.frames:
        raise InputError("events= takes a table, such as a CSV file or a workbook.")
    if not loaded.tables:
        return pd.DataFrame(columns=list(_HEADERS))
    return pd.concat([as_frame(table.cells) for table in stack(loaded.tables)], ignore_index=True)


def _from_frame(source: Any) -> pd.DataFrame:
    import narwhals as nw

    table = nw.from_native(source, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if not isinstance(table, nw.DataFrame):
        raise InputError(
            "events= must be a frame, or the path of a file, with the columns event, start and "
            f"end, not a {type(source).__name__}."
        )
    frame = table.to_pandas()
    return frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)


def _with_headers(cells: pd.DataFrame) -> pd.DataFrame:
    """The table with its three columns first, under their own names."""
    found = {role: matching(cells, *patterns) for role, patterns in _HEADERS.items()}
    if not (found["event"] and found["start"]):
        raise InputError(
            f"it needs the columns event, start and end, and has {listing(list(cells))}."
        )
    cells = cells.rename(columns={names[0]: role for role, names in found.items() if names})
    if not found["end"]:
        cells = cells.assign(end=cells["start"])
    return cells[[*_HEADERS, *cells.columns.difference(list(_HEADERS), sort=False)]]


def _as_text(column: pd.Series) -> pd.Series:
    return (
        unescape(column.astype(object).astype(str).astype(TEXT))
        .str.strip()
        .where(column.notna(), "")
    )


def _times(cells: pd.DataFrame, options: ReadOptions) -> dict[str, pd.Series]:
    """The starts and the ends. Events lie at any intervals, so those cannot show a spelling."""
    text = pd.concat([_as_text(cells["start"]), _as_text(cells["end"])])
    unclear = text[text.str.match(_EITHER_ORDER)]
    if options.dayfirst is not None or unclear.empty:
        return _read_both(cells, replace(options, dayfirst=options.dayfirst is not False))
    readings = {}
    for dayfirst in (True, False):
        with suppress(InputError):
            readings[dayfirst] = _read_both(cells, replace(options, dayfirst=dayfirst))
    if len(readings) < 2 or pd.DataFrame(readings[True]).equals(pd.DataFrame(readings[False])):
        return _read_both(cells, replace(options, dayfirst=False not in readings))
    if usual := re.match("%([dm]).%[dm]", (options.usual or {}).get("time_format") or ""):
        return readings[usual[1] == "d"]
    raise InputError(
        f"{unclear.iloc[0]!r} could have the day or the month first. Write the dates as "
        "2024-12-31, or give the command --dayfirst or --monthfirst."
    )


def _read_both(cells: pd.DataFrame, options: ReadOptions) -> dict[str, pd.Series]:
    starts = _read_column(cells["start"], options)
    if len(starts) < len(cells):
        is_blank = pd.Series(~cells.index.isin(starts.index))
        refuse(cells["start"], is_blank, "is not a time. Give each event a start.")
    ends = _read_column(cells["end"], options)
    ends = (ends if len(ends) else starts[:0]).reindex(cells.index)
    if (starts.dtype.kind == "M") != (ends.dtype.kind == "M"):
        raise InputError("one of the columns start and end holds dates, and the other does not.")
    latest_starts = starts
    if starts.dtype.kind == "M":  # An end with no time of day includes all its day.
        latest_starts = starts.where(ends != ends.dt.normalize(), starts.dt.normalize())
    if (is_reversed := ends < latest_starts).any():
        refuse(cells["end"], is_reversed, "is before the event's start. Correct that row.")
    return {"start": starts, "end": ends}


def _read_column(column: pd.Series, options: ReadOptions) -> pd.Series:
    """The times of the cells that are not blank. A table that is typed by hand mixes spellings."""
    column = column.dropna()
    if column.dtype.kind not in "iufmM":
        column = _as_text(column).astype(TEXT)
        column = column[column.map(kind_of_cell) != "blank"]
    if column.empty:
        return column
    marks = [column.str.contains(mark) for mark in _SPELLING_MARKS] if is_text(column) else []
    parts = [part for _, part in column.groupby(marks)] if marks else [column]
    afresh = replace(options, usual=None)
    times = [_on_wall_clock(to_times(part, afresh)[0], options.timezone) for part in parts]
    if len({part.dtype.kind for part in times}) > 1:
        raise InputError(f"column {column.name!r} holds both dates and numbers. Write dates only.")
    return pd.concat(times).sort_index()


def _on_wall_clock(times: pd.Series, zone: str | None) -> pd.Series:
    """Times that are all at midnight are dates, whatever their zone."""
    if times.dtype.kind != "M":
        return times
    if times.dt.tz is not None and zone is not None and (times != times.dt.normalize()).any():
        times = times.dt.tz_convert(zone)
    return times.dt.tz_localize(None).dt.as_unit("us")
