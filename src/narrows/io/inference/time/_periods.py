"""Times given by their parts: a year and a quarter, a date and an hour, or a code like 202405."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from narrows.io.cells import MONTH, NOTE, YEAR

# The part that follows the year in a number, and the factor that takes the year's unit to it.
PERIOD_CODES = {
    "yyyymm": ("month", 100, 1),
    "yyyyww": ("week", 100, 1),
    "yyyyq": ("quarter", 10, 1),
    "yyyy.q": ("quarter", 1, 10),
    "yyyy.mm": ("month", 1, 100),
    "yyyy.ww": ("week", 1, 100),
}
RANGES = {"half": 2, "quarter": 4, "month": 12, "week": 53, "dayofyear": 366, "day": 31}
_LETTERS = {
    "half": "h|s",
    "quarter": "q|qtr|quarter|t|k",
    "month": "m",
    "week": "w|wk|week|kw|cw",
}
#: Q1, Jan and Week 5 are periods, but M1, S1 and T1 are as often machines, sensors and tests.
SPELLED_OUT = re.compile("q|[a-z]{2}", re.IGNORECASE)
_ROMAN = ("i", "ii", "iii", "iv")
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}
_YEAR_NAME = rf"(?:fy ?|cy ?)?({YEAR})(?:[-/](?:\d\d|{YEAR}))?{NOTE}"
# How the months begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = "j[aä]n|ene|gen f[eé][bv] m[aä]r|mrz|maa a[pvb]r ma[yig]|mei jun|juin|giu jul|juil|lug "
_MONTHS += "au|ao[uû]|ago se[pt] o[ckut]t nov d[eéi][cz]"


def assemble(parts: Mapping[str, Any]) -> pd.DatetimeIndex:
    """Return the start of each period, or NaT where a part is out of range. Weeks are ISO's."""
    given = {name: np.asarray(part, float) for name, part in parts.items() if name != "date"}
    sound = True
    for name in given.keys() - _SECONDS.keys():
        low, high = (1, RANGES[name]) if name != "year" else (1000, 9999)
        sound = sound & (given[name] >= low) & (given[name] <= high) & (given[name] % 1 == 0)
    whole = {
        name: np.where(sound, given[name], 1).astype(int) - 1
        for name in given.keys() - _SECONDS.keys()
    }
    if "date" in parts:
        days = pd.DatetimeIndex(parts["date"])
    else:
        within = 6 * whole["half"] if "half" in whole else 3 * whole.get("quarter", 0)
        years = (whole["year"] - 1969).astype("M8[Y]")
        months = years.astype("M8[M]") + whole.get("month", within)
        first = months.astype("M8[D]") + whole.get("day", whole.get("dayofyear", 0))
        sound &= first.astype("M8[M]") == months if "day" in whole else first < years + 1
        if "week" in whole and "day" not in whole:
            # Week 1 holds 4 January. Where ISO has no such week 53, weeks start on Sundays.
            fourth = years.astype("M8[D]") + 3
            starts = [fourth - (fourth.astype(int) + k) % 7 + 7 * whole["week"] for k in (3, 4)]
            first = next((s for s in starts if (s + 3 < years + 1).all()), starts[0])
            sound &= first + 3 < years + 1
        days = pd.DatetimeIndex(first.astype("M8[us]"))
    for name in given.keys() & _SECONDS.keys():
        days += pd.to_timedelta(np.round(given[name] * _SECONDS[name] * 1e6), "us").as_unit("us")
    return days.where(np.broadcast_to(sound, len(days)))


def from_period_codes(numbers: np.ndarray, code: str) -> pd.DatetimeIndex:
    """Decode numbers such as 202405 or 2024.05."""
    part, per_year, factor = PERIOD_CODES[code]
    years, rest = np.divmod(numbers, per_year)
    years = np.where((years >= 1700) & (years < 2200), years, np.nan)
    return assemble({"year": years, part: np.round(rest * factor, 6)})


def part_named(cells: Iterable, called: str | None = None) -> tuple[str, np.ndarray] | None:
    """Read cells such as Jan, Q1 or Week 5 as a part of the year, if most are of one kind.

    In a column that is `called` a part, other languages and other words around a number will do.
    """
    found = [_part(str(cell).strip().lower(), called) for cell in cells]
    for part, count in Counter(part for part, _ in found).most_common(1):
        if part and 2 * count > len(found):
            return part, np.array([number if own == part else np.nan for own, number in found])
    return None


def _part(cell: str, called: str | None) -> tuple[str, float]:
    if called == "quarter" and (roman := cell.removeprefix("q").strip()) in _ROMAN:
        return called, _ROMAN.index(roman) + 1
    if re.fullmatch(r"\D+" if called in ("month", "quarter") else MONTH, cell):
        months = (at for at, month in enumerate(_MONTHS.split(), 1) if re.match(month, cell))
        month = next(months, np.nan)
        return (called, (month + 2) // 3) if called == "quarter" else ("month", month)
    for part, letters in (_LETTERS | ({called: r"[^\d/:]*"} if called else {})).items():
        if found := re.fullmatch(rf"(?:{letters}) ?(\d+)\D*", cell):
            return part, float(found[1])
    return "", np.nan


def from_period_names(text: pd.Index) -> pd.Index | None:
    """Read cells such as 2024Q1, Week 5 2024 or FY2023/24. Years stay numbers."""
    text = text.str.lower()
    one = text[len(text) // 2]
    if re.fullmatch(r"fy ?\d\d([-/]\d\d)?|[1-4]q ?\d+|q[1-4][-' ]+(fy)?\d\d", one):
        text = text.str.replace(r"^([1-4])q ?", r"q\1 ", regex=True)
        short = r"^(fy ?|q[1-4][-' ]+(?:fy)?)"
        text = text.str.replace(rf"{short}([5-9]\d)\b", r"\g<1>19\2", regex=True)
        text = text.str.replace(rf"{short}([0-4]\d)\b", r"\g<1>20\2", regex=True)
        one = text[len(text) // 2]
    for part, letters in _LETTERS.items():
        year, period = rf"(?:fy ?)?(?P<year>{YEAR})", rf"(?:{letters}) ?(?P<{part}>\d\d?)"
        for pattern in (rf"^{year}[-/ _]?{period}$", rf"^{period}[-/ ,']+{year}$"):
            if re.match(pattern, one):
                return assemble(text.str.extract(pattern).astype(float).to_dict("series"))
    if not re.fullmatch(_YEAR_NAME, one):
        return None
    years = text.str.extract(f"^{_YEAR_NAME}$", expand=False).astype(float)
    # In 2019/20 the second number is the next year. If it is not, it is a month or a week.
    ends = text.str.extract(r"^\D*\d{4}[-/](\d+)", expand=False).astype(float)
    if ends.isna().all() or (len(text) > 1 and ((ends - years).dropna() % 100 == 1).all()):
        return years if years.hasnans else years.astype(int)
    weeks = (ends > RANGES["month"]).sum() > 1
    return assemble({"year": years, "week": ends}) if weeks else None
