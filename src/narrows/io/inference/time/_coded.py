"""Times written as numbers: digits of a date, counts from an epoch, or plain numbers."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import YEAR, cast, is_text
from narrows.io.inference._decimals import decimal_shown
from narrows.io.inference._numbers import DECIMAL_CELLS, to_numbers
from narrows.io.inference.time._dates import read_as
from narrows.io.inference.time._periods import (
    END_OF_CODED_YEARS,
    FIRST_CODED_YEAR,
    PERIOD_CODES,
    from_period_codes,
)
from narrows.io.options import ReadOptions

_NUMBER = r"\s*[-+]?\d*(?:[.,]\d{3})*(?:[.,]\d*)?(?:[eE][-+]?\d+)?\s*"
# Counts in a second.
_UNIX = {"unix-s": 1, "unix-ms": 10**3, "unix-us": 10**6, "unix-ns": 10**9}
NUMBER_SPELLINGS = ("number", "serial", *_UNIX, *PERIOD_CODES)
_DIGITS = {"%Y%m%d%H%M%S": 14, "%Y%m%d%H%M": 12, "%Y%m%d%H": 10, "%Y%m%d": 8, "%Y%j": 7}
# What says that a column counts something other than days, or days of another era.
_COUNTER = r"step|idx|index|sample|frame|jd|julian|(?<![a-z])(?:[mun]?s|sec|seconds|min|h)\b"
# A column's spelling shows in this many first rows, which hold two years of months,
_FIRST_ROWS = 24
# and in this many more from all along it.
_SPREAD_ROWS = 20
# Unix times are recognised from 1979,
_FIRST_UNIX = 3e8
# to 2096.
_END_OF_UNIX = 4e9
# Ten digits below this are Unix times up to 2030, though a few can pass for hours of the 1700s.
_FIRST_CODED_HOUR = 1.9e9
# A spreadsheet's days are recognised from 1954,
_FIRST_SERIAL = 20_000
# or, in a column that is called a date, from 1901, so long as they reach 1954,
_FIRST_NAMED_SERIAL = 367
# to 2036. Modified Julian dates have been larger since 1995.
_END_OF_SERIALS = 50_000
# Digits of dates jump at each new month or year by over this many of their steps, as from 240131
# to 240201. Counts do not.
_CODE_JUMP = 40
# Accounts may have four periods for closing entries after the twelve months.
_MOST_BOOKING_PERIODS = 16


def are_numbers(column: pd.Series) -> bool:
    """Whether times are plain numbers, and not dotted, as 01.2024, 2024.10 or 31.01, or noted."""
    # Cell by cell, since a strided slice would first join all of the column's chunks.
    rows = range(len(column))
    cells = (
        column.iloc[row] for row in [*rows[:_FIRST_ROWS], *rows[:: len(rows) // _SPREAD_ROWS + 1]]
    )
    some = [cell for cell in cells if isinstance(cell, str)]

    def count(pattern: str) -> int:
        return sum(bool(re.fullmatch(pattern, cell)) for cell in some)

    def all_are(pattern: str) -> bool:
        return count(pattern) == len(some)

    if 2 * count(_NUMBER) <= len(some):
        return False
    # As a number, October's 2024.10 would be January's 2024.1.
    year_dot_month = all_are(rf"{YEAR}\.(?:[1-9]|1[0-2])") and count(r".*\.10") > 0
    month_dot_year = all_are(rf"0?\d\d?\.{YEAR}")
    day_dot_month = all_are(r"\d\d\.\d\d") and count("0.*") > 0
    years_with_notes = all_are(YEAR) and column.str.len().max() > 4
    return not (year_dot_month or month_dot_year or day_dot_month or years_with_notes)


def from_numbers(column: pd.Series, options: ReadOptions) -> tuple[pd.Series, str]:
    """Decode numbers that spell dates or count from an epoch, and keep any others."""
    numbers = cast(column, pa.int64()) if is_text(column) else column
    if numbers is None:
        decimal = decimal_shown(column[:DECIMAL_CELLS].dropna()) or options.decimal
        numbers = to_numbers(column, ReadOptions(decimal=decimal))
        if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all():  # Beyond that, floats are rounded.
            numbers = numbers.astype("int64")
    given = options.time_format
    if numbers.hasnans or given == "number":
        return numbers, "number"
    for spelling in [given] if given else _possible_spellings(numbers, str(column.name)):
        codes, distinct = numbers.factorize()
        times = _decode(distinct, spelling)
        if given or not times.hasnans:
            return pd.Series(times[codes], column.index), spelling
    _refuse_unknown_code(numbers, str(column.name))
    return numbers, "number"


def _refuse_unknown_code(numbers: pd.Series, name: str) -> None:
    """Refuse what would pass for steps with long gaps: years as 98, 99, 0, or days as 240131."""
    if numbers.dtype.kind != "i" or not names.is_called(name, ".*date|week|month|year"):
        return
    gaps = np.diff(np.unique(numbers))
    is_year = names.part_called(name) == "year"
    # A short year has two digits, and a code for a day or a week at least four.
    sized_as_code = numbers.max() < 100 if is_year else numbers.min() > 1000
    if sized_as_code and len(gaps) and gaps.max() > _CODE_JUMP * gaps.min():
        raise InputError(
            f"column {name!r}: numbers such as {numbers.iloc[0]} seem to spell dates. "
            "Say how, as with time_format='%y%m%d', or give time_format='number'."
        )


def _possible_spellings(numbers: pd.Series, name: str) -> Iterator[str]:
    low = numbers.min()
    high = numbers.max()
    counter = re.search(_COUNTER, name.lower().replace("_", " "))
    if not counter:
        yield from _months_in_three_digits(numbers, name)
        for spelling, digits in _DIGITS.items():
            per_year = 10 ** (digits - 4)
            in_range = low / per_year >= FIRST_CODED_YEAR and high / per_year < END_OF_CODED_YEARS
            if in_range and not (spelling == "%Y%m%d%H" and low < _FIRST_CODED_HOUR):
                yield spelling
    named_unit = f"unix-{counter[0]}" if counter and counter[0] in ("ms", "us", "ns") else None
    for spelling, per_second in _UNIX.items():
        in_range = low >= _FIRST_UNIX * per_second and high < _END_OF_UNIX * per_second
        if in_range and named_unit in (None, spelling):
            yield spelling
    if counter:
        return
    # Week 1 to 12 of one year could be months, unless the name says otherwise.
    unit = names.unit_in(name)
    codes = (code for code in PERIOD_CODES if code != "yyyymmm")
    yield from sorted(codes, key=lambda code: PERIOD_CODES[code].part != unit)
    first = _FIRST_NAMED_SERIAL if names.is_called(name, ".*date") else _FIRST_SERIAL
    if low >= first and _FIRST_SERIAL <= high < _END_OF_SERIALS and not names.is_unnamed(name):
        yield "serial"


def _months_in_three_digits(numbers: pd.Series, name: str) -> Iterator[str]:
    """Accounts write March as 2024003, and others write 3 January so."""
    years = (numbers.min() // 1000, numbers.max() // 1000)
    in_range = years[0] >= FIRST_CODED_YEAR and years[1] < END_OF_CODED_YEARS
    if not (in_range and (numbers % 1000).between(1, _MOST_BOOKING_PERIODS).all()):
        return
    if re.search("per|mon", name.lower()):
        yield "yyyymmm"
    raise InputError(
        f"column {name!r}: {numbers.iloc[0]} could be a month or a day of the year. Give "
        "time_format='yyyymmm' for months, which end at 012, or '%Y%j' for days."
    )


def _decode(numbers: pd.Index, spelling: str) -> pd.DatetimeIndex:
    if spelling in PERIOD_CODES:
        return from_period_codes(numbers.to_numpy(float), spelling)
    if spelling == "serial":
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30", errors="coerce").round("s")
    if spelling in _UNIX:
        times = pd.to_datetime(numbers, unit=spelling.removeprefix("unix-"), errors="coerce")
        return times.round("us") if numbers.dtype.kind == "f" else times
    width = len(pd.Timestamp(0).strftime(spelling))  # A leading zero is lost in a number.
    return read_as(numbers.astype(str).str.zfill(width), spelling)
