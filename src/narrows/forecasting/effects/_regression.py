"""Each series' coefficients under a prior that the series share, and the learning of that prior.

Across series, β ~ N(mean, variance), and both are found by maximising the evidence (MacKay 1992).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._likelihood import Data, Likelihood, linearise

# Gauss–Newton steps under a known prior.
_FIT_ROUNDS = 5
# Gauss–Newton steps while the prior is learned: first under a vague one, then updating it.
_WARM_UP_ROUNDS = 2
_LEARNING_ROUNDS = 5
# Updates of the prior after each such step.
_UPDATES = 6
# The vague prior: the variance of a series' coefficient about the mean, and that of the mean.
_FIRST_VARIANCE = 0.1
_FIRST_MEAN_VARIANCE = 10.0
#: The variance of a coefficient that is switched off.
LEAST_VARIANCE = 1e-10
_LARGEST_VARIANCE = 100
# A column with a variance of its own needs this many times the evidence that would just keep it.
_SPARSITY_PENALTY = 1.5
# A new series' coefficient may differ by this share of the mean, where one series was fitted.
_NEW_SERIES_SPREAD = 0.3


class Prior(NamedTuple):
    """Of the coefficients of any series: each is (columns,)."""

    mean: Floats
    variance: Floats


class Posterior(NamedTuple):
    """Each series' `coefficients` (series, columns), and their `covariances`."""

    coefficients: Floats
    covariances: Floats


class Learned(NamedTuple):
    """A prior, the Wald statistic of each of its means, and the likelihood at the last step."""

    prior: Prior
    wald: Floats
    likelihood: Likelihood


def fit_coefficients(data: Data, prior: Prior) -> Posterior:
    likelihood = Likelihood.flat(data)
    coefficients = np.tile(prior.mean, (len(data.ratio), 1))
    for done in range(_FIT_ROUNDS):
        linearise(data, coefficients, done > 0, likelihood)
        posterior = _solve(likelihood, prior)
        coefficients = posterior.coefficients
    return posterior


def learn_prior(data: Data, groups: Ints) -> Learned:
    """The prior that the series support best. Columns of one of `groups` share a variance."""
    likelihood = Likelihood.flat(data)
    coefficients = np.zeros(likelihood.scores.shape)
    if not len(groups):
        linearise(data, coefficients, False, likelihood)
        return Learned(Prior(np.zeros(0), np.zeros(0)), np.zeros(0), likelihood)

    variance = np.full(len(groups), _FIRST_VARIANCE)
    mean_variance = np.full(len(groups), _FIRST_MEAN_VARIANCE)
    for _ in range(_WARM_UP_ROUNDS):
        linearise(data, coefficients, False, likelihood)
        mean, mean_error = _pooled_mean(likelihood, variance, mean_variance)
        coefficients = _solve(likelihood, Prior(mean, variance)).coefficients

    penalty = np.where(np.bincount(groups)[groups] == 1, _SPARSITY_PENALTY, 1)
    for _ in range(_LEARNING_ROUNDS):
        linearise(data, coefficients, True, likelihood)
        for _ in range(_UPDATES):
            mean, mean_error = _pooled_mean(likelihood, variance, mean_variance)
            coefficients, covariances = _solve(likelihood, Prior(mean, variance))
            squares = ((coefficients - mean) ** 2).sum(axis=0)
            determined = (1 - covariances.diagonal(axis1=1, axis2=2) / variance).sum(axis=0)
            variance = _updated_variance(groups, squares, penalty * determined)
            determined = 1 - mean_error / mean_variance
            mean_variance = _updated_variance(groups, mean**2, penalty * determined)

    mean_error = mean_error.clip(0)
    # Series that the fit has not met may differ more than a few fitted ones could show.
    unmet = (_NEW_SERIES_SPREAD * mean) ** 2 / len(data.ratio)
    prior = Prior(mean, variance + mean_error + unmet)
    return Learned(prior, mean**2 / (mean_error + 1e-300), likelihood)


def _solve(likelihood: Likelihood, prior: Prior) -> Posterior:
    precisions = likelihood.information + np.diag(1 / prior.variance)
    covariances: NDArray = np.linalg.inv(precisions)
    pulls = likelihood.scores + prior.mean / prior.variance
    return Posterior(np.matvec(covariances, pulls), covariances)


def _pooled_mean(
    likelihood: Likelihood, variance: Floats, mean_variance: Floats
) -> tuple[Floats, Floats]:
    """The posterior mean and variance of the prior's mean, each (columns,)."""
    coefficients, covariances = _solve(likelihood, Prior(np.zeros(len(variance)), variance))
    # What the series say of the mean, once their own deviations are integrated out.
    information = (covariances @ likelihood.information).sum(axis=0) / variance[:, None]
    covariance = np.linalg.inv(information + np.diag(1 / mean_variance))
    return covariance @ (coefficients / variance).sum(axis=0), covariance.diagonal()


def _updated_variance(groups: Ints, squares: Floats, determined: Floats) -> Floats:
    """MacKay's update of a variance: the squares, over how many coefficients the data fix."""
    variances = np.bincount(groups, squares) / np.maximum(np.bincount(groups, determined), 1e-9)
    return variances[groups].clip(LEAST_VARIANCE, _LARGEST_VARIANCE)
