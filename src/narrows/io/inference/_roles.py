"""What each column holds, and which columns are the values."""

import re
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import Kind, Kinds, is_text, kind_of_cell, kind_of_cells, of_kind
from narrows.io.inference._columns import Columns
from narrows.io.inference._numbers import to_numbers
from narrows.io.inference.time import part_in
from narrows.io.names import matching
from narrows.io.options import ReadOptions, listing

_MANY = 8
_SAMPLED_CELLS, _SAMPLED_ROWS, _STRETCHES = 10_000, 500, 10


def sample_cells(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Return distinct cells from all along each column of text."""
    count = int(np.clip(_SAMPLED_CELLS // frame.shape[1], 20, _SAMPLED_ROWS))
    samples = {}
    for name, column in frame.items():
        if is_text(column):
            cells = pa.chunked_array(pa.array(column))
            starts = range(0, len(cells), max(len(cells), count) // _STRETCHES)
            stretches = (cells[at : at + count // _STRETCHES].to_pylist() for at in starts)
            found = list(filter(None, dict.fromkeys(chain(*stretches, cells[-2:].to_pylist()))))
            if len(found) < 5 and kind_of_cells(found) == "blank":
                found = cells.drop_null().unique()[:count].to_pylist()
            samples[name] = found
    return samples


def kinds_of(
    frame: pd.DataFrame, samples: dict[str, list[str]], options: ReadOptions
) -> dict[str, Kind]:
    return {name: _kind_of(frame[name], samples.get(name), options) for name in frame}


def _kind_of(column: pd.Series, sample: list[str] | None, options: ReadOptions) -> Kind:
    """Say what a column holds, from its type or, if that is text, from a sample of its cells."""
    if sample is not None:
        return kind_of_cells(cell for cell in sample if cell not in (options.na_values or ()))
    if isinstance(column.dtype, pd.CategoricalDtype):
        dated = kind_of_cells(column.cat.categories[:40].astype(str)) == "time"
        return "time" if dated else "text"
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        return "time"
    if column.dtype == object:
        return kind_of_cells(column.dropna().iloc[:40].astype(str))
    return "number" if column.dtype.kind in "iuf" else "text"


def find_values(columns: Columns, time: pd.Series | None) -> list[str]:
    """Return the column of values, or a column for each series."""
    frame, given = columns.frame, columns.options
    free = {name: kind for name, kind in columns.free.items() if name not in columns.table.folders}
    if not given.id_col:  # Where columns are series, none may pass for text or for an empty one.
        free |= {
            name: "number"
            for name, kind in free.items()
            if kind != "number" and _holds_numbers(frame[name], kind)
        }
    values = numbers = measurements(frame, free, time)
    if given.layout != "wide":
        values = _named_value(frame, free, numbers) or numbers
        unused = [name for name in numbers if name not in values and free[name] == "number"]
        varied = [name for name in unused if frame[name].iloc[:1000].nunique() > 3]
        if varied and not given.id_col and not given.layout and matching(values, "values?"):
            raise InputError(
                f"{values[0]!r} could be the only value, or one series beside {listing(varied)}. "
                f"Say which with target_col={values[0]!r} or layout='wide'."
            )
        if unused and not matching(values, "rib", *names.BRIGHTNESS):
            columns.report.warnings.append(
                f"Took {values[0]!r} as the value, and not {listing(unused)}. To read several "
                "columns as channels, or to confirm this one, name them with target_col=."
            )
        if time is not None and _is_photometry(frame, values, time, given):
            values = values[:1]
        if values[1:] and (given.id_col or given.layout == "long"):
            raise InputError(
                f"any of {listing(values)} could be the value. Name one, or several channels, with "
                "target_col=. If one names the series or the time, use id_col= or time_col=."
            )
    if not values and (given.layout == "wide" or not given.keep) and given.agg != "count":
        raise InputError(
            f"none of the columns {listing(list(frame))} holds values. Name one with target_col=."
        )
    return values


def _holds_numbers(column: pd.Series, kind: Kind) -> bool:
    """Whether a column has numbers among a few marks, numbers with odd units, or only marks."""
    if kind == "time" or not is_text(column) or names.is_called(str(column.name), names.REMARK):
        return False
    cells = column.iloc[:5000].dropna().unique()[:50].tolist()
    words = [cell for cell in cells if kind_of_cell(cell) == "text"]
    odd = sum(bool(re.fullmatch(r"\D{0,4}\d+[.,]\d+\D{0,6}", word)) for word in words)
    some = "number" in map(kind_of_cell, cells) and len(words) <= 3
    return some or 2 * odd > len(words) or (kind == "blank" and bool(cells))


def measurements(frame: pd.DataFrame, free: Kinds, time: pd.Series | None) -> list[str]:
    """The columns of numbers, but for those whose name and cells both say that they are none."""
    numbers = of_kind(free, "number")
    if len(numbers) != 1:  # Beside one column of numbers, an empty one is no series.
        numbers = of_kind(free, "number", "blank")
    headed, order = not all(map(names.is_unnamed, numbers)), np.arange(min(len(frame), 1000))
    in_time = order if time is None else time.iloc[order].argsort()

    def cells(name: str, rows: np.ndarray) -> pd.Series:
        return pd.to_numeric(frame[name].iloc[rows], errors="coerce")

    def is_aside(name: str) -> bool:
        if headed and names.is_unnamed(name):  # An index that pandas or R wrote has no name.
            return name == frame.columns[0] or name.startswith("__") or free[name] == "blank"
        if names.is_called(name, names.ROW_NUMBER):
            return (cells(name, order).diff().abs() == 1).mean() > 0.6
        if time is not None and (
            names.is_called(name, names.WEEKDAY) or part_in(frame[name], free[name])
        ):
            return len(name) > 2 and (cells(name, in_time).diff() < 0).mean() < 0.28
        if names.is_called(name, names.LABEL):
            return time is None or cells(name, order).nunique() <= max(2, len(order) // 10)
        if names.is_called(name, names.UNCERTAINTY):
            return len(numbers) == 2 or not names.is_called(name, "errors?")
        return names.id_rank(name) == 3 or (
            free[name] == "blank" and names.is_called(name, names.REMARK)
        )

    return [name for name in numbers if not is_aside(name)] or numbers[-1:]


def _named_value(frame: pd.DataFrame, free: Kinds, numbers: list[str]) -> list[str]:
    """Return the column that the conventions of forecasting or of astronomy call the value."""
    # Beside an x a y is one more axis, and among many columns it is one more series.
    ours = matching(frame.columns, names.TIME[0], names.ID[0])
    plain_y = not ours and (matching(free, "x") or len(numbers) > _MANY)
    # A target is the value beside an item_id. Elsewhere it is as often a goal, or a retailer.
    target = ["target"] if matching(frame.columns, "itemid|uniqueid") else []
    named = matching(free, *names.VALUE[bool(plain_y) :], *target)
    return named or matching(numbers, *names.BRIGHTNESS)[:1]


def find_photometry(columns: Columns, time: pd.Series | None) -> dict[str, str]:
    """Return the column of a brightness's "band", or that of its "error" if that has no name."""
    values, free = columns.options.target_col or (), columns.free
    if matching(values, *names.BRIGHTNESS):
        return {"band": bands[0]} if (bands := matching(free, names.BAND)) else {}
    pair = [*values, *of_kind(free, "number")]
    if (
        len(values) == 1
        and time is not None
        and _is_photometry(columns.frame, pair, time, columns.options)
    ):
        return {"error": pair[1]}
    return {}


def _is_photometry(
    frame: pd.DataFrame, columns: list[str], time: pd.Series, options: ReadOptions
) -> bool:
    """Whether two unnamed columns at times in days are a brightness and its uncertainty."""
    if len(columns) != 2 or not all(map(names.is_unnamed, columns)) or time.dtype.kind != "f":
        return False
    value, error = (to_numbers(frame[name], options) for name in columns)
    steps = time.diff()
    uneven = steps.max() > 1.5 * steps.min()
    return bool(uneven and error.min() >= 0 and error.median() < value.abs().median() / 2)
