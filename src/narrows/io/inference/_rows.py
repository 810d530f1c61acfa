"""Tables with a series in each row."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

import narrows.io.names as _names
from narrows.errors import InputError
from narrows.io.cells import TEXT, kind_of_cell, to_numbers
from narrows.io.inference._columns import described, joined, key_of, noted
from narrows.io.inference._roles import Kinds, of_kind
from narrows.io.inference._times import to_times
from narrows.io.names import matching
from narrows.io.options import Options

# Up to this many unnamed columns, in a much longer table, are a series each.
_FEW = 12


def step_columns(free: Kinds) -> list[str]:
    """Return the columns that the header shows to be steps: dates, or names that count up."""
    names = of_kind(free, "number", "blank")
    dates = [name for name in names if kind_of_cell(name) == "date"]
    if len(dates) > 1:
        return dates
    stem = re.sub(r"\d+$", "", names[len(names) // 2]) if names else ""
    numbered = [name for name in names if re.fullmatch(rf"{re.escape(stem)}\d+", name)]
    numbered.sort(key=lambda name: int(name.removeprefix(stem)))
    return numbered if _names.are_numbered(numbered) else []


def is_dated_across(free: Kinds) -> bool:
    """Whether the header holds dates."""
    return any(kind_of_cell(name) == "date" for name in step_columns(free)[:1])


def layout_of_steps(frame: pd.DataFrame, free: Kinds, options: Options, name: str) -> str | None:
    """Say how a table with no time column runs, or None if it has to be downwards."""
    steps, words = step_columns(free), of_kind(free, "text")
    unnamed = all(map(_names.is_unnamed, frame.columns))
    if unnamed and len(steps) < 2 and len(of_kind(free, "number")) == 2:
        steps = of_kind(free, "number")
    if not steps:
        return None
    if unnamed and re.search("_(TRAIN|TEST)$", name, re.IGNORECASE):
        return "ucr"
    ids = options.id_col or _names.ids_among(free) or [w for w in words if frame[w].nunique() > 1]
    if len(steps) > _FEW and unnamed and not ids and _holds_classes(frame, steps, options):
        return "ucr"
    if len(steps) > max(_FEW, len(frame)) or (ids and not frame.duplicated(list(ids)).any()):
        return "rows"
    if len(steps) > _FEW and (ids or matching(frame.columns, _names.LABEL)):
        return "rows"
    # Numbers that only ever step up could be the ids of a long table that has no header.
    grouped = unnamed and to_numbers(frame[steps[0]], options.decimal).is_monotonic_increasing
    if not (ids or grouped) and len(steps) <= _FEW and len(frame) > 2 * len(steps):
        return "wide" if unnamed else None
    raise InputError(
        f"its {len(frame):,} rows of {len(steps):,} numbers have no time column, and could run "
        "either way. Use layout='rows' for a series per row, layout='wide' for one per column, "
        f"or name columns, such as {steps[0]!r}, with id_col=, time_col= and target_col=."
    )


def _holds_classes(frame: pd.DataFrame, steps: list[str], options: Options) -> bool:
    """Whether the first column is whole numbers that repeat, beside ones with decimals."""
    first, second = (to_numbers(frame[name], options.decimal) for name in steps[:2])
    return bool((first % 1 == 0).all() and not first.is_unique and (second % 1 > 0).any())


def from_rows(frame: pd.DataFrame, free: Kinds, options: Options) -> pd.DataFrame:
    """Stack a series per row. Blanks after a row's last value are padding."""
    frame = frame[frame.notna().any(axis=1)]
    if options.layout == "ucr":
        free = {name: kind for name, kind in free.items() if name != frame.columns[0]}
        frame = frame.rename(columns={frame.columns[0]: "label"})
    named = _names.ids_among(free)
    numbers = [n for n in of_kind(free, "number", "blank") if n not in named]
    steps = step_columns(free) or [n for n in numbers if not matching([n], _names.LABEL)]
    if not steps:
        raise InputError("it has no columns of numbers for layout='rows' to take as steps.")
    ids = options.id_col or _find_ids(frame, named, of_kind(free, "text"))
    values = _matrix(frame[steps], options)
    seen = ~np.isnan(values)
    lengths = np.where(seen.any(axis=1), len(steps) - seen[:, ::-1].argmax(axis=1), 1)
    series, step = np.nonzero(np.arange(len(steps)) < lengths[:, None])
    key = key_of(frame, ids, options) if ids else pd.Series(range(len(frame))).astype(TEXT)
    times = _header_times(steps, options)
    head = {
        "unique_id": key.array.take(series),
        "ds": step if times is None else times.array.take(step),
        "y": values[series, step],
    }
    others = frame.columns.difference([*steps, *(ids if len(ids) == 1 else ())], sort=False)
    long = joined(head, described(frame, others, options).take(series))
    time = None if times is None else "the header"
    return noted(long, options.layout or "rows", id=", ".join(ids) or None, time=time)


def _find_ids(frame: pd.DataFrame, named: list[str], words: list[str]) -> list[str]:
    """Return the first column that differs in every row, or else all that together do."""
    names = list(dict.fromkeys(named + [w for w in words if not matching([w], _names.LABEL)]))
    for key in [*([name] for name in names), names]:
        if key and not frame.duplicated(key).any():
            return key
    return named


def _matrix(cells: pd.DataFrame, options: Options) -> np.ndarray:
    """Convert all cells at once, or, to name a bad one, column by column."""
    columns = [column for _, column in cells.items()]
    try:
        numbers = to_numbers(pd.concat(columns, ignore_index=True), options.decimal)
    except InputError:
        numbers = pd.concat([to_numbers(column, options.decimal) for column in columns])
    return numbers.to_numpy(float).reshape(len(columns), -1).T


def _header_times(steps: Sequence[str], options: Options) -> pd.Series | None:
    """Return the times in a header of dates or years."""
    dated = kind_of_cell(steps[0]) == "date" or all(re.fullmatch(r"[12]\d{3,}", s) for s in steps)
    return to_times(pd.Series(steps, dtype=TEXT, name="header"), options) if dated else None
