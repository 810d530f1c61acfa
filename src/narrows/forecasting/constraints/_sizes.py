"""Limits on what the network may conclude from little evidence.

Candidates that multiply run away on a history of zeros, and the few sales there are give them no
record to be judged by. So the size of an uncertain sale is held to what the series' own have been.
"""

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import MEDIAN, PROBABILITIES, SCORES, Marginals
from narrows.forecasting.features import Inputs
from narrows.forecasting.history import History

# The latest sales that set the limits.
_SALES = 32
# A quantile may pass that of those sales by this factor.
_LEEWAY = 1.4
# For each squared normal score, an upper one may pass it by a further share: this, and the next
# over the count of sales.
_TAIL = 0.1
_TAIL_OF_FEW = 0.5
# The limits come into force between these chances of a zero.
_SURE = 0.05
_UNSURE = 0.25


def without_lone_trend(knots: Floats, inputs: Inputs) -> Floats:
    """The network's `knots` (queries, 11), centred where the history is one value.

    One value shows no trend, whatever series usually do.
    """
    if len(inputs.seen) == 1:
        return knots
    is_lone = (inputs.seen.sum(axis=0) == 1).repeat(inputs.scale.shape[1])
    return knots - np.where(is_lone, knots[:, MEDIAN], 0)[:, None]


def with_usual_sizes(
    forecasts: Marginals,
    history: History,
    series: Ints,
    origins: Ints,
    hurdle: NDArray[np.bool_],
    first_sale: float,
) -> Marginals:
    """`forecasts`, lowered towards the limits as far as a sale is uncertain.

    `series`, `origins` and `hurdle` are (windows,), and each window has as many of the forecasts.
    `first_sale` stands in for the sales of a series that has had none.
    """
    if not hurdle.any():
        return forecasts
    limits = np.full((len(series), len(SCORES)), np.inf)
    first_rows = history.grid.row_offsets[series[hurdle]]
    limits[hurdle] = _limits(history, first_rows, origins[hurdle], first_sale)
    excess = forecasts.knots - limits.repeat(len(forecasts.knots) // len(series), axis=0)
    force = np.clip((forecasts.zero - _SURE) / (_UNSURE - _SURE), 0, 1)
    return forecasts._replace(knots=forecasts.knots - force[:, None] * np.maximum(excess, 0))


def _limits(history: History, first_rows: Ints, origins: Ints, first_sale: float) -> Floats:
    """The highest knots (origins, 11) of a sale."""
    sales = history.sales
    stops = np.searchsorted(sales, origins, side="right")
    counts = np.minimum(stops - np.searchsorted(sales, first_rows), _SALES)[:, None]
    ages = np.arange(_SALES)
    latest = np.append(history.values[sales], 0)[np.maximum(stops[:, None] - 1 - ages, 0)]
    ordered = np.sort(np.where(ages < counts, latest, np.inf), axis=1)
    ordered[counts[:, 0] == 0] = first_sale
    ranks = np.ceil(PROBABILITIES * np.maximum(counts - 1, 0) - 0.5).astype(np.int64)
    tails = 1 + (_TAIL + _TAIL_OF_FEW / np.maximum(counts, 1)) * np.maximum(SCORES, 0) ** 2
    return _LEEWAY * np.take_along_axis(ordered, ranks, axis=1) * tails
