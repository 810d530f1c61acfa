"""Tables whose time runs down: the long and the wide layout."""

from typing import Any

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT
from narrows.io.inference._columns import Columns, free_name, joined, noted
from narrows.io.inference._files import are_parts
from narrows.io.inference._ids import find_ids
from narrows.io.inference._roles import find_photometry, find_values
from narrows.io.inference.time import build_time
from narrows.io.names import FILE, matching
from narrows.io.options import listing
from narrows.ragged import Ints


def read_down(columns: Columns) -> tuple[pd.DataFrame, Ints | slice]:
    """Return the long frame, and which row of the table each of its rows comes from."""
    frame, given, time = columns.frame, columns.options, _time(columns)
    if given.id_col is None:
        wide = given.layout == "wide" and (time is None or time.is_unique)
        columns.settle(id_col=() if wide else tuple(find_ids(columns, time)))
    if given.target_col is None:
        found = tuple(find_values(columns, time))
        columns.settle(target_col=found, layout="wide" if found[1:] else given.layout)
    ids, values = columns.options.id_col or (), columns.options.target_col or ()
    rest = columns.others({*(given.time_col or ()), *values} - {"RIB"}, ids)
    facts: dict[str, Any] = find_photometry(columns, time)
    facts["unused"] = [name for name in columns.free if name not in facts.values()]
    facts["id"] = ", ".join(ids) or None
    facts["time"] = ", ".join(given.time_col or ()) or None
    if columns.options.layout == "wide":
        head, rows = _melted(columns, time)
        return noted(joined(head, rest.take(rows)), "wide", **facts), rows
    columns.settle(layout="long")
    key = columns.key(ids) if ids else _lone_ids(columns, time, given.id_col is None)
    read = {name: columns.numbers(name) for name in values}
    if given.agg == "count" and not values and given.target_col is None:
        columns.settle(target_col=None)
        read = {"y": np.ones(len(frame))}
    head = {"unique_id": key} if ids or read else {}
    if time is not None or read:
        is_lone = columns.options.id_col == ()
        head["ds"] = (
            time if time is not None else np.arange(len(key)) if is_lone else _positions(key)
        )
    channels = ["y"] if len(read) == 1 else [free_name(name, head) for name in read]
    long = joined(head | dict(zip(channels, read.values(), strict=True)), rest)
    return noted(long, "long", **facts, value=", ".join(values) or None, channels=channels), slice(
        None
    )


def _time(columns: Columns) -> pd.Series | None:
    if not (time_col := columns.options.time_col):
        return None
    # A light curve's times are days or seconds since some epoch of its own.
    is_curve = matching(columns.kinds, *names.BRIGHTNESS) and columns.kinds[time_col[0]] == "number"
    if is_curve and not names.is_called(time_col[0], ".*(date|stamp|unix).*"):
        columns.settle(time_format=columns.options.time_format or "number")
    time, spelling = build_time(columns.frame, time_col, columns.kinds, columns.options)
    columns.settle(time_format=spelling)
    return time


def _lone_ids(columns: Columns, time: pd.Series | None, is_open: bool) -> pd.Series:
    """With no column of ids, each file is a series, unless the files are parts of one."""
    table = columns.table
    if table.names[1:] and is_open:
        if not (table.folders or all(are_parts(table.names, time, columns.files))):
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
    given, files = columns.options, columns.files
    ids, values = given.id_col, given.target_col or ()
    if time is None:
        time = pd.Series(files).groupby(files).cumcount()
    elif not (ids or given.agg or time.is_unique):
        again = pd.DataFrame({"file": files, "time": time}).duplicated()
        if again.mean() > 0.25 and (again := again & ~columns.frame.duplicated()).any():
            raise InputError(
                f"the time {time[again].iloc[0]} occurs again in data row {again.idxmax() + 1}. "
                "If a column names the series or a part of the time, give it as id_col= or in "
                "time_col=. If a row is an event, such as a sale, combine rows with agg=."
            )
    series, rows = np.nonzero(present := columns.present(values).T)
    key = pd.array(values, TEXT).take(series)
    if ids:
        key = columns.key(ids).astype(TEXT).array.take(rows) + "/" + key
    cells = np.array([columns.numbers(name).to_numpy(float) for name in values])
    return {"unique_id": key, "ds": time.array.take(rows), "y": cells[present]}, rows
