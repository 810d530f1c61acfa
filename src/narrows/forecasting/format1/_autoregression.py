"""Autoregressions fitted afresh to the recent past of each origin, and run forward from it."""

import numpy as np

from narrows.forecasting._arrays import Floats, Singles, kernel
from narrows.forecasting.candidates import LANES, burg

#: The most values that a fit reads, and the most coefficients that it gives.
SPAN = 256
ORDER = 24


@kernel
def scratch(leads: int) -> Singles:
    """Room for `extrapolate` to work in."""
    return np.zeros((4, SPAN + LANES + max(leads, ORDER)), np.float32)


@kernel
def extrapolate(y: Floats, scale: float, lag: int, order: int, work: Singles, out: Floats) -> float:
    """Fill `out` with forecasts past the end of `y`, and return their one-step deviation.

    The model is of the values or, with a `lag`, of their differences at that lag. `scale` is the
    rough size of a step of `y`.
    """
    lag = lag if len(y) >= lag + 3 else 0
    n = min(len(y) - lag, SPAN)
    now = y[len(y) - n :]
    before = y[len(y) - n - lag :]
    last = y[-1]
    mean = 0.0
    for i in range(n):
        mean += now[i] - (before[i] if lag else last)
    x = work[0]
    coefficients = work[1, : min(order, n // 4)]
    mean = mean / n
    gain = 1 / scale
    for i in range(n):
        x[i] = min(max((now[i] - (before[i] if lag else last) - mean) * gain, -1e15), 1e15)
    variance = burg(x[:n], coefficients, work[2], work[3])
    start = np.uint64(n - len(coefficients))
    for i in range(len(out)):
        value = np.float32(0)
        for k in range(np.uint64(len(coefficients))):
            value += coefficients[k] * x[start + np.uint64(i) + k]
        x[n + i] = value
        base = last if not lag else out[i - lag] if i >= lag else y[len(y) + i - lag]
        out[i] = base + mean + scale * value
    return scale * np.sqrt(variance)
