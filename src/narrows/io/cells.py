"""Telling numbers, times and text apart."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal, NoReturn

import pandas as pd
import pyarrow as pa

from narrows.compute import thread_pool
from narrows.errors import InputError

Kind = Literal["blank", "number", "time", "text"]
Kinds = Mapping[str, Kind]

# The strings of pandas 3, spelled out so that pandas 2, which lightkurve needs, has them too.
TEXT = pd.StringDtype("pyarrow", na_value=math.nan)

# What programs, spreadsheets and statistics offices write for a missing value.
MISSING = (
    r"[$€£]? ?[-–—.…:?*/]*|-?nan|nat|null|none|nil|missing|<na>|\\n|x|na|n[./] ?[advc]\.?"
    r"|: [a-z]{1,3}|#(?:n/a|nv|div/0!|value!|num!)|[(\[](?:na|[a-z])[)\]]"
)
# A number may stand between a bound, a unit and a footnote's flag.
# A capital C or D is no flag, and nor is the start of CR or DR: they may stand for a sign.
FLAG = (
    r"(?: ?[*†‡]+|[¹²³]| ?[(\[](?:[a-z]{1,3}|\d)[)\]]| ?[aepr]| [bfnsuz]| (?-i:[cd])\b"
    r"| [bde]p| b[de])"
)
CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|INR|Rs\.?|kr\.?|zł)"
UNIT = r"(?:[%‰€$£]|°[CF]?| [^\d\s()]{1,5}|k?Wh?|[kmc]?[gm]|k|ms|pp|[MG]B)"
_NUMBER = re.compile(
    rf"(?:[<>≤≥]=? ?)?[-+−(]?(?:{CURRENCY}\s*)?[-−(]?"
    r"(?:[.,]?\d[\d.,'’\u00a0\u202f]*(?: \d{3})*(?:[.,]\d+)?(?:[ed][-+]?\d+)?|inf(?:inity)?)"
    rf"\s?{UNIT}?[-)]?{FLAG}?",
    re.IGNORECASE,
)

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
YEAR = r"(?:1[5-9]|2[01])\d\d"
# A year, or a number that starts with one, perhaps with a note: 2020, 202001, 2020.1, 2020 (p).
NOTE = r"(?: ?[a-z*]{1,2}| ?[(\[].*[)\]])?"
#: A year, or the two years that it spans: 2024, FY24, 2023/24.
FISCAL_YEAR = rf"(?:(?:fy ?)?{YEAR}|fy ?\d\d)(?:[-/](?:{YEAR}|\d\d))?"
PERIOD = re.compile(rf"({YEAR}(?:\d{{1,8}}|\.\d\d?)?){NOTE}", re.IGNORECASE)
HALF_DAY = r"\s?([ap])\.?\s?m\.?"
_HALF_DAY = HALF_DAY.replace("(", "(?:")
CLOCK = rf"(?:\d+:\d\d(?::\d\d)?(?:[.,:]\d+)?(?:{_HALF_DAY})?|\d\d?{_HALF_DAY})"
_PART = r"(?:q|qtr|quarter|t|k|h|s|m|w|wk|week|kw|cw) ?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATES = (
    r"\d{4}([-/.]) ?\d\d?\1 ?\d\d?\.?",
    r"\d\d?([-/.]) ?\d\d?\2 ?\d\d(?:\d\d)?",
    r"\d{8}(?=[ t_]\d\d)",
    rf"{YEAR}年\d\d?月(?:\d\d?日)?|{YEAR}[-/](?:\d\d?|{YEAR})|\d\d?[-/]{YEAR}",
    rf"(?:fy ?)?{YEAR}[-/ _]?{_PART}\d\d?(?:-\d)?|{_PART}\d\d?[-/ ,]+(?:fy ?)?{YEAR}",
    r"[1-4]q ?\d\d(?:\d\d)?|q[1-4][-' ]+(?:fy)?\d\d|fy ?\d\d(?:\d\d)?(?:[-/]\d\d)?",
    rf"(?:(?:{YEAR}|{_DAY})[- /]?)?{MONTH}[- /']*(?:{_DAY}[,/-]? ?)?\d{{1,4}}",
    rf"(?:{FISCAL_YEAR}|{_DAY})[- ]{MONTH}|{MONTH}[- ]{FISCAL_YEAR}|{FISCAL_YEAR} q[1-4]",
)
_TIME = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:{'|'.join(_DATES)})(?:,?[ t_]+[-–\d].*)?"
    rf"|(?:\d+ days?,? )?{CLOCK}(?: ?[-–] ?{CLOCK})?|\d+ days?",
    re.IGNORECASE,
)
_PLAIN_NUMBERS = re.compile(r"(?:-?[0-9]++(?:[.,][0-9]++)?(?:\0|$))++")
_MISSING = re.compile(MISSING, re.IGNORECASE)
# Shorter columns are converted sooner than threads are started.
_ROWS_FOR_THREADS = 100_000
# A failing cast is slow, so it is first tried on this many cells.
_TRIAL_CELLS = 100


class CellError(InputError):
    """A cell cannot be what its column is. `row` counts data rows through all the files."""

    def __init__(self, column: str, row: int, problem: str) -> None:
        super().__init__(column, row, problem)
        self.column = column
        self.row = row
        self.problem = problem

    def __str__(self) -> str:
        return f"column {self.column!r}, data row {self.row + 1}: {self.problem}"


def refuse(column: pd.Series, bad: pd.Series, problem: str) -> NoReturn:
    """Raise for the first bad cell of a column."""
    at = int(bad.argmax())
    shown = "a blank" if pd.isna(column.iloc[at]) else repr(str(column.iloc[at])[:40])
    raise CellError(str(column.name), int(column.index[at]), f"{shown} {problem}")


@lru_cache(maxsize=2**14)
def kind_of_cell(cell: str) -> Kind:
    """Say what one cell of text looks like."""
    cell = cell.strip()
    if _PLAIN_NUMBERS.fullmatch(cell):
        return "number"
    if _MISSING.fullmatch(cell):
        return "blank"
    if _TIME.fullmatch(cell):
        return "time"
    return "number" if _NUMBER.fullmatch(cell) else "text"


def kind_of_cells(cells: Iterable[str]) -> Kind:
    """Say what most of the distinct cells look like, so that no one mark outvotes the numbers."""
    distinct = set(cells)
    if _PLAIN_NUMBERS.fullmatch("\0".join(distinct)):  # One search spares one for each cell.
        return "number"
    votes = Counter(map(kind_of_cell, distinct))
    kinds: tuple[Kind, ...] = ("time", "number", "text")
    return max(kinds, key=votes.__getitem__) if votes.keys() - {"blank"} else "blank"


def of_kind(kinds: Kinds, *wanted: str) -> list[str]:
    """Return the names of the columns of the given kinds."""
    return [name for name, kind in kinds.items() if kind in wanted]


def without(kinds: Kinds, names: Iterable[str]) -> dict[str, Kind]:
    """Return the kinds of all other columns."""
    gone = set(names)
    return {name: kind for name, kind in kinds.items() if name not in gone}


def is_text(column: pd.Series) -> bool:
    """Whether a column is stored as strings."""
    return isinstance(column.dtype, pd.StringDtype)


def has_blanks(column: pd.Series) -> bool:
    """`hasnans`, but from the count that Arrow keeps for a column of text."""
    return bool(pa.array(column).null_count) if column.dtype == TEXT else column.hasnans


def cast(text: pd.Series, to: pa.DataType) -> pd.Series | None:
    """Convert a column with Arrow's strict, quick parser, or return None if a cell resists."""
    cells = pa.chunked_array(pa.array(text))
    try:
        cells[:_TRIAL_CELLS].cast(to)
        if len(cells) < _ROWS_FOR_THREADS:
            column = cells.cast(to).to_pandas()
        else:
            with thread_pool(pa.cpu_count()) as pool:
                chunks = pool.map(lambda chunk: chunk.cast(to), cells.chunks)
                column = pa.chunked_array(list(chunks), to).to_pandas()
    except pa.ArrowInvalid:
        return None
    column.index = text.index
    column.name = text.name
    return column


def as_frame(table: pa.Table) -> pd.DataFrame:
    """Convert, with every index as an ordinary column, and days as NumPy has them."""
    strings = dict.fromkeys((pa.string(), pa.large_string(), pa.string_view()), TEXT)
    return table.to_pandas(
        ignore_metadata=True, date_as_object=False, split_blocks=True, types_mapper=strings.get
    )
