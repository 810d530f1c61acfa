"""Other ways to look at a series, each of which shows the reservoir what its values hide."""

import numpy as np
from numpy.typing import NDArray

from narrows.compute import lean_kernel
from narrows.data import owners
from narrows.mapping.series import SeriesBatch

#: Channels are correlated at these lags.
CROSS_LAGS = np.array([0, 1, 4])


def ranks(y: NDArray, offsets: NDArray) -> NDArray:
    """Each value's rank within its series, with ties averaged, scaled to unit variance."""
    # One vectorised sort serves every series: its number above the value's order-keeping bits.
    # Adding 0 turns -0 into 0.
    bits = (y + 0.0).astype(np.float32).view(np.int32)
    keys = (owners(offsets) << 32) + np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
    _, groups, ties = np.unique(keys, return_inverse=True, return_counts=True)
    twice_rank = (2 * np.cumsum(ties) - ties)[groups]
    twice_middle = np.repeat(offsets[:-1] + offsets[1:], np.diff(offsets))
    return _unit_power(twice_rank - twice_middle, offsets)


def changes(y: NDArray, offsets: NDArray) -> NDArray:
    """The signed square root of each step's change, in which small moves count beside jumps."""
    steps = np.diff(y, prepend=0.0)
    steps[offsets[:-1]] = 0
    return _unit_power(np.copysign(np.sqrt(np.abs(steps)), steps), offsets)


def _unit_power(y: NDArray, offsets: NDArray) -> NDArray:
    lengths = np.diff(offsets)
    power = np.add.reduceat(y * y, offsets[:-1]) / lengths
    return y * np.repeat(np.where(power > 0, power, 1) ** -0.5, lengths)


#: Each takes one channel (rows,) of a batch, and its offsets.
VIEWS = {"values": lambda y, _: y, "ranks": ranks, "changes": changes}


def cross_correlations(batch: SeriesBatch) -> list[NDArray]:
    """For each channel, how the others follow it, at once and soon after; (series, features)."""
    seen = (batch.weights > 0).astype(np.float64)
    products = np.empty((len(batch.offsets) - 1, len(CROSS_LAGS), len(seen), len(seen)))
    _lagged_products(batch.y * seen, seen, batch.offsets, products)
    return [
        np.delete(products[:, :, c], c, axis=2).reshape(len(products), -1) for c in range(len(seen))
    ]


@lean_kernel(fastmath={"contract", "reassoc"})
def _lagged_products(y: NDArray, seen: NDArray, offsets: NDArray, out: NDArray) -> None:
    """Fill `out` (series, lags, leading channel, following channel) with mean products."""
    for s, k, leader, follower in np.ndindex(out.shape):
        lag = np.uint64(CROSS_LAGS[k])
        total = 0.0
        count = 0.0
        for t in range(np.uint64(offsets[s]) + lag, np.uint64(offsets[s + 1])):
            total += y[leader, t - lag] * y[follower, t]
            count += seen[leader, t - lag] * seen[follower, t]
        out[s, k, leader, follower] = total / max(count, 1.0)
