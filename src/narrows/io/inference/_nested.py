"""Arrow tables, flat or with a row per object and its observations in list or nested columns."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import narrows.io.names as _names
from narrows.errors import InputError
from narrows.io.cells import as_frame
from narrows.io.inference._columns import free_name, joined, row_numbers
from narrows.io.inference._long import to_long
from narrows.io.inference._roles import kinds_of, sample_cells
from narrows.io.names import matching
from narrows.io.options import ReadOptions, check_size, listing
from narrows.io.table import Report, Table
from narrows.ragged import offsets_of, owners, spans

# The name of a list, then its items end to end and how many of them each row has.
Lists = dict[str, tuple[pa.ChunkedArray, np.ndarray]]


def table_to_long(
    source: Table, options: ReadOptions, report: Report
) -> tuple[pd.DataFrame, ReadOptions]:
    """Return a table as a long frame, and the options that would read it so."""
    table = source.cells
    indexes = (table.schema.pandas_metadata or {}).get("index_columns", [])
    flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    frame = as_frame(table.select(flat))
    inner = {name.rpartition(".")[2] for name in table.column_names if name not in flat}
    wanted = {*options.target_col, *(options.time_col or ())} if options.target_col else {"ds", "y"}
    is_long = options.target_col == () or wanted <= set(flat) - inner
    lists = {} if is_long or table.num_rows == 0 else _lists(table.drop_columns(flat))
    if not any(pa.types.is_primitive(items.type) for items, _ in lists.values()):
        if nested := [name for name in table.column_names if name not in flat]:
            report.notes.append(f"Skipped the nested columns {listing(nested)}")
        return to_long(frame, source, options, report)
    indexes = [index for index in indexes if index in flat]
    return _unnest(frame, _observations(lists, options), indexes, source, options, report)


def _lists(table: pa.Table) -> Lists:
    lists: Lists = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_map(column.type):
            continue
        lengths = pc.list_value_length(column).fill_null(0).to_numpy()
        items = pa.table({name: pc.list_flatten(column)}).flatten()
        for field, values in zip(items.schema, items.columns, strict=True):
            if not pa.types.is_nested(field.type):
                lists[field.name] = values, lengths
    return lists


def _observations(lists: Lists, options: ReadOptions) -> Lists:
    """Keep the lists that run in step with the values, under their shortest clear names."""
    short = {name: name.rpartition(".")[2] for name in lists}
    numeric = [name for name, (items, _) in lists.items() if pa.types.is_primitive(items.type)]
    words = matching(short.values(), *_names.VALUE, *_names.BRIGHTNESS)
    anchors = [name for name in lists if short[name] in words] or numeric
    if options.target_col:
        anchors = list(_names.resolve(options.target_col[:1], list(lists), "target_col="))
    lengths = lists[anchors[0]][1]
    in_step = [name for name in lists if np.array_equal(lists[name][1], lengths)]
    owner = anchors[0].rpartition(".")[0]
    if any(name not in in_step or name.rpartition(".")[0] != owner for name in anchors):
        raise InputError(f"any of {listing(anchors)} could be the value. Name it with target_col=.")
    siblings = [name for name in lists if name.rpartition(".")[0] == owner]
    for name in siblings:
        if name not in in_step and matching([short[name]], *_names.TIME):
            row = np.argmax(lists[name][1] != lengths) + 1
            raise InputError(
                f"data row {row}: the lists {name!r} and {anchors[0]!r} differ in length."
            )
    return {short[name]: lists[name] for name in siblings if name in in_step}


def _unnest(
    objects: pd.DataFrame,
    lists: Lists,
    indexes: list[str],
    source: Table,
    options: ReadOptions,
    report: Report,
) -> tuple[pd.DataFrame, ReadOptions]:
    """Give each observation a row. An object with none gets one missing value, and so a status."""
    lengths = next(iter(lists.values()))[1]
    check_size(int(lengths.sum()))
    offsets = offsets_of(np.maximum(lengths, 1))
    items = pa.table({name: values for name, (values, _) in lists.items()})
    vacant = offsets[:-1][lengths == 0]
    if not len(items):
        numeric = [field for field in items.schema if pa.types.is_primitive(field.type)]
        items = pa.table({f.name: np.zeros(1, f.type.to_pandas_dtype()) for f in numeric})
    if len(vacant):
        items = items.take(np.insert(np.arange(lengths.sum()), vacant - np.arange(len(vacant)), 0))
    objects = objects.reindex(range(len(lengths))).rename(columns=lambda n: free_name(n, lists))
    ids = options.id_col or _object_ids(objects, indexes, options)
    if not ids:
        objects = objects.assign(unique_id=row_numbers(objects.index, source))
    if counted := len(lists) == 1 and not options.time_col:
        items = items.append_column("ds", pa.array(spans(0 * lengths, np.diff(offsets))))
    frame = joined(dict(objects.take(owners(offsets)).items()), as_frame(items))
    keep = (*options.keep, *(name for name in objects if not matching([name], _names.BAND)))
    keep = tuple(name for name in keep if name not in (ids or ("unique_id",)))
    given = replace(options, id_col=ids or ("unique_id",), keep=keep, layout="long")
    per_file = np.diff(offsets[offsets_of(np.array(source.lengths))]).tolist()
    long, settled = to_long(frame, replace(source, lengths=per_file), given, report)
    facts = long.attrs["narrows"]
    for channel in facts["channels"] if len(vacant) else ():
        long[channel] = long[channel].mask(long.index.isin(vacant))
    facts.update(
        layout="nested", id=facts["id"] if ids else None, time=None if counted else facts["time"]
    )
    time, named = None if counted else settled.time_col, settled.id_col if ids else ()
    return long, replace(settled, id_col=named, time_col=time, keep=options.keep)


def _object_ids(objects: pd.DataFrame, indexes: list[str], options: ReadOptions) -> tuple[str, ...]:
    """Return a column named as an id, else the index, else text that differs in every row."""
    names = [name for name in objects if name not in options.keep]
    kinds = kinds_of(objects, sample_cells(objects), options) if names else {}
    words = [n for n in names if kinds[n] == "text" and objects[n].is_unique]
    words = [n for n in words if not matching([n], f"{_names.LABEL}|{_names.BAND}")]
    named = matching(names, *_names.ID) or _names.ids_among(names)
    return tuple((named or indexes or matching(names, "healpix29|hipscatindex") or words)[:1])
