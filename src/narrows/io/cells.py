"""Telling numbers, dates and text apart, and turning text into numbers."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NoReturn

import pandas as pd
import pyarrow as pa

from narrows.compute import thread_pool
from narrows.errors import InputError

Kind = Literal["blank", "number", "date", "text"]

# The strings of pandas 3, spelled out so that pandas 2, which lightkurve needs, has them too.
TEXT = pd.StringDtype("pyarrow", na_value=math.nan)
MISSING = frozenset(
    {"", "na", "n/a", "nan", "-nan", "nat", "null", "none", "<na>", "#n/a", "?", "-", "--", "."}
)
# Loose on purpose: "12 kg" counts as a number, so that it is refused and not passed over as text.
_NUMBER = re.compile(
    r"[-+−(]?[$€£]? ?([.,]?\d[\d.,'\u00a0\u202f]*( \d{3})*([.,]\d+)?(e[-+]?\d+)?|inf(inity)?)"
    r"([-)%]| [^\d\s]{1,4})?",
    re.IGNORECASE,
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = re.compile(
    rf"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(\d{{4}}([-/.])\d\d?\4\d\d?|\d\d?([-/.])\d\d?\5\d\d(\d\d)?"
    rf"|[12]\d{{3}}([-/]|[- ]?[qmw])\d\d?|(\d\d?[-/]|q\d[- ])[12]\d{{3}}"
    rf"|(\d{{1,4}}[- /]?)?{_MONTH}[- /]?(\d\d?,? )?\d{{2,4}}|\d{{4}}[- ]{_MONTH})"
    r"(,?[ t]\d[-:.\d]*( ?[ap]m)?( ?[a-z]{1,4})?( ?[-+]\d\d(:?\d\d)?)?)?",
    re.IGNORECASE,
)
# A lead of this many cells settles the decimal mark.
_DECISIVE = 50
_GROUPS = {".": "[,' ]", ",": "[.' ]"}


def as_frame(table: pa.Table) -> pd.DataFrame:
    """Convert, with every index as an ordinary column, and days and decimals as NumPy has them."""
    for at, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type) and field.type.scale > 0:
            table = table.set_column(at, field.name, table[at].cast(pa.float64()))
    strings = dict.fromkeys((pa.string(), pa.large_string(), pa.string_view()), TEXT)
    return table.to_pandas(
        ignore_metadata=True, date_as_object=False, split_blocks=True, types_mapper=strings.get
    )


def kind_of_cell(cell: str) -> Kind:
    """Say what one cell of text looks like."""
    cell = cell.strip()
    if cell.lower() in MISSING:
        return "blank"
    if _DATE.fullmatch(cell):
        return "date"
    return "number" if _NUMBER.fullmatch(cell) else "text"


def kind_of_cells(cells: Iterable[str]) -> Kind:
    """Say what most of the cells that are not blank look like."""
    votes = Counter(kind for kind in map(kind_of_cell, cells) if kind != "blank")
    return votes.most_common(1)[0][0] if votes else "blank"


def is_text(column: pd.Series) -> bool:
    """Whether a column is stored as strings."""
    return isinstance(column.dtype, pd.StringDtype)


def kind_of(column: pd.Series) -> Kind:
    """Say what a column holds, from its type or, if that is text, from cells all along it."""
    if is_text(column):
        cells = pa.array(column)
        sample = (cells[at].as_py() or "" for at in range(0, len(cells), len(cells) // 20 + 1))
        kind = kind_of_cells(sample)
        return kind if kind != "blank" else kind_of_cells(column.dropna().unique()[:40])
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        return "date"
    return "number" if column.dtype.kind in "iuf" else "text"


def _number_pattern(decimal: str) -> str:
    whole = rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{_GROUPS[decimal]}[0-9]{{3}})+)"
    return rf"[-+]?(?:{whole}\{decimal}[0-9]+|{whole}[0-9]?\{decimal}?)(?:[eE][-+]?[0-9]+)?"


def find_decimal(cells: Iterable[str], delimiter: str = "") -> str | None:
    """Pick the decimal mark that a sample of cells shows, and refuse to guess at ``1,234``."""
    point, comma = (re.compile(_number_pattern(mark)).fullmatch for mark in ".,")
    marked: list[str] = []
    votes: Counter[tuple[bool, bool]] = Counter()
    for cell in (re.sub(r"\s", " ", c.strip()) for c in cells if "," in c or "." in c):
        marked.append(cell)
        votes[bool(point(cell)), bool(comma(cell))] += 1
        if abs(votes[True, False] - votes[False, True]) >= _DECISIVE:
            break
    if votes[True, False] != votes[False, True]:
        return "." if votes[True, False] > votes[False, True] else ","
    usual, other = ",." if delimiter == ";" else ".,"
    for cell in marked:
        if other in cell and len(cell) > 1 and point(cell) and comma(cell):
            raise InputError(
                f"the mark in {cell!r} could set off thousands or decimals. "
                "Give the decimal mark with decimal='.' or decimal=','."
            )
    return usual if votes[True, True] else None


def cast(text: pd.Series, to: pa.DataType) -> pd.Series | None:
    """Convert a column with Arrow's strict, quick parser, or return None if a cell resists."""
    cells = pa.chunked_array(pa.array(text))
    try:
        cells[:100].cast(to)  # A failing cast is slow, so fail on a few cells where possible.
        with thread_pool(pa.cpu_count()) as pool:
            each = pool.map if len(cells) > 100_000 else map
            done = pa.chunked_array(list(each(lambda chunk: chunk.cast(to), cells.chunks)), to)
        column = done.to_pandas()
        column.index, column.name = text.index, text.name
        return column
    except pa.ArrowInvalid:
        return None


