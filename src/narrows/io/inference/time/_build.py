"""The times of a table, from the column or the columns that hold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import MONTH, TEXT, Kind, Kinds, of_kind, refuse
from narrows.io.inference.time._columns import part_in, period_numbers
from narrows.io.inference.time._cycles import past_midnight, running_on
from narrows.io.inference.time._fiscal import FiscalYear, Parts, find_fiscal_year
from narrows.io.inference.time._months import month_number
from narrows.io.inference.time._periods import RANGES, assemble, part_named
from narrows.io.inference.time._spellings import are_minutes, to_times
from narrows.io.options import ReadOptions, listing
from narrows.io.table import Report
from narrows.ragged import Ints

# What an unnamed part is, by the one before it.
_NEXT = {"year": "month", "month": "day", "date": "hour", "day": "hour", "hour": "minute"}
# What the periods of a year are, by their count.
_PERIODS = {2: "half", 4: "quarter", 12: "month", 52: "week", 53: "week"}
# The counts of equal periods into which meters and markets divide a day.
_PERIODS_OF_A_DAY = (24, 48, 96, 144, 288, 1440)
# A day has at most this many hours, when the clocks go back.
_MOST_HOURS = 25
# As a `time_format`, of-13 says that a year has 13 periods.
_COUNT_OF_PERIODS = re.compile(r"of-(\d+)")


@dataclass(frozen=True)
class Times:
    """A table's times, the `time_format` that reads them, and any parts that they were made of."""

    values: pd.Series
    spelling: str | None
    parts: Parts = field(default_factory=dict)


