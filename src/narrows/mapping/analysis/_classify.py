"""Spreading a few labels: smooth the series over their neighbours, then fit a kernel ridge."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from narrows.compute import chunks
from narrows.mapping.analysis._neighbors import (
    NO_POSITION,
    Overlap,
    nearest,
    rank_weights,
    unit_rows,
)

# The graph has at most this many series, and the ridge about this many labelled ones.
_GRAPH_SERIES, _LABELLED_SERIES = 3_000, 1_500
# Each pass replaces this share of a series by the mean of so many neighbours.
_PASSES, _SMOOTHING, _NEIGHBORS = 3, 0.75, 6
_RIDGE = 0.4
# The belief in log(sharpness) before any label is seen: its mean and standard deviation.
_USUAL_SHARPNESS, _SHARPNESS_DOUBT = np.log(7), 0.5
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
        """`classes` counts from 0, or is -1. Windows of one series share one of `owners`."""
        order = np.argsort(x @ np.cos(np.arange(x.shape[1]) ** 2))  # Whatever order they came in.
        nodes = smooth = x[_evenly(order, _GRAPH_SERIES)].astype(np.float32)
        links = Overlap.none(len(nodes)).graph(nodes, _neighbors(nodes))
        graph = links + links.T
        for _ in range(_PASSES):
            around = graph @ smooth / graph.sum(axis=1)[:, None]
            smooth = _SMOOTHING * around + (1 - _SMOOTHING) * nodes
        count = classes.max() + 1
        rows = np.hstack(
            [_evenly(order[classes[order] == c], _quota(classes, c)) for c in range(count)]
        )
        known = _smoothed(x[rows], nodes, smooth)
        inverse = np.linalg.inv(_kernel(known, known) + _RIDGE * np.eye(len(rows)))
        weights = inverse @ (np.eye(count)[classes[rows]] - 1 / count)
        sharpness = _calibrate(inverse, weights, classes[rows], owners[rows])
        return cls(nodes, smooth, known, sharpness * weights)

    def __call__(self, x: NDArray) -> tuple[NDArray, NDArray]:
        """The likeliest class of each row, and the chance that it is right."""
        best, chance = np.empty(len(x), int), np.empty(len(x))
        for part in chunks(np.ones(len(x)), _SCORED_TOGETHER) if len(x) else []:
            likeness = _kernel(_smoothed(x[part], self.nodes, self.smooth), self.known)
            chances = softmax(likeness @ self.weights, axis=1)
            best[part], chance[part] = chances.argmax(axis=1), chances.max(axis=1)
        return best, chance


def _quota(classes: NDArray, one: int) -> int:
    return max(round(_LABELLED_SERIES * np.sum(classes == one) / np.sum(classes >= 0)), 5)


def _evenly(rows: NDArray, most: int) -> NDArray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def _neighbors(nodes: NDArray) -> int:
    return int(np.clip(len(nodes) // 8, 1, _NEIGHBORS))


def _smoothed(x: NDArray, nodes: NDArray, smooth: NDArray) -> NDArray:
    """Unit vectors, each pulled toward the smoothed vectors of its nearest nodes."""
    k, positions = _neighbors(nodes), np.arange(len(nodes))
    rows = nearest(x.astype(np.float32), nodes, k, positions, np.full(len(x), NO_POSITION))[0]
    return unit_rows(_SMOOTHING * (rank_weights(k) @ smooth[rows]) + (1 - _SMOOTHING) * x)


def _kernel(x: NDArray, known: NDArray) -> NDArray:
    """A linear part carries a label far, and a local one keeps close classes apart."""
    cosines = x @ known.T
    return 0.7 * cosines + 0.3 * np.exp(3 * (cosines - 1))


def _calibrate(inverse: NDArray, weights: NDArray, classes: NDArray, owners: NDArray) -> float:
    """The sharpness of the softmax that best predicts each labelled series from the others."""
    count = weights.shape[1]
    scores, shares = np.eye(count)[classes] - 1 / count, np.zeros(len(classes))
    for owner in np.unique(owners):
        own = np.flatnonzero(owners == owner)
        scores[own] -= np.linalg.solve(inverse[np.ix_(own, own)], weights[own])
        # The only example of a class cannot be predicted.
        shares[own] = (np.sum(classes == classes[own[0]]) > len(own)) / len(own)

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(np.exp(log_sharpness) * scores, axis=1)
        prior = 0.5 * ((log_sharpness - _USUAL_SHARPNESS) / _SHARPNESS_DOUBT) ** 2
        return prior - shares @ logs[np.arange(len(classes)), classes]

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))
