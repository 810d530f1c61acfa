"""The formats whose cells have types: Parquet and JSON."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq

from narrows.errors import InputError
from narrows.io.formats._bytes import load_text
from narrows.io.options import EmptyError, ReadOptions, check_size, listing
from narrows.io.table import Report, Table

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"
# Arrow needs each line of JSON to fit in a block, and a line may hold a whole series.
_JSON_BLOCK = 2**26
_ROWS_OF_JSON = "JSON needs an object for each row, as pandas writes with orient='records'."
_WHOLE_DECIMAL = pa.decimal256(76, 0)


def open_parquet(path: Path, **buffering: Any) -> pq.ParquetFile:
    # pandas registers its Arrow types on first use. Until then a period reads as a bare number.
    pa.array(pd.PeriodIndex([], freq="D").array)
    # In nanoseconds, Spark's times before 1677 or after 2262 would wrap around.
    return pq.ParquetFile(path, coerce_int96_timestamp_unit="us", **buffering)


def read_parquet(path: Path, name: str) -> Table:
    with open_parquet(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_size(sum(map(count_values, groups)))
        return typed_table(file.read(), name)


def count_values(group: pq.RowGroupMetaData) -> int:
    """The values in a row group's longest column. A row of lists holds many."""
    return max(group.column(at).num_values for at in range(group.num_columns))


def read_json(path: Path, name: str, options: ReadOptions, report: Report) -> Table:
    """Read an object for each row: one on each line, or all in one array."""
    raw = load_text(path, options.encoding, report)
    if re.match(rb"\s*\[", raw):
        raw = "\n".join(map(_as_line, json.loads(bytes(raw)))).encode()
    elif ".json" in path.suffixes and not re.search(rb"}\s*\n\s*{", raw):
        raise InputError(_ROWS_OF_JSON)
    text = pa.py_buffer(raw)
    if not text.size:
        raise EmptyError("it is empty.")
    blocks = pyarrow.json.ReadOptions(block_size=min(text.size + 1, _JSON_BLOCK))
    try:
        cells = pyarrow.json.read_json(text, blocks)
    except pa.ArrowInvalid:  # Python writes NaN, and people mix words with numbers.
        return typed_table(_loose_json(str(text, "utf-8")), name)
    # Arrow takes ISO text for times in UTC, which loses local dates and mangles ids.
    if dated := [field.name for field in cells.schema if pa.types.is_timestamp(field.type)]:
        as_text = pa.schema(dict.fromkeys(dated, pa.large_string()))
        parsing = pyarrow.json.ParseOptions(explicit_schema=as_text)
        cells = pyarrow.json.read_json(text, blocks, parsing).select(cells.column_names)
    return typed_table(cells, name)


def _as_line(row: object) -> str:
    if not isinstance(row, dict):
        raise InputError(_ROWS_OF_JSON)
    return json.dumps(row)


def _loose_json(text: str) -> pa.Table:
    records = []
    for at, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            records.append(dict(json.loads(line)))
        except (ValueError, TypeError):
            raise InputError(f"line {at} is not one JSON object: {line[:40]!r}.") from None
    columns = {}
    for name, column in pd.DataFrame(records, dtype=object).items():
        try:
            columns[name] = pa.array(column, from_pandas=True)
        except pa.ArrowException:
            columns[name] = pa.array(column.map(str, na_action="ignore"), from_pandas=True)
    return pa.table(columns)


def typed_table(cells: pa.Table, name: str, first_row: int = 0) -> Table:
    """Flatten records, and give every column a plain type. `first_row` is a batch's place."""
    for index in (cells.schema.pandas_metadata or {}).get("index_columns", []):
        # A pandas RangeIndex is stored as its bounds alone. Mere positions say nothing.
        if isinstance(index, dict) and (index["name"] or (index["start"], index["step"]) != (0, 1)):
            values = index["start"] + index["step"] * (first_row + np.arange(len(cells)))
            if (column := str(index["name"] or "__index_level_0__")) not in cells.column_names:
                cells = cells.add_column(0, column, pa.array(values))
    while any(pa.types.is_struct(kind) for kind in cells.schema.types):
        cells = cells.flatten()
    if len(set(cells.column_names)) < cells.num_columns:
        raise InputError(f"some of the columns {listing(cells.column_names, 20)} share a name.")
    for at, field in enumerate(cells.schema):
        if (column := _plain(cells[at])).type != field.type:
            cells = cells.set_column(at, field.name, column)
    return Table(cells, [name], [len(cells)])


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    kind = column.type
    if pa.types.is_decimal(kind):
        try:  # Databases export whole numbers with decimals too, and a float would merge long ids.
            column = column.cast(_WHOLE_DECIMAL)
        except pa.ArrowInvalid:
            return column.cast(pa.float64())
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.int64())
    if kind == pa.uuid():
        codes = column.cast(kind.storage_type).combine_chunks().dictionary_encode()
        text = list(map(str, codes.dictionary.cast(kind).to_pylist()))
        return pa.array(text, pa.large_string()).take(codes.indices)
    if pa.types.is_string_view(kind) or pa.types.is_decimal(kind):
        return column.cast(pa.large_string())
    return column


def folder_values(path: Path) -> dict[str, str | None]:
    """The columns that a partitioned data set keeps in folder names, such as ``id=7``."""
    values: dict[str, str | None] = {}
    for folder in path.absolute().parents:
        column, is_partition, value = folder.name.partition("=")
        if not is_partition:
            break
        values = {unquote(column): None if value == _NO_PARTITION else unquote(value)} | values
    return values


def with_folders(table: Table, values: dict[str, str | None]) -> Table:
    cells = table.cells
    added = frozenset(values) - set(cells.column_names)
    for column in (name for name in values if name in added):
        repeated = pa.repeat(pa.scalar(values[column], pa.large_string()), len(cells))
        cells = cells.append_column(column, repeated)
    return replace(table, cells=cells, untyped=table.untyped | added, folders=added)
