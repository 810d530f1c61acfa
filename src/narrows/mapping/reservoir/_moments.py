"""One pass of the reservoir over each series, which keeps only the products of its states.

The kernels' indices are unsigned where a loop must vectorise: that spares a test for negative ones.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel
from narrows.data import spans
from narrows.mapping.reservoir._blas import LARGE, add_gram, dgemm
from narrows.mapping.reservoir._network import Reservoir, advance

# Rows are multiplied this many at a time, so memory does not grow with a series' length.
_BLOCK = 128
# Spare places after each column keep columns from competing for the same lines of cache.
_PADDING = 8
# `_add_small_gram` takes this many columns by as many.
_TILE = 3
# What is left of the root of a row's weight when a distant target has to be made up.
_GUESSED_TARGET = 0.5
# Early rows lack their delayed inputs. A series gives up at most one row in this many for that.
_ROWS_PER_SKIPPED = 3


def moments(
    net: Reservoir, y: NDArray, weights: NDArray, offsets: NDArray, horizons: NDArray, washout: int
) -> tuple[NDArray, NDArray]:
    """All that any readout's loss needs to know of each series in `y` (lanes, rows).

    A lane is one view of one channel, and drives a copy of the reservoir. Lane i has the `weights`
    (channels, rows) of channel ``i % channels``.

    Returns
    -------
    moments : (lanes, series, width + horizons, width + horizons)
        ``[X Y]ᵀ[X Y]`` over the number of rows, for the readout's inputs X and its targets Y.
    counts : (lanes, series)
        That number. A row counts as the square of its weight.
    """
    size = net.width + len(horizons)
    # A block is (columns, rows). BLAS wants each row in one piece, and the small product a column.
    if size >= LARGE:
        gemm = dgemm()
        block = np.zeros((size, _BLOCK), order="F")
    else:
        gemm = None
        block = np.zeros((math.ceil(size / _TILE) * _TILE, _BLOCK + _PADDING))
    sums = np.zeros((len(y), len(offsets) - 1, len(block), len(block)))
    states = np.zeros((len(y), _BLOCK + 1, len(net.drive) + 1))
    roots = _row_roots(weights, offsets, horizons)
    shifts = np.concatenate([-np.arange(net.lags), horizons])
    _accumulate(net, net.dense, gemm, y, roots, offsets, shifts, washout, states, block, sums)

    constant = net.width - 1
    counts = sums[..., constant, constant].copy()
    means = np.ascontiguousarray(sums[..., :size, :size])
    _divide_and_mirror(means.reshape(-1, size, size), np.where(counts > 0, counts, np.inf).ravel())
    return means, counts


def _row_roots(weights: NDArray, offsets: NDArray, horizons: NDArray) -> NDArray:
    """The square root of the weight of each row; (channels, rows)."""
    seen = weights > 0
    targets_seen = np.ones_like(seen)
    for ahead in horizons:
        targets_seen[:, :-ahead] &= seen[:, ahead:]
    last = np.minimum(np.diff(offsets), horizons.max())
    targets_seen[:, spans(offsets[1:] - last, last)] = False
    roots = np.where(targets_seen, weights, _GUESSED_TARGET * weights)
    roots[:, :-1][~seen[:, 1:]] = 0
    return roots


@lean_kernel
def _accumulate(
    net: Reservoir,
    dense: NDArray | None,
    gemm: Any,
    y: NDArray,
    roots: NDArray,
    offsets: NDArray,
    shifts: NDArray,
    washout: int,
    states: NDArray,
    block: NDArray,
    sums: NDArray,
) -> None:
    """Add the products of each series' rows to the upper triangles of `sums`, block by block.

    `block` takes the columns of [X Y]: the states, the delayed inputs, the constant, the targets.
    `shifts` are those of the delayed inputs, then of the targets. Step 0 of `states` (lanes,
    steps, units + 1) stays at rest. `gemm` is None for a small product.
    """
    units = len(net.drive)
    lags = net.lags
    one = np.uint64(1)
    for s in range(len(offsets) - 1):
        first = offsets[s]
        last = offsets[s + 1] - 1
        first_kept = first + max(washout, min(lags, (last + 1 - first) // _ROWS_PER_SKIPPED))
        for start in range(first, last, _BLOCK):
            count = min(_BLOCK, last - start)
            for t in range(count):
                # A block that is not the series' first goes on from the end of the one before.
                before = _BLOCK if t == 0 and start > first else t
                # Lanes advance together, because one alone leaves the processor waiting.
                for lane in range(len(y)):
                    value = y[lane, start + t]
                    advance(net, dense, value, states[lane, before], states[lane, t + 1])
            if start + count <= first_kept:
                continue
            for lane in range(len(y)):
                constant = block[units + lags]
                own_roots = roots[lane % len(roots), start:]
                for t in range(np.uint64(count)):
                    constant[t] = own_roots[t] if np.int64(t) >= first_kept - start else 0.0
                for i in range(len(shifts)):
                    column = block[units + i if i < lags else units + i + 1]
                    values = y[lane, first : last + 1]
                    _shifted(values, start - first + shifts[i], constant, count, column)
                if gemm is None:
                    for i in range(np.uint64(units)):
                        for t in range(np.uint64(count)):
                            block[i, t] = constant[t] * states[lane, t + one, i + one]
                    _add_small_gram(block, count, sums[lane, s])
                else:
                    skipped = max(first_kept - start, 0)
                    for t in range(np.uint64(skipped), np.uint64(count)):
                        root = constant[t]
                        for i in range(np.uint64(units)):
                            block[i, t] = root * states[lane, t + one, i + one]
                    add_gram(gemm, block.T[skipped:], count - skipped, sums[lane, s])


@inner_kernel(inline="always")
def _shifted(y: NDArray, start: int, roots: NDArray, count: int, column: NDArray) -> None:
    """Fill a column with `y` from `start`, holding its first and last values outward."""
    if 0 <= start <= len(y) - count:
        for t in range(np.uint64(count)):
            column[t] = roots[t] * y[np.uint64(start) + t]
    else:
        row = 0
        while row < count:
            column[row] = roots[row] * y[min(max(start + row, 0), len(y) - 1)]
            row += 1


@inner_kernel(fastmath={"contract", "reassoc"})
def _add_small_gram(x: NDArray, count: int, total: NDArray) -> None:
    """Add ``x @ x.T``, over `count` columns, to the upper triangle of `total`.

    The nine products of rows a, b, c with rows u, v, w stay in registers. For so few rows, that is
    far faster than BLAS.
    """
    for i in range(0, len(x), _TILE):
        for j in range(i, len(x), _TILE):
            au = av = aw = bu = bv = bw = cu = cv = cw = 0.0
            for t in range(np.uint64(count)):
                a = x[i, t]
                b = x[i + 1, t]
                c = x[i + 2, t]
                u = x[j, t]
                v = x[j + 1, t]
                w = x[j + 2, t]
                au += a * u
                av += a * v
                aw += a * w
                bu += b * u
                bv += b * v
                bw += b * w
                cu += c * u
                cv += c * v
                cw += c * w
            tile = (au, av, aw, bu, bv, bw, cu, cv, cw)
            for k in range(_TILE**2):
                total[np.uint64(i + k // _TILE), np.uint64(j + k % _TILE)] += tile[k]


@lean_kernel
def _divide_and_mirror(sums: NDArray, divisors: NDArray) -> None:
    """Divide the upper triangle of each of `sums`, and copy it below the diagonal."""
    size = np.uint64(sums.shape[1])
    for s in range(len(sums)):
        divisor = divisors[s]
        for i in range(size):
            for j in range(i):
                sums[s, i, j] = sums[s, j, i]
            for j in range(i, size):
                sums[s, i, j] /= divisor
