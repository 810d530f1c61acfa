"""Years that do not start in January."""

import re
from typing import NamedTuple

import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import MONTH, TEXT, YEAR
from narrows.io.inference.time._cycles import last_of_cycle
from narrows.io.inference.time._periods import RANGES
from narrows.ragged import Ints

Parts = dict[str, pd.Series]

# How a `time_format` marks the part that its number counts.
_LETTERS = {"month": "", "week": "w", "quarter": "q"}
_TWO_YEARS = rf"(?i)(?:{YEAR}|fy ?\d\d)[-/]\d\d"


class FiscalYear(NamedTuple):
    """A year that is named for where it starts, as from-4 says, or ends, as to-3 does."""

    way: str
    part: str
    place: int

    @classmethod
    def spelled(cls, time_format: str) -> "FiscalYear | None":
        if not (found := re.fullmatch(r"(from|to)-([wq]?)(\d+)", time_format)):
            return None
        part = next(part for part, letter in _LETTERS.items() if letter == found[2])
        return cls(found[1], part, int(found[3]))

    def __str__(self) -> str:
        return f"{self.way}-{_LETTERS[self.part]}{self.place}"

    def dated(self, parts: Parts, counts_periods: bool = False) -> Parts:
        """Give each row its calendar year. Quarters and periods count from the year's start."""
        start = self.place + (self.way == "to")
        if "year" in parts and self.part == "month" and (counts_periods or "month" not in parts):
            parts = _as_months(parts, start)
        if not parts.keys() >= {"year", self.part}:
            raise InputError(f"time_format='{self}' needs a year and a {self.part}.")
        return parts | {"year": parts["year"] + (parts[self.part] < start) - (self.way == "to")}


def _as_months(parts: Parts, start: int) -> Parts:
    for part in parts.keys() & {"month", "quarter", "half"}:
        before = (parts[part] - 1) * (RANGES["month"] // RANGES[part])
        months = ((before + start - 1) % 12 + 1).where(parts[part].between(1, RANGES[part]))
        return {"year": parts["year"], "month": months}
    return parts


def find_fiscal_year(parts: Parts, cells: pd.DataFrame, series: Ints) -> FiscalYear | None:
    """See whether months follow December under one year's name, as in April to March.

    `cells` are the columns of the time, the year first, and `series` those of their first rows.
    """
    part = next((part for part in _LETTERS if parts.keys() >= {"year", part}), None)
    if part is None:
        return None
    first = pd.DataFrame(parts).iloc[: len(series)].reset_index(drop=True)
    last = last_of_cycle(first[part], [series, first["year"]], RANGES[part])
    text = cells.iloc[: len(series), :2].astype(TEXT)
    year = text.iloc[:, 0]
    spans_two = year.str.contains(_TWO_YEARS).all()
    if last is None:
        if spans_two and text.iloc[:, -1].str.contains(f"(?i){MONTH}").any():
            raise InputError(
                f"the rows do not show in which month the year of {year.iloc[0]!r} starts. "
                "Give its number, as with time_format='from-4' for April."
            )
        return None
    found = FiscalYear("from", part, int(last) + 1)
    if not spans_two:
        raise InputError(
            f"the {part}s under the year of {year.iloc[0]!r} run on into another year. Give "
            f"time_format='{found}' if a year is named for its start, or "
            f"'{FiscalYear('to', part, int(last))}' if for its end. If these are calendar years, "
            f"give '{FiscalYear('from', part, 1)}'."
        )
    return found
