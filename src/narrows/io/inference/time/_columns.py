"""Which column holds the time, or which columns together do."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, YEAR, Kind, Kinds, of_kind
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference.time._periods import RANGES, SPELLED_OUT, part_named
from narrows.io.inference.time._spellings import to_times
from narrows.io.names import is_called, matching
from narrows.io.options import ReadOptions, listing

# Whether a column is the time, or a part of it, shows in this many rows,
_ENOUGH = 5_000
# and in this many of their distinct cells.
_DISTINCT_CELLS = 60
# From this many rows on, a sample shows whether a part of the time tells rows apart.
_LARGE = 1_000_000
# The highest number of each part. An hour may be written with its minutes, as 0930.
_LIMITS = RANGES | {"year": 9999, "hour": 2400, "minute": 59, "second": 60}
# A name of up to this many letters, such as T, is as often that of a measurement.
_SHORT_NAME = 3
# A measurement falls in over this share of its steps, and rises in as many. Time keeps its way.
_WANDERING = 0.2
# Whole numbers are taken for years only between these.
_YEARS = (1700, 2100)
# An interval under this many times the shortest is one step, since months differ in length.
_ONE_STEP = 1.2
# Numbers that only decode to dates by chance have under this share of intervals of one step.
_REGULAR_SHARE = 0.6
# A time rises in this share of its steps. It may start again with each series.
_RISING_SHARE = 0.9
# Under a name that says nothing of time, it has to do so for this many steps.
_FEWEST_RISES = 10


def find_time(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Return the column of whole times, or else of years, then those of finer parts."""
    maybe = [name for name in free if free[name] != "number" or names.part_called(name)]
    found = {name: part_in(frame[name], free[name]) for name in maybe}
    parts = {name: part for part in names.PARTS for name in found if found[name] == part}
    if set(parts.values()) <= {"year"} and (pair := _with_periods(frame, free, list(parts))):
        return pair
    others = {name: kind for name, kind in free.items() if name not in parts}
    time = _whole_times(frame, others, "year" in parts.values(), options)
    if len(time) > 1:
        raise InputError(f"any of {listing(time)} could be the time. Name one with time_col=.")
    if time:
        parts = {name: part for name, part in parts.items() if part in ("hour", "minute", "second")}
    elif {"month", "day"} <= set(parts.values()):
        parts = {name: part for name, part in parts.items() if part not in ("week", "dayofyear")}
    time = time or list(parts)[:1] or _rising_column(frame, free, options)
    used = [parts.get(name, "date") for name in time]
    some = frame if len(frame) < _LARGE or not parts else frame[:: len(frame) // _ENOUGH]
    for name, part in parts.items():
        if part in used:
            continue
        # Beside a date, an hour is part of the time if it is named so or tells rows apart.
        is_clock = free[name] == "time" and is_called(name, r"column\d|.*(time|clock|hour|zeit)")
        refines_year = used[0] == "year" and "dayofyear" not in used
        if is_clock or refines_year or _tells_apart(some, time, name):
            time.append(name)
            used.append(part)
    if len(time) > 1 and used[0] not in ("year", "date"):
        raise InputError(
            f"{listing(time)} each hold part of the time, but no column holds the year. Add one, "
            "or name the column that counts the steps with time_col=."
        )
    return time


def _with_periods(frame: pd.DataFrame, free: Kinds, years: list[str]) -> list[str]:
    """A column of dates or years, and one of periods that count from 1 again under each."""
    some = frame.iloc[:_ENOUGH]
    for whole, name in product([*of_kind(free, "time"), *years][:1], matching(free, names.PERIOD)):
        if (numbers := period_numbers(some[name])) is not None:
            ends = numbers.groupby(some[whole], observed=True).agg(["min", "max"])
            from_one = (ends["min"] == 1) & (ends["max"] > 1)
            if len(ends) > 1 and from_one.iloc[1:].mean() > 0.5:
                return [whole, name]
    return []


def period_numbers(column: pd.Series) -> pd.Series | None:
    """The numbers of a column that is called a period, if every cell is as 7 or P07."""
    if not is_called(str(column.name), names.PERIOD):
        return None
    digits = column.astype(TEXT).str.replace(r"(?i)^\s*(?:p|period) ?|\s+$", "", regex=True)
    return digits.astype("int64") if digits.str.fullmatch("[0-9]{1,4}").all() else None


def _tells_apart(frame: pd.DataFrame, time: list[str], name: str) -> bool:
    return len(frame[[*time, name]].drop_duplicates()) > len(frame[time].drop_duplicates())


def part_in(column: pd.Series, kind: Kind) -> str | None:
    """Return the part of a time that a column holds: its cells must agree with its name."""
    called = names.part_called(str(column.name))
    if kind == "blank" or column.dtype.kind in "Mb" or (kind == "number" and called is None):
        return None
    cells = list(map(str, column.iloc[:_ENOUGH].dropna().unique()[:_DISTINCT_CELLS].tolist()))
    if kind == "time":
        clocks = [
            cell for cell in cells if re.match(r"(?i)(?:0 days )?\d\d?(?::\d\d|\s?[ap]\W*m)", cell)
        ]
        if 2 * len(clocks) > len(cells):
            return "hour"
        # As 2023-12 could be a month, only FY and two whole years need no name.
        years = (re.fullmatch(rf"(?i)fy[ \d/-]+|{YEAR}[-/]{YEAR}", cell) for cell in cells)
        return "year" if called == "year" or all(years) else None
    if kind == "text":
        sure = called or is_called(str(column.name), "period") or all(map(SPELLED_OUT.match, cells))
        if sure and (periods := part_named(cells, called)):
            return periods.part
        return called if called in ("quarter", "month", "week") else None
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
    is_light_curve = matching(free, *names.BRIGHTNESS)  # There, t and JD are surely times.
    short = [] if is_light_curve else [name for name in free if len(name) <= _SHORT_NAME]
    long = [name for name in free if is_light_curve or len(name) > _SHORT_NAME]
    named = matching(set(long) & set(numbers), *names.TIME) or matching(long, *names.TIME)
    # The date of the export is the same in every row, so such a date counts only as a last resort.
    dates = [name for name in of_kind(free, "time") if frame[name].iloc[:_ENOUGH].nunique() > 1]
    if not (dates or has_years or any(frame[name].nunique() > 1 for name in named)):
        dates = of_kind(free, "time")
    marks = dict.fromkeys(numbers, "n") | dict.fromkeys(dates, "t")
    order = "".join(marks.get(name, "") for name in free)
    if order.startswith("tn") and "ntn" in order:  # Tables side by side each have their own.
        return dates
    # Of the two ends of a period, the start stands for it.
    starts = matching(dates, ".*(start|begin|from).*") if len(dates) == 2 else []
    # Dates written as numbers lead a table, perhaps after an id, or are named for what they are.
    maybe_coded = (
        name
        for name in numbers
        if name in numbers[:2] or is_called(name, ".*(date|time|stamp|period)")
    )
    return (
        matching(free, names.OUR_TIME)
        or matching(dates, *names.TIME)
        or starts
        or dates
        or sorted(named)
        or [name for name in maybe_coded if _is_coded(frame[name], options)][:1]
        or [
            name
            for name in matching(short, *names.TIME)
            if not (has_years or _wanders(frame[name]))
        ]
    )


def _wanders(column: pd.Series) -> bool:
    """Whether a column with a name like T goes up and down, as a temperature does."""
    numbers = pd.to_numeric(column.iloc[:_ENOUGH], errors="coerce").dropna()
    falls = (numbers.diff() < 0).mean()
    return (numbers % 1 != 0).any() and _WANDERING < falls < 1 - _WANDERING


def _is_coded(column: pd.Series, options: ReadOptions) -> bool:
    """Whether numbers are years, or decode to dates, and are mostly one step apart."""
    try:
        times, _ = to_times(column.iloc[:_ENOUGH].dropna(), replace(options, time_format=None))
    except InputError:
        return is_called(str(column.name), ".*date|week|month|quarter")
    gaps = times.drop_duplicates().sort_values().diff().dropna()
    are_years = (
        times.dtype.kind == "i"
        and times.between(*_YEARS).all()
        and gaps.min() == 1
        and times.diff().abs().median() <= 1  # They come in order, as amounts do not.
    )
    if not (times.dtype.kind == "M" or are_years) or len(gaps) < 2:
        return False
    return (gaps < _ONE_STEP * gaps.min()).mean() > _REGULAR_SHARE


def _rising_column(frame: pd.DataFrame, free: Kinds, options: ReadOptions) -> list[str]:
    """Return a column named for a unit of time, or a leading one that rises as time does."""
    # Two letters, such as mm or hr, are as often a measurement's unit.
    if counts := [name for name in free if len(name) > 2 and names.part_called(name)]:
        return counts[:1]
    numbers = of_kind(free, "number")
    if len(numbers) < 2:
        return []
    name = numbers[0]
    unnamed = names.is_unnamed(name)
    # With no header, one column of ids may come first.
    before = list(frame.columns[: frame.columns.get_loc(name)])
    if before and not (unnamed and len(before) == 1 and free.get(before[0]) != "number"):
        return []
    times = to_numbers(frame[name].iloc[:_ENOUGH], options).dropna()
    by_series = times.groupby(frame[before[0]], observed=True) if before else times
    steps = by_series.diff().dropna().to_numpy()
    if len(steps) < (2 if unnamed else _FEWEST_RISES) or (steps > 0).mean() < _RISING_SHARE:
        return []
    # A named column that rises unevenly is a running total, such as a meter's.
    return [name] if unnamed or np.allclose(steps[steps > 0], steps[0]) else []
