"""Turning text into numbers: decimal marks, units, flags, and the marks for a missing value."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrows.errors import InputError
from narrows.io.cells import CURRENCY, FLAG, MISSING, TEXT, UNIT, as_frame, cast, is_text, refuse
from narrows.io.options import ReadOptions
from narrows.io.table import Report

# A lead of this many cells settles the decimal mark.
_DECISIVE = 50
_GROUPS = {".": "[,'’ ]", ",": "[.'’ ]"}
_DIGITS = r"(?:[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?[.,]?(?:[ed][-+]?[0-9]+)?|inf(?:inity)?)"
_PIECES = (
    rf"(?i)^(?P<bound>[<>≤≥]=?)? ?(?P<open>[-+(]?)(?P<before>{CURRENCY}?) *(?P<sign>[-(]?)"
    rf"(?P<digits>{_DIGITS})(?P<flag>{FLAG}?)(?P<after> ?{UNIT}?)(?P<close>[-)]?)(?P<last>{FLAG}?)$"
)
# Codes that instruments and climate records write for a missing value.
_NINES = [float(f"{'9' * n}{tail}") for n in range(2, 9) for tail in ("", ".9", ".99", ".999")]
_LIMITS = [-32768, -32767, 32767, 65535, 1e20, -1e30, 1e30, 9.96921e36, -3.4028235e38, 3.4028235e38]
_FILLS = np.array([*(-x for x in _NINES), *_NINES[4:], -888, -7777, -8888, *_LIMITS])
_FILLS = np.append(_FILLS, _FILLS.astype(np.float32))
# Past this many values, only the two extremes are looked up among those codes.
_FULL_SEARCH = 2_000_000


def _pattern(decimal: str) -> str:
    thousands = rf"[1-9][0-9]{{0,2}}(?:{_GROUPS[decimal]}[0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    return rf"(?:[0-9]*|{thousands}{lakhs})(?:\{decimal}[0-9]*)?(?:[eEdD][-+]?[0-9]+)?"


_FITS = {mark: re.compile(_pattern(mark)).fullmatch for mark in ".,"}


def _digits(cells: Iterable[str]) -> Iterator[str]:
    pieces = (re.match(_PIECES, re.sub(r"\s", " ", cell.strip())) for cell in cells)
    return (found["digits"] for found in pieces if found)


def decimal_shown(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most cells allow, if they do not all allow both."""
    lead = 0
    for cell in _digits(cell for cell in cells if "," in cell or "." in cell):
        if abs(lead := lead + bool(_FITS["."](cell)) - bool(_FITS[","](cell))) >= _DECISIVE:
            break
    return None if lead == 0 else "." if lead > 0 else ","


def find_decimal(samples: Mapping[str, Sequence[str]], usual: str | None) -> str | None:
    """Return the decimal mark of some columns of numbers, or refuse to guess at ``1,234``.

    Where every mark has three digits after it, the column's plain numbers show on which scale
    it lies: 999 beside 1.000. Failing that, only the `usual` mark is taken for a decimal one.
    """
    if shown := decimal_shown(chain(*zip_longest(*samples.values(), fillvalue=""))):
        return shown
    verdicts: dict[str | None, str] = {}
    # Where columns are steps, each has too few cells to show a scale.
    for cells in [list(chain(*samples.values()))] if len(samples) > 12 else samples.values():
        digits = list(_digits(cells))
        if marked := [cell for cell in digits if re.fullmatch(r"\d{1,3}[.,]\d{3}", cell)]:
            mark, hundreds = marked[0][-4], {c for c in digits if re.fullmatch(r"[1-9]\d\d", c)}
            size = np.median([float(cell[:-4]) for cell in marked])
            if re.search("[$£]", "".join(cells)):
                verdicts["."] = marked[0]
            elif hundreds and size < 20:
                enough = min(len(hundreds), len(marked)) >= 3
                verdicts[",."[mark == ","] if enough else None] = marked[0]
            else:  # Beside a column in the nine hundreds, 1.040 may well be over a thousand.
                near = size == 1 and any(
                    c[0] == "9" and len(c) == 3 and c.isdigit() for c in chain(*samples.values())
                )
                verdicts.setdefault("usual" if mark == usual and not near else "open", marked[0])
    if len(settled := verdicts.keys() & {".", ","}) == 1:
        return settled.pop()
    if verdicts.keys() - {"usual"}:
        raise InputError(
            f"the mark in {next(iter(verdicts.values()))!r} could set off thousands or decimals. "
            "Give the decimal mark with decimal='.' or decimal=','."
        )
    return usual if verdicts else None


