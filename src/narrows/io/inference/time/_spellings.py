"""Turning one column into times, under one spelling for all its cells."""

import re
from contextlib import suppress
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import CLOCK, HALF_DAY, cast, is_text, refuse
from narrows.io.inference.time._coded import NUMBER_SPELLINGS, are_numbers, from_numbers
from narrows.io.inference.time._dates import find_spelling, read_as
from narrows.io.inference.time._periods import from_period_names
from narrows.io.inference.time._zones import OFFSET, ZONE_NAME, with_named_zone, with_zone
from narrows.io.options import ReadOptions

_DURATION = rf"\d+ days?|(?:\d+ days?,? )?{CLOCK}(?:-{CLOCK})?"


def to_times(column: pd.Series, options: ReadOptions) -> tuple[pd.Series, str | None]:
    """Return a column as datetimes, durations or numbers, and the `time_format` that reads it."""
    earlier = (options.usual or {}).get("time_format")
    if earlier and options.time_format is None and options.dayfirst is None:
        with suppress(InputError):  # Then these times are spelled in another way.
            return to_times(column, replace(options, time_format=earlier))
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.cat.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif column.dtype == object:  # Times of day, which Arrow hands over as Python's.
        column = column.astype("string[pyarrow]")
    times, spelling = _parsed(column, options)
    if times.hasnans:
        hint = ", or give the spelling with time_format=" if times.isna().mean() > 0.5 else ""
        refuse(column, times.isna(), f"is not a time. Correct or remove that row{hint}.")
    return times, spelling


def _parsed(column: pd.Series, options: ReadOptions) -> tuple[pd.Series, str | None]:
    given = options.time_format
    if not is_text(column):
        return from_numbers(column, options) if column.dtype.kind in "iuf" else (column, given)
    if given in NUMBER_SPELLINGS:
        return from_numbers(column, options)
    if given in (None, "ISO8601"):
        if are_numbers(column):
            return from_numbers(column, options)
        if (times := cast(column, pa.timestamp("us"))) is not None:
            return times, "ISO8601"
    codes, distinct = column.factorize()
    parsed, spelling = _from_text(distinct, options, str(column.name))
    return pd.Series(parsed.array.take(codes, allow_fill=True), column.index), spelling


def _from_text(text: pd.Index, options: ReadOptions, name: str) -> tuple[pd.Index, str]:
    """Parse each distinct text, with NaT for those that resist."""
    given = options.time_format
    text = text.str.strip()
    if given and "%" in given and not (exact := read_as(text, given)).hasnans:
        return exact, given
    # A span stands for its start, and a weekday or an ordinal's ending adds nothing.
    text = text.str.replace(r" (?:-|–|to) .*[0-9].*", "", regex=True)
    text = text.str.replace(r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", regex=True)
    if given in (None, "duration") and (spans := durations(text, name)) is not None:
        return spans, "duration"
    unit = names.unit_in(name)
    if given in (None, "period") and (periods := from_period_names(text, unit)) is not None:
        return periods, "period"
    text = _with_plain_half_days(text)
    # JavaScript spells the zone out after its offset, and some write the offset in one digit.
    text = text.str.replace(r"([-+][0-9]{4}) \(.*\)$", r"\1", regex=True)
    text = text.str.replace(r"((?:GMT|UTC)[-+])([0-9](?::[0-9]{2})?)$", r"\g<1>0\2", regex=True)
    local = text.str.replace(OFFSET, r"\1", regex=True)
    bare = local.str.replace(ZONE_NAME, r"\1", regex=True)
    names_zones = not bare.equals(local)
    local = bare.str.replace(r"([0-9])(?:st|nd|rd|th)\b|(?i:(sep)t\b)|,( )", r"\1\2\3", regex=True)
    local = local.str.replace(r"([a-z])\. ", r"\1 ", regex=True)
    # The end of a day may be written as its hour 24.
    ends_day = local.str.contains(r"[ T]24:00(?::00)?$")
    for before in " T":
        local = local.str.replace(rf"{before}24(:00(?::00)?)$", rf"{before}00\1", regex=True)
    spelling = given or find_spelling(local, options.dayfirst, name)
    times = read_as(local, spelling) + pd.to_timedelta(ends_day.astype(int), "D").as_unit("s")
    if names_zones:
        return with_named_zone(times, text, options.timezone), spelling
    return with_zone(times, text), spelling


def _with_plain_half_days(text: pd.Index) -> pd.Index:
    """Write "p. m." as "pm"."""
    dotted = text.str.contains(r"(?i)[0-9].?[ap]\..?m\.?$")
    if not dotted.any():
        return text
    return text.map(lambda cell: re.sub(f"(?i){HALF_DAY}$", r" \1m", cell)).astype(text.dtype)


def are_minutes(text: pd.Index | pd.Series, name: str) -> bool:
    """Whether 05:30 is minutes and seconds: if its column says so, or it is written 05:30.0."""
    is_named = re.search(r"(?i)(?<![:a-z])m(?:m|in)?:s", name) is not None
    return is_named or bool(text.str.fullmatch(r"[0-9]+:[0-9]{2}[.,][0-9]+").any())


def durations(text: pd.Index, name: str) -> pd.TimedeltaIndex | None:
    """Read durations, and times of day as the time since midnight."""
    text = _with_plain_half_days(text)
    if not text.str.fullmatch(f"(?i)(?:{_DURATION})").mean() > 0.5:
        return None
    text = text.str.replace("(.)-.*", r"\1", regex=True).str.lower()
    if are_minutes(text, name):
        text = text.where(text.str.count(":") != 1, "00:" + text)
    # On a clock of twelve hours, pm adds half a day, and the hour 12 stands for 0.
    is_pm = text.str.endswith("pm")
    is_twelve = text.str.contains(r"^12\D*(?::.*)?m$")
    half_days = is_pm.astype(int) - is_twelve.astype(int)
    text = text.str.replace(" ?[ap]m$|,( )", r"\1", regex=True).str.replace(",", ".")
    text = text.str.replace(r"^(\d+)$", r"\1:00", regex=True)
    text = text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True)
    hours = pd.to_timedelta(12 * half_days, "h").as_unit("s")
    return pd.to_timedelta(text, errors="coerce") + hours
