"""The distribution of one value, from its knots."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, kernel

# A distribution is its quantiles at these probabilities, joined by lines in the normal score.
PROBABILITIES = np.array([0.005, 0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975, 0.995])
SCORES = ndtri(PROBABILITIES)
MEDIAN = len(SCORES) // 2

_EVEN_SCORES = ndtri((np.arange(200) + 0.5) / 200)


def value_at(knots: Floats, scores: Floats) -> Floats:
    """The values (queries, k) at normal `scores` (queries or 1, k), given knots (queries, 11)."""
    return _interpolate(np.ascontiguousarray(knots), np.ascontiguousarray(scores))


@kernel
def _interpolate(knots: Floats, scores: Floats) -> Floats:
    values = np.empty((len(knots), scores.shape[1]))
    for i in range(len(knots)):
        for j, score in enumerate(scores[min(i, len(scores) - 1)]):
            left = 0
            for k in range(1, len(SCORES) - 1):
                left += score > SCORES[k]
            share = (score - SCORES[left]) / (SCORES[left + 1] - SCORES[left])
            values[i, j] = knots[i, left] + share * (knots[i, left + 1] - knots[i, left])
    return values


def score_of(knots: Floats, values: Floats) -> Floats:
    """The normal score of each value: the inverse of `value_at`, and 0 on a point mass."""
    left = np.clip((knots < values[:, None]).sum(axis=1) - 1, 0, len(SCORES) - 2)
    low, high = (knots[np.arange(len(knots)), left + side] for side in (0, 1))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        scores = SCORES[left] + (values - low) / (high - low) * np.diff(SCORES)[left]
    return np.where(values == knots[:, MEDIAN], 0, scores)


def mean_of(knots: Floats, floors: Floats) -> Floats:
    return np.maximum(value_at(knots, _EVEN_SCORES[None]), floors[:, None]).mean(axis=1)


def widen(knots: Floats, factors: Floats) -> Floats:
    """Multiply each knot's distance from the median, keeping the knots in order."""
    median = knots[:, MEDIAN, None]
    return np.sort(median + (knots - median) * factors, axis=1)


def pinball(errors: Any, probabilities: Any) -> Any:
    """Twice the pinball loss of truth − quantile, in NumPy or in JAX."""
    return abs(errors) + (2 * probabilities - 1) * errors