def refuse(column: pd.Series, bad: pd.Series, problem: str) -> NoReturn:
    """Raise for the first bad cell of a column, whose index counts data rows from 0."""
    at = int(bad.to_numpy().argmax())
    cell = column.iloc[at]
    shown = "a blank" if pd.isna(cell) else repr(str(cell)[:40])
    raise InputError(f"column {column.name!r}, data row {column.index[at] + 1}: {shown} {problem}")


def to_numbers(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Return a column as numbers, with NaN for blanks, or refuse the first cell that is neither."""
    if column.dtype.kind in "iufb":
        return column
    text = column.astype(TEXT)
    if decimal != "," and (numbers := cast(text, pa.float64())) is not None:
        return numbers
    decimal = decimal or find_decimal(text[text.str.contains("[.,]")].iloc[:1000]) or "."
    text = text.str.replace("−", "-").str.replace("[\u00a0\u202f]", " ", regex=True).str.strip()
    text = text.mask(text.str.lower().isin(MISSING))
    plain = text.str.fullmatch(_number_pattern(decimal)) & text.str.contains(r"^[-+.,]{0,2}[0-9]")
    bad = text.notna() & ~plain & ~text.str.fullmatch(r"[-+]?inf(?:inity)?", case=False)
    if bad.any():
        hint = ", or give the decimal mark with decimal=" if text[bad].iloc[0][0].isdigit() else ""
        refuse(column, bad, f"is not a number. Correct it or leave it blank{hint}.")
    text = text.str.replace(_GROUPS[decimal], "", regex=True).str.replace(decimal, ".")
    return text.astype("float64")


def to_numbers_if_safe(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Return text as integers or floats, unless that would change a code such as ``007``."""
    if not is_text(column) or kind_of(column) != "number":
        return column
    if column.str.contains(r"^\s*(?:0[0-9]|[0-9]{16,}\s*$)").any():
        return column
    if (whole := cast(column, pa.int64())) is not None:
        return whole
    try:
        return to_numbers(column, decimal)
    except InputError:
        return column
