"""Each series' coefficients, under a normal prior that the series share."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from narrows.forecasting._arrays import Floats
from narrows.forecasting.effects._likelihood import Data, Likelihood, linearise
from narrows.forecasting.effects._screening import first_weights

#: The variance of a coefficient that is switched off.
LEAST_VARIANCE = 1e-10
# From this many columns on, a Cholesky factor inverts a matrix sooner than NumPy does.
_WIDE = 48
# Gauss–Newton steps.
_ROUNDS = 5


class Prior(NamedTuple):
    """Of the coefficients of any series: each is (columns,)."""

    mean: Floats
    variance: Floats


class Posterior(NamedTuple):
    """Each series' `coefficients` (series, columns), and their `covariances`."""

    coefficients: Floats
    covariances: Floats


def fit_coefficients(data: Data, prior: Prior) -> Posterior:
    coefficients = np.tile(prior.mean, (len(data.ratio), 1))
    likelihood = Likelihood.flat(data)._replace(weights=first_weights(data, coefficients))
    for done in range(_ROUNDS):
        linearise(data, coefficients, done > 0, likelihood)
        posterior = solve(likelihood, prior)
        coefficients = posterior.coefficients
    return posterior


def solve(likelihood: Likelihood, prior: Prior) -> Posterior:
    precisions = likelihood.information + np.diag(1 / prior.variance)
    covariances = inverted(precisions)
    pulls = likelihood.scores + prior.mean / prior.variance
    return Posterior(np.matvec(covariances, pulls), covariances)


def inverted(matrices: Floats) -> Floats:
    """The inverses of positive definite `matrices` (count, columns, columns)."""
    if matrices.shape[-1] < _WIDE:
        return np.asarray(np.linalg.inv(matrices), np.float64)
    inverses = np.empty(matrices.shape)
    for inverse, matrix in zip(inverses, matrices, strict=True):
        factor, failure = lapack.dpotrf(matrix.T)
        if failure:  # Rounding has left it short of definite.
            inverse[:] = np.linalg.inv(matrix)
            continue
        upper, _ = lapack.dpotri(factor, overwrite_c=True)
        np.add(upper, upper.T, out=inverse)
        np.fill_diagonal(inverse, upper.diagonal())
    return inverses
