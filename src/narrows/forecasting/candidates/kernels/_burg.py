"""Burg's method for the coefficients of an autoregression."""

import numpy as np

from narrows.forecasting._arrays import Singles, inlined, subroutine

#: Errors are padded with zeros to a multiple of this, so that vector loops leave no remainder.
LANES = 64
# A reflection coefficient is halved where its square is this many times its sampling variance.
_SHRINKAGE = 2.0
# Errors below this share of the variance are rounding, and are not modelled.
_ROUNDING = 1e-10


@subroutine
def burg(x: Singles, coefficients: Singles, forward: Singles, backward: Singles) -> float:
    """Fill `coefficients`, oldest lag first, by Burg's method; return the error's variance.

        r = 2 Σ f b / Σ (f² + b²),   k = r³ / (r² + shrinkage × (1 − r²) / n)

    f and b are the `forward` and `backward` errors: scratch arrays, longer than `x` by `LANES` and
    the order. Each reflection coefficient k is r shrunk by its own evidence, which stands in for
    choosing an order. They stay inside ±1, so the model is stable.
    """
    n = len(x)
    order = len(coefficients)
    padded = np.uint64((n + LANES - 1) // LANES * LANES)
    total = 0.0
    for i in range(n, len(forward)):
        forward[i] = backward[i] = 0
    for i in range(n):
        forward[i] = backward[i] = x[i]
        total += x[i] * x[i]
    variance = total / n
    for m in range(order):
        shift = np.uint64(m + 1)
        backward[n - m - 1] = 0
        product = power = np.float32(0)
        for i in range(padded):
            f = forward[shift + i]
            b = backward[i]
            product += f * b
            power += f * f + b * b
        r = float(2 * product / power) if power > _ROUNDING * total else 0.0
        r = min(max(r, -1.0), 1.0)
        k = np.float32(r**3 / (r**2 + _SHRINKAGE * (1 - r**2) / (n - m - 1)))
        for i in range(padded):
            f = forward[shift + i]
            b = backward[i]
            forward[shift + i] = f - k * b
            backward[i] = b - k * f
        _raise_order(coefficients, m, k)
        variance *= max(1 - float(k) * (2 * r - float(k)), 0.0)
    return variance


@inlined
def _raise_order(coefficients: Singles, m: int, k: np.float32) -> None:
    """Levinson's step, from the `m` coefficients at the end of the array to m + 1."""
    order = len(coefficients)
    for i in range((m + 1) // 2):
        near = coefficients[order - 1 - i]
        far = coefficients[order - m + i]
        coefficients[order - 1 - i] = near - k * far
        coefficients[order - m + i] = far - k * near
    coefficients[order - m - 1] = k
