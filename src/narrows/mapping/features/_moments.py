"""One pass of the reservoir over each series, which keeps only the products of its states."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
from narrows.mapping.features._linalg import add_products
from narrows.mapping.features._reservoir import Reservoir, run

# States reach BLAS this many rows at a time, so memory does not grow with a series' length.
_BLOCK = 128
# What is left of a row's weight when a distant target has to be made up.
_GUESSED_TARGET = 0.5


@kernel
def moments(
    net: Reservoir, y: NDArray, weights: NDArray, offsets: NDArray, horizons: NDArray, washout: int
) -> tuple[NDArray, NDArray]:
    """All that any readout's loss needs to know of each series in `y` (lanes, rows).

    Lane i has the weights of channel ``i % channels``.

    Returns
    -------
    moments : (lanes, series, width + horizons, width + horizons)
        ``[X Y]ᵀ[X Y]`` over the number of rows, for the readout's inputs X and its targets Y.
    counts : (lanes, series)
        That number. A row counts as the square of its weight.
    """
    constant = len(net.drive) + net.lags
    size = constant + 1 + len(horizons)
    out = np.zeros((len(y), len(offsets) - 1, size, size))
    counts = np.empty((len(y), len(offsets) - 1))
    for s in range(len(offsets) - 1):
        a, b = offsets[s], offsets[s + 1]
        # Early rows lack their delayed inputs, but a short series cannot spare them all.
        skipped = max(washout, min(net.lags, (b - a) // 3))
        _accumulate(net, y, a, _row_roots(weights[:, a:b], horizons), horizons, skipped, out, s)
        for lane in range(len(y)):
            total = out[lane, s]
            count = counts[lane, s] = total[constant, constant]
            share = 1.0 / count if count else 0.0
            for i in range(size):
                for j in range(i, size):
                    total[i, j] = total[j, i] = total[i, j] * share
    return out, counts


@kernel
def _row_roots(weights: NDArray, horizons: NDArray) -> NDArray:
    """The square root of the weight of each row of one series; (channels, steps - 1)."""
    steps = weights.shape[1]
    roots = np.empty((len(weights), steps - 1))
    for c in range(len(weights)):
        for t in range(steps - 1):
            share = 1.0
            for i in range(len(horizons)):
                if t + horizons[i] >= steps or weights[c, t + horizons[i]] == 0:
                    share = _GUESSED_TARGET
            roots[c, t] = share * weights[c, t] if weights[c, t + 1] else 0.0
    return roots


@kernel
def _accumulate(
    net: Reservoir,
    y: NDArray,
    origin: int,
    roots: NDArray,
    horizons: NDArray,
    skipped: int,
    out: NDArray,
    s: int,
) -> None:
    """Add the products of the rows of the series at `origin` to ``out[:, s]``, block by block."""
    units, count = len(net.drive), roots.shape[1]
    states, rows = np.zeros((_BLOCK + 1, len(y) * units)), np.empty((_BLOCK, out.shape[2]))
    for first in range(0, count, _BLOCK):
        start, stop = max(first, skipped), min(first + _BLOCK, count)
        run(net, y, origin + first, origin + stop, states)
        for lane in range(len(y) if start < stop else 0):
            block, root = rows[: stop - start], roots[lane % len(roots), start:stop]
            own, after = y[lane, origin : origin + count + 1], states[start - first + 1 :]
            for row in range(len(block)):
                for i in range(np.uint64(units)):
                    block[row, i] = root[row] * after[row, np.uint64(lane * units) + i]
                block[row, units + net.lags] = root[row]
            for i in range(net.lags):
                _copy_shifted(own, start - i, root, block, units + i)
            for i in range(len(horizons)):
                _copy_shifted(own, start + horizons[i], root, block, units + net.lags + 1 + i)
            add_products(block, out[lane, s])
        for i in range(states.shape[1]):
            states[0, i] = states[_BLOCK, i]


@kernel
def _copy_shifted(y: NDArray, start: int, roots: NDArray, block: NDArray, column: int) -> None:
    """Fill a column with `y` from `start`, holding its first and last values outward."""
    count, at = np.uint64(len(block)), np.uint64(column)
    if 0 <= start <= len(y) - len(block):
        for row in range(count):
            block[row, at] = roots[row] * y[np.uint64(start) + row]
    else:
        for row in range(len(block)):
            block[row, at] = roots[row] * y[min(max(start + row, 0), len(y) - 1)]
