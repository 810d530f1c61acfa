"""Small operations on vectors. Kernels cannot use NumPy's, which allocate."""

import numpy as np

from narrows.forecasting._arrays import Floats, Singles, inlined, subroutine

#: Kernels that work in single precision need these, since a plain 1 would make a result double.
ZERO = np.float32(0)
ONE = np.float32(1)
#: Added to a divisor that may be 0.
TINY = 1e-30


@inlined
def trailing_mean(sums: Floats, t: int, width: int) -> float:
    """The mean of up to `width` values ending at t, from sums that start one step early."""
    start = max(t + 1 - width, 0)
    return (sums[t + 1] - sums[start]) / (t + 1 - start)


@subroutine
def dot(a: Singles, b: Singles) -> np.float32:
    total = ZERO
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@subroutine
def interpolate(a: Singles, b: Singles, share: np.float32, out: Singles) -> None:
    """out = (1 − share) a + share b"""
    for k in range(len(out)):
        out[k] = (ONE - share) * a[k] + share * b[k]


@subroutine
def sort(values: Floats, count: int) -> None:
    """Sort the first few values in place. Numba's own sort takes seconds to compile."""
    for i in range(1, count):
        value = values[i]
        j = i
        while j > 0 and values[j - 1] > value:
            values[j] = values[j - 1]
            j -= 1
        values[j] = value
