"""The times of a table, from the column or the columns that hold them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import Kind, Kinds, of_kind, refuse
from narrows.io.inference.time._columns import part_in
from narrows.io.inference.time._periods import RANGES, assemble, part_named
from narrows.io.inference.time._spellings import to_times
from narrows.io.options import ReadOptions, listing

# What an unnamed part is, by the one before it.
_NEXT = {"year": "month", "month": "day", "date": "hour", "day": "hour", "hour": "minute"}


def build_time(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> tuple[pd.Series, str | None]:
    """Return the times, and the `time_format` of the column of dates or years."""
    if len(columns) > 1:
        return _from_parts(frame, columns, kinds, options)
    column = frame[columns[0]]
    worded = kinds[columns[0]] == "text" and not options.time_format
    if not (worded and (named := _named_parts(column))):
        return to_times(column, options)
    # With no year, periods are only numbered. In a lone table, a second January is month 13.
    part, numbers = named
    if len(of_kind(kinds, "text")) == 1:
        numbers = numbers + RANGES.get(part, 0) * (numbers.diff() < 0).cumsum()
    return numbers.astype("int64"), None


def _from_parts(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> tuple[pd.Series, str | None]:
    parts: dict[str, pd.Series] = {}
    spelling = None
    part = "date"
    for name in columns:
        called = part_in(frame[name], kinds[name]) or names.part_called(name)
        if called in (None, "year") and not parts.keys() & {"year", "date"}:
            column, spelling = to_times(frame[name], options)
            part = "date" if column.dtype.kind == "M" else "year"
        elif kinds[name] == "text" and (named := _named_parts(frame[name])):
            part, column = named
        else:
            part = called or _NEXT.get(part, "second")
            column = _numbered_part(frame[name], part, kinds[name], options)
        parts[part] = column
    if not parts.keys() & {"year", "date"} or len(parts) < len(columns):
        raise InputError(
            f"time_col= needs one year or date, then finer parts, not {listing(columns)}."
        )
    times = pd.Series(assemble(parts), frame.index)
    if times.hasnans:
        cells = frame[list(columns)][times.isna()][:1].astype(str).agg(" ".join, axis=1)
        refuse(cells.rename(", ".join(columns)), cells.notna(), "is not a time. Correct that row.")
    return times, spelling


def _numbered_part(column: pd.Series, part: str, kind: Kind, options: ReadOptions) -> pd.Series:
    """A part of the time as a number. Both 09:30 and the hour 0930 are 9.5."""
    if kind == "time":
        since_midnight, _ = to_times(column, replace(options, time_format="duration"))
        numbers = since_midnight / pd.Timedelta(hours=1)
    else:
        numbers, _ = to_times(column, replace(options, time_format="number"))
    if part == "hour" and numbers.max() >= 100:
        return numbers // 100 + numbers % 100 / 60
    return numbers


def _named_parts(column: pd.Series) -> tuple[str, pd.Series] | None:
    """Read a column of cells such as March or Q1 as numbers, and say which part they are."""
    codes, distinct = column.factorize()
    if not (periods := part_named(distinct, names.part_called(str(column.name)))):
        return None
    numbers = pd.Series(np.append(periods.numbers, np.nan)[codes], column.index)
    if numbers.hasnans:
        refuse(column, numbers.isna(), "is not a time. Correct or remove that row.")
    return periods.part, numbers
