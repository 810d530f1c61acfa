"""Tables whose time runs across the header, and blocks of numbers with no time at all."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import PERIOD, TEXT, YEAR, Kinds, kind_of_cell, kind_of_cells, of_kind
from narrows.io.inference._columns import Columns, joined, noted, row_numbers
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference._roles import measurements
from narrows.io.inference.time import SPELLED_OUT, find_time, part_in, part_named, to_times
from narrows.ragged import Ints

# Up to this many unnamed columns, in a much longer table, are a series each.
_FEW = 12


def find_layout(columns: Columns) -> None:
    """Settle the columns of the time, or that it runs across."""
    given, free, frame = columns.options, columns.free, columns.frame
    if given.layout in ("rows", "ucr"):
        return
    is_open = given.layout is None and given.target_col is None
    steps = (_dated(free) or _periods(free)) if is_open else []
    time = given.time_col
    if time is None:
        time = tuple(find_time(frame, {n: k for n, k in free.items() if n not in steps}, given))
    if steps and time and (part := _lacking_part(columns, time[-1], steps)):
        _stack(columns, steps, part)
        time = (part, *time) if part == "year" else (*time, part)
    elif (
        steps
        and not given.time_col
        and not (time and frame[time[0]].iloc[:50].nunique() > 2 and _is_sorted(frame[time[0]]))
    ):
        columns.settle(layout="rows")
    elif is_open and not time:
        columns.settle(layout=_layout_of_block(columns))
    columns.settle(time_col=() if columns.options.layout in ("rows", "ucr") else time)


def _is_sorted(column: pd.Series) -> bool:
    return column.is_unique and (column.is_monotonic_increasing or column.is_monotonic_decreasing)


def _label(name: str) -> str:
    """Join the levels of a header, as 2024/Q1, and drop what R and others put before a year."""
    return re.sub(
        rf"^({YEAR})/(?=\D)", r"\1 ", re.sub(rf"(?i)^(?:x|yr? ?|cy ?)(?={YEAR})", "", name)
    )


def _dated(free: Kinds) -> list[str]:
    """The columns of numbers whose names are times, if those are most of them."""
    labels = {name: _label(name) for name in of_kind(free, "number", "blank")}
    found = [
        n for n, label in labels.items() if PERIOD.fullmatch(label) or kind_of_cell(label) == "time"
    ]
    return found if len(found) > 1 and 2 * len(found) >= len(labels) else []


def _periods(free: Kinds) -> list[str]:
    """The columns that are named for months, quarters, weeks or hours, but for no year."""
    numbers = of_kind(free, "number", "blank")
    plain = list(filter(SPELLED_OUT.match, numbers))
    if len(plain) > 2 and (named := part_named(plain)):
        return list(compress(plain, ~np.isnan(named[1])))
    hours = [n for n in numbers if re.fullmatch(r"(?i)(?:he|hr|hour|h)[ _]?(?:[01]?\d|2[0-4])", n)]
    return hours if len(hours) == 24 else []


def _numbered(free: Kinds) -> list[str]:
    """The columns whose names count up, as ``V2, V3, V4`` do, in that order."""
    numbers = of_kind(free, "number", "blank")
    stem = re.sub(r"\d+$", "", numbers[len(numbers) // 2]) if numbers else ""
    pattern = re.compile(rf"{re.escape(stem)}(\d{{1,18}})")
    numbered = {int(found[1]): found[0] for found in map(pattern.fullmatch, numbers) if found}
    counts = len(numbered) > 2 and max(numbered) - min(numbered) < len(numbered)
    return [numbered[number] for number in sorted(numbered)] if counts else []


def _lacking_part(columns: Columns, time: str, steps: list[str]) -> str | None:
    """The part that the header adds to the rows' times: months to years, or hours to dates."""
    down = part_in(columns.frame[time], columns.kinds[time]) or "date"
    if re.fullmatch(YEAR, steps[0]):
        return None if down in ("date", "year") else "year"
    if re.match(r"(?i)\d\d?:\d\d|h", steps[0]) and len(steps) > 4:
        return "hour" if down in ("date", "day") else None
    named = part_named(steps)
    return named[0] if named and down == "year" else None


def _stack(columns: Columns, steps: list[str], part: str) -> None:
    """Move a header of parts of the time into a column, and the cells below it into another."""
    labels = pd.Index(steps, dtype=TEXT)
    labels = labels.str.replace(r"^\D+", "", regex=True) if part == "hour" else labels
    rows, at = np.divmod(np.arange(len(columns.frame) * len(steps)), len(steps))
    added = {part: labels.array.take(at), "value": _matrix(columns, steps).ravel()}
    columns.frame = columns.frame.drop(columns=steps).take(rows).assign(**added)
    columns.kinds = {name: kind for name, kind in columns.kinds.items() if name not in steps}
    columns.kinds |= {part: kind_of_cells(labels), "value": "number"}
    columns.settle(target_col=("value",))


