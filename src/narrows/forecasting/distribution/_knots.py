"""A distribution as its knots: quantiles, joined by straight lines in the normal score."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, kernel

#: The probability of each knot, its normal score, and the place of the median among them.
PROBABILITIES = np.array([0.005, 0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975, 0.995])
SCORES = ndtri(PROBABILITIES)
MEDIAN = len(SCORES) // 2
#: The highest that a probability may be where its complement is needed.
NEARLY_ONE = 1 - 1e-9

# From this chance of zero on, a factor acts on that chance in full.
_COMMON_ZEROS = 0.5


def value_at(knots: Floats, scores: Floats) -> Floats:
    """The values (queries, k) at normal `scores` (queries or 1, k), given knots (queries, 11)."""
    return _interpolate(np.ascontiguousarray(knots), np.ascontiguousarray(scores))


@kernel
def _interpolate(knots: Floats, scores: Floats) -> Floats:
    values = np.empty((len(knots), scores.shape[1]))
    for i in range(len(knots)):
        own_scores = scores[i if len(scores) > 1 else 0]
        for j, score in enumerate(own_scores):
            # Scores are random, so to count the knots below is quicker than to branch on each.
            left = 0
            for k in range(1, len(SCORES) - 1):
                left += score > SCORES[k]
            share = (score - SCORES[left]) / (SCORES[left + 1] - SCORES[left])
            values[i, j] = knots[i, left] + share * (knots[i, left + 1] - knots[i, left])
    return values


def score_of(knots: Floats, values: Floats) -> Floats:
    """The normal score of each value: the inverse of `value_at`, and 0 on a point mass."""
    left = np.clip((knots < values[:, None]).sum(axis=1) - 1, 0, len(SCORES) - 2)
    queries = np.arange(len(knots))
    low = knots[queries, left]
    high = knots[queries, left + 1]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        scores = SCORES[left] + (values - low) / (high - low) * np.diff(SCORES)[left]
    return np.where(values == knots[:, MEDIAN], 0, scores)


def multiplied(knots: Floats, zero: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """The knots and the chance of zero of forecasts whose means are `factors` times as large.

    Where zeros are common, a factor changes the chance of a sale as it would a Poisson count's,
    and the size of a sale takes the rest:

        zero′ = zero ^ (factor ^ min(2 × zero, 1))
    """
    rate_factors = factors ** np.minimum(zero / _COMMON_ZEROS, 1)
    new_zero = np.minimum(zero**rate_factors, NEARLY_ONE)
    size_factors = factors * (1 - zero) / (1 - new_zero)
    return knots * size_factors[:, None], new_zero


def widen(knots: Floats, factors: Floats) -> Floats:
    """Multiply each knot's distance from the median, keeping the knots in order."""
    median = knots[:, MEDIAN, None]
    return np.sort(median + (knots - median) * factors, axis=1)


def pinball(errors: Any, probabilities: Any) -> Any:
    """Twice the pinball loss of truth − quantile, in NumPy or in JAX."""
    return abs(errors) + (2 * probabilities - 1) * errors
