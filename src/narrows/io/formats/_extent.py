"""Refusing a sheet whose rectangle of cells would exhaust memory, before it is read."""

import re
import zipfile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

import numpy as np

from narrows.errors import InputError
from narrows.io.options import MAX_BYTES, MAX_CELLS, check_size
from narrows.ragged import Ints

# A rectangle of this many cells is read within a second, however empty it is.
_FREE_CELLS = 1_000_000
# A larger one may be this many times the rows and columns that hold anything.
_MOST_PADDING = 4
# A sheet states its extent within this many bytes of its start.
_FIRST_BYTES = 4096
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
# A cell with a value or a formula. One that is only formatted has no content.
_FILLED = re.compile(rb'<(?:\w+:)?c\b[^<>]*? r="([A-Z]+)(\d+)"[^<>]*(?<!/)>\s*<(?!/)')


def check_extents(path: Path, wanted: str | None) -> None:
    """Check the `wanted` sheet of a zipped workbook, or else every sheet."""
    with zipfile.ZipFile(path) as book:
        check_size(sum(part.file_size for part in book.infolist()), MAX_BYTES, "bytes")
        for sheet, part in sheet_parts(book).items():
            if wanted in (None, sheet) and _may_be_vast(book, part):
                _check_cells(sheet, _FILLED.findall(book.read(part)))


def sheet_parts(book: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The part of an ``.xlsx`` file that holds each sheet."""
    parts = {PurePosixPath(part.filename).name: part for part in book.infolist()}
    if not {"workbook.xml", "workbook.xml.rels"} <= parts.keys():
        return {}
    links = ElementTree.fromstring(book.read(parts["workbook.xml.rels"]))
    targets = {link.get("Id"): PurePosixPath(link.get("Target", "")).name for link in links}
    sheets = ElementTree.fromstring(book.read(parts["workbook.xml"])).iterfind(".//{*}sheet")
    return {
        sheet.get("name", ""): parts[targets[link]]
        for sheet in sheets
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and targets.get(link) in parts
    }


def _may_be_vast(book: zipfile.ZipFile, part: zipfile.ZipInfo) -> bool:
    """Whether a sheet states no extent, or one with more cells than its bytes could fill."""
    with book.open(part) as file:
        corner = _EXTENT.search(file.read(_FIRST_BYTES))
    if corner is None:
        return True
    cells = _column_number(corner[1]) * int(corner[2])
    return cells > min(max(_FREE_CELLS, part.file_size // _MOST_PADDING), MAX_CELLS)


def _check_cells(sheet: str, cells: list[tuple[bytes, bytes]]) -> None:
    if not cells:
        return
    numbers = {letters: _column_number(letters) for letters in {cell[0] for cell in cells}}
    columns = np.array([numbers[letters] for letters, _ in cells])
    rows = np.array([int(row) for _, row in cells])
    area = int(np.ptp(rows) + 1) * int(np.ptp(columns) + 1)
    if area > max(_FREE_CELLS, _MOST_PADDING * len(np.unique(rows)) * len(numbers)):
        letters, row = cells[_past_widest_gap(max(rows, columns, key=_padding))]
        raise InputError(
            f"the cell {(letters + row).decode()} of the sheet {sheet!r} lies far outside the "
            "table. Clear it and any beyond it, or save the table as CSV."
        )
    check_size(area, MAX_CELLS, f"cells in the sheet {sheet!r}")


def _padding(places: Ints) -> float:
    return float(np.ptp(places) + 1) / len(np.unique(places))


def _past_widest_gap(places: Ints) -> int:
    """The first cell after the longest run of empty rows, or of empty columns."""
    used = np.unique(places)
    return int(np.argmax(places == used[np.diff(used).argmax() + 1]))


def _column_number(letters: bytes) -> int:
    """Columns count from A to Z, and then from AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number
