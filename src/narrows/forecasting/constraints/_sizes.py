"""Limits on what the network may conclude from little evidence.

Candidates that multiply run away on a history of zeros, and the few sales there are give them no
record to be judged by. So the size of an uncertain sale is held to what the series' own have been,
and a few single units do not make a season or a rise.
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
# A sale passes the mean of the latest by as much, on average, as those did, and this share more.
_FURTHER_EXCESS = 0.08
# That comes into force between these chances of a zero.
_LIKELY = 0.5
_RARE = 0.75
# A history of this many single units earns half of any rise above its own rate of sales.
_HALF_TRUSTED_UNITS = 8
# That rate counts this much of one more sale.
_PRIOR_SALES = 0.25
# A multiple is whole to within this.
_ROUNDING = 1e-4
# The share of a distribution that lies nearest to each knot.
_KNOT_SHARES = np.diff([0, *(PROBABILITIES[1:] + PROBABILITIES[:-1]) / 2, 1])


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
    first_rows: Ints,
    origins: Ints,
    hurdle: NDArray[np.bool_],
    first_sale: float,
) -> Marginals:
    """`forecasts`, lowered towards the limits as far as a sale is uncertain.

    `first_rows`, `origins` and `hurdle` are (windows,), and each window has as many forecasts.
    `first_sale` stands in for the sales of a series that has had none.
    """
    if not hurdle.any():
        return forecasts
    each = len(forecasts.knots) // len(origins)
    at = hurdle.repeat(each)
    sales = _latest_sales(history, first_rows[hurdle], origins[hurdle], first_sale)
    knots = forecasts.knots.copy()
    zero = forecasts.zero[at, None]
    excess = np.maximum(knots[at] - _limits(sales).repeat(each, axis=0), 0)
    knots[at] -= _force(zero, _SURE, _UNSURE) * excess
    knots[at] -= _force(zero, _LIKELY, _RARE) * _beyond_usual_mean(knots[at], sales, each)
    zeros = forecasts.zero.copy()
    steps = (origins + 1 - first_rows)[hurdle]
    zeros[at] += (_force(zero, _SURE, _UNSURE) * _unearned_chance(zero, sales, steps, each))[:, 0]
    return forecasts._replace(knots=knots, zero=zeros)


def _unearned_chance(zero: Floats, sales: Floats, steps: Ints, each: int) -> Floats:
    """What to take from the chance of a sale, where a few counted units suggest a season or a rise.

    Sales are counted in units if each is a whole multiple of the smallest.
    """
    units = sales / np.where(sales[:, :1] > 0, sales[:, :1], 1)
    counts = np.count_nonzero(~np.isnan(sales), axis=1)
    are_counted = ~(abs(units - units.round()) > _ROUNDING).any(axis=1) & (counts < _SALES)
    doubts = are_counted * _HALF_TRUSTED_UNITS / (np.nansum(units, axis=1) + _HALF_TRUSTED_UNITS)
    rates = (counts + _PRIOR_SALES) / (np.maximum(steps, 0) + 1)
    rises = np.maximum(1 - zero - rates.repeat(each)[:, None], 0)
    return doubts.repeat(each)[:, None] * rises


def _force(zero: Floats, start: float, full: float) -> Floats:
    return np.clip((zero - start) / (full - start), 0, 1)


def _latest_sales(history: History, first_rows: Ints, origins: Ints, first_sale: float) -> Floats:
    """The sizes (origins, sales) in rising order, and then NaN where there were fewer."""
    sales = history.sales
    stops = np.searchsorted(sales, origins, side="right")
    counts = stops - np.searchsorted(sales, first_rows)
    ages = np.arange(_SALES)
    latest = np.append(history.values[sales], 0)[np.maximum(stops[:, None] - 1 - ages, 0)]
    ordered = np.sort(np.where(ages < counts[:, None], latest, np.nan), axis=1)
    ordered[counts == 0, 0] = first_sale
    return ordered


def _limits(sales: Floats) -> Floats:
    """The highest knots (origins, 11) of a sale."""
    counts = np.count_nonzero(~np.isnan(sales), axis=1, keepdims=True)
    ranks = np.ceil(PROBABILITIES * (counts - 1) - 0.5).astype(np.int64)
    tails = 1 + (_TAIL + _TAIL_OF_FEW / counts) * np.maximum(SCORES, 0) ** 2
    return _LEEWAY * np.take_along_axis(sales, ranks, axis=1) * tails


def _beyond_usual_mean(knots: Floats, sales: Floats, each: int) -> Floats:
    """What to take from the upper `knots`, so that a long tail does not raise the mean size."""
    mean = np.nanmean(sales, axis=1, keepdims=True)
    allowed = np.nanmean(np.maximum(sales - mean, 0), axis=1, keepdims=True)
    allowed = (allowed + _FURTHER_EXCESS * mean).repeat(each, axis=0)
    above = np.maximum(knots - mean.repeat(each, axis=0), 0)
    expected = above @ _KNOT_SHARES[:, None]
    kept = np.divide(allowed, expected, out=np.ones_like(expected), where=expected > allowed)
    return (1 - kept) * above
