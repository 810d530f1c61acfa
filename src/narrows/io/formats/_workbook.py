"""A sheet of a workbook, as a table of strings."""

import re
import zipfile
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from itertools import zip_longest
from pathlib import Path

import pyarrow as pa

from narrows.errors import InputError
from narrows.io.formats._extent import check_extents
from narrows.io.formats._formulas import uncalculated
from narrows.io.inference import HEAD_ROWS, find_decimal, find_header, named_table, swapped_back
from narrows.io.names import TOTAL
from narrows.io.options import ReadOptions, listing
from narrows.io.results import RESULT_SHEET, is_result
from narrows.io.table import Report, Style, Table

# Where a time of day is formatted as one, 24 hours on from midnight shows as the day after this.
_DAY_ZERO = datetime(1899, 12, 31)
# A sheet of notes may have a year or a version in it. One of data has numbers in this many rows.
_FEWEST_ROWS = 3
# A number with a mark in it, perhaps between a few signs.
_MARKED = re.compile(r"^\D{0,5}\d[\d.,'’\s]*[.,]\d+\D{0,6}$")


def read_workbook(path: Path, name: str, options: ReadOptions, report: Report) -> Table:
    """Read the one sheet that holds numbers, or the sheet that the caller names."""
    sheets = _sheets(path, options.sheet)
    filled = [sheet for sheet, rows in sheets.items() if _holds_numbers(rows)]
    if any(is_result(map(str, row)) for row in sheets.get(RESULT_SHEET, [])[:1]):
        filled = [RESULT_SHEET]
    if len(filled) > 1:
        raise InputError(f"the sheets {listing(filled)} all hold numbers. Pick one with sheet=.")
    sheet = filled[0] if filled else max(sheets, key=lambda sheet: len(sheets[sheet]))
    rows = _with_results(sheets.pop(sheet), uncalculated(path, sheet), report)
    if others := [sheet for sheet in sheets if sheets[sheet]]:
        report.notes.append(f"Skipped the sheets {listing(others)}")
    typed = [_with_dates_mended(column, report) for column in zip_longest(*rows, fillvalue="")]
    decimal = options.decimal or _decimal(typed, options)
    columns = [_as_text(column, decimal) for column in typed]
    head = list(zip(*(column[:HEAD_ROWS] for column in columns), strict=True))
    header, start = find_header(head, report)
    strings = [
        pa.array([cell or None for cell in column[start:]], pa.large_string()) for column in columns
    ]
    cells = named_table(pa.table(strings, list(map(str, range(len(strings))))), header)
    style = Style(decimal=decimal)
    return Table(cells, [name], [len(cells)], frozenset(cells.column_names), style=style)


def _with_results(rows: list[list], formulas: list[str], report: Report) -> list[list]:
    """Refuse `formulas` that have no result, unless they are only a last row of totals."""
    if not formulas:
        return rows
    in_one_row = len({re.sub("[A-Z]", "", cell) for cell in formulas}) == 1
    if in_one_row and any(re.fullmatch(TOTAL, str(cell).strip()) for cell in rows[-1]):
        report.warnings.append("Skipped the last row, of totals that were never calculated")
        return rows[:-1]
    raise InputError(
        f"the formulas in {listing(formulas, 3)} were never calculated. Open the workbook in a "
        "spreadsheet program, recalculate it, and save it."
    )


def _with_dates_mended(column: Sequence, report: Report) -> Sequence:
    if (mended := swapped_back(column)) is not None:
        report.warnings.append("Swapped back the day and month of dates that stand among text ones")
    return mended or column


def _decimal(columns: list[Sequence], options: ReadOptions) -> str:
    """The decimal mark of numbers that are text. Among true numbers, they were foreign to it."""
    texts = {
        str(at): list(dict.fromkeys(cell for cell in column if isinstance(cell, str)))
        for at, column in enumerate(columns)
    }
    marked = {at: [cell for cell in text if _MARKED.search(cell)] for at, text in texts.items()}
    are_mixed = any(text and float in map(type, columns[int(at)]) for at, text in marked.items())
    earlier = (options.usual or {}).get("decimal")
    numbers = {at: texts[at][:HEAD_ROWS] + text[:HEAD_ROWS] for at, text in marked.items() if text}
    return find_decimal(numbers, None if are_mixed else ".", earlier) or "."


def result_header(path: Path) -> list[str]:
    """The first row of the sheet that narrows writes its table to. Without one, it refuses."""
    return [str(cell) for row in _sheets(path, RESULT_SHEET)[RESULT_SHEET][:1] for cell in row]


def _holds_numbers(rows: list[list]) -> bool:
    return sum(float in map(type, row) for row in rows) >= _FEWEST_ROWS


def _sheets(path: Path, wanted: str | None) -> dict[str, list[list]]:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        check_extents(path, wanted)
    try:
        with CalamineWorkbook.from_path(path) as book:
            if wanted not in (None, *book.sheet_names):
                raise InputError(f"it has no sheet {wanted!r}, only {listing(book.sheet_names)}.")
            return {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in book.sheet_names
                if wanted in (None, name)
            }
    except CalamineError as error:
        raise InputError(f"it cannot be read as a workbook ({error}).") from None


def _as_text(column: Sequence, decimal: str) -> list[str]:
    has_clocks = time in set(map(type, column))

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", decimal)
        if has_clocks and isinstance(cell, date) and cell.year <= _DAY_ZERO.year + 1:
            cell = datetime.fromisoformat(cell.isoformat()) - _DAY_ZERO
        if isinstance(cell, timedelta):
            return f"{cell.days} days {(datetime.min + cell % timedelta(1)).time().isoformat()}"
        return cell.isoformat() if isinstance(cell, date | time) else str(cell)

    return list(map(text, column))
