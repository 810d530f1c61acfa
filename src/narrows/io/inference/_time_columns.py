"""Which column holds the time, or which columns together do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import Kind, refuse
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference._periods import RANGES, assemble, part_named
from narrows.io.inference._times import to_times
from narrows.io.names import matching
from narrows.io.options import ReadOptions, listing

Kinds = Mapping[str, Kind]
# Whether a column is the time, or a part of it, shows in this many rows.
_ENOUGH = 20_000
_LIMITS = RANGES | {"year": 9999, "hour": 2400, "minute": 59, "second": 60}
# What an unnamed part is, by the one before it.
_NEXT = {"year": "month", "month": "day", "date": "hour", "day": "hour", "hour": "minute"}


def of_kind(kinds: Kinds, *wanted: str) -> list[str]:
    """Return the names of the columns of the given kinds."""
    return [name for name, kind in kinds.items() if kind in wanted]


def find_time(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Return the coarsest column of the time, then each finer one that tells its rows apart."""
    parts = {name: part for name in free if (part := part_in(frame[name], free[name]))}
    found = _whole_times(frame, {n: k for n, k in free.items() if parts.get(n) != "hour"}, options)
    if len(found) > 1:
        raise InputError(f"any of {listing(found)} could be the time. Name one with time_col=.")
    order = list(names.PARTS)
    finer = sorted((n for n in parts if n not in found), key=lambda name: order.index(parts[name]))
    years = [name for name in finer if parts[name] == "year"]
    if found and not (years and parts.get(found[0], "year") != "year"):
        finer = [name for name in finer if parts[name] in order[-3:]]
    else:
        found = years[:1] or finer[:1] or _rising_column(frame, free, options)
        if "day" in parts.values() and "month" in parts.values():
            finer = [name for name in finer if parts[name] not in ("week", "dayofyear")]
    used: list[str | None] = [parts.get(found[0], "date")] if found else []
    for name in finer:
        splits = _count(frame, [*found, name]) > _count(frame, found)
        belongs = free[name] == "time" or (used[0] == "year" and "dayofyear" not in used)
        if parts[name] not in used and (splits or belongs):
            found, used = [*found, name], [*used, parts[name]]
    if len(found) > 1 and used[0] not in ("year", "date"):
        raise InputError(
            f"{listing(found)} each hold part of the time, but no column holds the year. Add one, "
            "or name the column that counts the steps with time_col=."
        )
    return found


