"""What standardising and bridging take out of a series. Alerts need it beside the encoding."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.features._batch import SeriesBatch


class Summary(NamedTuple):
    """Named views of a table with a row for each series, as `summarize` gives it.

    Attributes
    ----------
    present, gap_rate : (series,)
        The values present and the gaps for each step, on average over the channels.
    level, spread : (series, channels)
        The mean and standard deviation of the raw values.
    """

    present: NDArray
    gap_rate: NDArray
    level: NDArray
    spread: NDArray

    @classmethod
    def of(cls, table: NDArray) -> "Summary":
        return cls(table[:, 0], table[:, 1], *np.split(table[:, 2:], 2, axis=1))


def summarize(batch: SeriesBatch) -> NDArray:
    """A table of (series, 2 + 2 × channels)."""
    seen, firsts = batch.weights > 0, batch.offsets[:-1]
    lost = np.flatnonzero(~seen)
    opens = seen.ravel()[lost - 1]
    series = np.searchsorted(firsts, lost := lost % seen.shape[1], side="right") - 1
    missing = np.bincount(series, minlength=len(firsts)) / len(seen)
    gaps = np.bincount(series, opens & (lost > firsts[series]), len(firsts)) / len(seen)
    lengths = np.diff(batch.offsets)
    return np.column_stack([lengths - missing, gaps / lengths, batch.level.T, batch.spread.T])
