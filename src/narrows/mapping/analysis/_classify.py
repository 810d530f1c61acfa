"""From labels to classes: kernel ridge regressions, mixed by how well each predicts the labels."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from narrows.compute import chunks
from narrows.mapping.analysis._kernels import Features, GaussianKernel, SmoothedKernel
from narrows.mapping.analysis._smoothing import Smoother
from narrows.mapping.linalg import content_order, evenly

# The graph of neighbours has at most this many series.
_GRAPH_SERIES = 3_000
# The regressions are fitted on about this many labelled series,
_LABELLED_SERIES = 2_000
# among which a class has at least this many, if it can, and if the classes are not too many.
_LEAST_PER_CLASS = 5
# Kernels are compared only where this many labels can be predicted from others of their class.
_FEWEST_TO_COMPARE = 10
# The mix is drawn toward the smoothed kernel alone, by a ridge of this size.
_MIX_RIDGE = 1.0
# With this many labels a class, half of the smoothed kernel's share goes to the encodings' own.
_ENOUGH_PER_CLASS = 8
# The normal prior on the log of the softmax's sharpness, and the range that is searched.
_PRIOR_MEAN = np.log(7)
_PRIOR_DEVIATION = 0.5
_LOG_SHARPNESS_RANGE = (-3, 5)
# Series are classified this many at a time, to bound memory.
_SCORED_TOGETHER = 2_048

_Kernel = SmoothedKernel | GaussianKernel


class Classifier(NamedTuple):
    """Gives a class to any series, from the series and the labels that it was fitted on.

    Attributes
    ----------
    weights
        For each of `kernels`, (labelled, classes): its part in the log odds of each class.
    """

    kernels: list[_Kernel]
    weights: list[NDArray]

    @classmethod
    def fit(
        cls, features: Features, classes: NDArray, owners: NDArray, blocks: dict[str, NDArray]
    ) -> "Classifier":
        """Each series has one of `classes`, which count from 0, or else -1.

        Windows of one series share one of `owners`. For the fields of `Features` that are to get a
        kernel of their own, `blocks` numbers the columns that belong together.
        """
        order = content_order(features.projected)
        smoother = Smoother.fit(features.projected[evenly(order, _GRAPH_SERIES)])
        rows = fair_share(order, classes)
        labelled = features.take(rows)
        classes = classes[rows]
        owners = owners[rows]
        shares = _predictable(classes, owners)
        kernels: list[_Kernel] = [SmoothedKernel(smoother, smoother(labelled.projected))]
        if shares.sum() >= _FEWEST_TO_COMPARE:
            kernels += [GaussianKernel.fit(f, labelled, classes, b) for f, b in blocks.items()]

        count = classes.max() + 1
        targets = np.eye(count)[classes] - 1 / count
        fits = (_ridge(kernel(labelled), kernel.ridge, targets, owners) for kernel in kernels)
        weights, held_out = map(np.array, zip(*fits, strict=True))
        mix = _with_less_smoothing(_mix(held_out, targets, shares), shares.sum() / count)
        sharpness = _sharpness(np.tensordot(mix, held_out, 1), classes, shares)
        used = np.flatnonzero(mix)
        return cls([kernels[i] for i in used], [sharpness * mix[i] * weights[i] for i in used])

    def __call__(self, features: Features) -> tuple[NDArray, NDArray]:
        """The likeliest class of each series, and the chance that it is right."""
        count = len(features.encodings)
        best = np.empty(count, int)
        chance = np.empty(count)
        for part in chunks(np.ones(count), _SCORED_TOGETHER) if count else []:
            some = features.take(part)
            pairs = zip(self.kernels, self.weights, strict=True)
            chances = softmax(sum(kernel(some) @ weights for kernel, weights in pairs), axis=1)
            best[part] = chances.argmax(axis=1)
            chance[part] = chances.max(axis=1)
        return best, chance


def fair_share(order: NDArray, classes: NDArray) -> NDArray:
    """The labelled rows to learn from: of each class in proportion, at even steps of `order`."""
    sizes = np.bincount(classes[classes >= 0])
    least = min(_LEAST_PER_CLASS, _LABELLED_SERIES // len(sizes) + 1)
    quotas = np.maximum(np.rint(_LABELLED_SERIES * sizes / sizes.sum()).astype(int), least)
    ordered = classes[order]
    return np.hstack([evenly(order[ordered == one], quota) for one, quota in enumerate(quotas)])


def _predictable(classes: NDArray, owners: NDArray) -> NDArray:
    """Each row's share of its series, or 0 if that series is the only example of its class."""
    rows_of_owner = np.bincount(owners)[owners]
    return np.where(np.bincount(classes)[classes] > rows_of_owner, 1 / rows_of_owner, 0)


def _ridge(
    likeness: NDArray, ridge: float, targets: NDArray, owners: NDArray
) -> tuple[NDArray, NDArray]:
    """The regression's weights, and what it would predict for each series without that series."""
    inverse = np.linalg.inv(likeness + ridge * np.eye(len(likeness)))
    weights = inverse @ targets
    errors = weights / np.diag(inverse)[:, None]
    for owner in np.flatnonzero(np.bincount(owners) > 1):
        own = np.flatnonzero(owners == owner)
        errors[own] = np.linalg.solve(inverse[np.ix_(own, own)], weights[own])
    return weights, targets - errors


def _mix(held_out: NDArray, targets: NDArray, shares: NDArray) -> NDArray:
    """Shares of the regressions that best predict the labels (stacking; Breiman 1996).

    `held_out` is (regressions, labelled, classes).
    """
    count = len(held_out)
    first_alone = np.eye(count)[0]
    root = np.sqrt(shares)[:, None]
    design = np.hstack([(held_out * root).reshape(count, -1), _MIX_RIDGE**0.5 * np.eye(count)])
    wanted = np.r_[(targets * root).ravel(), _MIX_RIDGE**0.5 * first_alone]
    mix, _ = scipy.optimize.nnls(design.T, wanted)
    # Shares that add up to less than 1 stay so, which keeps a lucky fit from being confident.
    return mix / max(mix.sum(), 1) if count > 1 and mix.any() else first_alone


def _with_less_smoothing(mix: NDArray, labels_per_class: float) -> NDArray:
    """Move weight from the smoothed kernel to the next, the more labels there are.

    The map's first layer drew the fitted series toward their neighbours, so held-out labels among
    them flatter the smoothed kernel.
    """
    if len(mix) == 1:
        return mix
    moved = mix[0] / (1 + (_ENOUGH_PER_CLASS / labels_per_class) ** 2)
    return np.r_[mix[0] - moved, mix[1] + moved, mix[2:]]


def _sharpness(held_out: NDArray, classes: NDArray, shares: NDArray) -> float:
    """The sharpness of the softmax that best predicts each labelled series from the others."""

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * held_out, axis=1)
        prior = 0.5 * ((log_sharpness - _PRIOR_MEAN) / _PRIOR_DEVIATION) ** 2
        return prior - shares @ logs[np.arange(len(classes)), classes]

    best = scipy.optimize.minimize_scalar(loss, bounds=_LOG_SHARPNESS_RANGE, method="bounded")
    return float(np.exp(best.x))
