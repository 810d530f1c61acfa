"""What standardising and bridging take out of a series. Alerts need it beside the encoding."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.features._batch import SeriesBatch


class Summary(NamedTuple):
    """Named views of a table with a row for each series, as `summarize` gives it.

    Attributes
    ----------
    present : (series,)
        The values present, on average over the channels.
    gaps : (series, 2)
        For each step: the gaps, and the sum of √length - 1 over them. After a long one, the
        resonators take a while to ring again.
    level, spread : (series, channels)
        The mean and standard deviation of the raw values.
    """

    present: NDArray
    gaps: NDArray
    level: NDArray
    spread: NDArray

    @classmethod
    def of(cls, table: NDArray) -> "Summary":
        return cls(table[:, 0], table[:, 1:3], *np.split(table[:, 3:], 2, axis=1))


def summarize(batch: SeriesBatch) -> NDArray:
    """A table of (series, 3 + 2 × channels)."""
    lengths, (channels, rows) = np.diff(batch.offsets), batch.weights.shape
    lost = np.flatnonzero(batch.weights == 0)
    series = np.searchsorted(batch.offsets, lost % rows, side="right") - 1
    opens = (np.diff(lost, prepend=-2) > 1) | (lost % rows == batch.offsets[series])
    sizes = np.diff(np.flatnonzero(opens), append=len(lost))
    missing, gaps, outages = (
        np.bincount(series[opens], measure, len(lengths)) / channels
        for measure in (sizes, None, np.sqrt(sizes) - 1)
    )
    coverage = lengths - missing, gaps / lengths, outages / lengths
    return np.column_stack([*coverage, batch.level.T, batch.spread.T])
