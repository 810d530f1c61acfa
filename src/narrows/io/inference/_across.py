"""Tables with a series in each row."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, CellError, Kinds, without
from narrows.io.facts import Facts, LongFrame, source_of
from narrows.io.inference._columns import Columns, joined, row_numbers
from narrows.io.inference._steps import (
    dated_steps,
    numbered_steps,
    period_steps,
    step_values,
    times_in_names,
)
from narrows.io.inference._values import measurements
from narrows.io.inference.time import build_time, in_order, longer_periods
from narrows.io.options import listing
from narrows.ragged import Ints

_HEADER = "the header"


def read_across(columns: Columns) -> tuple[LongFrame, Ints]:
    """Return the long frame, and which row of the table each of its rows comes from."""
    given = columns.options
    free = columns.free
    frame = columns.frame[columns.frame.notna().any(axis=1)]
    if given.layout == "ucr":
        free.pop(frame.columns[0], None)
        frame = frame.rename(columns={frame.columns[0]: "label"})
        columns.table = replace(columns.table, untyped=columns.table.untyped | {"label"})
    columns.frame = frame
    steps, times = _steps_and_times(columns, free)
    free = without(free, steps)
    ids = _row_ids(columns, free) if given.id_col is None else given.id_col
    values = step_values(columns, steps)
    rows, step = np.nonzero(_without_padding(values, columns.present(steps)))
    key = columns.key(ids) if ids else row_numbers(frame.index, columns.table)
    head = {
        "unique_id": key.array.take(rows),
        "ds": step if times is None else times.array.take(step),
        "y": values[rows, step],
    }
    facts = Facts(
        layout=given.layout,
        id=source_of(ids),
        time=None if times is None else _HEADER,
        channels=["y"],
        unused=[name for name in frame if name in free and name not in ids],
    )
    return LongFrame(joined(head, columns.others(steps, ids).take(rows)), facts), rows


def _steps_and_times(columns: Columns, free: Kinds) -> tuple[list[str], pd.Series | None]:
    """The columns of values in the order of time, and their times if the header gives them."""
    if steps := dated_steps(free, columns.options):
        steps = _without_subtotals(columns, steps)
        header = pd.DataFrame({_HEADER: times_in_names(steps)}, dtype=TEXT)
        try:
            found = build_time(header, [_HEADER], {_HEADER: "time"}, columns.options)
        except CellError as error:
            raise InputError(
                f"the column {steps[error.row]!r} is not named as the other times are. Rename it, "
                "or pass it over with keep=."
            ) from None
        found = in_order(found, header, np.zeros(len(header), np.int64), columns.report)
        columns.settle(time_format=found.spelling)
        times = found.values
        return [steps[at] for at in times.argsort()], times.sort_values()
    steps = period_steps(free) or numbered_steps(free) or measurements(columns.frame, free, None)
    if not steps:
        raise InputError("it has no columns of numbers for layout='rows' to take as steps.")
    return steps, None


def _without_subtotals(columns: Columns, steps: list[str]) -> list[str]:
    """Leave out the columns of years or quarters that stand among those of shorter periods."""
    are_longer = longer_periods(times_in_names(steps))
    if totals := list(compress(steps, are_longer)):
        columns.report.warnings.append(f"Skipped the columns of longer periods: {listing(totals)}")
    return list(compress(steps, ~are_longer))


def _without_padding(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Which cells of (rows, steps) are data: those up to a row's last value.

    A row with no value keeps its first cell, so that it gets a status.
    """
    seen = ~np.isnan(values)
    last_seen = seen.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)
    last = np.where(seen.any(axis=1), last_seen, present.argmax(axis=1))
    return present & (np.arange(seen.shape[1]) <= last[:, None])


def _row_ids(columns: Columns, free: Kinds) -> tuple[str, ...]:
    """The first column that differs in every row of a file, or else all that together do."""
    frame = columns.frame
    possible = [
        name
        for name in frame
        if name in free
        and (free[name] == "text" or names.id_rank(name) or name == frame.columns[0])
    ]
    named = names.ids_among(possible)
    choices = [
        name for name in dict.fromkeys(named + possible) if not names.is_called(name, names.LABEL)
    ]
    varying = [name for name in choices if frame[name].nunique() > 1] or choices[:1]
    for key in [*([name] for name in varying), varying]:
        if key and columns.differ_within_files(key):
            return tuple(key)
    return tuple(named)
