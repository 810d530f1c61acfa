"""The size of an uncertain sale, held to what the series' own sales have been.

Candidates that multiply run away on a history of zeros, and the few sales there are give them no
record to be judged by.
"""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import PROBABILITIES, SCORES

_SALES = 32
# A quantile may pass that of the last sales by this factor. An upper one may pass it by a further
# share for each squared normal score, and by this over their count.
_LEEWAY, _TAIL, _TAIL_OF_FEW = 1.4, 0.1, 0.5
# The limit comes into force between these chances of a zero.
_SURE, _UNSURE = 0.05, 0.25


def size_limits(y: Floats, sales: Ints, firsts: Ints, origins: Ints) -> Floats:
    """The highest knots (origins, 11) of a sale. `sales` are the rows of `y` that hold one."""
    stops = np.searchsorted(sales, origins, side="right")
    counts = np.minimum(stops - np.searchsorted(sales, firsts), _SALES)[:, None]
    latest = np.append(y[sales], 0)[np.maximum(stops[:, None] - 1 - np.arange(_SALES), 0)]
    ordered = np.sort(np.where(np.arange(_SALES) < counts, latest, np.inf), axis=1)
    ranks = np.ceil(PROBABILITIES * np.maximum(counts - 1, 0) - 0.5).astype(np.int64)
    tails = 1 + (_TAIL + _TAIL_OF_FEW / np.maximum(counts, 1)) * np.maximum(SCORES, 0) ** 2
    return _LEEWAY * np.take_along_axis(ordered, ranks, axis=1) * tails


def limited(knots: Floats, zero: Floats, limits: Floats) -> Floats:
    """`knots` (queries, 11), lowered towards `limits` as far as `zero` makes a sale uncertain."""
    force = np.clip((zero - _SURE) / (_UNSURE - _SURE), 0, 1)[:, None]
    return knots - force * np.maximum(knots - limits, 0)
