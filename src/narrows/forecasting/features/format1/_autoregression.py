"""Autoregressions fitted afresh to the recent past of each origin, and run forward from it."""

import numpy as np

from narrows.forecasting._arrays import Floats, Singles, kernel

#: The most values that a fit reads, and the most coefficients that it gives.
SPAN, ORDER = 256, 24
# A reflection coefficient is halved where its square is this many times its sampling variance.
_DOUBT = 2.0
# Errors are padded with zeros to a multiple of this, so that vector loops leave no remainder.
_LANES = 64
# Errors below this share of the variance are rounding, and are not modelled.
_ROUNDING = 1e-10


@kernel
def scratch(leads: int) -> Singles:
    """Room for `extrapolate` to work in."""
    return np.zeros((4, SPAN + _LANES + max(leads, ORDER)), np.float32)


@kernel
def extrapolate(y: Floats, scale: float, lag: int, order: int, work: Singles, out: Floats) -> float:
    """Fill `out` with forecasts past the end of `y`, and return their one-step deviation.

    The model is of the values or, with a `lag`, of their differences at that lag. `scale` is the
    rough size of a step of `y`.
    """
    lag = lag if len(y) >= lag + 3 else 0
    n = min(len(y) - lag, SPAN)
    now, before, last, mean = y[len(y) - n :], y[len(y) - n - lag :], y[-1], 0.0
    for i in range(n):
        mean += now[i] - (before[i] if lag else last)
    x, coefficients, mean, gain = work[0], work[1, : min(order, n // 4)], mean / n, 1 / scale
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


@kernel
def burg(x: Singles, coefficients: Singles, forward: Singles, backward: Singles) -> float:
    """Fill `coefficients`, oldest lag first, by Burg's method; return the error's variance.

    Each reflection coefficient is shrunk by its own evidence, which stands in for choosing an
    order. They stay inside ±1, so the model is stable.
    """
    n, order, padded = len(x), len(coefficients), np.uint64(-(-len(x) // _LANES) * _LANES)
    forward[n:], backward[n:], total = 0, 0, 0.0
    for i in range(n):
        forward[i] = backward[i] = x[i]
        total += x[i] * x[i]
    variance = total / n
    for m in range(order):
        shift, product, power = np.uint64(m + 1), np.float32(0), np.float32(0)
        backward[n - m - 1] = 0
        for i in range(padded):
            f, b = forward[shift + i], backward[i]
            product, power = product + f * b, power + (f * f + b * b)
        raw = float(2 * product / power) if power > _ROUNDING * total else 0.0
        raw = min(max(raw, -1.0), 1.0)
        k = np.float32(raw**3 / (raw**2 + _DOUBT * (1 - raw**2) / (n - m - 1)))
        for i in range(padded):
            f, b = forward[shift + i], backward[i]
            forward[shift + i], backward[i] = f - k * b, b - k * f
        for i in range((m + 1) // 2):
            near, far = order - 1 - i, order - m + i
            a, c = coefficients[near], coefficients[far]
            coefficients[near], coefficients[far] = a - k * c, c - k * a
        coefficients[order - m - 1] = k
        variance *= max(1 - float(k) * (2 * raw - float(k)), 0.0)
    return variance
