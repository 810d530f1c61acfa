"""Turning a flat table, in any layout, into the long frame.

Each step takes what the options say, and infers only what they leave open. The options come back
with every choice filled in.
"""

from dataclasses import replace

import pandas as pd

from narrows.io import names
from narrows.io.cells import CellError, Kinds, of_kind
from narrows.io.inference._across import find_layout, read_across
from narrows.io.inference._columns import Columns, noted
from narrows.io.inference._down import read_down
from narrows.io.inference._files import tell_apart
from narrows.io.inference._numbers import find_decimal, refuse_fill_values
from narrows.io.inference._remarks import drop_remarks, drop_totals, fill_down
from narrows.io.inference._roles import kinds_of, sample_cells
from narrows.io.inference.time import localize
from narrows.io.names import FILE, alike, resolve
from narrows.io.options import EmptyError, ReadOptions
from narrows.io.table import OVERFLOW, Report, Table

# In a large table remarks are looked for at the end, and in all rows only if a cell resists.
_LARGE, _LAST_ROWS = 20_000, 200


def to_long(
    frame: pd.DataFrame, table: Table, options: ReadOptions, report: Report
) -> tuple[pd.DataFrame, ReadOptions]:
    """Return a table's cells as a long frame, and the options that would read them so."""
    if frame.empty:
        raise EmptyError("it has no rows of data.")
    given, (frame, options) = frame.columns, resolved(frame, options)
    untyped, folders = (
        frozenset(frame.columns[given.isin(of)]) for of in (table.untyped, table.folders)
    )
    table, samples = replace(table, untyped=untyped, folders=folders), sample_cells(frame)
    kinds = {n: kind for n, kind in kinds_of(frame, samples, options).items() if n != OVERFLOW}
    if options.decimal is None:
        options = replace(options, decimal=table.decimal or _decimal(samples, kinds, table))
    for first_row in dict.fromkeys([len(frame) - _LAST_ROWS if len(frame) > _LARGE else 0, 0]):
        columns = Columns(frame, kinds, table, options, Report())
        try:
            drop_remarks(columns, first_row)
            long = _read(columns)
            break
        except CellError:
            if first_row == 0:
                raise
    report.notes += columns.report.notes
    report.warnings += columns.report.warnings
    return long, columns.options


def _read(columns: Columns) -> pd.DataFrame:
    if (
        is_result(list(columns.frame))
        and "ds" not in columns.frame
        and not columns.options.target_col
    ):
        return noted(columns.others((), ()), "table", channels=[])
    fill_down(columns)
    find_layout(columns)
    if (time := columns.options.time_col) and columns.frame[time[0]].hasnans:
        columns.frame = columns.frame.dropna(how="all")
    long, rows = (read_across if columns.options.layout in ("rows", "ucr") else read_down)(columns)
    options, channels = columns.options, long.attrs["narrows"]["channels"]
    if channels and options.totals is None:  # Otherwise the ids were settled for a larger input.
        is_ours = options.id_col in (("unique_id",), (FILE,))
        if columns.table.names[1:] and not is_ours:
            long = tell_apart(long, columns.files[rows], columns)
        columns.settle(totals=() if is_ours else None)
    long = drop_totals(long, columns) if channels else long
    if options.na_values is None and not names.matching(
        options.target_col or (), *names.BRIGHTNESS
    ):
        for channel in channels:
            refuse_fill_values(long, channel)
    if options.timezone and "ds" in long:
        counted = (options.time_format or "").startswith("unix")
        times = long["ds"].dt.tz_localize("UTC") if counted else long["ds"]
        long["ds"] = localize(times, long.get("unique_id", times), options.timezone)
    return long


def resolved(frame: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """Spell the options' columns as the table does, but kept columns as the caller will ask."""
    found = {names.respelling(kept, list(frame)): kept for kept in options.keep}
    ids, time, targets = options.id_col, options.time_col, options.target_col
    # One level of a header of several, such as the Close of Close/AAA, picks its series.
    if targets and len(targets) == 1 and not alike(targets[0], list(frame)):
        levels = {name: name.split("/") for name in frame if alike(targets[0], name.split("/"))}
        picked = {n: "/".join(p for p in levels[n] if not alike(p, targets)) for n in levels}
        if picked:
            found, targets = found | picked, tuple(picked.values())
            options = replace(options, layout="wide")
    frame = frame.rename(columns=found) if found.keys() - {None} else frame
    columns = list(frame)
    return frame, replace(
        options,
        id_col=ids and resolve(ids, columns + [FILE] * (not alike(FILE, columns)), "id_col="),
        time_col=time and resolve(time, columns, "time_col="),
        target_col=targets and resolve(targets, columns, "target_col="),
        # A label or covariate may come from another file, so its absence here is no fault.
        keep=tuple(name for kept in options.keep for name in alike(kept, columns)),
    )


def _decimal(samples: dict[str, list[str]], kinds: Kinds, table: Table) -> str | None:
    dotted = any(samples[n][0].count(".") == 2 for n in of_kind(kinds, "time") if n in samples)
    usual = "," if table.separator == ";" or (dotted and table.separator != ",") else "."
    # The point in a month written as 2024.01 says nothing of the values.
    numbers = [
        n
        for n in of_kind(kinds, "number")
        if not names.is_called(n, "date|datum", *names.PARTS.values())
    ]
    return find_decimal({name: samples[name] for name in numbers if name in samples}, usual)


def is_result(columns: list[str]) -> bool:
    """Whether these are the columns of a table that narrows wrote."""
    if "unique_id" not in columns or "ds" in columns:
        return {"unique_id", "RIB"} <= set(columns)
    ours = ("z1", "neighbor_id", "regime", "confidence", "end")
    return "y" not in columns and any(name in columns for name in ours)
