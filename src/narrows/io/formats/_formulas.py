"""Formulas that a program wrote and no spreadsheet has calculated."""

import re
import zipfile
from pathlib import Path

from narrows.io.formats._extent import sheet_parts

_ANY_FORMULA = re.compile(rb"[<:]f[ >]")
# A cell's place, its other attributes, and the result that is stored after its formula.
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="(\w+)"([^<>]*)>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*'
    rb"(?:<(?:\w+:)?v>([^<]*))?"
)
_TO_CALCULATE = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


def uncalculated(path: Path, sheet: str) -> list[str]:
    """Return the cells of an ``.xlsx`` sheet whose formulas have no result.

    Some programs store none. Others store 0 for all, and ask the spreadsheet to calculate them.
    """
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as book:
        part = sheet_parts(book).get(sheet)
        if part is None or not _ANY_FORMULA.search(text := book.read(part)):
            return []
        settings = (book.read(name) for name in book.namelist() if name.endswith("workbook.xml"))
        asks = any(map(_TO_CALCULATE.search, settings))
    # The result of a formula may well be empty text.
    found = _FORMULA.findall(text)
    results = {cell: result for cell, kind, result in found if b'"str"' not in kind}
    absent = (b"", b"0") if asks and set(results.values()) <= {b"", b"0"} else (b"",)
    return [cell.decode() for cell, result in results.items() if result in absent]
