"""A mixture of two forecasts, as one set of knots."""

import numpy as np
from scipy.special import ndtr, ndtri

from narrows.forecasting._arrays import Floats
from narrows.forecasting.distribution._knots import PROBABILITIES, score_of, value_at
from narrows.forecasting.distribution._marginal import Marginals

# A part with less weight than this is left out. The knots could not show it, but it could still
# move the outermost one, and so the mean, without limit.
_LEAST_WEIGHT = 0.02
# The mixture's distribution function is found at these scores of each part.
_TRIED_SCORES = np.linspace(-3.5, 3.5, 29)
# Probabilities are held this far from 0 and 1, and distances above this, so that all is finite.
_TINY = 1e-12


def mixture(first: Marginals, second: Marginals, weight: Floats) -> Marginals:
    """`second` with probability `weight` (queries,), and otherwise `first`. They share bounds."""
    weight = np.where(weight < _LEAST_WEIGHT, 0, np.where(weight > 1 - _LEAST_WEIGHT, 1, weight))
    zero = (1 - weight) * first.zero + weight * second.zero
    share = weight * (1 - second.zero) / (1 - zero)
    knots = np.where(share[:, None] < 0.5, first.knots, second.knots)
    mixed = (share > 0) & (share < 1)
    if mixed.any():
        knots[mixed] = _quantiles(first.knots[mixed], second.knots[mixed], share[mixed, None])
    return first._replace(knots=knots, zero=zero)


def _quantiles(first: Floats, second: Floats, share: Floats) -> Floats:
    """Invert (1 − share) F + share G, by lines in the normal score between the tried values."""
    tried = [value_at(knots, _TRIED_SCORES[None]) for knots in (first, second)]
    values = np.sort(np.hstack(tried), axis=1)

    def probabilities(knots: Floats) -> Floats:
        scores = score_of(knots.repeat(values.shape[1], axis=0), values.ravel())
        return ndtr(scores).reshape(values.shape)

    reached = (1 - share) * probabilities(first) + share * probabilities(second)
    scores = ndtri(reached.clip(_TINY, 1 - _TINY))
    below = (reached[:, None] < PROBABILITIES[:, None]).sum(axis=2)
    left = (below - 1).clip(0, values.shape[1] - 2)
    low_score, high_score = (np.take_along_axis(scores, left + k, 1) for k in (0, 1))
    low, high = (np.take_along_axis(values, left + k, 1) for k in (0, 1))
    way = (ndtri(PROBABILITIES) - low_score) / np.maximum(high_score - low_score, _TINY)
    return low + way.clip(0, 1) * (high - low)