def _count(frame: pd.DataFrame, columns: list[str]) -> int:
    ends = frame[columns] if len(frame) < 50 * _ENOUGH else frame[columns][:: len(frame) // _ENOUGH]
    return len(ends.drop_duplicates())


def part_in(column: pd.Series, kind: Kind) -> str | None:
    """Return the part of a time that a column holds: its cells must agree with its name."""
    called = names.part_called(str(column.name))
    if kind == "blank" or column.dtype.kind in "Mb" or (kind == "number" and called is None):
        return None
    cells = pd.Index(column.iloc[:_ENOUGH].dropna().unique()[:400])
    if kind == "time":
        clocks = cells.astype(str).str.match(r"(?:0 days )?\d\d?:\d\d")
        if called == "hour" or names.is_called(
            str(column.name), r"column\d|.*(time|clock|interval)"
        ):
            return "hour" if clocks.mean() > 0.5 else None
        return called if called == "year" else None
    if kind == "text":
        part = (part_named(cells) or [None])[0]
        # M1, S1 and T1 are as often the names of machines, sensors and tests.
        plain = cells.astype(str).str.match("(?i)q|[a-z]{2}").all()
        return (
            part if plain or called == part or names.is_called(str(column.name), "period") else None
        )
    numbers = pd.to_numeric(cells, errors="coerce").dropna()
    if called == "hour" and numbers.max() > 24 and (numbers.max() < 100 or any(numbers % 100 > 59)):
        return None  # Neither hours, nor hours and minutes as 0930.
    within = (numbers % 1 == 0) & (numbers >= 0) & (numbers <= _LIMITS[called or ""])
    return called if len(numbers) and within.all() else None


def _whole_times(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Columns of dates outrank names, and a name counts only over numbers that could be times."""
    dates = [name for name in of_kind(free, "time") if names.part_called(name) != "year"]
    if len(dates) > 1:  # The date of the export is the same in every row.
        dates = [name for name in dates if frame[name].iloc[:_ENOUGH].nunique() > 1] or dates
    starts = matching(dates, ".*(start|begin|from).*") if len(dates) == 2 else []
    if found := matching(free, names.TIME[0]) or matching(dates, *names.TIME) or starts or dates:
        return found
    named = matching(of_kind(free, "number"), *names.TIME) or matching(free, *names.TIME)
    named = [name for name in named if len(name) > 1 or _could_count(frame[name])]
    return (
        named
        or [
            name
            for name in of_kind(free, "number")
            if (
                name == frame.columns[0]
                or names.is_called(name, ".*(date|time|stamp|period|at)|week|month|quarter|day")
            )
            and _is_coded(frame[name], options)
        ][:1]
    )


def _could_count(column: pd.Series) -> bool:
    """Whether a column called T is a time, and not a temperature."""
    numbers = pd.to_numeric(column.iloc[:_ENOUGH], errors="coerce").dropna()
    return not ((numbers % 1 != 0).any() and 0.2 < (numbers.diff() < 0).mean() < 0.8)


def _is_coded(column: pd.Series, options: ReadOptions) -> bool:
    """Whether numbers decode to dates that are mostly one step apart."""
    try:
        times = to_times(column.iloc[:_ENOUGH].dropna(), replace(options, time_format=None))[0]
    except InputError:
        return False
    gaps = times.drop_duplicates().sort_values().diff().dropna()
    return times.dtype.kind == "M" and len(gaps) > 1 and (gaps < 1.2 * gaps.min()).mean() > 0.6


def _rising_column(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Return a leading column that rises as time does: evenly, or at all if it has no name."""
    numbers = of_kind(free, "number")
    if len(numbers) < 2:
        return []
    name, unnamed = numbers[0], names.is_unnamed(numbers[0])
    before = list(frame.columns[: frame.columns.get_loc(name)])
    if before and not (unnamed and len(before) == 1 and free.get(before[0]) != "number"):
        return []
    times = to_numbers(frame[name].iloc[:_ENOUGH], options).dropna()
    by_series = times.groupby(frame[before[0]], observed=True) if before else times
    steps = by_series.diff().dropna().to_numpy()
    counts = names.part_called(name) is not None
    if len(steps) < (2 if unnamed or counts else 10) or (steps > 0).mean() < 0.9:
        return []
    return [name] if unnamed or counts or np.allclose(steps[steps > 0], steps[0]) else []


def build_time(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> tuple[pd.Series, str | None]:
    """Return the times, and the `time_format` of their first column."""
    first = frame[columns[0]]
    worded = len(columns) == 1 and kinds[columns[0]] == "text" and not options.time_format
    if worded and (part := part_in(first, "text")):  # With no year, periods are only numbered.
        return _numbered_on(_numbers_in(first, options), RANGES[part]), None
    if len(columns) == 1:
        return to_times(first, options)
    parts: dict[str, pd.Series] = {}
    spelling, part = None, "date"
    for name in columns:
        called = part_in(frame[name], kinds[name]) or names.part_called(name)
        is_first = called in (None, "year") and not parts.keys() & {"year", "date"}
        if is_first or (kinds[name] == "time" and called is None):
            column, spelling = to_times(frame[name], options)
            part = "date" if column.dtype.kind == "M" else "year"
        else:
            part, column = called or _NEXT.get(part, "second"), _numbers_in(frame[name], options)
        parts[part] = column
    if not parts.keys() & {"year", "date"} or len(parts) < len(columns):
        raise InputError(
            f"time_col= needs one year or date, and finer parts, not {listing(columns)}."
        )
    if "hour" in parts and parts["hour"].max() >= 100:
        parts["hour"] = parts["hour"] // 100 + parts["hour"] % 100 / 60
    times = pd.Series(assemble(parts), frame.index)
    if times.hasnans:
        cells = frame[list(columns)][times.isna()][:1].astype(str).agg(" ".join, axis=1)
        refuse(cells.rename(", ".join(columns)), cells.notna(), "is not a time. Correct that row.")
    return times, spelling


def _numbers_in(column: pd.Series, options: ReadOptions) -> pd.Series:
    """One part of each time as a number: March as 3, and 06:30 as 6.5 hours."""
    codes, distinct = column.factorize()
    if column.dtype.kind not in "iufm" and (named := part_named(distinct)):
        numbers = named[1].array.take(codes, allow_fill=True)
        numbers = pd.Series(numbers, column.index, name=column.name, dtype=float)
        if numbers.hasnans:
            refuse(column, numbers.isna(), "is not a time. Correct or remove that row.")
        return numbers
    clock = column.dtype.kind == "m" or ":" in str(distinct[0])
    numbers = to_times(column, replace(options, time_format="duration" if clock else "number"))[0]
    return numbers / pd.Timedelta(hours=1) if clock else numbers


def _numbered_on(periods: pd.Series, per_year: int) -> pd.Series:
    """January after December is month 13, unless the rows only start again for another series."""
    turns = (periods.diff() < 0).cumsum()
    repeats = periods[periods.diff() != 0].duplicated().any()
    return (periods + (0 if repeats else per_year * turns)).astype("int64")
