"""What a value should have been, given a few values before it and the same steps in other cycles.

    prediction = y[anchor] + y[t − k × season] − y[anchor − k × season]

There is one for each anchor and each of a few cycles k. Their median needs no estimate of a level,
a trend or a season, and a bad anchor or a bad cycle does not move it.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, inlined, subroutine

#: The values that each prediction starts from.
ANCHORS = 3
# Each anchor is carried on by this many other cycles, sought among so many on either side.
_CYCLES = 5
_SOUGHT = 8
# With fewer cycles than this, "no change" is a prediction too. One bad cycle is then no majority.
_ENOUGH_CYCLES = 3
#: The room that `expect` needs.
PREDICTIONS = ANCHORS * _CYCLES


class Expectation(NamedTuple):
    """The median prediction, and the median distance of the others from it.

    It is not `informed` if no other cycle shows what the season does at this step.
    """

    value: float
    spread: float
    informed: bool


@subroutine
def expect(y: Floats, t: int, anchors: Ints, season: int, unseen: int, room: Floats) -> Expectation:
    """Predict y[t] from the cycles before row `unseen`, and from later ones if those are few."""
    count = 0
    informed = season == 1
    nearest = (t - unseen) // season + 1
    for anchor in anchors:
        first = count
        for k in range(2 * _SOUGHT):
            lag = season * (nearest + k if k < _SOUGHT else _SOUGHT - 1 - k)
            if min(t, anchor) - lag < 0 or max(t, anchor) - lag >= len(y):
                continue
            change = y[t - lag] - y[anchor - lag]
            if np.isnan(change):
                continue
            room[count] = y[anchor] + change
            count += 1
            informed = True
            if count - first == _CYCLES:
                break
        if count - first < _ENOUGH_CYCLES:
            room[count] = y[anchor]
            count += 1
    value = median(room, count)
    for k in range(count):
        room[k] = abs(room[k] - value)
    return Expectation(value, median(room, count), informed)


@inlined
def median(values: Floats, count: int) -> float:
    """The median of the first few values, found by ranks, which takes no branches."""
    low = -np.inf
    high = -np.inf
    for i in range(count):
        below = 0
        for j in range(count):
            below += values[j] < values[i]
        low = max(low, values[i] if below <= (count - 1) // 2 else -np.inf)
        high = max(high, values[i] if below <= count // 2 else -np.inf)
    return (low + high) / 2
