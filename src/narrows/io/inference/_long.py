"""Turning a flat table, in any layout, into the long frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

import narrows.io.inference._roles as _roles
import narrows.io.inference._rows as _rows
import narrows.io.names as _names
from narrows.errors import InputError
from narrows.io.cells import TEXT, kind_of, to_numbers
from narrows.io.inference._columns import described, free_name, joined, key_of, noted
from narrows.io.names import matching, resolve
from narrows.io.options import EmptyError, Options, listing


def to_long(frame: pd.DataFrame, options: Options, name: str) -> pd.DataFrame:
    """Return a table as a long frame. A lone series that the table does not name is ``name``."""
    if frame.empty:
        raise EmptyError("it has no rows of data.")
    frame, options = resolved(frame, options)
    if _is_result(frame, options):
        return noted(described(frame, frame.columns, options), "table", channels=[])
    taken = {*(options.id_col or ()), options.time_col, *(options.target_col or ()), *options.keep}
    free = {column: kind_of(frame[column]) for column in frame if column not in taken}
    layout, times = options.layout, [options.time_col] if options.time_col else []
    unsettled = layout is None and not times and options.target_col is None
    if unsettled and _rows.is_dated_across(free):
        layout = "rows"
    if layout not in ("rows", "ucr") and not times:
        times = _roles.find_time(frame, free, options)
        if unsettled and not times:
            layout = _rows.layout_of_steps(frame, free, options, name)
    options = replace(options, layout=layout)
    if layout in ("rows", "ucr"):
        return _rows.from_rows(frame, free, options)
    frame = _without_empty_rows(
        frame, keyed=bool(times or options.id_col or _names.ids_among(free))
    )
    free = {column: kind for column, kind in free.items() if column not in times}
    return _from_columns(frame, free, times, options, name)


def resolved(frame: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, Options]:
    """Spell the options' columns as the table does, but kept columns as the caller will ask."""
    found = {kept: _names.respelling(kept, list(frame)) for kept in options.keep}
    if spellings := {name: kept for kept, name in found.items() if name}:
        frame = frame.rename(columns=spellings)
    names = list(frame)
    ids, time, targets = options.id_col, options.time_col, options.target_col
    return frame, replace(
        options,
        id_col=tuple(resolve(ids, names, "id_col=")) if ids else None,
        time_col=time and resolve([time], names, "time_col=")[0],
        target_col=targets and tuple(resolve(targets, names, "target_col=")),
        # A label or covariate may come from another file, so its absence here is no fault.
        keep=tuple(n for kept in options.keep for n in _names.alike(kept, names)),
    )


def _is_result(frame: pd.DataFrame, options: Options) -> bool:
    """Whether this is one of our own tables with no time axis, which has nothing to convert."""
    ours = "unique_id" in frame and "ds" not in frame and ("z1" in frame or "neighbor_id" in frame)
    return ours and not options.target_col


def _without_empty_rows(frame: pd.DataFrame, keyed: bool) -> pd.DataFrame:
    """Drop empty rows. With no time or id to go by, those between others are missing values."""
    if not frame.iloc[:, 0].hasnans:
        return frame
    filled = frame.notna().any(axis=1)
    return frame[filled if keyed else filled[::-1].cummax()[::-1]]


def _from_columns(
    frame: pd.DataFrame, free: _roles.Kinds, times: list[str], options: Options, name: str
) -> pd.DataFrame:
    time = _roles.build_time(frame, times, options) if times else None
    ids = [] if options.layout == "wide" else options.id_col or _roles.find_ids(frame, free, time)
    free = {column: kind for column, kind in free.items() if column not in ids}
    values = _roles.find_values(frame, free, time, options, may_be_wide=not ids)
    if matching(values, *_names.BRIGHTNESS):  # Bands differ in level: each is a series.
        ids = [*ids, *(band for band in matching(free, _names.BAND) if frame[band].nunique() > 1)]
    used = {*times, *values, *(ids if len(ids) == 1 else ())} - {"RIB"}
    rest = described(frame, [column for column in frame if column not in used], options)
    sources = {"id": ", ".join(ids) or None, "time": ", ".join(times) or None}
    if options.layout == "wide" or (len(values) > 1 and options.target_col is None):
        return noted(_melt(frame, values, time, rest, options), "wide", **sources)
    key = key_of(frame, ids, options) if ids else pd.Series([name], dtype=TEXT).repeat(len(frame))
    head = {"unique_id": key} if ids or values else {}
    if time is not None or values:
        head["ds"] = _positions(key, options) if time is None else time
    channels = ["y"] if len(values) == 1 else [free_name(value, head) for value in values]
    for channel, value in zip(channels, values, strict=True):
        head[channel] = to_numbers(frame[value], options.decimal)
    value = ", ".join(values)
    return noted(joined(head, rest), "long", **sources, value=value or None, channels=channels)


def _positions(key: pd.Series, options: Options) -> pd.Series:
    """Number each series' rows from 0."""
    positions = key.groupby(key.array, sort=False, observed=True).cumcount()
    if len(key) > 2 and positions.max() == 0 and not options.id_col:
        raise InputError(
            f"it has no time column, and {key.name!r} differs in every row, as in "
            f"{listing(key[:3].tolist(), 3)}. If those are times, write them as dates or numbers; "
            "if they only describe rows, name the column in keep=."
        )
    return positions


def _melt(
    frame: pd.DataFrame,
    names: Sequence[str],
    time: pd.Series | None,
    rest: pd.DataFrame,
    options: Options,
) -> pd.DataFrame:
    """Stack a series per column, repeating the other columns beside each."""
    repeats = time is not None and not time.is_unique
    if repeats and time is not None and (clash := time[~frame.duplicated()].duplicated()).any():
        raise InputError(
            f"the time {time[clash.idxmax()]} occurs again in data row {clash.idxmax() + 1}. "
            "If a column names the series, give it as id_col= and the value as target_col=."
        )
    rows = np.tile(np.arange(len(frame)), len(names))
    head = {
        "unique_id": pd.array(names, TEXT).repeat(len(frame)),
        "ds": rows if time is None else time.array.take(rows),
        "y": np.concatenate([to_numbers(frame[n], options.decimal).to_numpy(float) for n in names]),
    }
    return joined(head, rest.take(rows))
