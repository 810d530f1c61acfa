"""Tables whose time runs down: the long and the wide layout."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, has_blanks
from narrows.io.facts import Facts, LongFrame, source_of
from narrows.io.inference._columns import Columns, free_name, joined
from narrows.io.inference._files import dates_join, named_as_parts
from narrows.io.inference._ids import find_ids
from narrows.io.inference._steps import step_values
from narrows.io.inference._values import find_band, find_unnamed_error, find_values
from narrows.io.inference.time import Times, build_time, in_order
from narrows.io.names import FILE, matching
from narrows.io.options import ReadOptions, listing
from narrows.io.results import FORECAST
from narrows.ragged import Ints

# A few repeated times in a wide table are slips. More than this share mean that a column which was
# taken for a series names series, or that rows are events.
_MOST_REPEATS = 0.25
# More columns than this are converted at once, and a warning no longer says which it is about.
_MANY_SERIES = 100
# Where a day or a year ends shows in this many first rows.
_ORDERED_ROWS = 20_000


def read_down(columns: Columns) -> tuple[LongFrame, Ints | slice]:
    """Return the long frame, and which row of the table each of its rows comes from."""
    given = columns.options
    times = _times(columns)
    time = None if times is None else times.values
    if given.id_col is None:
        needs_no_id = given.layout == "wide" and (time is None or time.is_unique)
        columns.settle(id_col=() if needs_no_id else tuple(find_ids(columns, time)))
    if given.target_col is None:
        found = tuple(find_values(columns, time))
        columns.settle(target_col=found, layout="wide" if len(found) > 1 else given.layout)
    ids = columns.options.id_col or ()
    values = columns.options.target_col or ()
    time = _without_notes(columns, None if times is None else _in_order(columns, times))
    # A forecast that is read back keeps its column RIB beside y.
    rest = columns.others({*(given.time_col or ()), *values} - {FORECAST}, ids)
    band = find_band(columns)
    error = find_unnamed_error(columns, time)
    facts = Facts(
        id=source_of(ids),
        time=source_of(given.time_col),
        unused=[name for name in columns.free if name not in (band, error)],
        band=band,
        error=error,
    )
    if columns.options.layout == "wide":
        head, rows = _melted(columns, time)
        facts = replace(facts, layout="wide", channels=["y"])
        return LongFrame(joined(head, rest.take(rows)), facts), rows
    columns.settle(layout="long")
    head, channels = _long_columns(columns, time, given)
    facts = replace(facts, layout="long", value=source_of(values), channels=channels)
    return LongFrame(joined(head, rest), facts), slice(None)


def _without_notes(columns: Columns, time: pd.Series | None) -> pd.Series | None:
    """Drop the rows that have neither an id nor a value, and return the times of the others."""
    ids = [name for name in columns.options.id_col or () if name in columns.frame]
    if not (ids and columns.options.target_col and has_blanks(columns.frame[ids[0]])):
        return time
    kept = columns.has_value() | columns.frame[ids].notna().any(axis=1).to_numpy()
    if not kept.all():
        columns.report.notes.append(f"Skipped {np.sum(~kept):,} rows with no id and no value")
    columns.frame = columns.frame[kept]
    return None if time is None else time[kept]


def _long_columns(
    columns: Columns, time: pd.Series | None, given: ReadOptions
) -> tuple[dict[str, Any], list[str]]:
    """The id, the time and the values of a long table, and the names of the values among them."""
    ids = columns.options.id_col
    key = columns.key(ids) if ids else _lone_ids(columns, time, given.id_col is None)
    values = {name: columns.numbers(name) for name in columns.options.target_col or ()}
    if given.agg == "count" and not values and given.target_col is None:
        columns.settle(target_col=None)
        values = {"y": np.ones(len(columns.frame))}
    head: dict[str, Any] = {}
    if ids or values:
        head["unique_id"] = key
    if time is not None:
        head["ds"] = time
    elif values:
        is_one_series = columns.options.id_col == ()
        head["ds"] = np.arange(len(key)) if is_one_series else _positions(key)
    channels = ["y"] if len(values) == 1 else [free_name(name, head) for name in values]
    return head | dict(zip(channels, values.values(), strict=True)), channels


def _times(columns: Columns) -> Times | None:
    if not (time_col := columns.options.time_col):
        return None
    # A light curve's times are days or seconds since some epoch of its own.
    is_curve = matching(columns.kinds, *names.BRIGHTNESS) and columns.kinds[time_col[0]] == "number"
    if is_curve and not names.is_called(time_col[0], ".*(date|stamp|unix).*"):
        columns.settle(time_format=columns.options.time_format or "number")
    times = build_time(columns.frame, time_col, columns.kinds, columns.options)
    columns.settle(time_format=times.spelling)
    return times


def _in_order(columns: Columns, times: Times) -> pd.Series:
    """Dates that a format stores as such are whole. Those that were written may lean on order."""
    cells = columns.frame[list(columns.options.time_col or ())]
    is_clock = times.values.dtype.kind == "m"
    is_written = times.values.dtype.kind == "M" and cells.columns[0] in columns.table.untyped
    if is_clock or is_written or times.parts:
        series = _series_of(columns, len(cells) if is_clock else _ORDERED_ROWS)
        times = in_order(times, cells, series, columns.report)
        columns.settle(time_format=times.spelling)
    return times.values


def _series_of(columns: Columns, count: int) -> Ints:
    """Number the series of the first rows, each file's apart."""
    ids = [name for name in columns.options.id_col or () if name in columns.frame]
    first = columns.frame[ids].iloc[:count]
    keys = [columns.table.files_of(first.index), *ids]
    return first.groupby(keys, dropna=False, sort=False, observed=True).ngroup().to_numpy()


