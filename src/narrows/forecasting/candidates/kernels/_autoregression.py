"""Autoregressions fitted afresh to the recent past of each origin, and run forward from it.

    x[t] = y[t] − y[t − lag] − mean,   x[t] = a[1] x[t − 1] + … + a[p] x[t − p] + shock

With no lag, the last value stands for y[t − lag].
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel
from narrows.forecasting.candidates.kernels._burg import LANES, burg

# Further ahead than this, a forecast repeats the last cycle that was run.
_FURTHEST = 2_048
# A fit has at least this many values for each coefficient.
_VALUES_PER_COEFFICIENT = 4


class _Room(NamedTuple):
    """Scratch arrays for one origin.

    Attributes
    ----------
    x
        The modelled values, and then their forecasts.
    coefficients, forward, backward
        See `burg`.
    x_response, y_response : (steps,)
        What a shock of 1 adds to x, and to y, so many steps later.
    means, variances : (steps,)
        Of the forecasts of y.
    """

    x: Singles
    coefficients: Singles
    forward: Singles
    backward: Singles
    x_response: Singles
    y_response: Floats
    means: Floats
    variances: Floats


def autoregress(
    y: Floats, starts: Ints, rows: Ints, leads: Ints, lag: int, order: int
) -> tuple[Singles, Singles]:
    """Forecasts of `y` (rows,) for `leads` (origins, leads), and their standard deviations.

    The model is of the values from `starts` to `rows` (origins,) or, with a `lag`, of their
    differences at that lag. Both results are NaN where there are none.
    """
    furthest = min(leads.max(), max(_FURTHEST, lag))
    size = (rows - starts).max() + LANES + max(furthest, order) + 1
    room = _Room(
        x=np.zeros(size, np.float32),
        coefficients=np.zeros(order, np.float32),
        forward=np.zeros(size, np.float32),
        backward=np.zeros(size, np.float32),
        x_response=np.zeros(furthest, np.float32),
        y_response=np.zeros(furthest),
        means=np.zeros(furthest),
        variances=np.zeros(furthest),
    )
    steps = np.minimum(leads.max(axis=1), furthest)
    means = np.full(leads.shape, np.nan, np.float32)
    deviations = means.copy()
    _run(y, starts, rows, leads, steps, lag, order, room, means, deviations)
    return means, deviations


@lean_kernel
def _run(
    y: Floats,
    starts: Ints,
    rows: Ints,
    leads: Ints,
    steps: Ints,
    lag: int,
    order: int,
    room: _Room,
    means: Singles,
    deviations: Singles,
) -> None:
    furthest = len(room.means)
    for i, row in enumerate(rows):
        n = row + 1 - starts[i] - lag
        if n <= 0:
            continue
        mean = _centre(y[starts[i] : row + 1], lag, room.x)
        p = min(order, n // _VALUES_PER_COEFFICIENT)
        variance = burg(room.x[:n], room.coefficients[:p], room.forward, room.backward)
        # The mean and the coefficients are only estimates, which adds to the error.
        variance *= 1 + (2 + p / 2) / n
        _run_forward(n, p, steps[i], room)
        _undo_differences(y[: row + 1], room.x[n:], lag, mean, variance, steps[i], room)
        for j, lead in enumerate(leads[i]):
            t = lead - 1 if lead <= furthest else furthest - 1 - (furthest - lead) % max(lag, 1)
            means[i, j] = room.means[t]
            deviations[i, j] = np.sqrt(room.variances[t])


@inlined
def _centre(y: Floats, lag: int, x: Singles) -> float:
    """Fill `x` with the differences of `y` less their mean, and return that mean."""
    later = y[lag:]
    last = y[len(y) - 1]
    n = len(later)
    mean = 0.0
    for t in range(n):
        mean += (later[t] - (y[t] if lag else last)) / n
    for t in range(n):
        x[t] = later[t] - (y[t] if lag else last) - mean
    return mean


@inlined
def _run_forward(n: int, p: int, steps: int, room: _Room) -> None:
    """Extend the `n` values of x by `steps`, and find their response to a shock."""
    for t in range(steps):
        value = np.float32(0)
        for k in range(p):
            value += room.coefficients[k] * room.x[n + t - p + k]
        room.x[n + t] = value
        response = np.float32(1 if t == 0 else 0)
        for k in range(min(p, t)):
            response += room.coefficients[p - 1 - k] * room.x_response[t - 1 - k]
        room.x_response[t] = response


@inlined
def _undo_differences(
    y: Floats, x_ahead: Singles, lag: int, mean: float, variance: float, steps: int, room: _Room
) -> None:
    """Turn the forecasts of x into the means and variances of the `steps` that follow `y`."""
    total_variance = 0.0
    for t in range(steps):
        response = np.float64(room.x_response[t])
        if lag == 0:
            base = y[len(y) - 1]
        elif t < lag:
            base = y[len(y) + t - lag]
        else:
            base = room.means[t - lag]
            response += room.y_response[t - lag]
        total_variance += variance * response**2
        room.means[t] = base + mean + x_ahead[t]
        room.y_response[t] = response
        room.variances[t] = total_variance
