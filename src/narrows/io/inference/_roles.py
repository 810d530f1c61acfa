"""Deciding which columns of a table are the time, the ids and the values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

import narrows.io.names as _names
from narrows.errors import InputError
from narrows.io.cells import Kind, to_numbers
from narrows.io.inference._times import to_times
from narrows.io.names import matching
from narrows.io.options import Options, listing

Kinds = Mapping[str, Kind]
_MANY = 8
_PARTS = ("year", "month", "day", "hour", "minute")


def of_kind(kinds: Kinds, *wanted: str) -> list[str]:
    """Return the names of the columns of the given kinds."""
    return [name for name, kind in kinds.items() if kind in wanted]


def find_time(frame: pd.DataFrame, free: Kinds, options: Options) -> list[str]:
    """Return the column that holds the time, the columns that together do, or nothing."""
    dates, numbers = of_kind(free, "date"), of_kind(free, "number")
    found = matching(free, _names.TIME[0]) or matching(dates, *_names.TIME) or dates
    if len(found) == 1:
        clocks = matching(of_kind(free, "text"), r"time|clock|hour|uhrzeit|column\d")
        return found + [name for name in clocks if ":" in str(frame[name].iloc[0])][:1]
    found = found or matching(numbers, *_names.TIME) or matching(free, *_names.TIME)
    if len(found) > 1:
        raise InputError(f"any of {listing(found)} could be the time. Name one with time_col=.")
    parts = [name for part in _PARTS for name in matching(numbers, part)]
    if not found and len(parts) > 1 and tuple(map(_names.plain, parts)) == _PARTS[: len(parts)]:
        return parts
    if found := found or matching(free, _names.COARSE_TIME):
        if len(found) > 1:
            raise InputError(
                f"{listing(found)} each hold part of the time. Name one with time_col=."
            )
        return found
    return [
        name for name in numbers[:1] if len(numbers) > 1 and _is_clock(frame, name, free, options)
    ]


def _is_clock(frame: pd.DataFrame, name: str, free: Kinds, options: Options) -> bool:
    """Whether a leading column rises as time does: evenly, or at all if it has no name."""
    before = list(frame.columns[: frame.columns.get_loc(name)])
    unnamed = _names.is_unnamed(name)
    if before and not (unnamed and len(before) == 1 and free.get(before[0]) != "number"):
        return False
    times = to_numbers(frame[name], options.decimal).dropna()
    by_series = times.groupby(frame[before[0]], observed=True) if before else times
    steps = by_series.diff().dropna().to_numpy()
    if len(steps) < (2 if unnamed else 10) or (steps < 0).any() or (steps > 0).mean() < 0.9:
        return False
    return unnamed or bool(np.allclose(steps, steps[0]))


def build_time(frame: pd.DataFrame, names: Sequence[str], options: Options) -> pd.Series:
    """Return the times in one column, in a date and a clock, or in a year, a month and so on."""
    first, *rest = (to_times(frame[name], options) for name in names)
    if not rest:
        return first
    if first.dtype.kind == "M":
        return first + rest[0]
    parts = {"day": 1} | dict(zip(_PARTS, (first, *rest), strict=False))
    return pd.to_datetime(pd.DataFrame(parts))


def find_ids(frame: pd.DataFrame, free: Kinds, time: pd.Series | None) -> list[str]:
    """Return the columns that together name a series, or nothing if no column does."""
    if found := matching(free, _names.ID[0]):
        return found[:1]
    named = [name for name in _names.ids_among(free) if _could_be_ids(frame[name], free[name])]
    if time is not None and len(frame) > 1:  # A serial number of rows names no series.
        named = [n for n in named if not (frame[n].iloc[:5000].is_unique and frame[n].is_unique)]
    labels = matching(free, f"{_names.LABEL}|{_names.BAND}")
    words = [name for name in of_kind(free, "text") if name not in named + labels]
    words = [name for name in words if frame[name].nunique() > 1]
    if len(named) <= 1 and not words:
        return named
    if time is None:
        return matching(named, *_names.ID)[:1] or named or words[:1]
    table = frame[named + words].assign(**{" time": time})
    if table.duplicated().any():  # Rows that are repeated whole do not tell series apart.
        table = table[~frame.duplicated()]
    return _smallest_key(table, matching(named, *_names.ID)[:1], named + words)


def _could_be_ids(column: pd.Series, kind: Kind) -> bool:
    """Whether a column is not empty, nor the measurements of a series with a name like "sensor"."""
    decimals = column.iloc[:100].astype(str).str.fullmatch(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")
    return kind != "blank" and not (kind == "number" and decimals.any())


def _smallest_key(table: pd.DataFrame, sure: list[str], names: list[str]) -> list[str]:
    """Return those of ``names`` that are needed for each time to occur once in a series."""

    def suffices(key: list[str]) -> bool:
        return not table.duplicated([*key, " time"]).any()

    def count(key: list[str]) -> int:
        return len(table.drop_duplicates(key)) if key else 1

    if suffices(sure):
        return sure or _key_of_distinct_times(table, names)
    key = names
    for name in sorted(names, key=lambda name: -count([name])):
        rest = [other for other in key if other != name]
        if name not in sure and count(rest) < count(key) and suffices(rest):
            key = rest  # It only cut series into pieces, as a column of remarks would.
    whole = [name for name in key if count([name]) == count(key)]
    return [name for name in sure if name in whole] or whole[:1] or key


def _key_of_distinct_times(table: pd.DataFrame, names: list[str]) -> list[str]:
    """Find the ids where no time repeats: they change wherever the time starts again."""
    time = table[" time"]
    if named := _names.ids_among(names):
        return named
    if time.is_monotonic_increasing or time.is_monotonic_decreasing:
        return []
    for name in names:
        if (table[name] != table[name].shift()).sum() == table[name].nunique():
            return [name]
    raise InputError(
        f"the rows are out of order, and {listing(names)} could name series or only describe "
        "rows. Say which with id_col= or keep=."
    )


def find_values(
    frame: pd.DataFrame, free: Kinds, time: pd.Series | None, options: Options, may_be_wide: bool
) -> list[str]:
    """Return the column of values, the channels that the caller named, or a column per series."""
    if options.target_col is not None:
        return list(options.target_col)
    wide = options.layout == "wide"
    values = (
        of_kind(free, "number", "blank") if wide else _likely_values(frame, free, time, options)
    )
    if len(values) > 1 and (not may_be_wide or options.layout == "long"):
        raise InputError(
            f"any of {listing(values)} could be the value. Name one, or several channels, with "
            "target_col=. If one of them names the series or the time, use id_col= or time_col=."
        )
    if not values and (wide or not options.keep):
        raise InputError(
            f"none of the columns {listing(list(frame))} holds values. Name one with target_col=."
        )
    return values


def _likely_values(
    frame: pd.DataFrame, free: Kinds, time: pd.Series | None, options: Options
) -> list[str]:
    """Return the column that is named as the value, or else all that could be values."""
    numbers = of_kind(free, "number")
    # Beside an x a y is one more axis, and among many columns it is one more series.
    ours = matching(frame.columns, _names.TIME[0], _names.ID[0])
    plain_y = not ours and (matching(free, "x") or len(numbers) > _MANY)
    named = matching(free, *(_names.VALUE[1:] if plain_y else _names.VALUE))
    if len(numbers) != 1:  # Beside one column of numbers, an empty one is no series.
        numbers = of_kind(free, "number", "blank")
    if named := named or matching(numbers, *_names.BRIGHTNESS)[:1]:
        return named
    aside = matching(numbers, f"{_names.LABEL}|{_names.UNCERTAINTY}|index|id")
    if not all(map(_names.is_unnamed, numbers)):  # An index that pandas or R wrote has no name.
        aside += filter(_names.is_unnamed, numbers)
    values = [name for name in numbers if name not in aside] or aside[-1:]
    if time is not None and _is_photometry(frame, values, time, options):
        return values[:1]
    return values


def _is_photometry(
    frame: pd.DataFrame, names: list[str], time: pd.Series, options: Options
) -> bool:
    """Whether two unnamed columns at times in days are a brightness and its uncertainty."""
    if len(names) != 2 or not all(map(_names.is_unnamed, names)) or time.dtype.kind != "f":
        return False
    value, error = (to_numbers(frame[name], options.decimal) for name in names)
    steps = time.diff()
    uneven = steps.max() > 1.5 * steps.min()
    return bool(uneven and error.min() >= 0 and error.median() < value.abs().median() / 2)
