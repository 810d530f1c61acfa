"""The times of a table, from the column or the columns that hold them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, YEAR, Kind, Kinds, of_kind, refuse
from narrows.io.inference.time._columns import part_in, period_numbers
from narrows.io.inference.time._cycles import last_of_cycle
from narrows.io.inference.time._periods import RANGES, assemble, part_named
from narrows.io.inference.time._spellings import to_times
from narrows.io.options import ReadOptions, listing
from narrows.ragged import Ints

# What an unnamed part is, by the one before it.
_NEXT = {"year": "month", "month": "day", "date": "hour", "day": "hour", "hour": "minute"}
# What the periods of a year are, by their count.
_PERIODS = {2: "half", 4: "quarter", 12: "month", 52: "week", 53: "week"}
# The counts of equal periods into which meters and markets divide a day.
_PERIODS_OF_A_DAY = (24, 48, 96, 144, 288, 1440)
# A day has at most this many hours, when the clocks go back.
_MOST_HOURS = 25
# As a `time_format`: a year is named for where it starts, as from-4 says of April to March, or for
# where it ends, as to-3 does. And of-13 says that it has 13 periods.
_KIND_OF_YEAR = re.compile(r"(from|to|of)-(\d+)")


@dataclass(frozen=True)
class Times:
    """A table's times, the `time_format` that reads them, and any parts that they were made of."""

    values: pd.Series
    spelling: str | None
    parts: dict[str, pd.Series] = field(default_factory=dict)


def build_time(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> Times:
    if len(columns) > 1:
        return _from_parts(frame, columns, kinds, options)
    column = frame[columns[0]]
    worded = kinds[columns[0]] == "text" and not options.time_format
    if not (worded and (named := _named_parts(column))):
        return Times(*to_times(column, options))
    # With no year, periods are only numbered. In a lone table, a second January is month 13.
    part, numbers = named
    if len(of_kind(kinds, "text")) == 1:
        numbers = numbers + RANGES.get(part, 0) * (numbers.diff() < 0).cumsum()
    return Times(numbers.astype("int64"), None)


def _from_parts(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> Times:
    said = options.time_format or (options.usual or {}).get("time_format") or ""
    kind_of_year = _KIND_OF_YEAR.fullmatch(said)
    if kind_of_year:
        options = replace(options, time_format=None, usual=None)
    parts, spelling = _parts(frame, columns, kinds, options)
    if not parts.keys() & {"year", "date"} or len(parts) < len(columns):
        raise InputError(
            f"time_col= needs one year or date, then finer parts, not {listing(columns)}."
        )
    if "period" in parts:
        is_counted = kind_of_year and kind_of_year[1] == "of"
        count = int(said.removeprefix("of-")) if is_counted else _periods_in_year(parts)
        spelling = f"of-{count}"
        if count not in _PERIODS:  # No calendar has them, so they stay numbers, as years do.
            return Times(parts["year"] + (parts["period"] - 1) / count, spelling)
        parts[_PERIODS[count]] = parts.pop("period")
    if kind_of_year and kind_of_year[1] != "of":
        parts = _in_calendar_years(parts, kind_of_year[1], int(kind_of_year[2]))
        spelling = said
    return Times(_assembled(parts, frame[list(columns)]), spelling, parts)


def _parts(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> tuple[dict[str, pd.Series], str | None]:
    """Each column as the part that it holds, and the spelling of the dates or years."""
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
        elif part == "year" and (periods := period_numbers(frame[name])) is not None:
            part, column = "period", periods
        else:
            part = called or _NEXT.get(part, "second")
            column = _numbered_part(frame[name], part, kinds[name], options)
        parts[part] = column
    return parts, spelling


def _periods_in_year(parts: dict[str, pd.Series]) -> int:
    """The first few periods of a lone year are taken for months."""
    highest = int(parts["period"].max())
    return highest if parts["year"].nunique() > 1 else max(highest, RANGES["month"])


def _assembled(parts: dict[str, pd.Series], cells: pd.DataFrame) -> pd.Series:
    times = pd.Series(assemble(parts), cells.index)
    if times.hasnans:
        bad = cells[times.isna()][:1].astype(str).agg(" ".join, axis=1)
        refuse(bad.rename(", ".join(cells)), bad.notna(), "is not a time. Correct that row.")
    return times


def _part_of_year(parts: dict[str, pd.Series]) -> str | None:
    found = (part for part in ("month", "week", "quarter") if part in parts and "year" in parts)
    return next(found, None)


def _in_calendar_years(parts: dict[str, pd.Series], way: str, place: int) -> dict[str, pd.Series]:
    """Give each row its calendar year, if years run from some month or week, or to one."""
    if (part := _part_of_year(parts)) is None:
        raise InputError(f"time_format='{way}-{place}' needs a year and a month, week or quarter.")
    years = parts["year"]
    moved = years + (parts[part] < place) if way == "from" else years - (parts[part] > place)
    return parts | {"year": moved}


def with_fiscal_years(times: Times, cells: pd.DataFrame, series: Ints) -> Times:
    """Date the months that follow December under one year's name, as in April to March.

    `cells` are the columns of the time, the year first, and `series` those of their first rows.
    """
    part = _part_of_year(times.parts)
    if part is None or re.match("from-|to-", times.spelling or ""):
        return times
    first = pd.DataFrame(times.parts).iloc[: len(series)].reset_index(drop=True)
    last = last_of_cycle(first[part], [series, first["year"]], RANGES[part])
    year, finer = (cells.iloc[: len(series), at].astype(TEXT) for at in (0, 1))
    spans_two = year.str.contains(rf"(?i)(?:{YEAR}|fy ?\d\d)[-/]\d\d").all()
    if last is None and spans_two and part == "month" and not finer.str.contains(r"\d").any():
        raise InputError(
            f"the rows do not show in which month a year such as {year.iloc[0]!r} starts. "
            "Give its number, as with time_format='from-4' for April."
        )
    if last is None:
        return times
    start = int(last) + 1
    if not spans_two:
        raise InputError(
            f"the {part}s under the year {year.iloc[0]!r} run on into another year. Give "
            f"time_format='from-{start}' if a year is named for its start, or 'to-{start - 1}' if "
            "for its end. If these are calendar years, give 'from-1'."
        )
    parts = _in_calendar_years(times.parts, "from", start)
    return Times(_assembled(parts, cells), f"from-{start}", parts)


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
