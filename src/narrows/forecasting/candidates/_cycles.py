"""The last whole cycles, one for each step of the cell. The decoder sees just one phase."""

import numpy as np

from narrows.forecasting._arrays import Floats, Singles
from narrows.forecasting.candidates._smoothed import SmoothedSeries, running_sums

# A cycle is read as the means of this many parts. It ends at the origin's phase.
_PARTS = 6
# Brings the inputs to about the size of the patches' own.
_GAIN = 0.7

CYCLE_NAMES = ["cycle.level", *(f"cycle.part_{k}" for k in range(_PARTS)), "cycle.known"]


def cycles(smoothed: SmoothedSeries, count: int, error: Floats) -> Singles:
    """Shape (cycles, origins, names), oldest first, in units of the one-step `error` (origins,).

    Each cycle's level is measured from the last one's, and its shape from the mean shape.
    """
    length = max(smoothed.bank.season, _PARTS)
    starts = smoothed.rows + 1 - length * np.arange(count, 0, -1)[:, None]
    known = (starts >= smoothed.firsts)[..., None]
    edges = np.arange(_PARTS + 1) * length // _PARTS
    sums = running_sums(smoothed.bank.y)[np.maximum(starts[..., None] + edges, 0)]
    levels = (sums[..., -1:] - sums[..., :1]) / length
    shapes = np.diff(sums) / np.diff(edges) - levels
    mean_shape = shapes.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
    found = np.concatenate([levels - levels[-1], shapes - mean_shape], axis=-1)
    scaled = np.where(known, _GAIN * np.arcsinh(found / error[:, None]), 0)
    return np.concatenate([scaled, known], axis=-1, dtype=np.float32)
