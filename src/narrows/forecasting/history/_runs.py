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


class Batch(NamedTuple):
    """Some stretches, copied end to end.

    Attributes
    ----------
    rows, ends : (rows,)
        Where each row comes from, and where the last of its stretch does.
    offsets : (stretches + 1,)
    origins
        Which origins lie in these stretches.
    moves : (origins,)
        What the copying adds to the row of each.
    """

    rows: Ints
    ends: Ints
    offsets: Ints
    origins: slice
    moves: Ints


def runs(
    history: History, first_rows: Ints, origins: Ints, lookback: int, alone: int = 0
) -> Iterator[Runs]:
    """At least `lookback` rows up to each of `origins`, but for those that are −1.

    None is before that origin's row in `first_rows`. An origin with fewer than `alone` rows up to
    it shares its stretch with no later one.
    """
    windows = np.argsort(origins, kind="stable")[np.count_nonzero(origins < 0) :]
    if not len(windows):
        return
    origins = origins[windows]
    first_rows = history.next_seen(first_rows[windows])
    edges = _edges(first_rows, origins, lookback, alone)
    starts = history.next_seen(np.maximum(origins + 1 - lookback, first_rows)[edges[:-1]])
    for batch in batches(starts, origins, edges):
        yield Runs(
            values=history.values[batch.rows],
            offsets=batch.offsets,
            origins=origins[batch.origins] + batch.moves,
            windows=windows[batch.origins],
        )


def batches(starts: Ints, origins: Ints, edges: Ints) -> Iterator[Batch]:
    """Stretch k runs from ``starts[k]`` to the last of ``origins[edges[k] : edges[k + 1]]``."""
    counts = np.diff(edges)
    ends = origins[edges[1:] - 1]
    lengths = ends + 1 - starts
    for part in chunks(lengths + _ROWS_PER_ORIGIN * counts, _ROWS_AT_ONCE):
        offsets = offsets_of(lengths[part])
        yield Batch(
            rows=spans(starts[part], lengths[part]),
            ends=ends[part].repeat(lengths[part]),
            offsets=offsets,
            origins=slice(edges[part.start], edges[part.stop]),
            moves=(offsets[:-1] - starts[part]).repeat(counts[part]),
        )


def _edges(first_rows: Ints, origins: Ints, lookback: int, alone: int) -> Ints:
    """Where among the rising `origins` each run begins, and then their count."""
    counts = origins + 1 - first_rows
    blocks = (counts - 1) // max(2 * lookback, _ROWS_AT_ONCE)
    new_series = np.diff(first_rows) != 0
    new_block = np.diff(blocks) != 0
    far_apart = np.diff(origins) > lookback
    too_early = (counts[:-1] < alone) & (np.diff(origins) > 0)
    breaks = 1 + np.flatnonzero(new_series | new_block | far_apart | too_early)
    return np.concatenate([[0], breaks, [len(origins)]])
