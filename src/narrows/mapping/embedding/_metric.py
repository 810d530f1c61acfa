"""From blocks of features to one space in which distance means unlike behaviour."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

_COMPONENTS = 64
_SOFTNESS = 0.3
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
    def fit(cls, features: NDArray, layout: list[tuple[int, bool]]) -> "BlockScaler":
        """`layout` is each block's size, and whether it is whitened; if not, it is standardised."""
        sizes, whitened = zip(*layout, strict=True)
        centre, scales = np.median(features, axis=0), []
        blocks = np.split(features - centre, np.cumsum(sizes)[:-1], axis=1)
        for i, block in enumerate(blocks):
            spread = np.ones(block.shape[1]) if whitened[i] else block.std(axis=0)
            spread = spread + 0.1 * spread.mean() + _LEAST_SPREAD
            radius = np.median(np.linalg.norm(block / spread, axis=1))
            scales.append(spread * (radius + _LEAST_SPREAD))
        self = cls(centre, np.concatenate(scales), np.array(sizes), np.ones(len(sizes)))
        variances = self._block_sums(self(features).var(axis=0))
        return self._replace(gains=((variances + _LEAST_SPREAD) * len(sizes)) ** -0.5)

    def __call__(self, features: NDArray) -> NDArray:
        x = (features - self.centre) / self.scale
        radius = np.sqrt(self._block_sums(x * x)) + 1e-30
        return x * np.repeat(self.gains * np.arcsinh(radius) / radius, self.sizes, axis=1)

    def _block_sums(self, x: NDArray) -> NDArray:
        return np.add.reduceat(x, np.cumsum(self.sizes) - self.sizes, axis=-1)


class Projection(NamedTuple):
    """The encoder's fixed first layer: ``x = (input - centre) @ axes``, over √(softness + |x|²).

    The axes are principal components, with the strongest damped so that the rest are heard. The
    division compares series by the direction in which they depart from the average one.
    """

    centre: NDArray
    axes: NDArray

    @classmethod
    def fit(cls, encodings: NDArray) -> "Projection":
        centre = encodings.mean(axis=0, dtype=np.float64)
        x = encodings - centre
        _, roots, axes = randomized_svd(x, min(_COMPONENTS, *x.shape), n_iter=2, random_state=0)
        power = roots**2 / len(x)
        damping = power + 4 * power.mean() + _LEAST_SPREAD**2
        return cls(centre, axes.T / np.sqrt(damping * (np.sum(power / damping) + _LEAST_SPREAD)))

    def __call__(self, encodings: NDArray) -> NDArray:
        """Columns past those that were fitted, which are a folded curve's traits, pass through."""
        x = (encodings[:, : len(self.centre)] - self.centre) @ self.axes
        x /= np.sqrt(_SOFTNESS + np.sum(x * x, axis=1, keepdims=True))
        return np.hstack([x, encodings[:, len(self.centre) :]])
