"""Times given by their parts: a year and a quarter, a date and an hour, or a code like 202405."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narrows.io.cells import FISCAL_YEAR, MONTH, NOTE, TEXT, YEAR
from narrows.io.inference.time._months import in_english, month_number


class _Code(NamedTuple):
    """A number is its year times `year_factor`, plus its `part` over `part_factor`."""

    part: str
    year_factor: int = 1
    part_factor: int = 1


PERIOD_CODES = {
    "yyyymm": _Code("month", year_factor=100),
    "yyyymmm": _Code("month", year_factor=1000),
    "yyyyww": _Code("week", year_factor=100),
    "yyyyqq": _Code("quarter", year_factor=100),
    "yyyyq": _Code("quarter", year_factor=10),
    "yyyy.q": _Code("quarter", part_factor=10),
    "yyyy.mm": _Code("month", part_factor=100),
    "yyyy.ww": _Code("week", part_factor=100),
}
#: A number is taken for a coded date only if its year is at least this,
FIRST_CODED_YEAR = 1700
#: and under this.
END_OF_CODED_YEARS = 2200
#: The highest number of each part of a year.
RANGES = {"half": 2, "quarter": 4, "month": 12, "week": 53, "dayofyear": 366, "day": 31}
#: Q1, Jan and Week 5 are periods, but M1, S1 and T1 are as often machines, sensors and tests.
SPELLED_OUT = re.compile(r"q|[^\W\d_]{2}", re.IGNORECASE)
_LETTERS = {
    "half": "h|s",
    "quarter": "q|qtr|quarter|t|k",
    "month": "m",
    "week": "w|wk|week|kw|cw",
}
_ROMAN = ("i", "ii", "iii", "iv")
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_YEAR_NAME = rf"(?:fy ?|cy ?)?({YEAR})(?:[-/](?:\d\d|{YEAR}))?{NOTE}"
# A fiscal year or a quarter with a year of two digits, as FY24 or Q1-24.
_SHORT_YEAR = re.compile(r"(\bfy ?|^q[1-4][-' ]+(?:fy)?)(\d\d)\b")
# Such years are in the 1900s from this one on.
_FIRST_OF_1900S = 50
# How years, halves, quarters and months are written, the longest first.
_PERIOD_SHAPES = [
    re.compile(shape, re.IGNORECASE)
    for shape in (
        rf"(?:fy ?\d\d(?:[-/]\d\d)?|(?:[fc]y ?)?{YEAR}(?:[-/]{YEAR})?){NOTE}",
        r"(?:[\dfy]+\W*)?h[12](?:\W+[\dfy]+)?",
        r"(?:[\dfy]+\W*)?(?:q[1-4]|[1-4]q)(?:\W*[\dfy]+)?",
        rf"{MONTH}[- /']*\d{{1,4}}",
    )
]
# How many days before 1 January 1970, a Thursday, its week began.
_SINCE_MONDAY = 3
_SINCE_SUNDAY = 4


def longer_periods(labels: Sequence[str]) -> np.ndarray:
    """Which labels name longer periods than most do, as FY24 does among months."""
    shapes = [
        [bool(shape.fullmatch(label.strip())) for shape in _PERIOD_SHAPES] for label in labels
    ]
    ranks = np.array([[*fits, True].index(True) for fits in shapes])
    return ranks < np.bincount(ranks).argmax()


def assemble(parts: Mapping[str, Any]) -> pd.DatetimeIndex:
    """Return the start of each period, or NaT where a part is out of range. Weeks are ISO's."""
    given = {name: np.asarray(part, float) for name, part in parts.items() if name != "date"}
    of_calendar = given.keys() - _SECONDS.keys()
    sound = True
    for name in of_calendar:
        low, high = (1000, 9999) if name == "year" else (1, RANGES[name])
        sound = sound & (given[name] >= low) & (given[name] <= high) & (given[name] % 1 == 0)
    if "date" in parts:
        times = pd.DatetimeIndex(parts["date"])
    else:
        from_zero = {name: np.where(sound, given[name], 1).astype(int) - 1 for name in of_calendar}
        days, exists = _first_days(from_zero)
        sound = sound & exists
        times = pd.DatetimeIndex(days.astype("M8[us]"))
    for name in given.keys() & _SECONDS.keys():
        times += pd.to_timedelta(np.round(given[name] * _SECONDS[name] * 1e6), "us").as_unit("us")
    return times.where(np.broadcast_to(sound, len(times)))


