"""The fixed echo state network: its construction, the moments of its states, and free running.

    x(t+1) = tanh(U x(t) + v y(t) + b)        y(t+h) ≈ w_h · [x(t+1), y(t), y(t-1), ..., 1]

The paper has neither the bias b nor the delayed inputs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping._compute import kernel
from narrows.mapping._linalg import add_products

# States reach BLAS this many rows at a time, so memory does not grow with a series' length.
_BLOCK = 128
# What is left of a row's trust when a distant target has to be made up.
_GUESSED_TARGET = 0.1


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


def build(
    units: int, coupling: float, gain: float, bias: float, lags: int, seed: int | None
) -> Reservoir:
    """The cycle of Rodan and Tiňo (2011), or with a `seed` a standard random reservoir."""
    # Multiples of the golden ratio spread the biases evenly, with no period and no seed.
    biases = bias * (2 * (np.arange(1, units + 1) * (5**0.5 - 1) / 2 % 1) - 1)
    if seed is None:
        signs = np.where(np.array(pi_digits(units)) < 5, -1.0, 1.0)
        return Reservoir(float(coupling), np.empty((0, 0)), gain * signs, biases, int(lags))
    rng = np.random.default_rng(seed)
    wiring = rng.standard_normal((units, units))
    wiring /= np.abs(np.linalg.eigvals(wiring)).max()
    return Reservoir(float(coupling), wiring, gain * rng.uniform(-1, 1, units), biases, int(lags))


def pi_digits(count: int) -> list[int]:
    """The digits of π after the point, from π = 2 + 1/3 (2 + 2/5 (2 + 3/7 (2 + ...)))."""
    one, total = 10 ** (count + 10), 0
    for k in range(4 * (count + 10), 0, -1):
        total = 2 * one + total * k // (2 * k + 1)
    return [int(digit) for digit in str(total)[1 : count + 1]]


@kernel
def _tanh(x: float) -> float:
    """tanh to 1e-12 in arithmetic that vectorises: a Padé form at x/4, doubled twice."""
    x = 0.25 * min(max(x, -16.0), 16.0)
    s = x * x
    p = x * (135135.0 + s * (17325.0 + s * (378.0 + s)))
    q = 135135.0 + s * (62370.0 + s * (3150.0 + s * 28.0))
    p, q = 2.0 * p * q, p * p + q * q
    return 2.0 * p * q / (p * p + q * q)


@kernel
def _run(net: Reservoir, y: NDArray, states: NDArray) -> None:
    """Starting from ``states[0]``, put the state after reading ``y[t]`` in ``states[t + 1]``."""
    coupling, wiring, drive, bias, _ = net
    units = len(drive)
    field = np.empty(units + 1)
    for t in range(len(y)):
        if len(wiring):
            field[:] = 0.0
            for j in range(units):
                for i in range(units):
                    field[i] += wiring[j, i] * states[t, j]
        else:
            for i in range(units):
                field[i + 1] = states[t, i]
            field[0] = states[t, units - 1]
        value = y[t]
        for i in range(units):
            field[i] = _tanh(coupling * field[i] + drive[i] * value + bias[i])
        for i in range(units):
            states[t + 1, i] = field[i]


@kernel
def _accumulate(
    net: Reservoir, y: NDArray, trust: NDArray, horizons: NDArray, washout: int, total: NDArray
) -> float:
    """Sum the products of one series' rows [readout inputs, targets]; return their weight."""
    units, lags, last = len(net.drive), net.lags, len(y) - 1
    states, rows = np.zeros((_BLOCK + 1, units)), np.empty((_BLOCK, len(total)))
    # Early rows lack their delayed inputs, but a short series cannot spare them all.
    washout, weight = max(washout, min(lags, last // 3)), 0.0
    for first in range(0, last, _BLOCK):
        stop, count = min(first + _BLOCK, last), 0
        _run(net, y[first:stop], states)
        for t in range(max(first, washout), stop):
            root = trust[t] if trust[t + 1] else 0.0
            for i in range(len(horizons)):
                if t + horizons[i] > last or not trust[t + horizons[i]]:
                    root = min(root, _GUESSED_TARGET * trust[t])
            for i in range(units):
                rows[count, i] = root * states[t - first + 1, i]
            for i in range(lags):
                rows[count, units + i] = root * y[max(t - i, 0)]
            rows[count, units + lags] = root
            for i in range(len(horizons)):
                rows[count, units + lags + 1 + i] = root * y[min(t + horizons[i], last)]
            count, weight = count + 1, weight + root * root
        add_products(rows[:count], total)
        for i in range(units):
            states[0, i] = states[_BLOCK, i]
    return weight


@kernel
def moments(
    net: Reservoir, y: NDArray, trust: NDArray, offsets: NDArray, horizons: NDArray, washout: int
) -> tuple[NDArray, NDArray]:
    """All that any readout's loss needs to know of each series in `y` (channels, rows).

    Returns
    -------
    moments : (channels, series, width + horizons, width + horizons)
        ``[X Y]ᵀ[X Y]`` over the number of rows, for the readout's inputs X and its targets Y.
    rows : (channels, series)
        That number. A row counts as the square of its trust.
    """
    size = len(net.drive) + net.lags + 1 + len(horizons)
    rows = np.empty((len(y), len(offsets) - 1))
    out = np.zeros((len(y), len(offsets) - 1, size, size))
    for c, s in np.ndindex(rows.shape):
        a, b, total = offsets[s], offsets[s + 1], out[c, s]
        rows[c, s] = _accumulate(net, y[c, a:b], trust[c, a:b], horizons, washout, total)
        share = 1.0 / rows[c, s] if rows[c, s] else 0.0
        for i in range(size):
            for j in range(i, size):
                total[i, j] = total[j, i] = total[i, j] * share
    return out, rows


@kernel
def free_run(net: Reservoir, readouts: NDArray, y: NDArray, low: float, high: float) -> None:
    """Turn the noise in `y` (series, steps) into series, each fed its own last prediction."""
    units = len(net.drive)
    for s in range(len(y)):
        states = np.zeros((2, units))
        y[s, 0] = 0.5 * (low + high)
        for t in range(y.shape[1] - 1):
            _run(net, y[s, t : t + 1], states)
            value = y[s, t + 1] + readouts[s, units + net.lags]
            for i in range(units):
                states[0, i] = states[1, i]
                value += readouts[s, i] * states[1, i]
            for i in range(net.lags):
                value += readouts[s, units + i] * y[s, max(t - i, 0)]
            y[s, t + 1] = min(max(value, low), high)
