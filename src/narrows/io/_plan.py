"""The sheet that a planner reads: series down, periods across, and totals."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.io._sheets import cells_of

#: The most periods that a sheet has room for, beside its other columns.
MOST_PERIODS = 16_000

_SHEET = "plan"
# The rows of the title, the note under it, the kinds of column, and the header.
_TITLE, _NOTE, _KINDS, _HEADER = range(4)
_FORECAST_FILL = "#E8F0FA"
_QUIET = "#666666"
# In characters. The keys stay in view, so they have to leave room for the numbers.
_WIDEST_KEY = 32
_NARROWEST = 9
# The number format of a row whose largest value is at least so large.
_FORMATS = ((100, "#,##0"), (1, "#,##0.0"), (0.01, "0.000"), (0, "General"))


@dataclass(frozen=True)
class Plan:
    """Actual values and forecasts, with a row for each total or series.

    Attributes
    ----------
    keys : (rows, …)
        What names each row. It is written as text.
    n_totals
        How many of the first rows are sums of others.
    times : (periods,)
    sums
        The names of the columns that follow the periods.
    values, is_forecast, is_partial : (rows, periods + sums)
        A partial value is a sum that lacks some of its parts.
    first_shown
        The period at which the sheet opens.
    """

    title: str
    note: str
    keys: pd.DataFrame
    n_totals: int
    times: pd.Index
    sums: list[str]
    values: NDArray[np.float64]
    is_forecast: NDArray[np.bool_]
    is_partial: NDArray[np.bool_]
    first_shown: int

    def add_to(self, book: Any) -> None:
        """Add the sheet to an XlsxWriter workbook, which will open on it."""
        sheet = book.add_worksheet(_SHEET)
        style = cache(lambda **traits: book.add_format(traits))
        left = self.keys.shape[1]
        sheet.write_string(_TITLE, 0, self.title, style(bold=True, font_size=13))
        sheet.write_string(_NOTE, 0, self.note, style(font_color=_QUIET))
        self._write_keys(sheet, style)
        header_width = self._write_header(sheet, style)
        self._write_values(sheet, style)
        largest = np.nanmax(np.abs(self.values), initial=0)
        width = max(header_width, len(f"{-largest:,.0f}") + 1, _NARROWEST) + 1
        sheet.set_column(left, left + self.values.shape[1] - 1, width)
        sheet.freeze_panes(_HEADER + 1, left, _HEADER + 1, left + self.first_shown)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.repeat_rows(_KINDS, _HEADER)
        sheet.repeat_columns(0, left - 1)
        sheet.activate()

    def _row_traits(self, row: int) -> dict[str, Any]:
        is_total = row < self.n_totals
        return {"bold": is_total, "bottom": int(row == self.n_totals - 1)}

    def _write_keys(self, sheet: Any, style: Any) -> None:
        for column, (name, keys) in enumerate(self.keys.items()):
            texts = ["" if pd.isna(key) else str(key) for key in keys]
            sheet.write_string(_HEADER, column, str(name), style(bold=True, bottom=1))
            for row, text in enumerate(texts):
                write = sheet.write_string if text else sheet.write_blank
                as_text = style(num_format="@", **self._row_traits(row))
                write(_HEADER + 1 + row, column, text, as_text)
            longest = max(map(len, [str(name), *texts]))
            sheet.set_column(column, column, min(longest + 3, _WIDEST_KEY))
        # An id such as 007 is meant as text, and needs no mark that says so.
        last_row = _HEADER + len(self.keys) + 1
        sheet.ignore_errors({"number_stored_as_text": f"A1:Z{last_row}"})

    def _write_header(self, sheet: Any, style: Any) -> int:
        """Returns the characters that a period's name takes."""
        times, pattern = _named_periods(self.times)
        left = self.keys.shape[1]
        kinds = self._kinds()
        for column, (name, kind) in enumerate(zip([*times, *self.sums], kinds, strict=True)):
            fill = {} if kind == "Actual" else {"bg_color": _FORECAST_FILL}
            starts_run = column in (0, self.first_shown) or kind != kinds[column - 1]
            above = kind if starts_run else ""
            sheet.write(_KINDS, left + column, above, style(font_color=_QUIET, **fill))
            traits = {"bold": True, "bottom": 1, "align": "right", **fill}
            write = sheet.write_string if isinstance(name, str) else sheet.write
            write(_HEADER, left + column, name, style(num_format=pattern or "General", **traits))
        return max(map(len, [pattern, *self.sums] if pattern else map(str, [*times, *self.sums])))

    def _kinds(self) -> list[str]:
        """What each column holds."""
        of_series = slice(self.n_totals, None)
        has_forecasts = self.is_forecast[of_series].any(axis=0)
        has_actuals = (~np.isnan(self.values) & ~self.is_forecast)[of_series].any(axis=0)
        cases = [has_forecasts & has_actuals, has_forecasts]
        return np.select(cases, ["Both", "Forecast"], "Actual").tolist()

    def _write_values(self, sheet: Any, style: Any) -> None:
        left = self.keys.shape[1]
        for row, values in enumerate(self.values):
            largest = np.nanmax(np.abs(values[: len(self.times)]), initial=0)
            pattern = next(pattern for least, pattern in _FORMATS if largest >= least)
            traits = self._row_traits(row) | {"num_format": pattern}
            is_shown = np.isfinite(values) | self.is_forecast[row] | (row < self.n_totals)
            for column in np.flatnonzero(is_shown).tolist():
                fill = {"bg_color": _FORECAST_FILL} if self.is_forecast[row, column] else {}
                look = style(italic=bool(self.is_partial[row, column]), **traits, **fill)
                cell = float(values[column]) if np.isfinite(values[column]) else None
                sheet.write(_HEADER + 1 + row, left + column, cell, look)


def _named_periods(times: pd.Index) -> tuple[list[Any], str | None]:
    """The header's cells and their format: months by their names, and days with their weekday."""
    cells, pattern = cells_of(pd.Series(times))
    if pattern == "yyyy-mm-dd":
        are_months = len(times) > 1 and (times.is_month_start.all() or times.is_month_end.all())
        pattern = "mmm yyyy" if are_months else "ddd d mmm yy"
    elif pattern == "yyyy-mm-dd hh:mm:ss" and not times.second.any():
        pattern = "ddd d mmm hh:mm"
    return cells.tolist(), pattern
