"""Ordinal patterns (Bandt and Pompe 2002): how often three values come in each order."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel

PATTERN_LAGS = np.array([1, 2, 4, 8, 16])
# Three comparisons have 3³ codes, and a triple with a missing value gets this spare one.
_MISSING = 27


@inner_kernel(inline="always")
def _compare(a: float, b: float) -> int:
    return 2 if b > a else 0 if b < a else 1


@inner_kernel
def _code(a: float, b: float, c: float) -> int:
    """How the three pairs compare, as a number in base 3."""
    return 9 * _compare(a, b) + 3 * _compare(b, c) + _compare(a, c)


#: The ranks of the three values in each pattern, ties included.
PATTERNS = [p for p in product(range(3), repeat=3) if len(set(p)) == max(p) + 1]
_CODES = [np.dot([9, 3, 1], 1 + np.sign([b - a, c - b, c - a])) for a, b, c in PATTERNS]


def ordinal_patterns(y: NDArray, weights: NDArray, offsets: NDArray) -> NDArray:
    """The square root of each pattern's share at each lag; (series, lags × patterns)."""
    counts = np.zeros((len(offsets) - 1, len(PATTERN_LAGS), _MISSING + 1), np.int64)
    codes = np.empty(np.diff(offsets).max(), np.uint8)
    _count(y, weights, offsets, codes, counts)
    counts = counts[..., _CODES]
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return np.sqrt(shares).reshape(len(counts), -1)


@lean_kernel
def _count(y: NDArray, weights: NDArray, offsets: NDArray, codes: NDArray, counts: NDArray) -> None:
    """Fill `counts` (series, lags, codes). `codes` is scratch, as long as the longest series."""
    for s in range(len(counts)):
        first = np.uint64(offsets[s])
        length = offsets[s + 1] - offsets[s]
        for i in range(len(PATTERN_LAGS)):
            lag = np.uint64(min(PATTERN_LAGS[i], length // 3))
            triples = np.uint64(length) - lag - lag
            # Coding apart from counting lets the first loop vectorise.
            for t in range(triples):
                a = first + t
                b = a + lag
                c = b + lag
                code = _code(y[a], y[b], y[c])
                codes[t] = code if weights[a] * weights[b] * weights[c] > 0 else _MISSING
            for t in range(triples):
                counts[s, i, codes[t]] += 1
