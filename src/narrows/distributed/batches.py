"""Parquet files as partitions that can be read apart, each in batches of bounded size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from narrows.compute import in_threads
from narrows.data import InputError, hash_ids
from narrows.io import (
    Facts,
    LongFrame,
    ReadOptions,
    blaming,
    common_name,
    names,
    reported,
    series_names,
)
from narrows.io.formats import count_values, folder_values, open_parquet, typed_table, with_folders
from narrows.io.inference import table_to_long
from narrows.io.table import Report, Table, concat, respelled, stack

#: A batch has about this many values.
BATCH_VALUES = 2_000_000
# What a batch shows of its input: the rows at which a label begins or ends, if it has no more.
_MOST_LABELS = 2_000
# It also shows this many first rows, from which the step can be seen.
_FIRST_ROWS = 3
# A prime that mixes the hashes of a compound id's parts, so that their order counts.
_HASH_FACTOR = np.uint64(1_000_003)


class RowGroups(NamedTuple):
    """Adjacent row groups of one file; a row of list columns holds many values."""

    path: Path
    name: str
    groups: list[int]
    rows: int
    values: int
    first_row: int

    def followed_by(self, later: "RowGroups") -> "RowGroups":
        return self._replace(
            groups=self.groups + later.groups,
            rows=self.rows + later.rows,
            values=self.values + later.values,
        )


Partition = list[RowGroups]


def divide(files: Sequence[Path]) -> list[Partition]:
    """Join row groups into partitions of at least a batch, from the files' footers alone."""
    partitions: list[Partition] = [[]]
    filled = 0
    for path, name in zip(files, series_names(list(files)), strict=True):
        for group in _row_groups(path, name):
            if filled >= BATCH_VALUES:
                partitions.append([])
                filled = 0
            partition = partitions[-1]
            if partition and partition[-1].name == name:
                partition[-1] = partition[-1].followed_by(group)
            else:
                partition.append(group)
            filled += group.values
    return partitions


