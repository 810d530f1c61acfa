"""Values for the blanks of a series, so that every lag has one."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, lean_kernel

# Through blanks, the distance from the last cycle fades by this factor a step.
_FADE = 0.8


@lean_kernel
def fill_blanks(y: Floats, offsets: Ints, season: int) -> None:
    """Carry the seasonal pattern through the blanks of `y` (rows,), in place.

        y[t] = y[t − season] + fade × (y[t − 1] − y[t − 1 − season])

    A series' zeros have a chance of their own. So a blank turns no zero into a sale, and is not the
    first negative value, which would end that chance.
    """
    for i in range(len(offsets) - 1):
        lowest = 0.0
        for row in range(offsets[i] + 1, offsets[i + 1]):
            if y[row - 1] < 0:
                lowest = -np.inf
            if not np.isnan(y[row]):
                continue
            if 1 < season < row - offsets[i]:
                then = y[row - season]
                distance = y[row - 1] - y[row - 1 - season]
                y[row] = then if then == lowest else max(then + _FADE * distance, lowest)
            else:
                y[row] = y[row - 1]
