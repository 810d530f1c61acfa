"""Turning text into numbers: decimal marks, units, flags, and the marks for a missing value."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrows.errors import InputError
from narrows.io.cells import CURRENCY, MISSING, TEXT, as_frame, cast, is_text, refuse
from narrows.io.inference._decimals import GROUP_MARKS, PIECES, decimal_shown, number_pattern
from narrows.io.options import ReadOptions
from narrows.io.table import Report

#: A lone column's decimal mark shows in this many cells.
DECIMAL_CELLS = 1_000
# As a number, a code would lose its leading zero, or its digits past the fifteenth.
_CODE = r"^\s*(?:0[0-9]|[0-9]{16,}\s*$)"
# A typographer's minus and spaces, and the full-width signs of East Asian keyboards.
_PLAIN_SIGNS = str.maketrans("−\u00a0\u202f０１２３４５６７８９．，－", "-  0123456789.,-")


def to_numbers(column: pd.Series, options: ReadOptions, report: Report | None = None) -> pd.Series:
    """Return a column as numbers, with NaN for blanks, or refuse the first cell that is neither."""
    if column.dtype.kind in "iufb":
        numbers = column
    else:
        text = column if is_text(column) else column.astype(TEXT)
        numbers = _plain_numbers(text, options.decimal)
        if numbers is None:
            numbers = _parse(text, options, report or Report())
    if options.na_values:
        spelled = [value.replace(",", ".") for value in options.na_values]
        codes = pd.to_numeric(spelled, errors="coerce")
        numbers = numbers.mask(numbers.isin([*codes, *codes.astype(np.float32)]))
    return numbers


def _plain_numbers(text: pd.Series, decimal: str | None) -> pd.Series | None:
    """The quick way, or None if any cell holds more than a plain number."""
    if decimal != ",":
        return cast(text, pa.float64())
    if text.str.contains(".", regex=False).any():
        return None
    return cast(text.str.replace(",", "."), pa.float64())


def _parse(column: pd.Series, options: ReadOptions, report: Report) -> pd.Series:
    """The slow way, for cells that hold more than a plain number."""
    text = column
    if column.str.contains(f"[{''.join(map(chr, _PLAIN_SIGNS))}]").any():
        codes, distinct = column.factorize()
        plain = distinct.str.translate(_PLAIN_SIGNS).array.take(codes, allow_fill=True)
        text = pd.Series(plain, column.index)
    text = text.str.strip()
    text = text.mask(text.str.fullmatch(f"(?i)(?:{MISSING})") | text.isin(options.na_values or ()))
    if options.decimal != "," and (numbers := cast(text, pa.float64())) is not None:
        return numbers
    found = pc.extract_regex(pa.chunked_array(pa.array(text)), PIECES)
    pieces = as_frame(pa.table(found.flatten(), found.type.names)).set_axis(text.index)
    decimal = options.decimal or decimal_shown(text.dropna().iloc[:DECIMAL_CELLS]) or "."
    digits = pieces["digits"]
    signs = pieces["open"] + pieces["sign"] + pieces["close"]
    sound = digits.str.fullmatch(f"(?i)(?:{number_pattern(decimal)}|inf(?:inity)?)")
    if (bad := text.notna() & ~(sound & signs.isin(["", "+", "-", "()"]))).any():
        has_digits = digits[bad].notna().iloc[0]
        hint = "give the decimal mark with decimal=" if has_digits else "name it in na_values="
        refuse(column, bad, f"is not a number. Correct it, leave it blank, or {hint}.")
    digits = digits.str.replace(GROUP_MARKS[decimal], "", regex=True).str.replace(decimal, ".")
    numbers = digits.str.replace("[dD]", "e", regex=True).astype("float64")  # Fortran writes 1D3.
    numbers = numbers.mask(signs.isin(["-", "()"]), -numbers)
    # A zero is the same in any unit, and is often written with none.
    units = (pieces["before"] + pieces["after"].str.strip())[numbers.notna() & (numbers != 0)]
    if units.nunique() > 1:
        odd = (units != units.mode().iloc[0]).reindex(text.index, fill_value=False)
        are_signs = units.str.fullmatch(rf"{CURRENCY}?(?i:cr?|d[rb]?)").any()
        remedy = "Give credits or debits a minus." if are_signs else "Give the column one unit."
        refuse(column, odd, f"is not in the unit of the other cells. {remedy}")
    # By the laboratories' convention, a value below a limit of detection is half of that limit.
    numbers = numbers.mask(pieces["bound"].str.contains("[<≤]") & (numbers > 0), numbers / 2)
    bounded = pieces["bound"] > ""
    flagged = pieces["flag"] + pieces["last"] > ""
    for marked in (bounded, flagged):
        if marked.any():
            report.warnings.append(
                f"Read {marked.sum():,} cells of {column.name!r} with a bound or a flag, "
                f"such as {text[marked].iloc[0]!r} as {numbers[marked].iloc[0]:g}"
            )
    return numbers.rename(column.name)


def typed_if_safe(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Return text as numbers or truth values, unless that would change a code such as ``007``."""
    if not is_text(column) or column.str.contains(_CODE).any():
        return column
    if not options.na_values and (whole := cast(column, pa.int64())) is not None:
        return whole
    try:
        return to_numbers(column, options)
    except InputError:
        return column