def to_numbers(column: pd.Series, options: ReadOptions, report: Report | None = None) -> pd.Series:
    """Return a column as numbers, with NaN for blanks, or refuse the first cell that is neither."""
    numbers = column if column.dtype.kind in "iufb" else None
    if numbers is None:
        text = column if is_text(column) else column.astype(TEXT)
        quick = text if options.decimal != "," else None
        if options.decimal == "," and not text.str.contains(".", regex=False).any():
            quick = text.str.replace(",", ".")
        if quick is None or (numbers := cast(quick, pa.float64())) is None:
            numbers = _parse(text, options, report or Report())
    if options.na_values:
        codes = pd.to_numeric([v.replace(",", ".") for v in options.na_values], errors="coerce")
        numbers = numbers.mask(numbers.isin([*codes, *codes.astype(np.float32)]))
    return numbers


def _parse(column: pd.Series, options: ReadOptions, report: Report) -> pd.Series:
    """The slow way, for cells that hold more than a plain number."""
    text = column.str.replace("−", "-").str.replace("[\u00a0\u202f]", " ", regex=True).str.strip()
    text = text.mask(text.str.fullmatch(f"(?i)(?:{MISSING})") | text.isin(options.na_values or ()))
    if options.decimal != "," and (numbers := cast(text, pa.float64())) is not None:
        return numbers
    found = pc.extract_regex(pa.chunked_array(pa.array(text)), _PIECES)
    pieces = as_frame(pa.table(found.flatten(), found.type.names)).set_axis(text.index)
    decimal = options.decimal or decimal_shown(text.dropna().iloc[:1000]) or "."
    digits, signs = pieces["digits"], pieces["open"] + pieces["sign"] + pieces["close"]
    sound = digits.str.fullmatch(f"(?i)(?:{_pattern(decimal)}|inf(?:inity)?)")
    if (bad := text.notna() & ~(sound & signs.isin(["", "+", "-", "()"]))).any():
        other = digits[bad].notna().iloc[0]
        hint = "give the decimal mark with decimal=" if other else "name it in na_values="
        refuse(column, bad, f"is not a number. Correct it, leave it blank, or {hint}.")
    digits = digits.str.replace(_GROUPS[decimal], "", regex=True).str.replace(decimal, ".")
    numbers = digits.str.replace("[dD]", "e", regex=True).astype("float64")
    numbers = numbers.mask(signs.isin(["-", "()"]), -numbers)
    units = (pieces["before"] + pieces["after"].str.strip())[numbers.notna() & (numbers != 0)]
    if units.nunique() > 1:
        odd = (units != units.mode().iloc[0]).reindex(text.index, fill_value=False)
        refuse(column, odd, "is not in the unit of the other cells. Give the column one unit.")
    bounded, flagged = pieces["bound"] > "", pieces["flag"] + pieces["last"] > ""
    numbers = numbers.mask(pieces["bound"].str.contains("[<≤]") & (numbers > 0), numbers / 2)
    for marked in (bounded, flagged):
        if marked.any():
            report.warnings.append(
                f"Read {marked.sum():,} cells of {column.name!r} with a bound or a flag, "
                f"such as {text[marked].iloc[0]!r} as {numbers[marked].iloc[0]:g}"
            )
    return numbers.rename(column.name)


def typed_if_safe(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Return text as numbers or truth values, unless that would change a code such as ``007``."""
    if not is_text(column) or column.str.contains(r"^\s*(?:0[0-9]|[0-9]{16,}\s*$)").any():
        return column
    if not options.na_values and (whole := cast(column, pa.int64())) is not None:
        return whole
    try:
        return to_numbers(column, options)
    except InputError:
        return column


def refuse_fill_values(long: pd.DataFrame, channel: str) -> None:
    """Refuse a code such as -999 that lies far outside the rest of its series."""
    values = long[channel].to_numpy(float)
    if len(values) > _FULL_SEARCH:
        extremes = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        if not np.isin(extremes, _FILLS).any():
            return
    coded = pd.Series(values).isin(_FILLS).to_numpy()
    if not coded.any():
        return
    series = pd.factorize(long["unique_id"])[0]
    others = pd.Series(values).mask(coded).groupby(series)
    rows = np.flatnonzero(coded)
    code, low, high, count = (
        values[rows],
        *(others.agg(how).to_numpy()[series[rows]] for how in ("min", "max", "count")),
    )
    spread = high - low
    far = (code < low - spread) | ((code < 0) & (low >= 0)) | (code > 2 * high + 3 * spread)
    if (
        far := np.where(
            count >= 5, far, (code <= -999) & (np.bincount(series[rows])[series[rows]] > count)
        )
    ).any():
        raise InputError(
            f"the value {code[far][0]:.8g} lies far outside the rest of series "
            f"{long['unique_id'].iloc[rows[far][0]]!r}, and is a common code for a missing value. "
            f"Give na_values={code[far][0]:.8g} if it is one, or na_values='' if it is data."
        )
