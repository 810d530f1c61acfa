"""What one row near the top of a sheet is: data, names, units or a comment.

`kinds` says what each column holds in the rows further down.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from narrows.io import names
from narrows.io.cells import PERIOD, Kind, kind_of_cell, kind_of_cells

Row = Sequence[str]
TYPED = ("number", "time")

_UNITS = re.compile(
    r"[(\[].*[)\]]|.*(?:[%°/$€£]|\bper\b|yyyy|hh:mm|\bdeg).*|units?|utc|[km]?(?:[gmsvaw]|wh|pa|hz)",
    re.IGNORECASE,
)
_KNOWN_NAMES = (*names.TIME_OR_PART, *names.ID, *names.VALUE, *names.BRIGHTNESS)
# R writes this above a lone vector. Statistics offices write the same for a missing value.
_R_VECTOR_NAME = "x"
# Numbers that count up from 0 are positions, as pandas writes them, if there are this many.
_FEWEST_FROM_ZERO = 3
# Data counts up from 1 more often by chance, so that takes this many.
_FEWEST_FROM_ONE = 6
# A header of periods may have other columns, such as a total, but this share are periods.
_PERIOD_SHARE = 0.6
# Years in a header are typically up to a decade apart. Amounts that look like years are further.
_YEAR_STEP = 10
# Periods from this number up are dates such as 20240131,
_DATE_CODES = 10**7
# and those are typically up to a year apart.
_DATE_STEP = 10**4
# A header names at least this share of the columns. A title or a note fills fewer.
_NAMED_SHARE = 0.6
# A row with over this many cells for each column is a sentence that the separator has split.
_CELLS_PER_COLUMN = 3


def count_filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def count_of(row: Row, *kinds: str) -> int:
    return sum(kind_of_cell(cell) in kinds for cell in row)


def over_numbers(row: Row, kinds: Sequence[Kind]) -> list[str]:
    """The filled cells that stand above columns of numbers."""
    cells = (cell.strip() for cell, kind in zip(row, kinds, strict=False) if kind == "number")
    return list(filter(None, cells))


def is_comment(row: Row) -> bool:
    return row[0].startswith("# ") or (row[0] == "#" and kind_of_cells(row[1:]) == "text")


def is_data(row: Row, kinds: Sequence[Kind], whole: bool = False) -> bool:
    """Whether a row is data.

    Unless it has to be `whole`, a damaged one counts, so that it is refused by name and not lost.
    """
    typed = [(cell, kind) for cell, kind in zip(row, kinds, strict=False) if kind in TYPED]
    good = [cell for cell, kind in typed if kind_of_cell(cell) == kind]
    bad = [cell for cell, kind in typed if kind_of_cell(cell) not in (kind, "blank")]
    if is_comment(row) or len(good) < len(bad) or names.matching(bad, *_KNOWN_NAMES):
        return False
    if {"time", "number"} <= set(map(kind_of_cell, good)):  # A word among ids that are numbers.
        return True
    if bad:
        # A slip, as 1O5 or #REF!, has a digit or a #. Names may be numbers, but not decimals.
        has_slip = re.search(r"[\d#]", "".join(bad)) is not None
        return not whole and (has_slip or "." in "".join(good))
    if good:
        return True
    # In a lone column, a mark for a missing value is a step of the series.
    return len(kinds) == 1 and row[0].lower() != _R_VECTOR_NAME


def is_numeric_header(row: Row, following: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row of numbers is a header: of years or other periods, positions, or sensors."""
    cells = over_numbers(row, kinds)
    corner = row[0].strip()
    if following and not count_of(following, "number"):  # A year repeats above its months.
        cells = list(dict.fromkeys(cells))
    # Where the first column holds numbers too, a year beside an amount could pass for two years.
    if _are_periods(cells, least=3 if kinds[0] == "number" else 2):
        return names.id_rank(corner) > 0 or not _are_periods(over_numbers(following, kinds), 2)
    if not cells or len(set(cells)) < len(cells) or not all(map(str.isdigit, cells)):
        return False
    if kinds[0] == "text" and len(corner) > 1 and names.id_rank(corner):
        return True
    first = int(cells[0])
    if first <= 1 and list(map(int, cells)) == list(range(first, first + len(cells))):
        fewest = _FEWEST_FROM_ZERO if corner == "0" else _FEWEST_FROM_ONE
        return not corner or len(cells) >= fewest
    # Sensors' numbers are whole, and at least two digits longer than the readings below them.
    readings = re.findall(r"(\d+)[.,]\d", " ".join(following))
    longer = bool(readings) and min(map(len, cells)) >= max(map(len, readings)) + 2
    return longer and len(cells) == len(row) > 1


