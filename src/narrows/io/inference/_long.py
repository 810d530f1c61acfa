"""Turning a flat table, in any layout, into the long frame.

Each step takes what the options say, and infers only what they leave open. The options come back
with every choice filled in.
"""

from dataclasses import replace

import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import CellError
from narrows.io.facts import Facts, LongFrame
from narrows.io.inference._across import read_across
from narrows.io.inference._columns import Columns
from narrows.io.inference._conventions import (
    with_english_months,
    with_one_date_order,
    with_one_decimal,
)
from narrows.io.inference._down import read_down
from narrows.io.inference._files import tell_apart
from narrows.io.inference._fill_values import refuse_fill_values
from narrows.io.inference._kinds import kinds_of, sample_cells
from narrows.io.inference._layout import find_layout
from narrows.io.inference._remarks import drop_remarks, fill_down
from narrows.io.inference._totals import drop_totals
from narrows.io.inference._usual import reading_of, with_usual_roles
from narrows.io.inference.time import localize
from narrows.io.names import FILE, alike, resolve
from narrows.io.options import EmptyError, ReadOptions
from narrows.io.results import is_timeless_result
from narrows.io.table import OVERFLOW, Report, Table

# In a table of more rows than this, remarks are looked for in all rows only if a cell resists.
_LARGE = 20_000
# Until then they are looked for in this many rows at its end.
_LAST_ROWS = 200


def to_long(
    frame: pd.DataFrame, table: Table, options: ReadOptions, report: Report
) -> tuple[LongFrame, ReadOptions]:
    """Return a table's cells as a long frame, and the options that would read them so."""
    if frame.empty:
        raise EmptyError("it has no rows of data.")
    old_names = frame.columns
    frame, options = resolved(frame, with_usual_roles(options, list(frame)))
    table = replace(
        table,
        untyped=frozenset(frame.columns[old_names.isin(table.untyped)]),
        folders=frozenset(frame.columns[old_names.isin(table.folders)]),
    )
    samples = sample_cells(frame, table)
    kinds = kinds_of(frame, samples, options)
    kinds.pop(OVERFLOW, None)
    frame, kinds = with_english_months(frame, samples, kinds)
    frame, options = with_one_date_order(frame, samples, kinds, table, options)
    frame, decimal = with_one_decimal(frame, samples, kinds, table, options)
    options = replace(options, decimal=decimal)
    for first_row in [len(frame) - _LAST_ROWS, 0] if len(frame) > _LARGE else [0]:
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
    facts = replace(long.facts, reading=reading_of(columns.options, long))
    return LongFrame(long.frame, facts), columns.options


def _read(columns: Columns) -> LongFrame:
    if is_timeless_result(columns.frame) and not columns.options.target_col:
        return LongFrame(columns.others((), ()), Facts(layout="table"))
    fill_down(columns)
    find_layout(columns)
    if (time := columns.options.time_col) and columns.frame[time[0]].hasnans:
        columns.frame = columns.frame.dropna(how="all")
    runs_across = columns.options.layout in ("rows", "ucr")
    long, rows = read_across(columns) if runs_across else read_down(columns)
    options = columns.options
    frame = long.frame
    channels = long.facts.channels
    if channels and options.totals is None:  # Otherwise the ids were settled for a larger input.
        ids_are_final = options.id_col in (("unique_id",), (FILE,))
        if ids_are_final:
            columns.settle(totals=())
        elif len(columns.table.names) > 1:
            frame = tell_apart(long, columns.files[rows], columns)
    if channels:
        frame = drop_totals(frame, channels[0], columns)
    # A light curve's outliers, such as a magnitude of 99, are dealt with when it is folded.
    is_light_curve = names.matching(options.target_col or (), *names.BRIGHTNESS)
    if options.na_values is None and not is_light_curve:
        for channel in channels:
            refuse_fill_values(frame, channel)
    if options.timezone and "ds" in frame:
        is_unix = (options.time_format or "").startswith("unix")
        times = frame["ds"].dt.tz_localize("UTC") if is_unix else frame["ds"]
        is_blank = frame[channels].isna().all(axis=1)
        frame["ds"] = localize(times, frame.get("unique_id", times), options.timezone, is_blank)
        frame = frame.dropna(subset="ds", ignore_index=True)
    return LongFrame(frame, long.facts)


def resolved(frame: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """Spell the options' columns as the table does, but kept columns as the caller will ask."""
    respellings = {names.respelling(kept, list(frame)): kept for kept in options.keep}
    renamed = {old: new for old, new in respellings.items() if old is not None}
    targets = options.target_col
    if targets and len(targets) == 1 and (series := _under_level(targets[0], list(frame))):
        renamed |= series
        targets = tuple(series.values())
        options = replace(options, layout="wide")
    if renamed:
        frame = frame.rename(columns=renamed)
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise InputError(f"two columns would be named {twice!r}. Rename one of them.")
    columns = list(frame)
    possible_ids = columns if alike(FILE, columns) else [*columns, FILE]
    return frame, replace(
        options,
        id_col=options.id_col and resolve(options.id_col, possible_ids, "id_col="),
        time_col=options.time_col and resolve(options.time_col, columns, "time_col="),
        target_col=targets and resolve(targets, columns, "target_col="),
        # A label or covariate may come from another file, so its absence here is no fault.
        keep=tuple(name for kept in options.keep for name in alike(kept, columns)),
    )


def _under_level(level: str, columns: list[str]) -> dict[str, str]:
    """The columns under one level of a header of several, with their names less that level.

    Close picks Close/AAA as AAA, unless a column is itself called Close.
    """
    if alike(level, columns):
        return {}
    return {
        name: "/".join(part for part in name.split("/") if not alike(part, [level]))
        for name in columns
        if alike(level, name.split("/"))
    }
