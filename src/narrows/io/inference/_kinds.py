"""What each column holds: numbers, times, text or nothing."""

from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.io.cells import Kind, is_text, kind_of_cells
from narrows.io.options import ReadOptions

# About this many cells of a table are looked at,
_SAMPLED_CELLS = 10_000
# but of each column at least this many,
_FEWEST_ROWS = 20
# and at most this many,
_MOST_ROWS = 500
# in this many stretches from its start to its end.
_STRETCHES = 10
# A sample of blanks with fewer distinct marks than this may have missed a sparse column's values.
_FEW_MARKS = 5
# Categories and Python's objects are of one kind as a rule, so this many tell.
_FIRST_CELLS = 40


def sample_cells(frame: pd.DataFrame) -> dict[str, list[str]]:
    """Return distinct cells from all along each column of text."""
    count = int(np.clip(_SAMPLED_CELLS // frame.shape[1], _FEWEST_ROWS, _MOST_ROWS))
    return {name: _sample(column, count) for name, column in frame.items() if is_text(column)}


def _sample(column: pd.Series, count: int) -> list[str]:
    cells = pa.chunked_array(pa.array(column))
    starts = range(0, len(cells), max(len(cells), count) // _STRETCHES)
    stretches = (cells[at : at + count // _STRETCHES].to_pylist() for at in starts)
    found = list(filter(None, dict.fromkeys(chain(*stretches, cells[-2:].to_pylist()))))
    if len(found) < _FEW_MARKS and kind_of_cells(found) == "blank":
        return cells.drop_null().unique()[:count].to_pylist()
    return found


def kinds_of(
    frame: pd.DataFrame, samples: dict[str, list[str]], options: ReadOptions
) -> dict[str, Kind]:
    return {name: _kind_of(frame[name], samples.get(name), options) for name in frame}


def _kind_of(column: pd.Series, sample: list[str] | None, options: ReadOptions) -> Kind:
    """Say what a column holds, from its type or, if that is text, from a sample of its cells."""
    if sample is not None:
        return kind_of_cells(cell for cell in sample if cell not in (options.na_values or ()))
    if isinstance(column.dtype, pd.CategoricalDtype):
        dated = kind_of_cells(column.cat.categories[:_FIRST_CELLS].astype(str)) == "time"
        return "time" if dated else "text"
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        return "time"
    if column.dtype == object:
        return kind_of_cells(column.dropna().iloc[:_FIRST_CELLS].astype(str))
    return "number" if column.dtype.kind in "iuf" else "text"
