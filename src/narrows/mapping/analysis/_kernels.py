"""How alike a series is to each labelled one, in the three ways that the classifier weighs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis._smoothing import Smoother
from narrows.mapping.linalg import TINY

# Between smoothed series, the kernel's linear part carries a label far.
_LINEAR_SHARE = 0.7
# Its local part keeps close classes apart,
_LOCAL_SHARE = 0.3
# and falls this quickly with the cosine.
_LOCAL_DECAY = 3
# Added to each block's variance within classes, in units of the mean one.
_SHARED_VARIANCE = 0.01


class Features(NamedTuple):
    """What is known of some series, each as (series, columns).

    Attributes
    ----------
    projected
        What the map's encoder reads of the encodings.
    shapes
        Each channel from start to end, whether or not the map compares that. A map from a file
        before format 3 has no columns here.
    """

    projected: NDArray
    encodings: NDArray
    shapes: NDArray

    def take(self, rows: NDArray | slice) -> "Features":
        return Features(*(table[rows] for table in self))


class SmoothedKernel(NamedTuple):
    """Likeness after smoothing over neighbours, which gets the most from a few labels."""

    smoother: Smoother
    known: NDArray
    ridge: float = 0.4

    def __call__(self, features: Features) -> NDArray:
        cosines = self.smoother(features.projected) @ self.known.T
        return _LINEAR_SHARE * cosines + _LOCAL_SHARE * np.exp(_LOCAL_DECAY * (cosines - 1))


class GaussianKernel(NamedTuple):
    """Likeness in one `field` of `Features`, which follows fine boundaries given many labels.

    Attributes
    ----------
    centre, gains : (columns,)
        They put two labelled series at a mean squared distance of 1.
    known : (labelled, columns)
        After that scaling.
    """

    field: str
    centre: NDArray
    gains: NDArray
    known: NDArray
    ridge: float = 0.03

    @classmethod
    def fit(
        cls, field: str, labelled: Features, classes: NDArray, blocks: NDArray
    ) -> "GaussianKernel":
        """`blocks` numbers the columns. A block counts by how well it tells the classes apart."""
        x = getattr(labelled, field).astype(np.float32)
        centre = x.mean(axis=0)
        gains = np.sqrt(_relevance(x - centre, classes, blocks))[blocks]
        gains = (gains / np.sqrt(2 * x.var(axis=0) @ gains**2 + TINY)).astype(np.float32)
        return cls(field, centre, gains, (x - centre) * gains)

    def __call__(self, features: Features) -> NDArray:
        x = (getattr(features, self.field) - self.centre) * self.gains
        squares = np.sum(x * x, axis=1)[:, None] + np.sum(self.known * self.known, axis=1)
        return np.exp(-np.maximum(squares - 2 * x @ self.known.T, 0))


def _relevance(centred: NDArray, classes: NDArray, blocks: NDArray) -> NDArray:
    """Each block's F ratio, of variance between classes to that within; at least chance's 1."""
    sizes = np.bincount(classes)
    sums = np.zeros((len(sizes), centred.shape[1]))
    np.add.at(sums, classes, centred)
    between = np.bincount(blocks, np.sum(sums**2 / sizes[:, None], axis=0))
    within = np.bincount(blocks, np.sum((centred - sums[classes] / sizes[classes, None]) ** 2, 0))
    freedom = (len(classes) - len(sizes)) / (len(sizes) - 1)
    # A block that is constant within each class would otherwise silence all the others.
    ratio = freedom * between / (within + _SHARED_VARIANCE * within.mean() + TINY)
    return np.maximum(ratio, 1)
