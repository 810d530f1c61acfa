"""The fixed echo state network: how it is built and driven.

    x(t+1) = tanh(U x(t) + v y(t) + b)        y(t+h) ≈ w_h · [x(t+1), y(t), y(t-1), ..., 1]

The paper has neither the bias b nor the delayed inputs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel

_GOLDEN_RATIO = (5**0.5 - 1) / 2
# π is summed with this many digits to spare.
_GUARD_DIGITS = 10
# Past this, tanh is 1 to within 1e-13.
_SATURATION = 16.0


class Reservoir(NamedTuple):
    """The weights that are never trained.

    Attributes
    ----------
    coupling
        The paper's a.
    wiring : (units, units), or (0, 0) for a cycle
        U is ``coupling * wiring.T``.
    drive, bias : (units,)
        v and b.
    lags
        How many of the latest inputs the readout sees beside the states.
    """

    coupling: float
    wiring: NDArray
    drive: NDArray
    bias: NDArray
    lags: int

    @property
    def width(self) -> int:
        """The length of a readout."""
        return len(self.drive) + self.lags + 1

    @property
    def dense(self) -> NDArray | None:
        """`wiring` for `advance`. Given None, as for a cycle, Numba compiles none of its code."""
        return self.wiring if len(self.wiring) else None


def build(
    units: int, coupling: float, input_scale: float, bias: float, lags: int, seed: int | None
) -> Reservoir:
    """The cycle of Rodan and Tiňo (2011), or with a `seed` a standard random reservoir."""
    # Multiples of the golden ratio spread the biases evenly, with no period and no seed.
    biases = bias * (2 * (np.arange(1, units + 1) * _GOLDEN_RATIO % 1) - 1)
    if seed is None:
        signs = np.where(np.array(pi_digits(units)) < 5, -1.0, 1.0)
        return Reservoir(float(coupling), np.empty((0, 0)), input_scale * signs, biases, int(lags))
    rng = np.random.default_rng(seed)
    wiring = rng.standard_normal((units, units))
    wiring /= np.abs(np.linalg.eigvals(wiring)).max()
    drive = input_scale * rng.uniform(-1, 1, units)
    return Reservoir(float(coupling), wiring, drive, biases, int(lags))


def pi_digits(count: int) -> list[int]:
    """The digits of π after the point, from π = 2 + 1/3 (2 + 2/5 (2 + 3/7 (2 + ...)))."""
    digits = count + _GUARD_DIGITS
    one = 10**digits
    total = 0
    # Each term adds a bit, and a digit has fewer than four.
    for k in range(4 * digits, 0, -1):
        total = 2 * one + total * k // (2 * k + 1)
    return [int(digit) for digit in str(total)[1 : count + 1]]


@inner_kernel
def _tanh(x: float) -> float:
    """tanh to 1e-12 in arithmetic that vectorises: a Padé form at x/4, doubled twice."""
    x = 0.25 * (-_SATURATION if x < -_SATURATION else _SATURATION if x > _SATURATION else x)
    s = x * x
    p = x * (135135.0 + s * (17325.0 + s * (378.0 + s)))
    q = 135135.0 + s * (62370.0 + s * (3150.0 + s * 28.0))
    # If tanh x = p / q, then tanh 2x = 2pq / (p² + q²).
    p2 = 2.0 * p * q
    q2 = p * p + q * q
    return 2.0 * p2 * q2 / (p2 * p2 + q2 * q2)


@inner_kernel(inline="always")
def advance(
    net: Reservoir, dense: NDArray | None, value: float, before: NDArray, after: NDArray
) -> None:
    """Equation 1. A state has a spare first place, where a cycle keeps a copy of its last unit."""
    coupling, _, drive, bias, _ = net
    # Indices are unsigned to spare the loops a test for negative ones, which stops vectorising.
    units = np.uint64(len(drive))
    one = np.uint64(1)
    for i in range(units):
        recurrent = before[i]
        if dense is not None:
            recurrent = 0.0
            for j in range(units):
                recurrent += dense[j, i] * before[j + one]
        after[i + one] = _tanh(coupling * recurrent + drive[i] * value + bias[i])
    after[0] = after[units]
