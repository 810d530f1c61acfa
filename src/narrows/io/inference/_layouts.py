"""Tables whose time runs across the header, and blocks of numbers with no time at all."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, YEAR, kind_of_cell
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference._periods import part_named
from narrows.io.inference._time_columns import Kinds, build_time, of_kind, part_in
from narrows.io.options import ReadOptions
from narrows.io.table import Report

# Up to this many unnamed columns, in a much longer table, are a series each.
_FEW = 12
_PERIOD = re.compile(
    rf"(?:y|x|yr ?|cy ?)?{YEAR}(?:\d{{1,4}}|\.\d\d?)?(?: ?[a-z*]{{1,2}}| ?[(\[].*[)\]])?", re.I
)


def dated_columns(free: Kinds) -> list[str]:
    """Return the columns of numbers whose names are times, if those are most of them."""
    columns = of_kind(free, "number", "blank")
    found = [n for n in columns if _PERIOD.fullmatch(n) or kind_of_cell(_label(n)) == "time"]
    return found if len(found) > 1 and 2 * len(found) >= len(columns) else []


def _label(name: str) -> str:
    """Join the levels of a header, as 2024/Q1, and drop what R puts around a date."""
    return re.sub(rf"^({YEAR})/(?=\D)", r"\1 ", re.sub(rf"^X(?={YEAR}\.)", "", name))


def period_columns(free: Kinds) -> list[str]:
    """Return the columns that are named for months, quarters, weeks or hours, but not a year."""
    columns = pd.Index(of_kind(free, "number", "blank"), dtype=TEXT)
    # M1, S1 and T1 are as often the names of machines, sensors and tests.
    plain = columns[columns.str.match("(?i)q|[a-z]{2}")]
    if len(plain) > 2 and (named := part_named(plain)):
        return list(plain[named[1].notna()])
    hours = columns[columns.str.fullmatch(r"(?i)(?:h|he|hr|hour)?[ _]?(?:[01]?\d|2[0-4])h?")]
    return list(hours) if len(hours) == 24 else []


def numbered_columns(free: Kinds) -> list[str]:
    """Return the columns whose names count up, as ``V2, V3, V4`` do, in that order."""
    columns = of_kind(free, "number", "blank")
    stem = re.sub(r"\d+$", "", columns[len(columns) // 2]) if columns else ""
    pattern = re.compile(rf"{re.escape(stem)}(\d{{1,18}})")
    numbered = {int(found[1]): found[0] for found in map(pattern.fullmatch, columns) if found}
    counts = len(numbered) > 2 and max(numbered) - min(numbered) < len(numbered)
    return [numbered[number] for number in sorted(numbered)] if counts else []


def completes(frame: pd.DataFrame, time: list[str], kinds: Kinds, steps: list[str]) -> bool:
    """Whether the header holds what the rows' times lack: months to years, or hours to dates."""
    down = part_in(frame[time[-1]], kinds[time[-1]]) or "date"
    if kind_of_cell(steps[0]) == "time" and ":" in steps[0][:3]:
        return down in ("date", "day")
    if re.fullmatch(YEAR, steps[0]):
        return down not in ("date", "year")
    return down == "year" if part_named(pd.Index(steps)) else len(steps) == 24 and down == "date"


def stacked(
    frame: pd.DataFrame, steps: list[str], options: ReadOptions, report: Report
) -> tuple[pd.DataFrame, str]:
    """Move a header of parts of the time into a column, and the cells below it into "value"."""
    labels = pd.Index(steps, dtype=TEXT)
    part = "year" if re.fullmatch(YEAR, steps[0]) else (part_named(labels) or ["hour"])[0]
    if part == "hour" and ":" not in steps[0]:
        labels = labels.str.extract(r"(\d+)", expand=False)
    rows, columns = np.divmod(np.arange(len(frame) * len(steps)), len(steps))
    values = matrix(frame[steps], options, report).ravel()
    long = frame.drop(columns=steps).take(rows)
    return long.assign(**{part: labels.array.take(columns), "value": values}), part


def layout_of_steps(
    frame: pd.DataFrame, free: Kinds, options: ReadOptions, name: str
) -> str | None:
    """Say how a table with no time column runs, or None if it has to be downwards."""
    steps, words = numbered_columns(free), of_kind(free, "text")
    unnamed = all(map(names.is_unnamed, frame.columns))
    if unnamed and len(steps) < 2 and len(of_kind(free, "number")) == 2:
        steps = of_kind(free, "number")
    if not steps:
        return None
    if unnamed and re.search("_(TRAIN|TEST)$", name, re.IGNORECASE):
        return "ucr"
    ids = options.id_col or names.ids_among(free) or [w for w in words if frame[w].nunique() > 1]
    if len(steps) > _FEW and unnamed and not ids and _holds_classes(frame, steps, options):
        return "ucr"
    if len(steps) > max(_FEW, len(frame)) or (ids and not frame.duplicated(list(ids)).any()):
        return "rows"
    if len(steps) > _FEW and (ids or names.matching(frame.columns, names.LABEL)):
        return "rows"
    # Numbers that only ever step up could be the ids of a long table that has no header.
    grouped = unnamed and to_numbers(frame[steps[0]], options).is_monotonic_increasing
    if not (ids or grouped) and len(steps) <= _FEW and len(frame) > 2 * len(steps):
        return "wide" if unnamed else None
    raise InputError(
        f"its {len(frame):,} rows of {len(steps):,} numbers have no time column, and could run "
        "either way. Use layout='rows' for a series per row, layout='wide' for one per column, "
        f"or name columns, such as {steps[0]!r}, with id_col=, time_col= and target_col=."
    )


def _holds_classes(frame: pd.DataFrame, steps: list[str], options: ReadOptions) -> bool:
    """Whether the first column is whole numbers that repeat, beside ones with decimals."""
    first, second = (to_numbers(frame[name], options) for name in steps[:2])
    return bool((first % 1 == 0).all() and not first.is_unique and (second % 1 > 0).any())


def header_times(steps: Sequence[str], options: ReadOptions) -> pd.Series | None:
    """Return the times that the names of the steps give, if they do."""
    if not dated_columns(dict.fromkeys(steps, "number")):
        return None
    labels = pd.Series(list(map(_label, steps)), dtype=TEXT, name="the header")
    if labels.str.fullmatch(r"\d+(?:\.\d+)?").all():
        return build_time(labels.to_frame(), [labels.name], {labels.name: "number"}, options)[0]
    options = replace(options, time_format=options.time_format or _period_format(labels))
    return build_time(labels.to_frame(), [labels.name], {labels.name: "time"}, options)[0]


def _period_format(labels: pd.Series) -> str | None:
    return "period" if labels.map(_PERIOD.fullmatch).notna().all() else None


def matrix(cells: pd.DataFrame, options: ReadOptions, report: Report | None = None) -> np.ndarray:
    """Convert all cells at once, or else column by column, each with its own unit."""
    columns = [column for _, column in cells.items()]
    if len(columns) > _FEW and len(set(cells.dtypes)) == 1:
        try:
            stack = pd.concat(columns, ignore_index=True).rename("the values")
            return to_numbers(stack, options, report).to_numpy(float).reshape(len(columns), -1).T
        except InputError:
            pass
    return np.array([to_numbers(column, options, report).to_numpy(float) for column in columns]).T
