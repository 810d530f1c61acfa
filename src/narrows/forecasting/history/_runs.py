"""The stretches of history that forecasts read. Near origins share one, which is smoothed once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from narrows.compute import chunks
from narrows.data import offsets_of, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.history._history import History

# The rows that are handed on at once. To smooth one takes about two kilobytes.
_ROWS_AT_ONCE = 8_000
# An origin takes as much memory as this many rows.
_ROWS_PER_ORIGIN = 8


class Runs(NamedTuple):
    """Stretches end to end, each of which starts and ends with a value.

    Attributes
    ----------
    values : (rows,)
    offsets : (stretches + 1,)
    origins : (origins,)
        Rows of `values`, in rising order.
    windows : (origins,)
        Each origin's place among those that were asked for.
    """

    values: Floats
    offsets: Ints
    origins: Ints
    windows: Ints


def runs(history: History, series: Ints, origins: Ints, lookback: int) -> Iterator[Runs]:
    """At least `lookback` rows up to each of `origins`, but for those that are −1."""
    windows = np.argsort(origins, kind="stable")[np.count_nonzero(origins < 0) :]
    if not len(windows):
        return
    origins = origins[windows]
    first_rows = history.grid.row_offsets[series[windows]]
    edges = _edges(first_rows, origins, lookback)
    counts = np.diff(edges)
    starts = history.next_seen(np.maximum(origins + 1 - lookback, first_rows)[edges[:-1]])
    lengths = origins[edges[1:] - 1] + 1 - starts
    for part in chunks(lengths + _ROWS_PER_ORIGIN * counts, _ROWS_AT_ONCE):
        own = slice(edges[part.start], edges[part.stop])
        offsets = offsets_of(lengths[part])
        yield Runs(
            values=history.values[spans(starts[part], lengths[part])],
            offsets=offsets,
            origins=origins[own] + (offsets[:-1] - starts[part]).repeat(counts[part]),
            windows=windows[own],
        )


def _edges(first_rows: Ints, origins: Ints, lookback: int) -> Ints:
    """Where among the rising `origins` each run begins, and then their count."""
    blocks = (origins - first_rows) // max(2 * lookback, _ROWS_AT_ONCE)
    new_series = np.diff(first_rows) != 0
    new_block = np.diff(blocks) != 0
    far_apart = np.diff(origins) > lookback
    breaks = 1 + np.flatnonzero(new_series | new_block | far_apart)
    return np.concatenate([[0], breaks, [len(origins)]])
