"""Frames as the sheets of a workbook, in cells that a spreadsheet shows as they are meant."""

from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

# The first whole number that a cell would round.
_MOST_DIGITS = 10**15
# A cell has no date before 1900, and programs disagree about those before that year's March.
_FIRST_DATE = pd.Timestamp("1900-03-01")
_LAST_YEAR = 9999


def workbook_bytes(
    sheets: Mapping[str, pd.DataFrame], add_more: Callable[[Any], None] | None = None
) -> bytes:
    """Return an ``.xlsx`` file with a sheet for each frame, without its index.

    `add_more` is given the XlsxWriter workbook, to add a sheet after those.
    """
    import xlsxwriter

    # It is built in memory, since XlsxWriter turns a full disk into an error of its own.
    file = BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, frame in sheets.items():
            _add_sheet(book, name, frame)
        if add_more is not None:
            add_more(book)
    return file.getvalue()


def _add_sheet(book: Any, name: str, frame: pd.DataFrame) -> None:
    sheet = book.add_worksheet(name)
    sheet.add_write_handler(str, _write_as_text)
    sheet.write_row(0, 0, list(map(str, frame.columns)), book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    widths = {}
    for position, (_, column) in enumerate(frame.items()):
        cells, pattern = cells_of(column)
        style = book.add_format({"num_format": pattern}) if pattern else None
        sheet.write_column(1, position, cells.astype(object).where(column.notna(), None), style)
        if pattern:
            widths[position] = max(len(pattern), len(str(column.name))) + 2
    sheet.autofit()
    # `autofit` allows for a short date, and a time that does not fit shows as ####.
    for position, width in widths.items():
        sheet.set_column(position, position, width)


def _write_as_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int | None:
    """Left to itself, XlsxWriter makes formulas and links of text. None leaves a blank to it."""
    return sheet.write_string(row, column, text, *style) if text else None


def cells_of(column: pd.Series) -> tuple[pd.Series, str | None]:
    """A column's cells, and their number format. What no cell can hold is written as text."""
    if pd.api.types.infer_dtype(column) == "date":
        column = column.astype("datetime64[s]")
    match column.dtype.kind:
        case "M":
            return _dates(column.dt.tz_localize(None))  # A cell has no zone: it shows local time.
        case "m":
            return _durations(column)
        case "i" | "u" if (column.abs() >= _MOST_DIGITS).any():
            return column.astype(str), None
        case "f":
            return column.astype(object).mask(column.isin([np.inf, -np.inf]), column.map(str)), None
    return column, None


def _dates(times: pd.Series) -> tuple[pd.Series, str | None]:
    in_range = times.min() >= _FIRST_DATE and times.max().year <= _LAST_YEAR
    if not (in_range and _are_whole(times, "ms")):
        return times.astype(str), None
    if _are_whole(times, "D"):
        return times, "yyyy-mm-dd"
    return times, "yyyy-mm-dd hh:mm:ss" if _are_whole(times, "s") else "yyyy-mm-dd hh:mm:ss.000"


def _durations(spans: pd.Series) -> tuple[pd.Series, str | None]:
    if not (spans.min() >= pd.Timedelta(0) and _are_whole(spans, "ms")):
        return spans.astype(str), None
    # The brackets let the hours run on past 24.
    return spans / pd.Timedelta(days=1), "[hh]:mm:ss" if _are_whole(
        spans, "s"
    ) else "[hh]:mm:ss.000"


def _are_whole(times: pd.Series, unit: str) -> bool:
    known = times.dropna()
    return bool((known == known.dt.floor(unit)).all())
