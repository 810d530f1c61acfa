"""The pieces of a long frame that every layout builds alike."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from narrows.io import names
from narrows.io.cells import TEXT, is_text, refuse
from narrows.io.escape import unescape
from narrows.io.inference._numbers import typed_if_safe
from narrows.io.options import ReadOptions
from narrows.io.table import Table


def noted(frame: pd.DataFrame, layout: str, **sources: Any) -> pd.DataFrame:
    """Record on a long frame its layout, and which source columns were taken for what."""
    nothing = {"id": None, "time": None, "value": None, "channels": ["y"], "unused": []}
    frame.attrs = {"narrows": {"layout": layout} | nothing | sources}
    return frame


def key_of(frame: pd.DataFrame, ids: Sequence[str], table: Table) -> pd.Series:
    """Return each row's id: one column as it is, or the text of several joined by slashes."""
    first, *rest = (
        _as_written(frame[name], table) if name in frame else file_names(frame.index, table)
        for name in ids
    )
    if rest:
        key = first.astype(TEXT).fillna("")
        for part in rest:
            key = key + "/" + part.astype(TEXT).fillna("")
        return key
    if first.hasnans:
        refuse(first, first.isna(), "is no id. Fill it in or remove that row.")
    return first


def file_names(rows: pd.Index, table: Table) -> pd.Series:
    return pd.Series(pd.array(table.names, TEXT).take(table.files_of(rows)), rows)


def row_numbers(rows: pd.Index, table: Table) -> pd.Series:
    """Ids for series that have none: their places in their files."""
    files = table.files_of(rows)
    numbers = pd.Series(files, rows).groupby(files).cumcount().astype(TEXT)
    return file_names(rows, table) + "/" + numbers if len(table.names) > 1 else numbers


def described(
    frame: pd.DataFrame, wanted: Iterable[str], table: Table, options: ReadOptions
) -> pd.DataFrame:
    """Return columns that only describe rows, with the numbers in a file of text as numbers."""
    columns = {}
    for name in wanted:
        column = _as_written(frame[name], table)
        if name in table.untyped and not names.ids_among([name]):
            column = typed_if_safe(column, options)
        if name in table.folders and is_text(column) and column.isin(["true", "false"]).all():
            column = column == "true"
        columns[name] = column
    return pd.DataFrame(columns, frame.index, copy=False)


def joined(head: Mapping[str, Any], rest: pd.DataFrame) -> pd.DataFrame:
    """Put the leading columns before the rest, renaming any of those that is in the way."""
    columns = {**head, **{free_name(name, head): column for name, column in rest.items()}}
    return pd.DataFrame({n: getattr(c, "array", c) for n, c in columns.items()}, copy=False)


def free_name(name: str, taken: Container[str]) -> str:
    """Return a name with as many underscores after it as make it new."""
    return free_name(f"{name}_", taken) if name in taken else name


def _as_written(column: pd.Series, table: Table) -> pd.Series:
    escaped = column.name in table.untyped - table.folders and is_text(column)
    return unescape(column) if escaped else column
