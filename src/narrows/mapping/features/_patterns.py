"""Ordinal patterns (Bandt and Pompe 2002): how often three values come in each order."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel

PATTERN_LAGS = np.array([1, 2, 4, 8, 16])


@inner_kernel
def _code(a: float, b: float, c: float) -> int:
    return 13 + 9 * ((b > a) - (b < a)) + 3 * ((c > b) - (c < b)) + (c > a) - (c < a)


#: The ranks of the three values in each pattern, ties included.
PATTERNS = [p for p in product(range(3), repeat=3) if len(set(p)) == max(p) + 1]
_CODES = [_code.py_func(*pattern) for pattern in PATTERNS]


def ordinal_patterns(y: NDArray, weights: NDArray, offsets: NDArray) -> NDArray:
    """The square root of each pattern's share at each lag; (series, lags × patterns)."""
    counts = np.zeros((len(offsets) - 1, len(PATTERN_LAGS), 28), np.int64)
    _count(y, weights, offsets, np.empty(np.diff(offsets).max(), np.uint8), counts)
    counts = counts[..., _CODES]
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return np.sqrt(shares).reshape(len(counts), -1)


@lean_kernel
def _count(y: NDArray, weights: NDArray, offsets: NDArray, codes: NDArray, counts: NDArray) -> None:
    """Triples with a missing value go to a spare count, past the 27 codes."""
    for s in range(len(counts)):
        first, length = np.uint64(offsets[s]), offsets[s + 1] - offsets[s]
        for i in range(len(PATTERN_LAGS)):
            lag = np.uint64(min(PATTERN_LAGS[i], length // 3))
            triples = np.uint64(length) - lag - lag
            # Coding apart from counting lets the first loop vectorise.
            for t in range(triples):
                a, b, c = first + t, first + t + lag, first + t + lag + lag
                code = _code(y[a], y[b], y[c])
                codes[t] = code if weights[a] * weights[b] * weights[c] > 0 else 27
            for t in range(triples):
                counts[s, i, codes[t]] += 1
