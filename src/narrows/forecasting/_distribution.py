"""Forecast distributions: a marginal from its knots, and the dependence between marginals."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.special import ndtri

from narrows.forecasting._network import MEDIAN, SCORES
from narrows.forecasting._tape import Floats, Ints, kernel

_EVEN_SCORES = ndtri((np.arange(200) + 0.5) / 200)

KERNELS = 10
# The dependence between leads until data say otherwise: mostly a random walk, partly noise.
DEFAULT_COPULA = np.array([0.4, 0, 0.6, *[0] * (KERNELS - 3)])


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


def kernels(leads: Ints, season: int) -> Floats:
    """Correlation matrices (kernels, leads, leads), of which the errors' is a weighted mean.

    In order: noise, a lasting shift, a random walk, a slower and a faster one, three exponential
    decays, and an error that recurs each season, exactly or smoothly.
    """
    apart = np.abs(leads[:, None] - leads)
    ratio = np.minimum.outer(leads, leads) / np.maximum.outer(leads, leads)
    walks = [ratio**power for power in (0, 0.5, 0.15, 1.5)]
    decays = [np.exp(-apart / length) for length in (2, 6, 24)]
    seasonal = [apart % season == 0, np.exp(-8 * np.sin(np.pi * apart / season) ** 2)]
    return np.array([apart == 0, *walks, *decays, *seasonal], dtype=np.float64)


def lead_factor(copula: Floats, season: int, leads: int) -> Floats:
    """The Cholesky factor of the correlation between the first `leads` normal scores."""
    correlation = np.tensordot(copula, kernels(np.arange(1, leads + 1), season), 1)
    return cholesky(correlation * (1 - 1e-6) + 1e-6 * np.eye(leads), lower=True)


def normals(keys: NDArray[np.uint64], *counters: Ints | int) -> Floats:
    """Standard normal draws that depend on `keys` and `counters` alone, all broadcast together.

    So a series' paths are the same in any company, chunk or process. The hash is SplitMix64.
    """
    for counter in counters:
        keys = keys + (np.atleast_1d(counter).astype(np.uint64) + 1) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            keys = (keys ^ (keys >> shift)) * np.uint64(factor)
        keys ^= keys >> 31
    return ndtri(((keys >> 12) + 0.5) / 2.0**52)
