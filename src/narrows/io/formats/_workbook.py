"""A sheet of a workbook, as a table of strings."""

import zipfile
from datetime import date, datetime, time, timedelta
from itertools import zip_longest
from pathlib import Path

import pyarrow as pa

from narrows.errors import InputError
from narrows.io.formats._extent import check_extents
from narrows.io.inference import HEAD_ROWS, decimal_shown, find_header, named_table
from narrows.io.options import ReadOptions, listing
from narrows.io.results import RESULT_SHEET, is_result
from narrows.io.table import Report, Table

# Where a time of day is formatted as one, 24 hours on from midnight shows as the day after this.
_DAY_ZERO = datetime(1899, 12, 31)
# A sheet of notes may have a year or a version in it. One of data has numbers in this many rows.
_FEWEST_ROWS = 3


def read_workbook(path: Path, name: str, options: ReadOptions, report: Report) -> Table:
    """Read the one sheet that holds numbers, or the sheet that the caller names."""
    sheets = _sheets(path, options.sheet)
    filled = [sheet for sheet, rows in sheets.items() if _holds_numbers(rows)]
    if any(is_result(map(str, row)) for row in sheets.get(RESULT_SHEET, [])[:1]):
        filled = [RESULT_SHEET]
    if len(filled) > 1:
        raise InputError(f"the sheets {listing(filled)} all hold numbers. Pick one with sheet=.")
    rows = sheets.pop(filled[0] if filled else max(sheets, key=lambda sheet: len(sheets[sheet])))
    if others := [sheet for sheet in sheets if sheets[sheet]]:
        report.notes.append(f"Skipped the sheets {listing(others)}")
    typed = (cell for row in rows[:HEAD_ROWS] for cell in row if isinstance(cell, str))
    decimal = options.decimal or decimal_shown(typed) or "."
    columns = [_as_text(column, decimal) for column in zip_longest(*rows, fillvalue="")]
    head = list(zip(*(column[:HEAD_ROWS] for column in columns), strict=True))
    header, start = find_header(head, report)
    strings = [
        pa.array([cell or None for cell in column[start:]], pa.large_string()) for column in columns
    ]
    cells = named_table(pa.table(strings, list(map(str, range(len(strings))))), header)
    return Table(cells, [name], [len(cells)], frozenset(cells.column_names), decimal=decimal)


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


def _as_text(column: tuple, decimal: str) -> list[str]:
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
