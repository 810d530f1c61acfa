"""Which columns are the values."""

import re

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import Kind, Kinds, is_text, kind_of_cell, of_kind
from narrows.io.inference._columns import Columns
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference.time import part_in
from narrows.io.names import IdRank, matching
from narrows.io.options import ReadOptions, listing
from narrows.io.results import FORECAST, is_forecast

# How a column's numbers behave shows in this many rows.
_FIRST_ROWS = 1_000
# Numbers among text are looked for in this many rows,
_SEARCHED_ROWS = 5_000
# and in this many of their distinct cells.
_SEARCHED_CELLS = 50
# Numbers may stand among this many distinct words, such as "closed" or "error".
_MOST_MARKS = 3
# A column with up to this many distinct numbers is a flag or a code, and no rival to the value.
_MOST_FLAGS = 3
# Among more columns of numbers than this, one called y is just one more series.
_MANY_COLUMNS = 8
# A row number goes on by 1 in over this share of the rows. It may start again with each series.
_COUNTING_SHARE = 0.6
# A part of the calendar falls only when it starts again: a quarter, the shortest, in one step of
# four. A measurement that is merely called "hour" or "day" falls in about half.
_CALENDAR_FALLS = 0.28
# A name of up to this many letters, such as Q or mm, is as often a measurement's as a part's.
_SHORT_NAME = 2
# Each class of a label has at least this many rows.
_ROWS_PER_CLASS = 10
# Times are uneven, as those of observing are, if one interval is this many times another.
_UNEVEN = 1.5


def find_values(columns: Columns, time: pd.Series | None) -> list[str]:
    """Return the column of values, or a column for each series."""
    frame = columns.frame
    given = columns.options
    free = {name: kind for name, kind in columns.free.items() if name not in columns.table.folders}
    if not given.id_col:  # Where columns are series, none may pass for text or for an empty one.
        for name, kind in free.items():
            if kind != "number" and _holds_numbers(frame[name], kind):
                free[name] = "number"
    values = measurements(frame, free, time)
    if given.layout != "wide":
        values = _chosen_values(columns, free, values, time)
    may_have_none = given.agg == "count" or (given.keep and given.layout != "wide")
    if not values and not may_have_none:
        raise InputError(
            f"none of the columns {listing(list(frame))} holds values. Name one with target_col=."
        )
    return values


def _chosen_values(
    columns: Columns, free: Kinds, numbers: list[str], time: pd.Series | None
) -> list[str]:
    """The one of `numbers` that is the value, or all of them if each may be a series."""
    frame = columns.frame
    given = columns.options
    values = _named_value(frame, free, numbers) or numbers
    taken = set(values)
    unused = [name for name in numbers if name not in taken and free[name] == "number"]
    rivals = [name for name in unused if frame[name].iloc[:_FIRST_ROWS].nunique() > _MOST_FLAGS]
    if rivals and not given.id_col and not given.layout and matching(values, "values?"):
        raise InputError(
            f"{values[0]!r} could be the only value, or one series beside {listing(rivals)}. "
            f"Say which with target_col={values[0]!r} or layout='wide'."
        )
    # A forecast has bounds beside it and a brightness has errors, so neither needs a warning.
    if unused and values != [FORECAST] and not matching(values, *names.BRIGHTNESS):
        columns.report.warnings.append(
            f"Took {values[0]!r} as the value, and not {listing(unused)}. To read several "
            "columns as channels, or to confirm this one, name them with target_col=."
        )
    if time is not None and _is_photometry(frame, values, time, given):
        values = values[:1]
    if len(values) > 1 and (given.id_col or given.layout == "long"):
        raise InputError(
            f"any of {listing(values)} could be the value. Name one, or several channels, with "
            "target_col=. If one names the series or the time, use id_col= or time_col=."
        )
    return values


def _holds_numbers(column: pd.Series, kind: Kind) -> bool:
    """Whether a column has numbers among a few marks, numbers with odd units, or only marks."""
    if kind == "time" or not is_text(column) or names.is_called(str(column.name), names.REMARK):
        return False
    cells = column.iloc[:_SEARCHED_ROWS].dropna().unique()[:_SEARCHED_CELLS].tolist()
    words = [cell for cell in cells if kind_of_cell(cell) == "text"]
    with_units = [word for word in words if re.fullmatch(r"\D{0,4}\d+[.,]\d+\D{0,6}", word)]
    among_marks = "number" in map(kind_of_cell, cells) and len(words) <= _MOST_MARKS
    return among_marks or 2 * len(with_units) > len(words) or (kind == "blank" and bool(cells))


