"""The cost of segments that each have a level, perhaps a slope, and a variance of their own.

A cost is minus twice the log of the marginal likelihood, up to a constant for each value. Values
are standardised, and a priori a segment's level and its rise are about as large as their spread.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
from narrows.mapping.segmentation.levels._noise import Noise, whiten

#: A segment has at least this many values.
SHORTEST = 3
# The usual variance counts as this many values of each segment.
_PRIOR_VALUES = 3
# Minus twice the log of the prior odds of a slope.
_SLOPE_COST = 2.0
# Brief regimes are rare: a segment costs this much more, divided by its number of values.
_BREVITY_COST = 15.0
# A priori, the variance of a segment's rise from its start to its end.
_RISE_VARIANCE = 4.0
# In one pass a segment skips fewer candidates than this, which keeps the time linear.
_REACH = 10


class Model(NamedTuple):
    """The noise, its `usual` variance, and a `floor` that is added to each segment's."""

    noise: Noise
    usual: float
    floor: float


@kernel
def costs_until(y: NDArray, stops: NDArray, model: Model) -> NDArray:
    """The cost of ``y[:stop]`` as one segment, for each of the ascending `stops`."""
    white = whiten(y, model.noise)
    costs = np.empty(len(stops))
    y_y = y_one = y_time = one_one = one_time = time_time = log_determinant = 0.0
    determinant = 1.0
    count = 0
    first = 0
    for at in range(len(stops)):
        for t in range(first, stops[at]):
            y_y += white[t, 0] * white[t, 0]
            y_one += white[t, 0] * white[t, 1]
            y_time += white[t, 0] * white[t, 2]
            one_one += white[t, 1] * white[t, 1]
            one_time += white[t, 1] * white[t, 2]
            time_time += white[t, 2] * white[t, 2]
            count += not np.isnan(y[t])
            determinant *= white[t, 3]
            if not 1e-100 < determinant < 1e100:
                log_determinant += np.log(determinant)
                determinant = 1.0
        first = stops[at]
        if count < SHORTEST:
            costs[at] = np.inf
            continue
        about_level = y_y - y_one * y_one / one_one
        on_slope = time_time - one_time * one_time / one_one
        about_line = about_level - (y_time - y_one * one_time / one_one) ** 2 / on_slope
        cost = _cost(about_line, count, one_one, on_slope / first**2, model) + _SLOPE_COST
        if model.noise.slope_memory < 1:
            cost = min(cost, _cost(about_level, count, one_one, 0.0, model))
        cost += _BREVITY_COST / count
        costs[at] = cost + log_determinant + np.log(determinant * (1 + count / _PRIOR_VALUES))
    return costs


@kernel(inline="always")
def _cost(squares: float, count: int, on_level: float, on_rise: float, model: Model) -> float:
    """Given the residual sum of `squares`, and the information on the level and on the rise."""
    weight = count + _PRIOR_VALUES
    variance = (max(squares, 0.0) + _PRIOR_VALUES * model.usual) / weight + model.floor
    occam = (1 + on_level / variance) * (1 + _RISE_VARIANCE * on_rise / variance)
    relative = variance / (model.usual + model.floor)
    return count * np.log(variance) + np.log(occam * relative**_PRIOR_VALUES)


@kernel
def best_partition(y: NDArray, bounds: NDArray, model: Model, penalty: float) -> NDArray:
    """Which of `bounds` to keep, by dynamic programming. They run from 0 to the length."""
    best = np.empty(len(bounds))
    previous = np.empty(len(bounds), np.int64)
    kept = np.empty(len(bounds), np.bool_)
    for at in range(len(bounds)):
        best[at] = np.inf if at else 0.0
        previous[at] = 0
        kept[at] = at == 0
    for start in range(len(bounds) - 1):
        stops = np.empty(min(_REACH, len(bounds) - 1 - start), np.int64)
        for k in range(len(stops)):
            stops[k] = bounds[start + 1 + k] - bounds[start]
        costs = costs_until(y[bounds[start] : bounds[start] + stops[-1]], stops, model)
        for k in range(len(stops)):
            if best[start] + costs[k] + penalty < best[start + 1 + k]:
                best[start + 1 + k] = best[start] + costs[k] + penalty
                previous[start + 1 + k] = start
    at = len(bounds) - 1
    while at:
        kept[at] = True
        at = previous[at]
    return kept


@kernel
def total_cost(y: NDArray, bounds: NDArray, model: Model) -> float:
    """Of the segments between `bounds`, and of the choice of noise."""
    total = model.noise.cost
    stop = np.empty(1, np.int64)
    for at in range(len(bounds) - 1):
        stop[0] = bounds[at + 1] - bounds[at]
        total += costs_until(y[bounds[at] : bounds[at + 1]], stop, model)[0]
    return total


def split_costs(y: NDArray, model: Model) -> NDArray:
    """What a cut at each position from 0 to the length adds to the cost; infinite near the ends."""
    stops = np.arange(len(y) + 1)
    before = costs_until(y, stops, model)
    if np.isinf(before[-1]):
        return before
    # The noise is the same backwards.
    return before + costs_until(y[::-1].copy(), stops, model)[::-1] - before[-1]
