"""The pieces of a long frame that every layout builds alike."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

import narrows.io.names as _names
from narrows.io.cells import TEXT, is_text, refuse, to_numbers_if_safe
from narrows.io.escape import unescape
from narrows.io.options import Options


def noted(frame: pd.DataFrame, layout: str, **sources: Any) -> pd.DataFrame:
    """Record on a long frame its layout, and which source columns were taken for what."""
    nothing = {"id": None, "time": None, "value": None, "channels": ["y"]}
    frame.attrs = {"narrows": {"layout": layout} | nothing | sources}
    return frame


def key_of(frame: pd.DataFrame, ids: Sequence[str], options: Options) -> pd.Series:
    """Return each row's id: one column as it is, or the text of several joined by slashes."""
    first, *rest = (_as_written(frame[name], options) for name in ids)
    if rest:
        key = first.astype(TEXT).fillna("")
        for part in rest:
            key = key + "/" + part.astype(TEXT).fillna("")
        return key
    if first.hasnans:
        refuse(first, first.isna(), "is no id. Fill it in or remove that row.")
    return first


def described(frame: pd.DataFrame, names: Iterable[str], options: Options) -> pd.DataFrame:
    """Return columns that only describe rows, with the numbers in a file of text as numbers."""
    columns = {}
    for name in names:
        column = _as_written(frame[name], options)
        if options.typed_as_text and not _names.ids_among([name]):
            column = to_numbers_if_safe(column, options.decimal)
        columns[name] = column
    return pd.DataFrame(columns, frame.index, copy=False)


def joined(head: Mapping[str, Any], rest: pd.DataFrame) -> pd.DataFrame:
    """Put the leading columns before the rest, renaming any of those that is in the way."""
    columns = {**head, **{free_name(name, head): column for name, column in rest.items()}}
    return pd.DataFrame({n: getattr(c, "array", c) for n, c in columns.items()}, copy=False)


def free_name(name: str, taken: Container[str]) -> str:
    """Return a name with as many underscores after it as make it new."""
    return free_name(f"{name}_", taken) if name in taken else name


def _as_written(column: pd.Series, options: Options) -> pd.Series:
    return unescape(column) if options.typed_as_text and is_text(column) else column
