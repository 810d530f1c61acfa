"""What each column holds: numbers, times, text or nothing."""

from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.io.cells import Kind, kind_of_cells
from narrows.io.options import ReadOptions
from narrows.io.table import Table

# About this many cells of a table are looked at,
_SAMPLED_CELLS = 10_000
# but of each column at least this many,
_FEWEST_ROWS = 20
# and at most this many,
_MOST_ROWS = 500
# in this many stretches from its start to its end.
_STRETCHES = 10
# A column of up to this many cells is sooner converted whole than stretch by stretch.
_SHORT = 100
# A sample of blanks with fewer distinct marks than this may have missed a sparse column's values.
_FEW_MARKS = 5
# Categories and Python's objects are of one kind as a rule, so this many tell.
_FIRST_CELLS = 40


def sample_cells(frame: pd.DataFrame, source: Table | None = None) -> dict[str, list[str]]:
    """Return distinct cells from all along each column of text. `source` has the same rows."""
    written = source.as_written() if source else {}
    count = int(np.clip(_SAMPLED_CELLS // frame.shape[1], _FEWEST_ROWS, _MOST_ROWS))
    rows = range(len(frame))
    starts = rows[:: max(len(rows), count) // _STRETCHES]
    stretches = [*(slice(at, at + count // _STRETCHES) for at in starts), slice(-2, None)]
    texts = {
        name: written[name] if name in written else pa.chunked_array(pa.array(frame[name]))
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.StringDtype)
    }
    return {name: _sample(cells, stretches, count) for name, cells in texts.items()}


def _sample(cells: pa.ChunkedArray, stretches: list[slice], count: int) -> list[str]:
    if len(cells) <= _SHORT:
        whole = cells.to_pylist()
        pieces = [whole[stretch] for stretch in stretches]
    else:
        pieces = [cells[stretch].to_pylist() for stretch in stretches]
    found = list(filter(None, dict.fromkeys(chain(*pieces))))
    if len(found) < _FEW_MARKS and kind_of_cells(found) == "blank":
        return cells.drop_null().unique()[:count].to_pylist()
    return found


def kinds_of(
    frame: pd.DataFrame, samples: dict[str, list[str]], options: ReadOptions
) -> dict[str, Kind]:
    """Say what each column holds, from its type or, if that is text, from its sample."""
    missing = set(options.na_values or ())
    return {
        name: kind_of_cells(set(samples[name]) - missing)
        if name in samples
        else _kind_of(frame[name])
        for name in frame
    }


def _kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        dated = kind_of_cells(column.cat.categories[:_FIRST_CELLS].astype(str)) == "time"
        return "time" if dated else "text"
    if column.dtype.kind in "Mm" or isinstance(column.dtype, pd.PeriodDtype):
        return "time"
    if column.dtype == object:
        return kind_of_cells(column.dropna().iloc[:_FIRST_CELLS].astype(str))
    return "number" if column.dtype.kind in "iuf" else "text"
