"""Index arithmetic on series stored end to end."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


def offsets_of(lengths: NDArray[np.integer]) -> Ints:
    """Where each series starts, then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def owners(offsets: Ints) -> Ints:
    """The series of each row."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges ``starts[i] : starts[i] + lengths[i]``, joined."""
    offsets = offsets_of(lengths)
    rows = np.repeat(starts - offsets[:-1], lengths)
    rows += np.arange(offsets[-1])
    return rows


def within(offsets: Ints) -> NDArray[np.bool_]:
    """For each pair of adjacent rows, whether both are of one series. No series is empty."""
    mask = np.ones(offsets[-1] - 1, dtype=bool)
    mask[offsets[1:-1] - 1] = False
    return mask


def stable_order(keys: Ints) -> Ints:
    """The stable argsort of keys from 0 up.

    NumPy sorts values several times faster than it finds their order, so where there is room,
    each row's number rides in its key's low bits.
    """
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys.astype(np.int64) << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
