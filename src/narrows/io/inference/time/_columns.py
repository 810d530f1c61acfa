"""Which column holds the time, or which columns together do."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import Kind, Kinds, of_kind, refuse
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference.time._periods import RANGES, SPELLED_OUT, assemble, part_named
from narrows.io.inference.time._spellings import to_times
from narrows.io.names import is_called, matching
from narrows.io.options import ReadOptions, listing

# Whether a column is the time, or a part of it, shows in this many rows.
_ENOUGH = 5_000
_LIMITS = RANGES | {"year": 9999, "hour": 2400, "minute": 59, "second": 60}
# What an unnamed part is, by the one before it.
_NEXT = {"year": "month", "month": "day", "date": "hour", "day": "hour", "hour": "minute"}


def find_time(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Return the column of whole times, or else of years, then those of finer parts."""
    maybe = [name for name in free if free[name] != "number" or names.part_called(name)]
    found = {name: part_in(frame[name], free[name]) for name in maybe}
    parts = {name: part for part in names.PARTS for name in found if found[name] == part}
    time = _whole_times(
        frame, {n: k for n, k in free.items() if n not in parts}, "year" in parts.values(), options
    )
    if len(time) > 1:
        raise InputError(f"any of {listing(time)} could be the time. Name one with time_col=.")
    if time:
        parts = {name: part for name, part in parts.items() if part in ("hour", "minute", "second")}
    elif {"month", "day"} <= set(parts.values()):
        parts = {name: part for name, part in parts.items() if part not in ("week", "dayofyear")}
    time = time or list(parts)[:1] or _rising_column(frame, free, options)
    used = [parts.get(name, "date") for name in time]
    some = frame if len(frame) < 200 * _ENOUGH or not parts else frame[:: len(frame) // _ENOUGH]
    for name, part in parts.items():
        # Beside a date, an hour is part of the time if it is named so or tells rows apart.
        named = free[name] == "time" and is_called(name, r"column\d|.*(time|clock|hour|zeit)")
        belongs = named or (used[0] == "year" and "dayofyear" not in used)
        if part not in used and (
            belongs
            or len(some[[*time, name]].drop_duplicates()) > len(some[time].drop_duplicates())
        ):
            time, used = [*time, name], [*used, part]
    if len(time) > 1 and used[0] not in ("year", "date"):
        raise InputError(
            f"{listing(time)} each hold part of the time, but no column holds the year. Add one, "
            "or name the column that counts the steps with time_col=."
        )
    return time


def part_in(column: pd.Series, kind: Kind) -> str | None:
    """Return the part of a time that a column holds: its cells must agree with its name."""
    called = names.part_called(str(column.name))
    if kind == "blank" or column.dtype.kind in "Mb" or (kind == "number" and called is None):
        return None
    cells = list(map(str, column.iloc[:_ENOUGH].dropna().unique()[:60].tolist()))
    if kind == "time":
        clocks = sum(bool(re.match(r"(?i)(?:0 days )?\d\d?(?::\d\d| ?[ap]m)", c)) for c in cells)
        return "hour" if 2 * clocks > len(cells) else called if called == "year" else None
    if kind == "text":
        sure = called or is_called(str(column.name), "period") or all(map(SPELLED_OUT.match, cells))
        named = part_named(cells, called) if sure else None
        return named[0] if named else called if called in ("quarter", "month", "week") else None
    numbers = pd.to_numeric(pd.Index(cells), errors="coerce").dropna()
    if called == "hour" and numbers.max() > 24 and (numbers.max() < 100 or any(numbers % 100 > 59)):
        return None  # Neither hours, nor hours and minutes as 0930.
    within = (numbers % 1 == 0) & (numbers >= 0) & (numbers <= _LIMITS[called or ""])
    return called if len(numbers) and within.all() else None


def _whole_times(
    frame: pd.DataFrame, free: Kinds, has_years: bool, options: ReadOptions
) -> list[str]:
    """Columns of dates outrank names, and a name counts only over cells that could be times."""
    numbers = of_kind(free, "number")
    # A short name, such as T, is as often that of a measurement.
    short = [] if matching(free, *names.BRIGHTNESS) else [name for name in free if len(name) < 4]
    long = [name for name in free if name not in short]
    named = matching(set(long) & set(numbers), *names.TIME) or matching(long, *names.TIME)
    every = of_kind(free, "time")
    # The date of the export is the same in every row.
    dates = [name for name in every if frame[name].iloc[:_ENOUGH].nunique() > 1]
    dates = dates or ([] if has_years or any(frame[n].nunique() > 1 for n in named) else every)
    order = "".join("t" if name in dates else "n" for name in free if name in (*dates, *numbers))
    if order.startswith("tn") and "ntn" in order:  # Tables side by side each have their own.
        return dates
    starts = matching(dates, ".*(start|begin|from).*") if len(dates) == 2 else []
    coded = (n for n in numbers if n in numbers[:2] or is_called(n, ".*(date|time|stamp|period)"))
    return (
        matching(free, names.TIME[0])
        or matching(dates, *names.TIME)
        or starts
        or dates
        or sorted(named)
        or [name for name in coded if _is_coded(frame[name], options)][:1]
        or [n for n in matching(short, *names.TIME) if not (has_years or _wanders(frame[n]))]
    )


def _wanders(column: pd.Series) -> bool:
    """Whether a column with a name like T goes up and down, as a temperature does."""
    numbers = pd.to_numeric(column.iloc[:_ENOUGH], errors="coerce").dropna()
    return (numbers % 1 != 0).any() and 0.2 < (numbers.diff() < 0).mean() < 0.8


def _is_coded(column: pd.Series, options: ReadOptions) -> bool:
    """Whether numbers are years, or decode to dates, and are mostly one step apart."""
    try:
        times = to_times(column.iloc[:_ENOUGH].dropna(), replace(options, time_format=None))[0]
    except InputError:
        return is_called(str(column.name), ".*date|week|month|quarter")
    gaps = times.drop_duplicates().sort_values().diff().dropna()
    years = times.dtype.kind == "i" and times.between(1700, 2100).all() and gaps.min() == 1
    years = years and times.diff().abs().median() <= 1  # They come in order, as amounts do not.
    return (
        (times.dtype.kind == "M" or years)
        and len(gaps) > 1
        and (gaps < 1.2 * gaps.min()).mean() > 0.6
    )


def _rising_column(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Return a column named for a unit of time, or a leading one that rises as time does."""
    numbers = of_kind(free, "number")
    if counts := [name for name in free if len(name) > 2 and names.part_called(name)]:
        return counts[:1]
    if len(numbers) < 2:
        return []
    name, unnamed = numbers[0], names.is_unnamed(numbers[0])
    before = list(frame.columns[: frame.columns.get_loc(name)])
    if before and not (unnamed and len(before) == 1 and free.get(before[0]) != "number"):
        return []
    times = to_numbers(frame[name].iloc[:_ENOUGH], options).dropna()
    by_series = times.groupby(frame[before[0]], observed=True) if before else times
    steps = by_series.diff().dropna().to_numpy()
    if len(steps) < (2 if unnamed else 10) or (steps > 0).mean() < 0.9:
        return []
    return [name] if unnamed or np.allclose(steps[steps > 0], steps[0]) else []


def build_time(
    frame: pd.DataFrame, columns: Sequence[str], kinds: Kinds, options: ReadOptions
) -> tuple[pd.Series, str | None]:
    """Return the times, and the `time_format` of the column of dates or years."""
    if len(columns) == 1:
        column = frame[columns[0]]
        worded = kinds[columns[0]] == "text" and not options.time_format
        if not (worded and (named := _named_parts(column))):
            return to_times(column, options)
        # With no year, periods are only numbered. In a lone table, a second January is month 13.
        turns = (named[1].diff() < 0).cumsum() * (len(of_kind(kinds, "text")) == 1)
        return (named[1] + RANGES.get(named[0], 0) * turns).astype("int64"), None
    parts: dict[str, pd.Series] = {}
    spelling, part = None, "date"
    for name in columns:
        called = part_in(frame[name], kinds[name]) or names.part_called(name)
        if called in (None, "year") and not parts.keys() & {"year", "date"}:
            column, spelling = to_times(frame[name], options)
            part = "date" if column.dtype.kind == "M" else "year"
        elif kinds[name] == "text" and (named := _named_parts(frame[name])):
            part, column = named
        else:
            part, clock = called or _NEXT.get(part, "second"), kinds[name] == "time"
            column = to_times(
                frame[name], replace(options, time_format="duration" if clock else "number")
            )[0]
            column = column / pd.Timedelta(hours=1) if clock else column
            column = (
                column // 100 + column % 100 / 60
                if part == "hour" and column.max() >= 100
                else column
            )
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


def _named_parts(column: pd.Series) -> tuple[str, pd.Series] | None:
    """Read a column of cells such as March or Q1 as numbers, and say which part they are."""
    codes, distinct = column.factorize()
    if not (named := part_named(distinct, names.part_called(str(column.name)))):
        return None
    numbers = pd.Series(np.append(named[1], np.nan)[codes], column.index)
    if numbers.hasnans:
        refuse(column, numbers.isna(), "is not a time. Correct or remove that row.")
    return named[0], numbers
