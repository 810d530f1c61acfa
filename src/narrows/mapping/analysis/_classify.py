"""Spreading a few labels: smooth the series over their neighbours, then fit a kernel ridge."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from narrows.compute import chunks
from narrows.mapping.analysis._neighbors import NO_POSITION, Overlap, nearest, rank_weights
from narrows.mapping.linalg import content_order, evenly, unit_rows

# The graph has at most this many series.
_GRAPH_SERIES = 3_000
# Each is linked to this many neighbours,
_NEIGHBORS = 6
# or in a small graph to one for every so many series.
_SERIES_PER_NEIGHBOR = 8
# Smoothing takes this many passes.
_PASSES = 3
# Each replaces this share of a series by the mean of its neighbours.
_SMOOTHING = 0.75
# The ridge regression is fitted on about this many labelled series,
_LABELLED_SERIES = 1_500
# among which a class has at least this many, if it can.
_LEAST_PER_CLASS = 5
# Added to the diagonal of the kernel matrix, which is 1.
_RIDGE = 0.4
# The kernel's linear part carries a label far.
_LINEAR_SHARE = 0.7
# Its local part keeps close classes apart,
_LOCAL_SHARE = 0.3
# and falls this quickly with the cosine.
_LOCAL_DECAY = 3
# The normal prior on the log of the softmax's sharpness, and the range that is searched.
_PRIOR_MEAN = np.log(7)
_PRIOR_DEVIATION = 0.5
_LOG_SHARPNESS_RANGE = (-3, 5)
# Series are classified this many at a time, to bound memory.
_SCORED_TOGETHER = 2_048


class Classifier(NamedTuple):
    """Gives a class to any series, from the graph and the labels that it was fitted on.

    Attributes
    ----------
    nodes, smooth
        The series of the graph, before and after smoothing.
    known, weights
        The labelled series after smoothing, and the weights that give the log odds of each class.
    """

    nodes: NDArray
    smooth: NDArray
    known: NDArray
    weights: NDArray

    @classmethod
    def fit(cls, x: NDArray, classes: NDArray, owners: NDArray) -> "Classifier":
        """Of `x` (series, features), each has one of `classes`, which count from 0, or else -1.

        Windows of one series share one of `owners`.
        """
        order = content_order(x)
        nodes = x[evenly(order, _GRAPH_SERIES)].astype(np.float32)
        links = Overlap.none(len(nodes)).graph(nodes, _neighbors(nodes))
        graph = links + links.T
        smooth = nodes
        for _ in range(_PASSES):
            around = graph @ smooth / graph.sum(axis=1)[:, None]
            smooth = _SMOOTHING * around + (1 - _SMOOTHING) * nodes
        count = classes.max() + 1
        rows = np.hstack(
            [evenly(order[classes[order] == c], _quota(classes, c)) for c in range(count)]
        )
        known = _smoothed(x[rows], nodes, smooth)
        inverse = np.linalg.inv(_kernel(known, known) + _RIDGE * np.eye(len(rows)))
        weights = inverse @ (np.eye(count)[classes[rows]] - 1 / count)
        sharpness = _calibrate(inverse, weights, classes[rows], owners[rows])
        return cls(nodes, smooth, known, sharpness * weights)

    def __call__(self, x: NDArray) -> tuple[NDArray, NDArray]:
        """The likeliest class of each row, and the chance that it is right."""
        best = np.empty(len(x), int)
        chance = np.empty(len(x))
        for part in chunks(np.ones(len(x)), _SCORED_TOGETHER) if len(x) else []:
            likeness = _kernel(_smoothed(x[part], self.nodes, self.smooth), self.known)
            chances = softmax(likeness @ self.weights, axis=1)
            best[part] = chances.argmax(axis=1)
            chance[part] = chances.max(axis=1)
        return best, chance


def _quota(classes: NDArray, one: int) -> int:
    in_proportion = _LABELLED_SERIES * np.sum(classes == one) / np.sum(classes >= 0)
    return max(round(in_proportion), _LEAST_PER_CLASS)


def _neighbors(nodes: NDArray) -> int:
    return int(np.clip(len(nodes) // _SERIES_PER_NEIGHBOR, 1, _NEIGHBORS))


def _smoothed(x: NDArray, nodes: NDArray, smooth: NDArray) -> NDArray:
    """Unit vectors, each pulled toward the smoothed vectors of its nearest nodes."""
    k = _neighbors(nodes)
    positions = np.arange(len(nodes))
    rows = nearest(x.astype(np.float32), nodes, k, positions, np.full(len(x), NO_POSITION))[0]
    return unit_rows(_SMOOTHING * (rank_weights(k) @ smooth[rows]) + (1 - _SMOOTHING) * x)


def _kernel(x: NDArray, known: NDArray) -> NDArray:
    cosines = x @ known.T
    return _LINEAR_SHARE * cosines + _LOCAL_SHARE * np.exp(_LOCAL_DECAY * (cosines - 1))


def _calibrate(inverse: NDArray, weights: NDArray, classes: NDArray, owners: NDArray) -> float:
    """The sharpness of the softmax that best predicts each labelled series from the others."""
    count = weights.shape[1]
    scores = np.eye(count)[classes] - 1 / count
    shares = np.zeros(len(classes))
    for owner in np.unique(owners):
        own = np.flatnonzero(owners == owner)
        scores[own] -= np.linalg.solve(inverse[np.ix_(own, own)], weights[own])
        # The only example of a class cannot be predicted.
        if np.sum(classes == classes[own[0]]) > len(own):
            shares[own] = 1 / len(own)

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * scores, axis=1)
        prior = 0.5 * ((log_sharpness - _PRIOR_MEAN) / _PRIOR_DEVIATION) ** 2
        return prior - shares @ logs[np.arange(len(classes)), classes]

    best = scipy.optimize.minimize_scalar(loss, bounds=_LOG_SHARPNESS_RANGE, method="bounded")
    return float(np.exp(best.x))
