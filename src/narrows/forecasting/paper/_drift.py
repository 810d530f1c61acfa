"""How far a series strays over leads that the network was not trained on, as after blanks."""

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, kernel

# Changes are measured over this many of the latest steps.
_STEPS = 1_024
# The longest change that is measured fits this many times into those steps.
_SPANS = 4


@kernel
def gained_variance(
    y: Floats, seen: NDArray[np.bool_], firsts: Ints, origins: Ints, leads: Ints, trained: int
) -> Floats:
    """By how much (queries,) a series' mean squared change grows from the `trained` lead on.

    That is next to nothing for noise, and one step's variance for each step of a random walk. It is
    the most over all leads up to each of `leads`, since a forecast does not keep its place in a
    cycle. Past the longest change that can be measured, it grows in proportion to the lead.

    Parameters
    ----------
    y, seen : (rows,)
    firsts, origins, leads : (queries,)
        The rows of a series' first and last value, and how far past that the target lies.
    """
    gained = np.zeros(len(origins))
    for query in range(len(origins)):
        rows = slice(max(firsts[query], origins[query] + 1 - _STEPS), origins[query] + 1)
        past = y[rows]
        furthest = min(leads[query], max(len(past) // _SPANS, trained + 1))
        near = _mean_squared_change(past, seen[rows], trained)
        largest = near
        for lag in range(trained + 1, furthest + 1):
            largest = max(largest, _mean_squared_change(past, seen[rows], lag))
        gained[query] = (largest - near) * (leads[query] - trained) / (furthest - trained)
    return gained


@kernel
def _mean_squared_change(y: Floats, seen: NDArray[np.bool_], lag: int) -> float:
    """Up to each value, from the series `lag` steps before, in which blanks are filled."""
    total = 0.0
    count = 0
    for row in range(lag, len(y)):
        if seen[row]:
            total += (y[row] - y[row - lag]) ** 2
            count += 1
    return total / max(count, 1)