def _are_periods(cells: list[str], least: int) -> bool:
    periods = [float(found[1]) for found in map(PERIOD.fullmatch, cells) if found]
    if len(periods) < max(least, _PERIOD_SHARE * len(cells)):
        return False
    steps = [later - earlier for earlier, later in pairwise(periods)]
    in_order = min(steps) > 0 or max(steps) < 0
    longest = _YEAR_STEP if periods[0] < _DATE_CODES else _DATE_STEP
    return in_order and median(map(abs, steps)) <= longest


def names_time(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row has a name of time above the times, or else in its first cell."""
    above = [cell for cell, kind in zip(row, kinds, strict=False) if kind == "time"] or row[:1]
    return bool(names.matching(above, *names.TIME_OR_PART)) and not count_of(row, "time")


def names_columns(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row has a name for every column of numbers, so that no more header is needed."""
    cells = over_numbers(row, kinds)
    full = len(cells) >= kinds.count("number") > 0
    return full and (len(set(cells)) == len(cells) or bool(names.matching(row, *names.TIME)))


def uncommented(row: Row, width: int) -> Row:
    """Return a comment's words if they name the columns, and none if it is only a remark."""
    mark_alone = row[0] == "#"
    if not row[0].startswith("#") or (mark_alone and count_filled(row) == width):
        return row
    words = list(row[1:]) if mark_alone else [row[0].lstrip("# "), *row[1:]]
    # A remark seldom has just as many separators as the data, if that has several.
    are_names = names.matching(words, *_KNOWN_NAMES) or (not mark_alone and width > 2)
    if are_names and count_filled(words) == width:
        return words
    return row if mark_alone and " " in "".join(row) else []  # The # heads the rows' numbers.


def could_be_header(row: Row, width: int) -> bool:
    """Whether a row is nearly full. An index may have no name, and a slip may have none."""
    if not row or (re.fullmatch(names.TOTAL, row[0].strip()) and count_of(row, "number")):
        return False
    if width <= 2:
        needed = width if row[0].strip() else width - 1
        return count_filled(row) >= max(1, needed)
    is_full = count_filled(row) >= _NAMED_SHARE * width
    return is_full and len(row) <= _CELLS_PER_COLUMN * width and not row[0].endswith(":")


class Likeness(NamedTuple):
    """How much a row looks like names, and not like units or a line about the export.

    Rows are compared field by field, the first weighing most.
    """

    worded: bool
    mostly_not_units: bool
    known_names: int
    distinct_cells: int
    words: int

    @classmethod
    def of(cls, row: Row, kinds: Sequence[Kind]) -> "Likeness":
        cells = [cell.strip() for cell in row if cell.strip()]
        words = [cell for cell in cells if not _UNITS.fullmatch(cell)]
        # Only above one or two columns can a line such as "Rows,120" be as full as the header.
        narrow = len(kinds) <= 2
        known = [names.matching(words, *_KNOWN_NAMES), names.matching(words, *names.TIME_OR_PART)]
        return cls(
            worded=not narrow or count_of(cells, "text") == len(cells),
            mostly_not_units=narrow or 2 * len(words) > len(cells),
            known_names=sum(map(bool, known)),
            distinct_cells=len(set(cells)),
            words=len(words),
        )


def is_units(row: Row) -> bool:
    """Whether a row below the header is more header, and not a series that has only a name."""
    named_only = len(row) > 1 and count_of(row[:1], "text") and not count_of(row[1:], "text")
    return names.is_called(row[0], "units?|einheit") or not (count_of(row, *TYPED) or named_only)
