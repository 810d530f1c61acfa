"""What standardising and bridging take out of a series. Alerts need it beside the encoding."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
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
    return np.hstack([_coverage(batch.weights, batch.offsets), batch.level.T, batch.spread.T])


@kernel
def _coverage(weights: NDArray, offsets: NDArray) -> NDArray:
    out = np.empty((len(offsets) - 1, 2))
    for s in range(len(out)):
        seen, gaps = 0, 0
        for c in range(len(weights)):
            w = weights[c, offsets[s] : offsets[s + 1]]
            seen += w[0] > 0
            for t in range(1, len(w)):
                seen += w[t] > 0
                gaps += (w[t] == 0) & (w[t - 1] > 0)
        out[s, 0], out[s, 1] = seen / len(weights), gaps / (len(weights) * len(w))
    return out
