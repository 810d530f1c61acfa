"""Dates written as text: which `strptime` pattern spells them, and reading them under it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from narrows.errors import InputError

# Spellings that pandas does not guess.
_YEARS = ("%Y", "%y")
_MONTH_NAMES = ("%b", "%B")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H")
_DAYS = [
    *(mark.join(("%d", "%m", year)) for year, mark in product(_YEARS, "/.-")),
    *(mark.join(("%m", "%d", year)) for year, mark in product(_YEARS, "/.-")),
    *(mark.join((year, "%m", "%d")) for year, mark in product(_YEARS, "/.-")),
    *(
        mark.join(("%d", month, year))
        for month, year, mark in product(_MONTH_NAMES, _YEARS, ("-", " ", "/", ""))
    ),
    *(mark.join((month, "%d", year)) for month, year, mark in product(_MONTH_NAMES, _YEARS, "- ")),
    *("%Y-%b-%d", "%Y%m%d", "%Y年%m月%d日", "%G-W%V-%u"),
]
_MONTHS = [
    *(
        mark.join((month, year))
        for month, year, mark in product(_MONTH_NAMES, _YEARS, ("-", " ", "/", ""))
    ),
    *("%Y %b", "%Y-%b", "%Y %B", "%y-%b", "%m/%Y", "%m-%Y", "%m.%Y", "%Y.%m", "%Y/%m", "%Y年%m月"),
]
# The spellings that `dayfirst` rules out. Unasked, no one puts the month first between points.
_RULED_OUT = {None: r"^%m\.%d", True: "^%m.%d|^%y.%m", False: "^%d.%m|^%y.%m"}
# A column that was put together from several exports may have this many spellings.
_MOST_SPELLINGS = 3
# Two digits stand for a year up to this one, unless the years show otherwise.
_LAST_SHORT_YEAR = 2045
# They show otherwise if some gap among them is this many times that around this year.
_CENTURY_GAP = 5
# Dates more days apart than this are yearly, and those fall at the start or the end of a month.
_YEARLY_DAYS = 300
# Even dates may pause this many days, for holidays. With day and month swapped they jump further.
_LONGEST_PAUSE = 15
# Sparser dates may also skip to this many times their usual gap,
_LONGEST_SKIP = 3
# unless they have this many rows a day, and so are no sparse dates.
_ROWS_PER_DAY = 3
# With no year, a month that falls back by more than this many is in the next year.
_NEW_YEAR_FALL = 6


def find_spelling(text: pd.Index, dayfirst: bool | None, name: str) -> str:
    """Of the spellings that fit most cells, take the one under which the times are even."""
    readings = _best_readings(text, dayfirst, _MOST_SPELLINGS)
    if next(iter(readings.values())).hasnans:  # The caller refuses the first cell that resists.
        return next(iter(readings))
    even = [spelling for spelling, times in readings.items() if are_even(times)]
    usual = [spelling for spelling in readings if not re.search(r"(^|\|)%y", spelling)]
    spelling, *rivals = even or usual or readings
    best = readings[spelling]
    for rival in rivals:
        if (differ := best != readings[rival]).any():
            if (best.year == readings[rival].year).all():
                doubt = (
                    "have the day or the month first. Say which with dayfirst=True or "
                    "dayfirst=False."
                )
            else:
                doubt = f"be read in two ways. Give time_format={spelling!r} or {rival!r}."
            raise InputError(f"column {name!r}: {text[differ.argmax()]!r} could {doubt}")
    if "%y" in spelling and "%d" not in spelling and _could_be_days(best):
        raise InputError(
            f"column {name!r}: the number in {text[0]!r} could be a year or a day. Give "
            f"time_format={spelling!r} for years, or {spelling.replace('%y', '%d')!r} for days."
        )
    return spelling


def _best_readings(text: pd.Index, dayfirst: bool | None, most: int) -> dict[str, pd.DatetimeIndex]:
    """The spellings that read most cells, each with the times that it gives.

    Cells of another shape, as 05-09-2024 is beside 4/13/2024, may have a spelling of their own,
    which follows a bar. Up to `most` spellings are joined so.
    """
    readings = _fullest({one: read_as(text, one) for one in _spellings(text, dayfirst)})
    read = next(iter(readings.values())).notna()
    if most == 1 or read.all() or not read.any():
        return readings
    shapes = text.str.replace(r"\d{4}", "Y", regex=True).str.replace(r"\d+", "0", regex=True)
    shapes = shapes.str.replace(r"[A-Za-z]{3}", "a", regex=True)
    others = text[~shapes.isin(shapes[read])]
    seconds = _best_readings(others, dayfirst, most - 1) if len(others) else {}
    # The same marks cannot stand for both orders of day and month, nor a day for a whole month.
    joined = [
        f"{first}|{second}"
        for first, second in product(readings, seconds)
        if _has_day(first) == _has_day(second) and not _are_swapped(first, second)
    ]
    return _fullest(readings | {one: read_as(text, one) for one in joined})


def _fullest(readings: dict[str, pd.DatetimeIndex]) -> dict[str, pd.DatetimeIndex]:
    counts = {spelling: times.notna().sum() for spelling, times in readings.items()}
    return {one: readings[one] for one in readings if counts[one] == max(counts.values())}


def _has_day(spelling: str) -> bool:
    return spelling == "ISO8601" or "%d" in spelling


def _are_swapped(first: str, second: str) -> bool:
    return first[:5] == second[3:5] + second[2:3] + second[:2]


def _could_be_days(months: pd.DatetimeIndex) -> bool:
    """Whether the years count up within one month, as they would if Jan-01, Jan-02 were days."""
    next_in_month = (np.abs(np.diff(months.year)) == 1) & (np.diff(months.month) == 0)
    # Days from 1 to 31 are read as 2001 to 2031.
    return 2 * next_in_month.sum() >= len(months) and months.year.min() > 2000


def are_even(times: pd.DatetimeIndex) -> bool:
    """Whether days follow each other with no long jump, and not yearly on some odd day."""
    days = times.normalize().unique().sort_values()
    gaps = np.diff(days.to_numpy("M8[D]")).astype(int)
    if len(gaps) == 0:
        return False
    usual = np.median(gaps)
    if usual > _YEARLY_DAYS and not days.day.isin([1, 30, 31]).all():
        return False
    may_skip = len(times) < _ROWS_PER_DAY * len(days)
    return bool(gaps.max() <= _LONGEST_PAUSE or (may_skip and gaps.max() <= _LONGEST_SKIP * usual))


def _spellings(text: pd.Index, dayfirst: bool | None) -> Iterator[str]:
    """ISO, and those that fit a cell near the middle: one near an end may be a slip."""
    yield "ISO8601"
    cell = max(text[max(0, len(text) // 2 - 1) :][:3], key=len)
    with warnings.catch_warnings(action="ignore"):  # It warns when the order is not as asked.
        guesses = [guess_datetime_format(cell, dayfirst=order) for order in (False, True)]
    listed = [*(day + clock for day in _DAYS for clock in _CLOCKS), *_MONTHS]
    marks = set(re.findall(r"[^\w\s]", cell))
    for spelling in dict.fromkeys(filter(None, [*guesses, *listed])):
        same_marks = set(re.findall(r"[^\w\s%]", spelling)) == marks
        # No one writes the year and then the day.
        ruled_out = re.search(f"{_RULED_OUT[dayfirst]}|%Y.?%d", spelling)
        if same_marks and _has_year(spelling) and not ruled_out:
            with suppress(ValueError):
                pd.to_datetime(cell, format=spelling)
                yield spelling


def _has_year(spelling: str) -> bool:
    return re.search("%[yYG]", spelling) is not None


def read_as(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    """Read each text under one spelling, with NaT where it does not fit. Bars join several."""
    first, *others = spelling.split("|", 1)
    if others:
        times = read_as(text, first).as_unit("us")
        return times.where(times.notna(), read_as(text, others[0]).as_unit("us"))
    if "%" in spelling and not _has_year(spelling):
        return _without_year(text, spelling)
    if re.search("%[UVW]", spelling) and not re.search("%[aAuwd]", spelling):
        return read_as(text + " 1", f"{spelling} %u")  # A week stands for its Monday.
    try:
        times = pd.to_datetime(text, format=spelling, errors="coerce", utc=True)
    except ValueError as error:
        raise InputError(f"time_format={spelling!r} cannot be used: {error}") from None
    if "%z" not in spelling:
        times = times.tz_localize(None)
    if times.hasnans and re.search(" %[HI]", spelling):  # Spreadsheets leave midnight off.
        times = times.where(times.notna(), read_as(text, re.split(" %[HI]", spelling)[0]))
    if "%y" in spelling:
        times = times.where(times.year <= _last_year(times), times - pd.DateOffset(years=100))
    return times


def _last_year(times: pd.DatetimeIndex) -> int:
    """The latest year that two digits stand for. Years that run on through 45 are all past."""
    first = _LAST_SHORT_YEAR - 99
    years = np.unique((times.dropna().year - first) % 100)
    gaps = np.diff(years, append=years[:1] + 100)
    if len(years) < 2 or _CENTURY_GAP * gaps[-1] > gaps.max():
        return _LAST_SHORT_YEAR
    return int(first + years[gaps.argmax()])


def _without_year(text: pd.Index, spelling: str) -> pd.DatetimeIndex:
    """Put days into 2001, or into 2000 if one is 29 February, and go on after each December."""
    leap = read_as("2000 " + text, f"%Y {spelling}")
    years_on = np.cumsum(np.diff(leap.month, prepend=leap.month[0]) < -_NEW_YEAR_FALL)
    leap_years = years_on[(leap.month == 2) & (leap.day == 29)]
    first = 2000 - leap_years[0] if len(leap_years) else 2001
    return read_as(pd.Index(first + years_on).astype(str) + " " + text, f"%Y {spelling}")
