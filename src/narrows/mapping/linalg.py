"""Small pieces of linear algebra that several stages of the map share."""

import numpy as np
from numpy.typing import NDArray

#: Added to a length that is divided by, and that may be 0.
TINY = 1e-30


def generic_direction(size: int) -> NDArray:
    """A fixed vector with no pattern, to which no vector from data is likely to be orthogonal."""
    return np.cos(np.arange(size) ** 2)


def fixed_signs(axes: NDArray) -> NDArray:
    """Eigenvectors (..., size, vectors), with signs that do not depend on rounding."""
    projections = generic_direction(axes.shape[-2]) @ axes
    return np.where(projections[..., None, :] < 0, -axes, axes)


def content_order(x: NDArray) -> NDArray:
    """An order of the rows of `x` that depends on their values, and not on how they came."""
    return np.argsort(x @ generic_direction(x.shape[1]))


def evenly(rows: NDArray, most: int) -> NDArray:
    """At most `most` of `rows`, at even steps from the first to the last."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def unit_rows(x: NDArray) -> NDArray:
    return x / np.maximum(np.linalg.norm(x, axis=1, keepdims=True), TINY)
