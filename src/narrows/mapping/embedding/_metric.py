"""From blocks of features to one space in which distance means unlike behaviour."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh

from narrows.mapping.analysis import Overlap
from narrows.mapping.features import Block
from narrows.mapping.linalg import TINY, fixed_signs

# The axes are sought among this many principal components.
_SPAN = 320
# Those are found in this many rounds of subspace iteration.
_POWER_ROUNDS = 3
# This many axes are kept.
_COMPONENTS = 64
# Neighbours are found, and the axes fitted to them, this many times over.
_ROUNDS = 2
# A series' class is this many of its nearest.
_NEIGHBORS = 3
# Added to the total variance, which is divided out at first, in units of its mean.
_FIRST_RIDGE = 20.0
# The same, for the variance among neighbours, which is divided out in each round.
_RIDGE = 1.5
# No axis keeps more than this many times the mean variance, so that the weaker ones count.
_DAMPING = 30
# Added to the squared length that a projected series is divided by.
_SOFTNESS = 0.3
# A feature's spread is raised by this share of its block's mean, so that none is magnified much.
_SHARED_SPREAD = 0.1
# Features have no units, and differences smaller than this are not worth magnifying.
_LEAST_SPREAD = 1e-3


class BlockScaler(NamedTuple):
    """Gives each block of features an equal say, and no outlier too much of it.

    Attributes
    ----------
    centre, scale : (features,)
        They put the median series of each block at distance 1 from its centre.
    sizes : (blocks,)
        The features in each block.
    gains : (blocks,)
        They give each block the same variance, once distance r has become asinh(r).
    """

    centre: NDArray
    scale: NDArray
    sizes: NDArray
    gains: NDArray

    @classmethod
    def fit(cls, features: NDArray, blocks: Sequence[Block]) -> "BlockScaler":
        """From `features` (series, features).

        The blocks about timing, if there are any, together weigh as much as all the others.
        """
        sizes = np.array([block.size for block in blocks])
        timed = np.array([block.timed for block in blocks])
        centre = np.median(features, axis=0)
        parts = np.split(features - centre, np.cumsum(sizes)[:-1], axis=1)
        scales = []
        for block, part in zip(blocks, parts, strict=True):
            spread = np.ones(block.size) if block.one_unit else part.std(axis=0)
            spread = spread + _SHARED_SPREAD * spread.mean() + _LEAST_SPREAD
            radius = np.median(np.linalg.norm(part / spread, axis=1))
            scales.append(spread * (radius + _LEAST_SPREAD))
        self = cls(centre, np.concatenate(scales), sizes, np.ones(len(sizes)))
        variances = self._block_sums(self(features).var(axis=0))
        blocks_in_group = np.where(timed, timed.sum(), (~timed).sum())
        sharers = blocks_in_group * len(np.unique(timed))
        return self._replace(gains=((variances + _LEAST_SPREAD) * sharers) ** -0.5)

    def __call__(self, features: NDArray) -> NDArray:
        # A feature that is NaN, as a profile is without dates, says nothing.
        x = (features - self.centre) / self.scale
        x[np.isnan(x)] = 0
        radius = np.sqrt(self._block_sums(x * x)) + TINY
        return x * np.repeat(self.gains * np.arcsinh(radius) / radius, self.sizes, axis=1)

    def inverse(self, scaled: NDArray) -> NDArray:
        """The features that give `scaled`."""
        x = scaled / np.repeat(self.gains, self.sizes)
        radius = np.sqrt(self._block_sums(x * x)) + TINY
        stretch = np.repeat(np.sinh(radius) / radius, self.sizes, axis=1)
        return self.centre + self.scale * x * stretch

    def _block_sums(self, x: NDArray) -> NDArray:
        return np.add.reduceat(x, np.cumsum(self.sizes) - self.sizes, axis=-1)


class Projection(NamedTuple):
    """The encoder's fixed first layer: ``x = (input - centre) @ axes``, over √(softness + |x|²).

    The axes are those along which series differ most, relative to how neighbours do: linear
    discriminant analysis, with each series' neighbours for its class. The division compares series
    by the direction in which they depart from the average one.
    """

    centre: NDArray
    axes: NDArray

    @classmethod
    def fit(cls, encodings: NDArray, overlap: Overlap) -> "Projection":
        """From `encodings` (series, features)."""
        centre = encodings.mean(axis=0, dtype=np.float64)
        x = encodings - centre
        size = min(len(x), _SPAN)
        span = _principal_span(x, size) if x.shape[1] > size else np.eye(x.shape[1])
        x = x @ span
        total = x.T @ x / len(x)
        axes = _discriminants(total, total, _FIRST_RIDGE)
        for _ in range(_ROUNDS):
            seen = cls(np.zeros(len(axes)), axes)(x).astype(np.float32)
            moves = x[:, None] - x[overlap.neighbors(seen, _NEIGHBORS)[0]]
            moves = moves.reshape(-1, x.shape[1])
            axes = _discriminants(total, moves.T @ moves / len(moves), _RIDGE)
        return cls(centre, span @ axes)

    def __call__(self, encodings: NDArray) -> NDArray:
        """Columns past those that were fitted, which are a folded curve's traits, pass through."""
        x = (encodings[:, : len(self.centre)] - self.centre) @ self.axes
        x /= np.sqrt(_SOFTNESS + np.sum(x * x, axis=1, keepdims=True))
        return np.hstack([x, encodings[:, len(self.centre) :]])


def _principal_span(x: NDArray, size: int) -> NDArray:
    """Orthonormal columns that about span the strongest components: subspace iteration."""
    sketch = np.random.default_rng(0).standard_normal((len(x), size))
    for _ in range(_POWER_ROUNDS):
        span = np.linalg.qr(x.T @ sketch)[0]
        sketch = x @ span
    return span


def _discriminants(total: NDArray, within: NDArray, ridge: float) -> NDArray:
    """The axes with the most `total` variance for their variance `within`; together they have 1."""
    size = len(total)
    floor = ridge * np.trace(within) / size + _LEAST_SPREAD**2
    power, axes = eigh(total, within + floor * np.eye(size))
    power = power[-_COMPONENTS:]
    axes = fixed_signs(axes[:, -_COMPONENTS:])
    damping = 1 + np.maximum(power, 0) / (_DAMPING * power.mean() + _LEAST_SPREAD)
    return axes / np.sqrt(damping * (np.sum(power / damping) + _LEAST_SPREAD))
