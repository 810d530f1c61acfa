"""The dependence between leads, and the keyed random numbers that paths are drawn from."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, Ints

KERNELS = 10
# The dependence between leads until data say otherwise: mostly a random walk, partly noise.
DEFAULT_COPULA = np.array([0.4, 0, 0.6, *[0] * (KERNELS - 3)])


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
