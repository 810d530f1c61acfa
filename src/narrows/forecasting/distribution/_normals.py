"""Keyed random numbers, so that a series' paths are the same in any company, chunk or process."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, Ints

# The constants of the SplitMix64 hash.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)
# The bits of a hash that a double holds exactly, with room for a half.
_BITS = 52


def normals(keys: NDArray[np.uint64], *counters: Ints | int) -> Floats:
    """Standard normal draws that depend on `keys` and `counters` alone, all broadcast together."""
    for counter in counters:
        keys = keys + (np.atleast_1d(counter).astype(np.uint64) + 1) * _INCREMENT
        keys = (keys ^ (keys >> 30)) * _FIRST_FACTOR
        keys = (keys ^ (keys >> 27)) * _SECOND_FACTOR
        keys ^= keys >> 31
    return ndtri(((keys >> (64 - _BITS)) + 0.5) / 2.0**_BITS)
