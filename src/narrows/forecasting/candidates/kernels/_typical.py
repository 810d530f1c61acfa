"""The typical value at a step: the median of its phase in the last cycles."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, inlined, lean_kernel
from narrows.forecasting.candidates.kernels._arithmetic import sort

# The cycles whose median is taken.
_CYCLES = 7


def typical_values(
    y: Floats, starts: Ints, origins: Ints, targets: Ints, season: int, period: int
) -> Floats:
    """The typical value of each of `targets`, from the rows of `y` from `starts` to `origins`.

    Cycles of `period` steps are read if there is one, and otherwise those of the `season`. The
    result is NaN where there is neither.
    """
    found = np.empty(len(targets))
    _run(y, starts, origins, targets, season, period, np.zeros(_CYCLES), found)
    return found


@lean_kernel
def _run(
    y: Floats,
    starts: Ints,
    origins: Ints,
    targets: Ints,
    season: int,
    period: int,
    room: Floats,
    found: Floats,
) -> None:
    for i, target in enumerate(targets):
        count = _gather(y, starts[i], origins[i], target, period, room)
        if count == 0:
            count = _gather(y, starts[i], origins[i], target, season, room)
        sort(room, count)
        found[i] = (room[(count - 1) // 2] + room[count // 2]) / 2 if count else np.nan


@inlined
def _gather(y: Floats, start: int, origin: int, target: int, period: int, room: Floats) -> int:
    """Put the values of the target's phase into `room`, and return how many there are."""
    row = target - ((target - origin - 1) // period + 1) * period
    count = 0
    while row >= start and count < _CYCLES:
        room[count] = y[row]
        count += 1
        row -= period
    return count
