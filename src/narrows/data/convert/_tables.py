"""A table of any library as a long pandas frame."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narrows.data.convert._nested import is_a, unnested
from narrows.data.panel import Schema
from narrows.io import Facts, LongFrame


class UserTable(NamedTuple):
    """The data, the library in which results go back, and whether its times are of a date type."""

    long: LongFrame
    backend: str = "pandas"
    dates_only: bool = False


def as_table(data: Any, schema: Schema) -> UserTable | None:
    """The data as a table, or None if it is none, as arrays and lists of them are not."""
    if isinstance(data, LongFrame):
        return UserTable(data)
    if is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if (long := unnested(data, schema)) is not None:
        return UserTable(long, "polars" if is_a(data, "polars", "DataFrame") else "pandas")
    if isinstance(data, pd.Series):
        data = data.to_frame(schema.targets[0])
    if isinstance(data, pd.DataFrame):
        return UserTable(LongFrame.from_user(data))
    if isinstance(data, np.ndarray | list | tuple):
        return None
    import narwhals as nw

    table = nw.from_native(data, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    if not isinstance(table, nw.DataFrame):
        return None
    return UserTable(
        LongFrame(table.to_pandas(), Facts()),
        backend="polars" if table.implementation.is_polars() else "pandas",
        dates_only=table.schema.get(schema.time_col) == nw.Date,
    )