def _row_groups(path: Path, name: str) -> Iterator[RowGroups]:
    """Each row group of a file that is not empty."""
    try:
        metadata = pq.read_metadata(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    path = path.resolve()
    first_row = 0
    for at in range(metadata.num_row_groups):
        group = metadata.row_group(at)
        if group.num_rows:
            yield RowGroups(path, name, [at], group.num_rows, count_values(group), first_row)
            first_row += group.num_rows


@dataclass(frozen=True)
class BatchReader:
    """How to read every batch alike.

    Attributes
    ----------
    options
        Those of `narrows.read`, with every choice made.
    first
        The first rows of the input, whose names of columns hold for all.
    keys
        The columns that tell one series from another.
    facts
        What `narrows.read` would say of the input.
    """

    options: ReadOptions
    first: Table | None = None
    keys: Sequence[str] = ()
    facts: Facts = field(default_factory=Facts)

    @classmethod
    def of(cls, partitions: list[Partition], options: ReadOptions) -> "BatchReader":
        """Decide which column is what, as for input in memory, from rows of every batch."""
        paths = list(dict.fromkeys(part.path for parts in partitions for part in parts))
        with blaming(paths):
            reader = cls(options)
            sample = reader._survey(partitions, next(reader._tables(partitions[0][0])))
            sample = replace(sample, title=common_name(paths))
            report = Report()
            long, settled = table_to_long(sample, options, report)
        facts = reported(long.facts, report)
        if facts.layout not in ("long", "nested") or not facts.channels:
            raise InputError(
                "Only long tables, or a row per series with list columns, can be read in batches. "
                f"{paths[0]} has the layout {facts.layout!r}."
            )
        if facts.layout == "nested" and not settled.id_col:
            raise InputError(f"No column of {paths[0]} names the series. Give id_col=.")
        flat = {one.name for one in sample.cells.schema if not pa.types.is_nested(one.type)}
        keys = [name for name in settled.id_col or () if name in flat or name == names.FILE]
        first = replace(sample, cells=sample.cells.take([0]), names=[], lengths=[], lacking={})
        return cls(settled, first, keys, facts)

    def _survey(self, partitions: list[Partition], first: Table) -> Table:
        """The first batch, and the telling rows of the others unless it leaves no doubt."""
        labels = _labels(first.cells)
        nested = any(map(pa.types.is_nested, first.cells.schema.types))
        has_plain_id = len(labels) == 1 and names.id_rank(labels[0]) >= names.IdRank.LIKELY
        if nested or (has_plain_id and len(partitions) > 1):
            return first

        def look(partition: Partition) -> list[Table]:
            tables = (table for part in partition for table in self._tables(part))
            return [replace(one, cells=one.cells.take(_telling_rows(one.cells))) for one in tables]

        found = in_threads(look, partitions, None, "Surveying")
        files: dict[str, list[Table]] = {}
        _, *later = (table for tables in found for table in tables)
        for table in [first, *later]:
            files.setdefault(table.names[0], []).append(table)
        whole = [
            replace(parts[0], cells=concat([part.cells for part in parts]))
            for parts in files.values()
        ]
        return stack([replace(table, lengths=[len(table.cells)]) for table in whole])[0]

    def batches(self, partition: Partition, keys_only: bool = False) -> Iterator[pa.Table]:
        """The same batches on every reading of a partition; those of small files are joined."""
        pending: list[pa.Table] = []
        filled = 0.0
        for segment in partition:
            for table in self._tables(segment, keys_only):
                pending.append(table.cells)
                filled += len(table.cells) * segment.values / segment.rows
                if filled >= BATCH_VALUES / 2:
                    yield concat(pending)
                    pending = []
                    filled = 0
        if pending:
            yield concat(pending)

    def _tables(self, segment: RowGroups, keys_only: bool = False) -> Iterator[Table]:
        count = max(1, round(segment.values / BATCH_VALUES))
        size = math.ceil(segment.rows / count)
        folders = folder_values(segment.path)
        row = segment.first_row
        # A buffer keeps PyArrow from loading a whole column chunk, which may be gigabytes.
        with open_parquet(segment.path, buffer_size=2**20, pre_buffer=False) as file:
            columns = self._key_columns(file.schema_arrow.names) if keys_only else None
            for batch in file.iter_batches(size, segment.groups, columns, use_threads=False):
                table = with_folders(typed_table(pa.table(batch), segment.name, row), folders)
                row += len(batch)
                yield table if self.first is None else self._with_keys(table, self.first, segment)

    def _key_columns(self, stored: list[str]) -> list[str]:
        """The stored columns that hold the keys, or any one, so that the rows can be counted."""
        top = [name for key in self.keys for name in names.alike(key.partition(".")[0], stored)]
        nested = [key for key in self.keys if "." in key]
        return top + nested or stored[:1]

    def _with_keys(self, table: Table, first: Table, segment: RowGroups) -> Table:
        cells = respelled(table, first, dict.fromkeys(first.cells.column_names)).cells
        if names.FILE in self.keys and names.FILE not in cells.column_names:
            cells = cells.append_column(names.FILE, pa.repeat(segment.name, len(cells)))
        if absent := [key for key in self.keys if key not in cells.column_names]:
            raise InputError(f"{segment.path} has no column {absent[0]!r}, as others do.")
        return replace(table, cells=cells)

    def hashes(self, table: pa.Table) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """The hash of the series, and the length, of each run of rows of one series."""
        columns = [table[key].combine_chunks() for key in self.keys]
        columns = [
            column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
            for column in columns
        ]
        ends = [pc.run_end_encode(column).run_ends.to_numpy() for column in columns]
        stops = np.unique(np.concatenate([*ends, [len(table)]])).astype(np.int64)
        hashes = np.zeros(len(stops), dtype=np.uint64)
        for column in columns:
            ids = column.take(stops - 1).cast(pa.string()).fill_null("").dictionary_encode()
            own = hash_ids(pd.Index(ids.dictionary.to_pandas()))[ids.indices.to_numpy()]
            hashes = hashes * _HASH_FACTOR + own
        return hashes, np.diff(stops, prepend=0)

    def to_long(self, cells: pa.Table) -> LongFrame:
        table = replace(
            self.first or Table(cells, [], []), cells=cells, names=[""], lengths=[len(cells)]
        )
        long, settled = table_to_long(table, self.options, Report())
        if (found := settled.id_col or ()) != self.options.id_col:
            raise InputError(f"Some batches need {found} to name a series. Give them as id_col=.")
        return long


def _labels(cells: pa.Table) -> list[str]:
    """The columns that could name series, or spell times."""
    return [
        name
        for name, kind in zip(cells.column_names, cells.schema.types, strict=True)
        if not (pa.types.is_primitive(kind) or pa.types.is_nested(kind) or pa.types.is_null(kind))
        or (pa.types.is_integer(kind) and names.id_rank(name))
    ]


def _telling_rows(cells: pa.Table) -> NDArray[np.int64]:
    """The first and last rows of a batch and of each label in it, and those of its first time."""
    rows = [np.arange(min(_FIRST_ROWS, len(cells))), np.array([len(cells) - 1])]
    numbered = cells.append_column(" row", pa.array(np.arange(len(cells))))
    for name in _labels(cells):
        column = cells[name].combine_chunks()
        ends = numbered.select([" row"]).append_column(name, column).group_by(name)
        ends = ends.aggregate([(" row", "min"), (" row", "max")]).drop_columns(name)
        if len(ends) <= _MOST_LABELS:
            rows += map(np.asarray, ends.columns)
    for column in cells.columns:
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            earliest = pc.equal(column, pc.min(column)).fill_null(False)
            rows += [np.flatnonzero(earliest)[:_MOST_LABELS]]
    return np.unique(np.concatenate(rows).astype(np.int64))