def build_time(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> Times:
    given = options.time_format
    said = given or (options.usual or {}).get("time_format") or ""
    fiscal = FiscalYear.spelled(said)
    counted = _COUNT_OF_PERIODS.fullmatch(said)
    if fiscal or counted:
        options = replace(options, time_format=None, usual=None)
    if len(columns) > 1:
        times = _from_parts(frame, columns, kinds, options, int(counted[1]) if counted else None)
    else:
        times = _from_one(frame[columns[0]], kinds, options)
    # What earlier files said of their years does not hold for whole dates.
    if fiscal is None or (said != given and not times.parts):
        return times
    parts = fiscal.dated(times.parts, counts_periods=str(times.spelling).startswith("of-"))
    return Times(_assembled(parts, frame[list(columns)]), said)


def in_order(times: Times, cells: pd.DataFrame, series: Ints, report: Report) -> Times:
    """Let each series run on where its rows pass midnight or New Year under one date or year.

    `cells` are the columns of the time, and `series` number the series of all or the first rows.
    """
    name = cells.columns[0]
    if times.values.dtype.kind == "m":
        cycle = pd.Timedelta(hours=1 if are_minutes(cells[name][:1].astype(TEXT), name) else 24)
        return replace(times, values=running_on(times.values, series, cycle))
    if fiscal := find_fiscal_year(times.parts, cells, series):
        times = Times(_assembled(fiscal.dated(times.parts), cells), str(fiscal))
    if times.values.dtype.kind != "M" or (moved := past_midnight(times.values, series)) is None:
        return times
    first = times.values[moved != times.values].iloc[0]
    report.notes.append(f"Took times that follow midnight, such as {first}, for the next day's")
    return replace(times, values=moved)


def _from_one(column: pd.Series, kinds: Kinds, options: ReadOptions) -> Times:
    worded = kinds[str(column.name)] == "text" and not options.time_format
    if not (worded and (named := _named_parts(column))):
        times, spelling = to_times(column, options)
        return Times(times, spelling, _year_and_period(times, str(column.iloc[0])))
    # With no year, periods are only numbered. In a lone table, a second January is month 13.
    part, numbers = named
    if len(of_kind(kinds, "text")) == 1:
        numbers = numbers + RANGES.get(part, 0) * (numbers.diff() < 0).cumsum()
    return Times(numbers.astype("int64"), None)


def _year_and_period(times: pd.Series, cell: str) -> Parts:
    """The parts of times such as Jan-24 or 2024 Q1, whose year may be a fiscal one."""
    is_worded = re.search(rf"(?i)q[1-4]|[1-4]q|{MONTH}", cell) and not re.search(r"\d:", cell)
    if not is_worded or times.dtype.kind != "M" or times.dt.day.max() > 1:
        return {}
    if re.search(r"(?i)q[1-4]|[1-4]q", cell):
        return {"year": times.dt.year, "quarter": times.dt.quarter}
    return {"year": times.dt.year, "month": times.dt.month}


def _from_parts(
    frame: pd.DataFrame,
    columns: Sequence[str],
    kinds: Kinds,
    options: ReadOptions,
    count: int | None,
) -> Times:
    """`count` is that of a year's periods, if it is known."""
    parts, spelling = _parts(frame, columns, kinds, options)
    if not parts.keys() & {"year", "date"} or len(parts) < len(columns):
        raise InputError(
            f"time_col= needs one year or date, then finer parts, not {listing(columns)}."
        )
    if "period" in parts:
        count = count or _periods_in_year(parts)
        spelling = f"of-{count}"
        if count not in _PERIODS:  # No calendar has them, so they stay numbers, as years do.
            return Times(parts["year"] + (parts["period"] - 1) / count, spelling)
        parts[_PERIODS[count]] = parts.pop("period")
    return Times(_assembled(parts, frame[list(columns)]), spelling, parts)


def _parts(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> tuple[Parts, str | None]:
    """Each column as the part that it holds, and the spelling of the dates or years."""
    parts: Parts = {}
    spelling = None
    part = "date"
    for name in columns:
        called = part_in(frame[name], kinds[name]) or names.part_called(name)
        if called in (None, "year") and not parts.keys() & {"year", "date"}:
            column, spelling = to_times(frame[name], options)
            part = "date" if column.dtype.kind == "M" else "year"
        elif kinds[name] == "text" and (named := _named_parts(frame[name])):
            part, column = named
            if part == "quarter" and month_number(str(frame[name].iloc[0])[:3]):
                part, column = "month", 3 * column - 2  # Apr-Jun is no year's first or second.
        elif part == "year" and (periods := period_numbers(frame[name])) is not None:
            part = "period"
            column = periods
        else:
            part = called or _NEXT.get(part, "second")
            column = _numbered_part(frame[name], part, kinds[name], options)
        parts[part] = column
    return parts, spelling


def _periods_in_year(parts: Parts) -> int:
    """The first few periods of a lone year are taken for months."""
    highest = int(parts["period"].max())
    return highest if parts["year"].nunique() > 1 else max(highest, RANGES["month"])


def _assembled(parts: Parts, cells: pd.DataFrame) -> pd.Series:
    times = pd.Series(assemble(parts), cells.index)
    if times.hasnans:
        bad = cells[times.isna()][:1].astype(str).agg(" ".join, axis=1)
        refuse(bad.rename(", ".join(cells)), bad.notna(), "is not a time. Correct that row.")
    return times


def _numbered_part(column: pd.Series, part: str, kind: Kind, options: ReadOptions) -> pd.Series:
    """A part of the time as a number. Both 09:30 and the hour 0930 are 9.5."""
    if kind == "time":
        since_midnight, _ = to_times(column, replace(options, time_format="duration"))
        return since_midnight / pd.Timedelta(hours=1)
    numbers, _ = to_times(column, replace(options, time_format="number"))
    highest = numbers.max()
    if part != "hour" or (highest <= _MOST_HOURS and period_numbers(column) is None):
        return numbers
    if highest >= 100 and (numbers % 100 < 60).all():
        return numbers // 100 + numbers % 100 / 60
    lowest = min(numbers.min(), 1)
    if (count := highest - lowest + 1) not in _PERIODS_OF_A_DAY:
        problem = "is neither an hour nor the last of a day's equal periods. Give times of day."
        refuse(column, numbers == highest, problem)
    return (numbers - lowest) * 24 / count


def _named_parts(column: pd.Series) -> tuple[str, pd.Series] | None:
    """Read a column of cells such as March or Q1 as numbers, and say which part they are."""
    codes, distinct = column.factorize()
    if not (periods := part_named(distinct, names.part_called(str(column.name)))):
        return None
    numbers = pd.Series(np.append(periods.numbers, np.nan)[codes], column.index)
    if numbers.hasnans:
        refuse(column, numbers.isna(), "is not a time. Correct or remove that row.")
    return periods.part, numbers