def _first_days(parts: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The first day of each period, whose parts count from 0, and whether there is such a one."""
    years = (parts["year"] + 1 - 1970).astype("M8[Y]")
    months_before = 6 * parts["half"] if "half" in parts else 3 * parts.get("quarter", 0)
    months = years.astype("M8[M]") + parts.get("month", months_before)
    if "day" in parts:
        days = months.astype("M8[D]") + parts["day"]
        return days, days.astype("M8[M]") == months
    days = months.astype("M8[D]") + parts.get("dayofyear", 0)
    in_year = days < years + 1
    if "week" not in parts:
        return days, in_year
    # Where ISO has no such week 53, weeks start on Sundays.
    mondays, iso_has = _week_starts(years, parts["week"], _SINCE_MONDAY)
    sundays, others_have = _week_starts(years, parts["week"], _SINCE_SUNDAY)
    if others_have.all() and not iso_has.all():
        return sundays, in_year
    return mondays, in_year & iso_has


def _week_starts(years: np.ndarray, weeks: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """The first week holds 4 January, and a week belongs to the year that holds its fourth day."""
    fourth = years.astype("M8[D]") + 3
    starts = fourth - (fourth.astype(int) + shift) % 7 + 7 * weeks
    return starts, starts + 3 < years + 1


def from_period_codes(numbers: np.ndarray, spelling: str) -> pd.DatetimeIndex:
    """Decode numbers such as 202405 or 2024.05."""
    code = PERIOD_CODES[spelling]
    years, rest = np.divmod(numbers, code.year_factor)
    years = np.where((years >= FIRST_CODED_YEAR) & (years < END_OF_CODED_YEARS), years, np.nan)
    return assemble({"year": years, code.part: np.round(rest * code.part_factor, 6)})


class Periods(NamedTuple):
    """Which part of the year some cells name, and the number of each, or NaN."""

    part: str
    numbers: np.ndarray


def part_named(cells: Iterable, called: str | None = None) -> Periods | None:
    """Read cells such as Jan, Q1 or Week 5 as a part of the year, if most are of one kind.

    In a column that is `called` a part, other languages and other words around a number will do.
    """
    words = [str(cell).strip().lower() for cell in cells]
    english = in_english(words)
    # Before a period's number stands always the same word. Several are names, as of months.
    if len({found[0] for word in words if (found := re.match(r"[^\W\d]+(?=\W*\d)", word))}) > 2:
        called = None
    parts = [_part(english.get(word, word).lower(), called) for word in words]
    for part, count in Counter(part for part, _ in parts).most_common(1):
        if part and 2 * count > len(parts):
            numbers = [number if own == part else np.nan for own, number in parts]
            return Periods(part, np.array(numbers))
    return None


def _part(cell: str, called: str | None) -> tuple[str, float]:
    if called == "quarter" and (roman := cell.removeprefix("q").strip()) in _ROMAN:
        return called, _ROMAN.index(roman) + 1
    if re.fullmatch(r"\D+" if called in ("month", "quarter") else MONTH, cell):
        month = month_number(re.split(r"\W", cell)[0]) or np.nan
        return (called, (month + 2) // 3) if called == "quarter" else ("month", month)
    for part, letters in (_LETTERS | ({called: r"[^\d/:]*"} if called else {})).items():
        if found := re.fullmatch(rf"(?:{letters}) ?(\d+)\D*", cell):
            return part, float(found[1])
    return "", np.nan


def from_period_names(text: pd.Index, unit: str | None) -> pd.Index | None:
    """Read cells such as 2024Q1, Week 5 2024 or FY2023/24. Years stay numbers.

    The middle cell shows the spelling, since one near an end may be a slip. `unit` is the part
    of a year that the column's name speaks of.
    """
    text = text.str.lower()
    middle = len(text) // 2
    if re.fullmatch(r".*\bfy ?\d\d\b.*|[1-4]q ?\d+|q[1-4][-' ]+(fy)?\d\d", text[middle]):
        text = text.str.replace(r"^([1-4])q ?", r"q\1 ", regex=True)
        text = pd.Index([_SHORT_YEAR.sub(_with_century, cell) for cell in text], dtype=TEXT)
    if re.fullmatch(rf"{FISCAL_YEAR}[- ]{MONTH}|{MONTH}[- ]{FISCAL_YEAR}", text[middle]):
        years = text.str.extract(f"({YEAR})", expand=False).astype(float)
        months = text.str.extract(f"({MONTH})", expand=False).map(month_number, "ignore")
        is_fiscal = text.str.contains(rf"fy|{YEAR}[-/]\d").all()
        return assemble({"year": years, "month": months}) if is_fiscal else None
    year = rf"(?:fy ?)?(?P<year>{YEAR})(?:[-/](?:{YEAR}|\d\d))?"
    for part, letters in _LETTERS.items():
        period = rf"(?:{letters}) ?(?P<{part}>\d\d?)"
        for pattern in (rf"^{year}[-/ _]?{period}$", rf"^{period}[-/ ,']+{year}$"):
            if re.match(pattern, text[middle]):
                return assemble(text.str.extract(pattern).astype(float).to_dict("series"))
    is_pair = re.fullmatch(rf"\d{{1,3}}[-/.]{YEAR}|{YEAR}[-/.]\d{{1,3}}", text[middle])
    if is_pair and (periods := _numbered_periods(text, unit)) is not None:
        return periods
    if not (re.fullmatch(_YEAR_NAME, text[middle]) and _are_years(text)):
        return None
    years = text.str.extract(f"^{_YEAR_NAME}$", expand=False).astype(float)
    return years if years.hasnans else years.astype(int)


def _are_years(text: pd.Index) -> bool:
    """In 2019/20 the second number is the next year. If it is not, it is a month or a week."""
    spans = text.str.extract(r"^\D*(\d{4})[-/](\d+)").astype(float).dropna()
    follows = ((spans[1] - spans[0]) % 100 == 1).all()
    return bool(follows and (len(text) > 1 or (spans[1] > RANGES["month"]).all()))


def _numbered_periods(text: pd.Index, unit: str | None) -> pd.DatetimeIndex | None:
    """Read cells such as 2024-05, 05/2024 or 005.2024, unless they are plain months or years."""
    pair = text.str.extract(r"^(\d+)[-/.](\d+)$").astype(float)
    years = pair.max(axis=1)
    numbers = pair.min(axis=1)
    if unit and numbers.max() <= RANGES[unit]:
        return assemble({"year": years, unit: numbers})
    # Accounts write a month in three digits.
    if text.str.contains(r"\b0\d\d\b").any():
        return assemble({"year": years, "month": numbers})
    are_weeks = (numbers > RANGES["month"]).sum() > 1  # A single month 13 is a slip.
    spans_years = text.str.match(rf"{YEAR}[-/]").any() and _are_years(text)
    return assemble({"year": years, "week": numbers}) if are_weeks and not spans_years else None


def _with_century(found: re.Match[str]) -> str:
    before, year = found.groups()
    century = 19 if int(year) >= _FIRST_OF_1900S else 20
    return f"{before}{century}{year}"
