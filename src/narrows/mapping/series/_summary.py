"""What standardising and bridging take out of a series. Alerts need it beside the encoding."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.series._batch import SeriesBatch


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
        level, spread = np.split(table[:, 3:], 2, axis=1)
        return cls(present=table[:, 0], gaps=table[:, 1:3], level=level, spread=spread)

    @staticmethod
    def width(channels: int) -> int:
        """The columns of the table."""
        return 3 + 2 * channels


def summarize(batch: SeriesBatch) -> NDArray:
    """The table of which `Summary.of` gives views, (series, columns)."""
    lengths = np.diff(batch.offsets)
    channels, rows = batch.weights.shape
    lost = np.flatnonzero(batch.weights == 0)
    series = np.searchsorted(batch.offsets, lost % rows, side="right") - 1
    opens_gap = (np.diff(lost, prepend=-2) > 1) | (lost % rows == batch.offsets[series])
    gap_lengths = np.diff(np.flatnonzero(opens_gap), append=len(lost))

    def per_channel(of_each_gap: NDArray | None) -> NDArray:
        return np.bincount(series[opens_gap], of_each_gap, len(lengths)) / channels

    present = lengths - per_channel(gap_lengths)
    gaps = per_channel(None) / lengths
    outages = per_channel(np.sqrt(gap_lengths) - 1) / lengths
    return np.column_stack([present, gaps, outages, batch.level.T, batch.spread.T])
