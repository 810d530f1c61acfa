"""Columns whose names say that they are the steps of a series."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io.cells import FISCAL_YEAR, PERIOD, TEXT, YEAR, Kinds, kind_of_cell, of_kind
from narrows.io.inference._columns import Columns
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference.time import SPELLED_OUT, in_english, part_named
from narrows.io.options import ReadOptions

# Two names such as Q1 and Q2, or V1 and V2, may be two measurements. This many are steps.
_FEWEST_STEPS = 3
_BEFORE_YEAR = re.compile(rf"(?i)^(?:x|yr? ?|cy ?)(?={YEAR})")
_LEVELS = re.compile(rf"(?i)^({FISCAL_YEAR})/(?=\D)")
_HOUR_NAME = re.compile(r"(?:he|hr|hour|h)[ _]?(?:[01]?\d|2[0-4])", re.IGNORECASE)


def times_in_names(steps: Sequence[str]) -> list[str]:
    """Drop what R and others put before a year, as in X2024, and join levels, as in 2024/Q1."""
    bare = [_LEVELS.sub(r"\1 ", _BEFORE_YEAR.sub("", name)) for name in steps]
    english = in_english(bare)
    return [english.get(name, name) for name in bare]


def dated_steps(free: Kinds, options: ReadOptions) -> list[str]:
    """The columns of numbers whose names are times, if those are most of them.

    One alone counts only where time is known to run across.
    """
    runs_across = "rows" in (options.layout, (options.usual or {}).get("layout"))
    fewest = 1 if runs_across else 2
    numbers = of_kind(free, "number", "blank")
    labels = dict(zip(numbers, times_in_names(numbers), strict=True))
    dated = [
        name
        for name, label in labels.items()
        if PERIOD.fullmatch(label) or kind_of_cell(label) == "time"
    ]
    return dated if len(dated) >= fewest and 2 * len(dated) >= len(labels) else []


def period_steps(free: Kinds) -> list[str]:
    """The columns that are named for months, quarters, weeks or hours, but for no year."""
    numbers = of_kind(free, "number", "blank")
    worded = list(filter(SPELLED_OUT.match, numbers))
    if len(worded) >= _FEWEST_STEPS and (periods := part_named(worded)):
        return list(compress(worded, ~np.isnan(periods.numbers)))
    hours = list(filter(_HOUR_NAME.fullmatch, numbers))
    return hours if len(hours) == 24 else []


def numbered_steps(free: Kinds) -> list[str]:
    """The columns whose names count up with no gap, as ``V2, V3, V4`` do, in that order."""
    numbers = of_kind(free, "number", "blank")
    # The middle column is a step if any is: ids and labels stand at the ends.
    stem = re.sub(r"\d+$", "", numbers[len(numbers) // 2]) if numbers else ""
    pattern = re.compile(rf"{re.escape(stem)}(\d{{1,18}})")
    numbered = {int(found[1]): found[0] for found in map(pattern.fullmatch, numbers) if found}
    if len(numbered) < _FEWEST_STEPS or max(numbered) - min(numbered) >= len(numbered):
        return []
    return [numbered[number] for number in sorted(numbered)]


def step_values(columns: Columns, steps: Sequence[str]) -> np.ndarray:
    """The cells as (rows, steps). They are converted at once or, to name a bad one, by column."""
    frame = columns.frame
    written = columns.table.as_written()
    # The frame of several files may have had their decimal marks made alike.
    if len(columns.table.names) == 1 and written.keys() >= set(steps):
        whole = pa.concat_arrays([chunk for name in steps for chunk in written[name].chunks])
        rows = np.add.outer(len(columns.table.cells) * np.arange(len(steps)), np.array(frame.index))
        cells = pd.Series(pd.array(whole.take(rows.ravel()), TEXT))
    else:
        cells = pd.concat([frame[name] for name in steps], ignore_index=True)
    try:
        numbers = to_numbers(cells.rename("values"), columns.options, columns.report)
    except InputError:
        numbers = pd.concat(map(columns.numbers, steps))
    return numbers.to_numpy(float).reshape(len(steps), -1).T
