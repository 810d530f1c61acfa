"""Burg's method for the coefficients of an autoregression."""

import numpy as np

from narrows.forecasting._arrays import Singles, subroutine

# A reflection coefficient is halved where its square is this many times its sampling variance.
_DOUBT = 2.0
# Errors are padded with zeros to a multiple of this, so that vector loops leave no remainder.
LANES = 64
# Errors below this share of the variance are rounding, and are not modelled.
_ROUNDING = 1e-10


@subroutine
def burg(x: Singles, coefficients: Singles, forward: Singles, backward: Singles) -> float:
    """Fill `coefficients`, oldest lag first, by Burg's method; return the error's variance.

    Each reflection coefficient is shrunk by its own evidence, which stands in for choosing an
    order. They stay inside ±1, so the model is stable.
    """
    n, order, padded = len(x), len(coefficients), np.uint64(-(-len(x) // LANES) * LANES)
    total = 0.0
    for i in range(n, len(forward)):
        forward[i] = backward[i] = 0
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
