"""The cells of a whole input as one table, which remembers the file of each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io.cells import kind_of_cells
from narrows.io.names import plain, respelling
from narrows.io.options import check_size
from narrows.ragged import Ints

#: The column for cells that lie to the right of the header.
OVERFLOW = "(no header)"
# Stacking may make a table of this many cells, however many are blank,
_FREE_CELLS = 1_000_000
# or one of this many times the cells that the files have.
_MOST_GROWTH = 10
# A new name is compared with this many known ones, which keeps thousands of files quick.
_MOST_NAMES = 2_000
# The kind of a column that may have been renamed shows in this many rows.
_FIRST_ROWS = 5


@dataclass
class Report:
    """What was skipped, or read in a way that the user should know of. Warnings are the graver."""

    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Style(NamedTuple):
    """The separator of delimited text, and the decimal mark where a format settles it."""

    separator: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Table:
    """Named columns of cells.

    Attributes
    ----------
    names, lengths
        For each file, what a series from it would be called, and its number of rows.
    untyped
        The columns whose cells are text only since the format has no types.
    folders
        The columns that come from folder names such as ``region=north``.
    lacking
        For a column that some files lack, the positions of those files.
    style, styles
        That of the first file; and by name, those of the files that have another.
    title
        What a series would be called that all the files hold together.
    """

    cells: pa.Table
    names: list[str]
    lengths: list[int]
    untyped: frozenset[str] = frozenset()
    folders: frozenset[str] = frozenset()
    lacking: dict[str, list[int]] = field(default_factory=dict)
    style: Style = field(default_factory=Style)
    styles: dict[str, Style] = field(default_factory=dict)
    title: str = "series"

    def files_of(self, rows: Sequence[int] | Ints) -> Ints:
        if isinstance(rows, pd.RangeIndex) and len(rows) == sum(self.lengths):
            return np.repeat(np.arange(len(self.lengths)), self.lengths)
        return np.searchsorted(np.cumsum(self.lengths), rows, side="right")

    def as_written(self) -> dict[str, pa.ChunkedArray]:
        """The untyped columns. Thousands are far sooner had from here than from a frame."""
        columns = zip(self.cells.column_names, self.cells.columns, strict=True)
        return {name: cells for name, cells in columns if name in self.untyped}


def stack(tables: Sequence[Table]) -> list[Table]:
    """Put tables end to end, matching their columns by name.

    Where that would be mostly blanks, as if each file had columns of its own, only tables with
    the same columns are joined.
    """
    rows = sum(len(table.cells) for table in tables)
    check_size(rows)
    known: dict[str, None] = {}
    alike: dict[frozenset[str], list[Table]] = {}
    aligned = []
    for table in tables:
        table = respelled(table, tables[0], known)
        aligned.append(table)
        known |= dict.fromkeys(table.cells.column_names)
        alike.setdefault(frozenset(table.cells.column_names), []).append(table)
    cells = sum(len(table.cells) * table.cells.num_columns for table in tables)
    sparse = rows * len(known) > max(_MOST_GROWTH * cells, _FREE_CELLS)
    return list(map(_joined, alike.values() if sparse else [aligned]))


def _joined(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    known = {name for table in tables for name in table.cells.column_names}
    lacking: dict[str, list[int]] = {}
    names: list[str] = []
    for table in tables:
        for column in known - set(table.cells.column_names):
            lacking.setdefault(column, []).extend(range(len(names), len(names) + len(table.names)))
        names += table.names
    style = tables[0].style
    return Table(
        concat([table.cells for table in tables]),
        names,
        [length for table in tables for length in table.lengths],
        frozenset().union(*(table.untyped for table in tables)),
        frozenset().union(*(table.folders for table in tables)),
        lacking,
        style,
        {name: table.style for table in tables if table.style != style for name in table.names},
    )


def concat(tables: Sequence[pa.Table]) -> pa.Table:
    """Join Arrow tables. A column whose types do not go together becomes text."""
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        types: dict[str, set[pa.DataType]] = {}
        for column in (column for table in tables for column in table.schema):
            types.setdefault(column.name, set()).add(column.type)
        common = {name: _common_type(list(found)) for name, found in types.items()}
        try:
            alike = [
                table.cast(pa.schema((name, common[name]) for name in table.column_names))
                for table in tables
            ]
        except pa.ArrowException:
            raise InputError(f"the columns differ in type ({error}). Make them alike.") from None
        return pa.concat_tables(alike, promote_options="permissive")


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    if len(types) > 1 and all(getattr(kind, "tz", None) for kind in types):
        return pa.timestamp("us", "UTC")
    try:
        schemas = [pa.schema({"": kind}) for kind in types]
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.large_string()


def respelled(table: Table, first: Table, known: dict[str, None]) -> Table:
    """Give columns the names that earlier files gave them.

    A name may differ in case or spacing. The one column of times, and the one column of values
    beside it, are the same in every file whatever they are called.
    """
    own = table.cells.column_names
    if not known or known.keys() >= set(own):
        return table
    spare = {plain(name): name for name in islice(known, _MOST_NAMES) if name not in own}
    renamed = {
        name: spare.pop(plain(name))
        for name in own
        if name not in known and plain(name) in spare and respelling(name, [spare[plain(name)]])
    }
    is_one_series = len(own) == first.cells.num_columns <= 2
    for kind in ("time", "number") if is_one_series else ("time",):
        ours = _of_kind(table.cells, kind)
        theirs = _of_kind(first.cells, kind)
        if len(ours) == len(theirs) and (len(ours) == 1 or kind == "number"):
            pairs = zip(ours, theirs, strict=True)
            renamed |= {old: new for old, new in pairs if old not in known and new not in own}
    untyped = frozenset(renamed.get(name, name) for name in table.untyped)
    cells = table.cells.rename_columns([renamed.get(name, name) for name in own])
    return replace(table, cells=cells, untyped=untyped)


def _of_kind(cells: pa.Table, kind: str) -> list[str]:
    return [
        name
        for name, some in cells[:_FIRST_ROWS].to_pydict().items()
        if kind_of_cells(str(cell) for cell in some if cell is not None) == kind
    ]