def measurements(frame: pd.DataFrame, free: Kinds, time: pd.Series | None) -> list[str]:
    """The columns of numbers, but for those whose name and cells both say that they are none."""
    numbers = of_kind(free, "number")
    if len(numbers) != 1:  # Beside one column of numbers, an empty one is no series.
        numbers = of_kind(free, "number", "blank")
    has_header = not all(map(names.is_unnamed, numbers))
    first_rows = np.arange(min(len(frame), _FIRST_ROWS))
    in_time = first_rows if time is None else time.iloc[first_rows].argsort()

    def cells(name: str, rows: np.ndarray) -> pd.Series:
        return pd.to_numeric(frame[name].iloc[rows], errors="coerce")

    def describes_rows(name: str) -> bool:
        is_blank = free[name] == "blank"
        if has_header and names.is_unnamed(name):  # An index that pandas or R wrote has no name.
            return name == frame.columns[0] or name.startswith("__") or is_blank
        if names.is_called(name, names.ROW_NUMBER):
            return (cells(name, first_rows).diff().abs() == 1).mean() > _COUNTING_SHARE
        if time is not None and _is_calendar_part(frame, name, free[name]):
            falls = (cells(name, in_time).diff() < 0).mean()
            return len(name) > _SHORT_NAME and falls < _CALENDAR_FALLS
        if names.is_called(name, names.LABEL):
            most_classes = max(2, len(first_rows) // _ROWS_PER_CLASS)
            return time is None or cells(name, first_rows).nunique() <= most_classes
        if names.is_called(name, names.UNCERTAINTY):
            # Among several series, "errors" is a count of failures.
            return len(numbers) == 2 or not names.is_called(name, "errors?")
        if names.id_rank(name) == IdRank.SURE:
            return True
        return is_blank and names.is_called(name, names.REMARK)

    return [name for name in numbers if not describes_rows(name)] or numbers[-1:]


def _is_calendar_part(frame: pd.DataFrame, name: str, kind: Kind) -> bool:
    is_part = names.part_called(name) is not None and part_in(frame[name], kind) is not None
    return is_part or names.is_called(name, names.WEEKDAY)


def _named_value(frame: pd.DataFrame, free: Kinds, numbers: list[str]) -> list[str]:
    """Return the column that the conventions of forecasting or of astronomy call the value."""
    patterns = list(names.VALUE)
    # Beside an x a y is one more axis, and among many columns it is one more series.
    has_our_keys = matching(frame.columns, names.OUR_TIME, names.OUR_ID)
    if not has_our_keys and (matching(free, "x") or len(numbers) > _MANY_COLUMNS):
        patterns.remove("y")
    if is_forecast(frame.columns):
        return matching(free, "y", names.plain(FORECAST))
    # A target is the value beside an item_id. Elsewhere it is as often a goal, or a retailer.
    if matching(frame.columns, "itemid|uniqueid"):
        patterns.append("target")
    return matching(free, *patterns) or matching(numbers, *names.BRIGHTNESS)[:1]


def find_band(columns: Columns) -> str | None:
    """Return the column of bands, if the values are a brightness."""
    if not matching(columns.options.target_col or (), *names.BRIGHTNESS):
        return None
    return next(iter(matching(columns.free, names.BAND)), None)


def find_unnamed_error(columns: Columns, time: pd.Series | None) -> str | None:
    """Return the column of errors in a light curve that has no header."""
    values = columns.options.target_col or ()
    if len(values) != 1 or time is None:
        return None
    pair = [*values, *of_kind(columns.free, "number")]
    return pair[1] if _is_photometry(columns.frame, pair, time, columns.options) else None


def _is_photometry(
    frame: pd.DataFrame, columns: list[str], time: pd.Series, options: ReadOptions
) -> bool:
    """Whether two unnamed columns at times in days are a brightness and its uncertainty."""
    if len(columns) != 2 or not all(map(names.is_unnamed, columns)) or time.dtype.kind != "f":
        return False
    value, error = (to_numbers(frame[name], options) for name in columns)
    steps = time.diff()
    uneven = steps.max() > _UNEVEN * steps.min()
    # An error is never negative, and well under the brightness of anything that was detected.
    return bool(uneven and error.min() >= 0 and error.median() < value.abs().median() / 2)
