"""Nested frames and Astropy tables as long frames."""

import sys
from typing import Any

import pandas as pd
import pyarrow as pa

from narrows.data.panel import Schema
from narrows.errors import InputError
from narrows.io import LongFrame, from_arrow, from_tables

# Whether a column of objects holds lists shows in this many rows.
_FIRST_ROWS = 100


def unnested(data: Any, schema: Schema) -> LongFrame | None:
    """Nested frames and light-curve objects as a long frame, or None for anything else.

    The frame's columns are named as `schema` names them.
    """
    curves = list(data) if _is_listed(data) else [data]
    if curves and all(map(_is_astropy_table, curves)):
        return _named(from_tables(curves, **_options(schema)), schema)
    if (table := _nested_table(data, schema)) is None:
        return None
    return _named(from_arrow(table, **_options(schema)), schema)


def is_a(data: Any, module: str, name: str) -> bool:
    """Whether data is of a library's class, without importing the library to find out."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _is_astropy_table(data: Any) -> bool:
    return is_a(data, "astropy.table", "Table")


def _is_listed(data: Any) -> bool:
    return isinstance(data, list | tuple) or is_a(data, "lightkurve", "LightCurveCollection")


def _nested_table(data: Any, schema: Schema) -> pa.Table | None:
    """The data as an Arrow table, if its values lie in list or nested columns."""
    if isinstance(data, pd.DataFrame):
        cells = data.iloc[:_FIRST_ROWS].items()
        nested = [name for name, column in cells if _holds_lists(column)]
        names = list(data.columns)
    elif is_a(data, "polars", "DataFrame"):
        nested = [name for name, kind in data.schema.items() if kind.is_nested()]
        names = data.columns
    elif isinstance(data, pa.Table):
        nested = [field.name for field in data.schema if pa.types.is_nested(field.type)]
        names = data.column_names
    else:
        return None
    if not nested or all(name in names and name not in nested for name in schema.targets):
        return None
    if not isinstance(data, pd.DataFrame):
        return pa.table(data) if isinstance(data, pa.Table) else data.to_arrow()
    try:
        return pa.Table.from_pandas(pd.DataFrame(data), preserve_index=True)
    except (pa.ArrowException, ValueError) as error:
        raise InputError(f"The frame's lists cannot be read: {error}") from None


def _holds_lists(column: pd.Series) -> bool:
    if column.dtype.kind not in "OV" or isinstance(column.dtype, pd.StringDtype):
        return False
    return any(map(pd.api.types.is_list_like, column.dropna().iloc[:1]))


def _options(schema: Schema) -> dict[str, Any]:
    """The options of `read` for the columns that the user has named."""
    given = {role: getattr(schema, role) for role in ("id_col", "time_col", "target_col")}
    named = {role: name for role, name in given.items() if name != getattr(Schema, role)}
    return named | {"keep": schema.described}


def _named(long: LongFrame, schema: Schema) -> LongFrame:
    found = ["unique_id", "ds", *long.facts.channels]
    key = "unique_id" if isinstance(schema.id_col, list | tuple) else schema.id_col
    names = dict(zip(found, [key, schema.time_col, *schema.targets], strict=True))
    in_the_way = list(set(names.values()) - set(found))
    frame = long.frame.drop(columns=in_the_way, errors="ignore").rename(columns=names)
    return LongFrame(frame, long.facts)
