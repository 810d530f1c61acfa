"""One pass of the reservoir over each series, which keeps only the products of its states."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel
from narrows.data import spans
from narrows.mapping.features._reservoir import Reservoir, advance

# Rows are multiplied this many at a time, so memory does not grow with a series' length. The
# padding after each column keeps columns from competing for the same lines of cache.
_BLOCK, _PADDING = 128, 8
# `_add_products` takes three columns by three.
_TILE = 3
# What is left of a row's weight when a distant target has to be made up.
_GUESSED_TARGET = 0.5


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
    size, lanes = net.width + len(horizons), len(y)
    tiled = -(-size // _TILE) * _TILE
    out = np.zeros((lanes, len(offsets) - 1, tiled, tiled))
    states = np.zeros((lanes, _BLOCK + 1, len(net.drive) + 1))
    roots, block = _row_roots(weights, offsets, horizons), np.zeros((tiled, _BLOCK + _PADDING))
    shifts = np.concatenate([-np.arange(net.lags), horizons])
    _accumulate(net, net.dense, y, roots, offsets, shifts, washout, states, block, out)
    out = out[..., :size, :size]
    counts = out[..., net.width - 1, net.width - 1].copy()
    out = np.where(np.tri(size, dtype=bool), out.swapaxes(2, 3), out)
    out /= np.where(counts > 0, counts, np.inf)[..., None, None]
    return out, counts


def _row_roots(weights: NDArray, offsets: NDArray, horizons: NDArray) -> NDArray:
    """The square root of the weight of each row; (channels, rows)."""
    seen = weights > 0
    known = np.ones_like(seen)
    for ahead in horizons:
        known[:, :-ahead] &= seen[:, ahead:]
    last = np.minimum(np.diff(offsets), horizons.max())
    known[:, spans(offsets[1:] - last, last)] = False
    roots = np.where(known, weights, _GUESSED_TARGET * weights)
    roots[:, :-1] *= seen[:, 1:]
    return roots


@lean_kernel
def _accumulate(
    net: Reservoir,
    dense: NDArray | None,
    y: NDArray,
    roots: NDArray,
    offsets: NDArray,
    shifts: NDArray,
    washout: int,
    states: NDArray,
    block: NDArray,
    out: NDArray,
) -> None:
    """Add the products of each series' rows to the upper triangles of `out`, block by block.

    Row 0 of `states` stays at rest. `shifts` are those of the delayed inputs, then of the targets.
    Lanes advance together, because one alone leaves the processor waiting.
    """
    units, lags, one = len(net.drive), net.lags, np.uint64(1)
    for s in range(len(offsets) - 1):
        first, last = offsets[s], offsets[s + 1] - 1
        # Early rows lack their delayed inputs, but a short series cannot spare them all.
        skipped = first + max(washout, min(lags, (last + 1 - first) // 3))
        for start in range(first, last, _BLOCK):
            count = min(_BLOCK, last - start)
            for t in range(count):
                for lane in range(len(y)):
                    before = states[lane, t if t or start == first else _BLOCK]
                    advance(net, dense, y[lane, start + t], before, states[lane, t + 1])
            for lane in range(len(y) if start + count > skipped else 0):
                root, own = block[units + lags], roots[lane % len(roots), start:]
                for t in range(np.uint64(count)):
                    root[t] = own[t] if np.int64(t) >= skipped - start else 0.0
                for i in range(np.uint64(units)):
                    for t in range(np.uint64(count)):
                        block[i, t] = root[t] * states[lane, t + one, i + one]
                for i in range(len(shifts)):
                    values, column = y[lane, first : last + 1], block[units + i + (i >= lags)]
                    _shifted(values, start - first + shifts[i], root, count, column)
                _add_products(block, count, out[lane, s])


@inner_kernel(inline="always")
def _shifted(y: NDArray, start: int, roots: NDArray, count: int, column: NDArray) -> None:
    """Fill a column with `y` from `start`, holding its first and last values outward."""
    if 0 <= start <= len(y) - count:
        for t in range(np.uint64(count)):
            column[t] = roots[t] * y[np.uint64(start) + t]
    else:
        row = 0
        while row < count:
            column[row], row = roots[row] * y[min(max(start + row, 0), len(y) - 1)], row + 1


@inner_kernel(fastmath={"contract", "reassoc"})
def _add_products(x: NDArray, count: int, total: NDArray) -> None:
    """Add ``x @ x.T``, over `count` columns, to the upper triangle of `total`.

    Nine sums at a time stay in registers. For so few rows, that is far faster than BLAS.
    """
    for i in range(0, len(x), _TILE):
        for j in range(i, len(x), _TILE):
            au = av = aw = bu = bv = bw = cu = cv = cw = 0.0
            for t in range(np.uint64(count)):
                a, b, c, u, v, w = (
                    x[i, t],
                    x[i + 1, t],
                    x[i + 2, t],
                    x[j, t],
                    x[j + 1, t],
                    x[j + 2, t],
                )
                au, av, aw = au + a * u, av + a * v, aw + a * w
                bu, bv, bw = bu + b * u, bv + b * v, bw + b * w
                cu, cv, cw = cu + c * u, cv + c * v, cw + c * w
            sums = au, av, aw, bu, bv, bw, cu, cv, cw
            for k in range(_TILE**2):
                total[np.uint64(i + k // _TILE), np.uint64(j + k % _TILE)] += sums[k]
