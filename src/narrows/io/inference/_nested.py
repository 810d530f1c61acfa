"""Arrow tables, flat or with a row per object and its observations in list or nested columns."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import as_frame
from narrows.io.facts import LongFrame
from narrows.io.inference._columns import free_name, joined, row_numbers
from narrows.io.inference._kinds import kinds_of, sample_cells
from narrows.io.inference._long import to_long
from narrows.io.names import matching, short_name
from narrows.io.options import ReadOptions, check_size, listing
from narrows.io.table import Report, Table
from narrows.ragged import Ints, offsets_of, owners, spans

# The columns by which HATS catalogues order their objects on the sky.
_SKY_INDEX = "healpix29|hipscatindex"


class _ListColumn(NamedTuple):
    """The items of a column of lists end to end, and how many of them each row has."""

    items: pa.ChunkedArray
    lengths: Ints

    @property
    def is_numeric(self) -> bool:
        return pa.types.is_primitive(self.items.type)


Lists = dict[str, _ListColumn]


def table_to_long(
    source: Table, options: ReadOptions, report: Report
) -> tuple[LongFrame, ReadOptions]:
    """Return a table as a long frame, and the options that would read it so."""
    table = source.cells
    flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    frame = as_frame(table.select(flat))
    wanted = {*options.target_col, *(options.time_col or ())} if options.target_col else {"ds", "y"}
    is_long = options.target_col == () or wanted <= set(flat) - set(map(short_name, nested))
    lists = {} if is_long or table.num_rows == 0 else _lists(table.select(nested))
    if not any(column.is_numeric for column in lists.values()):
        if nested:
            report.notes.append(f"Skipped the nested columns {listing(nested)}")
        return to_long(frame, source, options, report)
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    indexes = [index for index in indexes if index in flat]
    return _unnest(frame, _observations(lists, options), indexes, source, options, report)


def _parent(name: str) -> str:
    """The lc of lc.flux."""
    return name.rpartition(".")[0]


def _lists(table: pa.Table) -> Lists:
    lists: Lists = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_map(column.type):
            continue
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        items = pa.table({name: pc.list_flatten(column)}).flatten()
        for field, values in zip(items.schema, items.columns, strict=True):
            if not pa.types.is_nested(field.type):
                lists[field.name] = _ListColumn(values, lengths)
    return lists


def _observations(lists: Lists, options: ReadOptions) -> Lists:
    """Keep the lists that run in step with the values, under their short names."""
    if options.target_col:
        values = list(names.resolve(options.target_col[:1], list(lists), "target_col="))
    else:
        known = matching(map(short_name, lists), *names.VALUE, *names.BRIGHTNESS)
        values = [name for name in lists if short_name(name) in known]
        values = values or [name for name, column in lists.items() if column.is_numeric]
    lengths = lists[values[0]].lengths
    siblings = [name for name in lists if _parent(name) == _parent(values[0])]
    in_step = [name for name in siblings if np.array_equal(lists[name].lengths, lengths)]
    if any(name not in in_step for name in values):
        raise InputError(f"any of {listing(values)} could be the value. Name it with target_col=.")
    for name in siblings:
        if name not in in_step and matching([short_name(name)], *names.TIME):
            row = np.argmax(lists[name].lengths != lengths) + 1
            raise InputError(
                f"data row {row}: the lists {name!r} and {values[0]!r} differ in length."
            )
    return {short_name(name): lists[name] for name in in_step}


def _unnest(
    objects: pd.DataFrame,
    lists: Lists,
    indexes: list[str],
    source: Table,
    options: ReadOptions,
    report: Report,
) -> tuple[LongFrame, ReadOptions]:
    """Give each observation a row. An object with none gets one missing value, and so a status."""
    lengths = next(iter(lists.values())).lengths
    check_size(int(lengths.sum()))
    offsets = offsets_of(np.maximum(lengths, 1))
    vacant = offsets[:-1][lengths == 0]
    items = _items(lists, vacant)
    objects = objects.reindex(range(len(lengths)))
    objects = objects.rename(columns=lambda name: free_name(name, lists))
    ids = options.id_col or _object_ids(objects, indexes, options)
    if not ids:
        objects = objects.assign(unique_id=row_numbers(objects.index, source))
    has_time = len(lists) > 1 or bool(options.time_col)
    if not has_time:
        items = items.append_column("ds", pa.array(spans(np.zeros_like(lengths), np.diff(offsets))))
    frame = joined(dict(objects.take(owners(offsets)).items()), as_frame(items))
    key = ids or ("unique_id",)
    # What describes an object is none of its times or values. Its band may still part its series.
    described = [name for name in objects if not matching([name], names.BAND)]
    keep = tuple(name for name in (*options.keep, *described) if name not in key)
    rows_per_file = np.diff(offsets[offsets_of(np.array(source.lengths))]).tolist()
    long, settled = to_long(
        frame,
        replace(source, lengths=rows_per_file),
        replace(options, id_col=key, keep=keep, layout="long"),
        report,
    )
    if len(vacant):
        for channel in long.facts.channels:
            long.frame[channel] = long.frame[channel].mask(long.frame.index.isin(vacant))
    # Columns that were made up here are no part of the source.
    facts = replace(long.facts, layout="nested")
    settled = replace(settled, keep=options.keep)
    if not ids:
        facts = replace(facts, id=None)
        settled = replace(settled, id_col=())
    if not has_time:
        facts = replace(facts, time=None)
        settled = replace(settled, time_col=None)
    return LongFrame(long.frame, facts), settled


def _items(lists: Lists, vacant: Ints) -> pa.Table:
    """A row for each observation. A copy of the first stands in at the `vacant` rows."""
    items = pa.table({name: column.items for name, column in lists.items()})
    count = len(items)
    if not count:
        numeric = [field for field in items.schema if pa.types.is_primitive(field.type)]
        items = pa.table({one.name: np.zeros(1, one.type.to_pandas_dtype()) for one in numeric})
    if len(vacant):
        items = items.take(np.insert(np.arange(count), vacant - np.arange(len(vacant)), 0))
    return items


def _object_ids(objects: pd.DataFrame, indexes: list[str], options: ReadOptions) -> tuple[str, ...]:
    """Return a column named as an id, else the index, else text that differs in every row."""
    free = [name for name in objects if name not in options.keep]
    kinds = kinds_of(objects, sample_cells(objects), options) if free else {}
    words = [name for name in free if kinds[name] == "text" and objects[name].is_unique]
    words = [name for name in words if not names.is_called(name, names.LABEL, names.BAND)]
    named = matching(free, *names.ID) or names.ids_among(free)
    return tuple((named or indexes or matching(free, _SKY_INDEX) or words)[:1])