def _lone_ids(columns: Columns, time: pd.Series | None, is_open: bool) -> pd.Series:
    """With no column of ids, each file is a series, unless the files are parts of one."""
    table = columns.table
    if len(table.names) > 1 and is_open:
        are_parts = table.folders or (
            named_as_parts(table.names) and dates_join(time, columns.files)
        )
        if not are_parts:
            columns.settle(id_col=(FILE,))
            return columns.key([FILE])
        note = f"Joined the files into one series. To keep them apart, give id_col={FILE!r}"
        columns.report.notes.append(note)
    return pd.Series([table.title], dtype=TEXT).repeat(len(columns.frame))


def _positions(key: pd.Series) -> pd.Series:
    """Number each series' rows from 0."""
    positions = key.groupby(key.array, sort=False, observed=True).cumcount()
    if len(key) > 2 and positions.max() == 0 and key.name is not None:
        raise InputError(
            f"it has no time column, and {key.name!r} differs in every row, as in "
            f"{listing(key[:3].tolist(), 3)}. If those are times, name the column with time_col= "
            "and their spelling with time_format=. If they only describe rows, name it in keep=."
        )
    return positions


def _melted(columns: Columns, time: pd.Series | None) -> tuple[dict[str, Any], Ints]:
    """Stack a series per column."""
    ids = columns.options.id_col
    values = columns.options.target_col or ()
    if time is None:
        files = columns.files
        time = pd.Series(files).groupby(files).cumcount()
    elif not (ids or columns.options.agg or time.is_unique):
        _refuse_many_repeats(columns, time)
    present = columns.present(values).T  # (series, rows)
    series, rows = np.nonzero(present)
    key = pd.array(values, TEXT).take(series)
    if ids:
        key = columns.key(ids).astype(TEXT).array.take(rows) + "/" + key
    if len(values) > _MANY_SERIES:
        cells = step_values(columns, values).T
    else:
        cells = np.array([columns.numbers(name).to_numpy(float) for name in values])
    return {"unique_id": key, "ds": time.array.take(rows), "y": cells[present]}, rows


def _refuse_many_repeats(columns: Columns, time: pd.Series) -> None:
    repeated = pd.DataFrame({"file": columns.files, "time": time}).duplicated()
    if repeated.mean() <= _MOST_REPEATS:
        return
    differing = repeated & ~columns.frame.duplicated()
    if differing.any():
        raise InputError(
            f"the time {time[differing].iloc[0]} occurs again in data row "
            f"{differing.idxmax() + 1}. If a column names the series or a part of the time, give "
            "it as id_col= or in time_col=. If a row is an event, such as a sale, combine rows "
            "with agg=."
        )
