"""Parquet files as partitions that can be read apart, each in batches of bounded size."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from narrows.data import InputError, hash_ids
from narrows.io import from_arrow, series_names, with_partitions

BATCH_VALUES = 2_000_000

_FILE_ID = "unique_id"


class RowGroups(NamedTuple):
    """Adjacent row groups of one file; a row of list columns holds many values."""

    path: Path
    name: str
    groups: list[int]
    rows: int
    values: int


Partition = list[RowGroups]


def divide(files: Sequence[Path]) -> list[Partition]:
    """Join row groups into partitions of at least a batch, from the files' footers alone."""
    partitions: list[Partition] = [[]]
    filled = 0
    for path, name in zip(files, series_names(list(files)), strict=True):
        for group, rows, values in _row_groups(path):
            if filled >= BATCH_VALUES:
                partitions.append([])
                filled = 0
            partition, groups, filled = partitions[-1], [group], filled + values
            if partition and partition[-1].name == name:
                last = partition.pop()
                groups, rows, values = last.groups + groups, last.rows + rows, last.values + values
            partition.append(RowGroups(path.resolve(), name, groups, rows, values))
    return partitions


def _row_groups(path: Path) -> Iterator[tuple[int, int, int]]:
    try:
        metadata = pq.read_metadata(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    for at in range(metadata.num_row_groups):
        if (group := metadata.row_group(at)).num_rows:
            yield (
                at,
                group.num_rows,
                max(group.column(k).num_values for k in range(group.num_columns)),
            )


@dataclass(frozen=True)
class BatchReader:
    """How to read every batch alike.

    Attributes
    ----------
    options
        Those of `narrows.read`, with the columns that the first batch showed filled in.
    keys
        The top-level columns that tell one series from another.
    named_by_file
        Whether each file is one series, named after it.
    facts
        What `narrows.read` made of the first batch.
    """

    options: Mapping[str, Any]
    keys: Sequence[str] = ()
    named_by_file: bool = False
    facts: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, partition: Partition, options: Mapping[str, Any]) -> "BatchReader":
        table = next(cls(options).batches(partition[:1]))
        facts = from_arrow(table, **options).attrs["narrows"]
        if facts["layout"] in ("wide", "rows", "ucr") or not facts.get("value"):
            raise InputError(
                "Only long tables, or a row per series with list columns, can be read in batches. "
                f"{partition[0].path} has the layout {facts['layout']!r}."
            )
        ids = facts["id"].split(", ") if facts.get("id") else []
        if not ids and partition[0].values > partition[0].rows:
            raise InputError(f"No column of {partition[0].path} names the series. Give id_col=.")
        pinned = {
            "id_col": ids or [_FILE_ID],
            "time_col": facts.get("time"),
            "target_col": facts["value"].split(", "),
        }
        keys = [name for name in ids if name in table.column_names] or [_FILE_ID]
        return cls({**options, **pinned}, keys, not ids, facts)

    def batches(self, partition: Partition, keys_only: bool = False) -> Iterator[pa.Table]:
        """The same batches on every reading of a partition; those of small files are joined."""
        pending: list[pa.Table] = []
        filled = 0.0
        for segment in partition:
            for table in self._tables(segment, keys_only):
                pending.append(table)
                filled += len(table) * segment.values / segment.rows
                if filled >= BATCH_VALUES / 2:
                    yield join(pending)
                    pending, filled = [], 0
        if pending:
            yield join(pending)

    def _tables(self, segment: RowGroups, keys_only: bool) -> Iterator[pa.Table]:
        size = -(-segment.rows // max(1, round(segment.values / BATCH_VALUES)))
        # A buffer keeps PyArrow from loading a whole column chunk, which may be gigabytes.
        with pq.ParquetFile(segment.path, buffer_size=2**20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            columns = ([k for k in self.keys if k in names] or names[:1]) if keys_only else None
            for batch in file.iter_batches(size, segment.groups, columns, use_threads=False):
                table = with_partitions(pa.table(batch), segment.path)
                if self.named_by_file:
                    table = table.append_column(_FILE_ID, pa.repeat(segment.name, len(table)))
                if absent := [key for key in self.keys if key not in table.column_names]:
                    raise InputError(f"{segment.path} has no column {absent[0]!r}, as others do.")
                yield table

    def hashes(self, table: pa.Table) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """The hash of the series, and the length, of each run of rows of one series."""
        columns = [table[key].combine_chunks() for key in self.keys]
        columns = [c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in columns]
        ends = [pc.run_end_encode(column).run_ends.to_numpy() for column in columns]
        stops = np.unique(np.concatenate(ends)).astype(np.int64)
        hashes = np.zeros(len(stops), dtype=np.uint64)
        for column in columns:
            ids = column.take(stops - 1).cast(pa.string()).fill_null("").dictionary_encode()
            own = hash_ids(pd.Index(ids.dictionary.to_pandas()))[ids.indices.to_numpy()]
            hashes = hashes * np.uint64(1_000_003) + own
        return hashes, np.diff(stops, prepend=0)

    def frame(self, table: pa.Table) -> pd.DataFrame:
        frame = from_arrow(table, **self.options)
        if (found := frame.attrs["narrows"]["id"]).split(", ") != list(self.options["id_col"]):
            raise InputError(f"Some batches need {found} to name a series. Give them as id_col=.")
        return frame


def join(tables: Sequence[pa.Table]) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise InputError(f"The files' columns differ in type ({error}). Make them alike.") from None