def _layout_of_block(columns: Columns) -> str | None:
    """Say how a table with no time column runs, or None if it has to be downwards."""
    frame, free = columns.frame, columns.free
    steps, unnamed = _numbered(free), all(map(names.is_unnamed, frame.columns))
    if unnamed and len(of_kind(free, "number")) == 2:
        steps = steps or of_kind(free, "number")
    if not steps:
        return None
    if unnamed and re.search("_(TRAIN|TEST)$", columns.table.names[0], re.IGNORECASE):
        return "ucr"
    words = [name for name in of_kind(free, "text") if frame[name].nunique() > 1]
    ids = [
        name for name in columns.options.id_col or names.ids_among(free) or words if name in frame
    ]
    first, second = (to_numbers(frame[name], columns.options) for name in steps[:2])
    many, rows = len(steps) > _FEW, max(columns.table.lengths)
    # Classes are whole numbers that repeat, beside values with decimals.
    classes = (first % 1 == 0).all() and not first.is_unique and (second % 1 > 0).any()
    if many and unnamed and not ids and classes:
        return "ucr"
    if many and (len(steps) > rows or ids or names.matching(frame.columns, names.LABEL)):
        return "rows"
    if ids and not frame[ids].assign(**{" file": columns.files}).duplicated().any():
        return "rows"
    # Numbers that only ever step up could be the ids of a long table that has no header.
    if not (ids or many or (unnamed and first.is_monotonic_increasing)) and rows > 2 * len(steps):
        return "wide" if unnamed else None
    raise InputError(
        f"its {len(frame):,} rows of {len(steps):,} numbers have no time column, and could run "
        "either way. Use layout='rows' for a series per row, layout='wide' for one per column, "
        f"or name columns, such as {steps[0]!r}, with id_col=, time_col= and target_col=."
    )


def read_across(columns: Columns) -> tuple[pd.DataFrame, Ints]:
    """Stack a series per row. Blanks after a row's last value are padding."""
    given, free = columns.options, columns.free
    columns.frame = frame = columns.frame[columns.frame.notna().any(axis=1)]
    if given.layout == "ucr":
        free.pop(frame.columns[0], None)
        columns.frame = frame = frame.rename(columns={frame.columns[0]: "label"})
        columns.table = replace(columns.table, untyped=columns.table.untyped | {"label"})
    steps, times = _dated(free), None
    if steps:
        times = to_times(pd.Series(map(_label, steps), dtype=TEXT, name="the header"), given)[0]
        steps, times = [steps[at] for at in times.argsort()], times.sort_values()
    steps = steps or _periods(free) or _numbered(free) or measurements(frame, free, None)
    if not steps:
        raise InputError("it has no columns of numbers for layout='rows' to take as steps.")
    free = {name: free[name] for name in free.keys() - set(steps)}
    ids = _row_ids(columns, free) if given.id_col is None else given.id_col
    values, present = _matrix(columns, steps), columns.present(steps)
    seen = ~np.isnan(values)
    last = np.where(
        seen.any(axis=1), len(steps) - 1 - seen[:, ::-1].argmax(axis=1), present.argmax(axis=1)
    )
    rows, step = np.nonzero(present & (np.arange(len(steps)) <= last[:, None]))
    key = columns.key(ids) if ids else row_numbers(frame.index, columns.table)
    ds = step if times is None else times.array.take(step)
    head = {"unique_id": key.array.take(rows), "ds": ds, "y": values[rows, step]}
    long = joined(head, columns.others(steps, ids).take(rows))
    facts = {"id": ", ".join(ids) or None, "time": None if times is None else "the header"}
    unused = [name for name in frame if name in free and name not in ids]
    return noted(long, given.layout or "", **facts, unused=unused), rows


def _row_ids(columns: Columns, free: Kinds) -> tuple[str, ...]:
    """The first column that differs in every row of a file, or else all that together do."""
    frame, lead = columns.frame, columns.frame.columns[0]
    words = [n for n in frame if n in free and (free[n] == "text" or names.id_rank(n) or n == lead)]
    named = names.ids_among(words)
    choices = [
        name for name in dict.fromkeys(named + words) if not names.is_called(name, names.LABEL)
    ]
    varying = [name for name in choices if frame[name].nunique() > 1] or choices[:1]
    for key in [*([name] for name in varying), varying]:
        if key and not frame[key].assign(**{" file": columns.files}).duplicated().any():
            return tuple(key)
    return tuple(named)


def _matrix(columns: Columns, steps: list[str]) -> np.ndarray:
    """Convert the cells of all steps at once or, to name a bad one, column by column."""
    cells = pd.concat([columns.frame[name] for name in steps], ignore_index=True).rename("values")
    try:
        numbers = to_numbers(cells, columns.options, columns.report)
    except InputError:
        numbers = pd.concat(map(columns.numbers, steps))
    return numbers.to_numpy(float).reshape(len(steps), -1).T
