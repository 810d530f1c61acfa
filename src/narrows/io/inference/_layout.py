"""Whether time runs down a table, across its header, or partly each way."""

import re

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import FISCAL_YEAR, TEXT, kind_of_cells, of_kind, without
from narrows.io.inference._columns import Columns
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference._steps import dated_steps, numbered_steps, period_steps, step_values
from narrows.io.inference.time import find_time, part_in, part_named

# Up to this many unnamed columns, in a much longer table, are a series each.
_FEW_COLUMNS = 12
# Whether a column of dates varies shows in this many rows.
_FIRST_ROWS = 50
# Up to four columns named H1, H2 and so on are more often halves of years than hours.
_FEWEST_HOURS = 5


def find_layout(columns: Columns) -> None:
    """Settle the columns of the time, or that it runs across."""
    given = columns.options
    if given.layout in ("rows", "ucr"):
        return
    free = columns.free
    is_open = given.layout is None and given.target_col is None
    steps = (dated_steps(free, given) or period_steps(free)) if is_open else []
    time = given.time_col
    if time is None:
        others = without(free, steps)
        time = tuple(find_time(columns.frame, others, given))
    part = _part_in_header(columns, time[-1], steps) if steps and time else None
    if part is not None:
        _stack(columns, steps, part)
        time = (part, *time) if part == "year" else (*time, part)
    elif steps and not given.time_col and not (time and _is_time_axis(columns.frame[time[0]])):
        columns.settle(layout="rows")
    elif is_open and not time:
        columns.settle(layout=_layout_of_block(columns))
    columns.settle(time_col=() if columns.options.layout in ("rows", "ucr") else time)


def _is_time_axis(column: pd.Series) -> bool:
    """Whether dates order the rows, and do not describe them, as a launch date does."""
    if column.iloc[:_FIRST_ROWS].nunique() <= 2 or not column.is_unique:
        return False
    return column.is_monotonic_increasing or column.is_monotonic_decreasing


def _part_in_header(columns: Columns, time: str, steps: list[str]) -> str | None:
    """The part that the header adds to the rows' times: months to years, or hours to dates."""
    down = part_in(columns.frame[time], columns.kinds[time]) or "date"
    if re.fullmatch(FISCAL_YEAR, steps[0], re.IGNORECASE):
        return None if down in ("date", "year", "hour") else "year"
    if re.match(r"(?i)\d\d?:\d\d|h", steps[0]) and len(steps) >= _FEWEST_HOURS:
        return "hour" if down in ("date", "day") else None
    periods = part_named(steps)
    return periods.part if periods and down == "year" else None


def _stack(columns: Columns, steps: list[str], part: str) -> None:
    """Move a header of parts of the time into a column, and the cells below it into another."""
    labels = pd.Index(steps, dtype=TEXT)
    if part == "hour":
        labels = labels.str.replace(r"^\D+", "", regex=True)
    rows, step = np.divmod(np.arange(len(columns.frame) * len(steps)), len(steps))
    added = {part: labels.array.take(step), "value": step_values(columns, steps).ravel()}
    columns.frame = columns.frame.drop(columns=steps).take(rows).assign(**added)
    columns.kinds = without(columns.kinds, steps)
    columns.kinds |= {part: kind_of_cells(labels), "value": "number"}
    columns.settle(target_col=("value",))


def _layout_of_block(columns: Columns) -> str | None:
    """Say how a table with no time column runs, or None if it has to be downwards."""
    frame = columns.frame
    free = columns.free
    unnamed = all(map(names.is_unnamed, frame.columns))
    steps = numbered_steps(free)
    if not steps and unnamed and len(of_kind(free, "number")) == 2:
        steps = of_kind(free, "number")
    if not steps:
        return None
    # The UCR archive names its files so.
    if unnamed and re.search("_(TRAIN|TEST)$", columns.table.names[0], re.IGNORECASE):
        return "ucr"
    words = [name for name in of_kind(free, "text") if frame[name].nunique() > 1]
    ids = columns.options.id_col or names.ids_among(free) or words
    ids = [name for name in ids if name in frame]
    first = to_numbers(frame[steps[0]], columns.options)
    second = to_numbers(frame[steps[1]], columns.options)
    many_steps = len(steps) > _FEW_COLUMNS
    rows = max(columns.table.lengths)
    # Classes are whole numbers that repeat, beside values with decimals.
    has_classes = (first % 1 == 0).all() and not first.is_unique and (second % 1 > 0).any()
    if many_steps and unnamed and not ids and has_classes:
        return "ucr"
    if many_steps and (len(steps) > rows or ids or names.matching(frame.columns, names.LABEL)):
        return "rows"
    if ids and columns.differ_within_files(ids):
        return "rows"
    # Numbers that only ever step up could be the ids of a long table that has no header.
    could_be_long = ids or (unnamed and first.is_monotonic_increasing)
    if not (could_be_long or many_steps) and rows > 2 * len(steps):
        return "wide" if unnamed else None
    raise InputError(
        f"its {len(frame):,} rows of {len(steps):,} numbers have no time column, and could run "
        "either way. Use layout='rows' for a series per row, layout='wide' for one per column, "
        f"or name columns, such as {steps[0]!r}, with id_col=, time_col= and target_col=."
    )
