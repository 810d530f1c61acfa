"""New rows, read as the stored history was. They get no grid of their own: a few show none."""

from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.convert import as_table
from narrows.data.grid import Rows, read_rows
from narrows.data.panel import Panel, Schema
from narrows.errors import InputError
from narrows.io import Facts, LongFrame, ReadOptions, common_name, find_files, read_files

_COLUMN_OPTIONS = ("id_col", "time_col", "target_col")


@dataclass(frozen=True)
class NewRows:
    """Rows that are to go on from a stored panel.

    Attributes
    ----------
    schema
        How they are combined and binned.
    has_ids
        False if no column named their series, which then bears the name of its file or its values.
    is_binned, bin_margins
        Whether `resample` has been applied already, and the `Panel.bin_margins` if so.
    """

    rows: Rows
    schema: Schema
    facts: Facts = field(default_factory=Facts)
    has_ids: bool = True
    is_binned: bool = False
    bin_margins: NDArray[np.float64] | None = None


def usual_options(schema: Schema, stored: Panel | None) -> dict[str, Any]:
    """The `ReadOptions` for a model's files: what it was told, and how its history was read."""
    options: dict[str, Any] = {"keep": schema.described}
    for name in (*_COLUMN_OPTIONS, "agg", "timezone"):
        told = getattr(schema, name)
        options[name] = None if told == getattr(Schema, name) else told
    if stored is None:
        return options
    if stored.reading is None:
        options["id_col"] = options["id_col"] or list(stored.id_parts) or None
        return options
    for name in ("agg", "timezone", "na_values", "encoding", "sheet"):
        options[name] = options.get(name) or stored.reading[name]
    return options | {"usual": stored.reading}


def read_new_rows(data: Any, stored: Panel, schema: Schema) -> NewRows:
    """Read a frame, a panel or files."""
    if isinstance(data, Panel):
        return _of_panel(data, replace(schema, agg=_agg(schema, Facts(), stored)))
    if _are_paths(data):
        data = read_files(find_files(data), ReadOptions.of(**usual_options(schema, stored)))
        schema = replace(schema, **{name: getattr(Schema, name) for name in _COLUMN_OPTIONS})
    table = as_table(data, schema)
    if table is None or not _has_times(table.long.frame, schema):
        raise InputError(f"New rows need their times, in a column {schema.time_col!r}.")
    facts = table.long.facts
    schema = replace(schema, agg=_agg(schema, facts, stored))
    # The stored series have their static columns, so new rows need not repeat them.
    statics = [name for name in schema.statics if name in table.long.frame]
    rows = read_rows(table.long.frame, replace(schema, static_cols=statics))
    return NewRows(rows, schema, facts, _has_ids(table.long, rows, schema))


def _are_paths(data: Any) -> bool:
    paths = data if isinstance(data, list | tuple) else [data]
    return len(paths) > 0 and all(isinstance(path, str | PathLike) for path in paths)


def _has_column(frame: pd.DataFrame, name: str) -> bool:
    return name in frame or name in frame.index.names


def _has_times(frame: pd.DataFrame, schema: Schema) -> bool:
    timed = pd.DatetimeIndex | pd.TimedeltaIndex | pd.PeriodIndex
    return _has_column(frame, schema.time_col) or isinstance(frame.index, timed)


def _has_ids(long: LongFrame, rows: Rows, schema: Schema) -> bool:
    if not _has_column(long.frame, schema.id_col):
        return False
    facts = long.facts
    if facts.layout != "long" or facts.id is not None or not facts.files:
        return True
    # The facts outlast the user's own steps, which may have given the series a name since.
    return rows.ids.tolist() != [common_name([Path(file) for file in facts.files])]


def _agg(schema: Schema, facts: Facts, stored: Panel) -> str | None:
    """How rows of one step are combined, also if only the reader of the history was told."""
    if told := schema.agg or facts.agg or (facts.reading or {}).get("agg"):
        return told
    earlier = (stored.reading or {}).get("agg")
    return "sum" if earlier == "count" else earlier  # Such a model is given counts, not events.


def _of_panel(panel: Panel, schema: Schema) -> NewRows:
    times = panel.raw_times(*panel.rows())
    rows = Rows(
        panel.ids,
        panel.offsets,
        times,
        panel.timeline.clock,
        panel.values,
        panel.covariates,
        panel.static,
    )
    # Its zeros may stand for steps that had no row, as those of `narrows.read` may.
    facts = Facts(agg=schema.agg)
    return NewRows(rows, schema, facts, is_binned=True, bin_margins=panel.bin_margins)
