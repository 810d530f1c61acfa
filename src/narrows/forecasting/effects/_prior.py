"""Learning the prior that the series' coefficients share, and which terms have any effect.

Across series, β ~ N(mean, variance), and both are found by maximising the evidence (MacKay 1992).
That alone keeps any term that fits a little better than chance. So each round switches off the
terms whose Bayes factor is less than they need, and the next round's noise and outliers are judged
without them. A term cannot, then, earn its place by fitting an outlier.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._design import Design
from narrows.forecasting.effects._likelihood import Data, Likelihood, linearise
from narrows.forecasting.effects._regression import LEAST_VARIANCE, Posterior, Prior, solve
from narrows.forecasting.effects._screening import first_weights

# Gauss–Newton steps, and the updates of the prior after each.
_ROUNDS = 6
_UPDATES = 5
# The rounds that start from a fresh guess at the outliers: before the effects are known, and after.
_SCREENED_ROUNDS = (0, 3)
# With more columns than this, only those rounds try the ones that have been switched off.
_MOST_RETRIED = 128
# The vague prior: the variance of a series' coefficient about the mean, and that of the mean.
_FIRST_VARIANCE = 0.1
_FIRST_MEAN_VARIANCE = 1.0
# The mean's is for a column of size 1. No column is taken to have a smaller square than this.
_LEAST_SQUARE = 0.1
# A new series' coefficient may differ by this share of the mean, where one series was fitted.
_NEW_SERIES_SPREAD = 0.3
# A refinement's column that acts on fewer values than this could not be told from an accident.
_FEWEST_VALUES = 2


class Learned(NamedTuple):
    """A prior, with the series' `coefficients` (series, columns) and their `misfit` (series,).

    That is the mean size of the one-step errors, with Schwarz's penalty for the coefficients that
    the data fix.
    """

    prior: Prior
    coefficients: Floats
    misfit: Floats


class _Spreads(NamedTuple):
    """The variances (columns,) of the `mean` about 0, and of each series' `own` about the mean."""

    mean: Floats
    own: Floats


class _Round(NamedTuple):
    """What one Gauss–Newton step found of the columns that it `tried`."""

    tried: NDArray[np.bool_]
    likelihood: Likelihood
    spreads: _Spreads
    pooled: Posterior
    posterior: Posterior

    def widened(self, values: Floats, otherwise: float) -> Floats:
        """`values` (…, tried), with `otherwise` for the other columns."""
        out = np.full((*values.shape[:-1], len(self.tried)), otherwise)
        out[..., self.tried] = values
        return out


def learn_prior(data: Data, design: Design) -> Learned:
    """The prior that the series support best."""
    count = len(data.ratio)
    width = len(design.names)
    coefficients = np.zeros((count, width))
    if not width:
        return Learned(Prior(np.zeros(0), np.zeros(0)), coefficients, np.zeros(count))

    vague = _vague_spreads(data, design)
    for done in range(_ROUNDS):
        if done in _SCREENED_ROUNDS:
            weights = first_weights(data, coefficients)
            tried = np.ones(width, bool)
        last = _one_round(data, design, vague, tried, coefficients, weights)
        coefficients = last.widened(last.posterior.coefficients, 0.0)
        if done in _SCREENED_ROUNDS and width > _MOST_RETRIED:
            is_on = np.maximum(*last.spreads) > LEAST_VARIANCE
            tried = is_on | (np.arange(width) == 0)

    mean = last.pooled.coefficients[0]
    mean_error = last.pooled.covariances[0].diagonal().clip(0)
    # Series that the fit has not met may differ more than a few fitted ones could show.
    unmet = (_NEW_SERIES_SPREAD * mean) ** 2 / count
    variance = last.spreads.own + mean_error + unmet
    prior = Prior(last.widened(mean, 0.0), last.widened(variance, LEAST_VARIANCE))
    fixed = (last.posterior.covariances * last.likelihood.information).sum(axis=(1, 2))
    fixed += (1 - mean_error / last.spreads.mean).sum() / count
    lengths = np.maximum(np.diff(data.offsets), 1)
    penalty = np.exp(fixed / lengths * np.log(len(data.y)) / 2)
    return Learned(prior, coefficients, penalty * last.likelihood.misfit)


def _vague_spreads(data: Data, design: Design) -> _Spreads:
    squares = np.maximum((data.x**2).mean(axis=0), _LEAST_SQUARE)
    # One series cannot differ from the mean of the series.
    own = _FIRST_VARIANCE if len(data.ratio) > 1 else LEAST_VARIANCE
    is_seldom = design.refines & (np.count_nonzero(data.x, axis=0) < _FEWEST_VALUES)
    return _Spreads(
        mean=np.where(is_seldom, LEAST_VARIANCE, _FIRST_MEAN_VARIANCE / squares),
        own=np.where(is_seldom, LEAST_VARIANCE, own),
    )


def _one_round(
    data: Data,
    design: Design,
    vague: _Spreads,
    tried: NDArray[np.bool_],
    coefficients: Floats,
    weights: Floats,
) -> _Round:
    """A step from `coefficients` (series, columns), which also updates `weights` (rows,)."""
    if not tried.all():
        data = data._replace(x=data.x.compress(tried, axis=1))
        design = design.only(tried)
    likelihood = Likelihood.flat(data)._replace(weights=weights)
    linearise(data, coefficients.compress(tried, axis=1), True, likelihood)
    spreads = _supported_spreads(likelihood, design, _Spreads(vague.mean[tried], vague.own[tried]))
    return _Round(tried, likelihood, spreads, *_posteriors(likelihood, spreads))


def _supported_spreads(likelihood: Likelihood, design: Design, vague: _Spreads) -> _Spreads:
    """The variances that maximise the evidence, with the terms that lack enough switched off.

    Main effects stay vague until the refinements are settled, so a bend never stands in for a line.
    """
    spreads = vague
    for _ in range(_UPDATES):
        updated = _updated(likelihood, design, spreads)
        spreads = _Spreads(np.where(design.refines, updated.mean, vague.mean), updated.own)
    pooled, posterior = _posteriors(likelihood, spreads)
    deviations = _deviations(pooled, posterior, spreads.own)
    spreads = _Spreads(
        _without_weak_refinements(pooled, spreads.mean, design),
        _without_weak_refinements(deviations, spreads.own, design),
    )

    spreads = _updated(likelihood, design, spreads)
    pooled, posterior = _posteriors(likelihood, spreads)
    deviations = _deviations(pooled, posterior, spreads.own)
    return _Spreads(
        _without_weak_main_effects(pooled, spreads.mean, design),
        _without_weak_main_effects(deviations, spreads.own, design),
    )


def _posteriors(likelihood: Likelihood, spreads: _Spreads) -> tuple[Posterior, Posterior]:
    """That of the mean, as if of one series, and that of each series given the mean."""
    alone = solve(likelihood, Prior(np.zeros(len(spreads.own)), spreads.own))
    # What the series say of the mean, once their own deviations are integrated out.
    determined = len(alone.covariances) * np.diag(spreads.own) - alone.covariances.sum(axis=0)
    information = determined / np.outer(spreads.own, spreads.own)
    covariance: NDArray = np.linalg.inv(information + np.diag(1 / spreads.mean))
    mean = covariance @ (alone.coefficients / spreads.own).sum(axis=0)
    coefficients = alone.coefficients + alone.covariances @ (mean / spreads.own)
    return Posterior(mean[None], covariance[None]), alone._replace(coefficients=coefficients)


def _deviations(pooled: Posterior, posterior: Posterior, own: Floats) -> Posterior:
    """Each series' difference from the mean, which is no surer than the mean itself is."""
    determined = np.eye(len(own)) - posterior.covariances / own
    return Posterior(
        posterior.coefficients - pooled.coefficients,
        posterior.covariances + determined @ pooled.covariances @ determined.mT,
    )


def _updated(likelihood: Likelihood, design: Design, spreads: _Spreads) -> _Spreads:
    """MacKay's update of each variance: the squares, over how many coefficients the data fix."""
    groups = design.groups

    def update(values: Floats, covariances: Floats, variance: Floats) -> Floats:
        squares = (values**2).sum(axis=0)
        determined = (1 - covariances.diagonal(axis1=1, axis2=2) / variance).sum(axis=0)
        found = np.bincount(groups, squares) / np.maximum(np.bincount(groups, determined), 1e-9)
        is_on = variance > LEAST_VARIANCE
        return np.where(is_on, found[groups], 0).clip(LEAST_VARIANCE, design.largest_variance)

    pooled, posterior = _posteriors(likelihood, spreads)
    return _Spreads(
        update(pooled.coefficients, pooled.covariances, spreads.mean),
        update(posterior.coefficients - pooled.coefficients, posterior.covariances, spreads.own),
    )


def _without_weak_refinements(posterior: Posterior, variance: Floats, design: Design) -> Floats:
    """Switch refinements off one by one, the weakest first, so that of two alike one is kept."""
    live = design.refines & (variance > LEAST_VARIANCE)
    groups = [np.flatnonzero(design.groups == group) for group in np.unique(design.groups[live])]
    groups.sort(key=lambda columns: _log_bayes_factor(posterior, variance, columns))
    variance = variance.copy()
    for columns in groups:
        if _log_bayes_factor(posterior, variance, columns) < design.needed[columns[0]]:
            posterior = _given_zeros(posterior, columns)
            variance[columns] = LEAST_VARIANCE
    return variance


def _without_weak_main_effects(posterior: Posterior, variance: Floats, design: Design) -> Floats:
    """Each is tested with the others held still, so two that always move together both stay."""
    precisions = np.linalg.inv(posterior.covariances).diagonal(axis1=1, axis2=2)
    squares = posterior.coefficients**2 * precisions
    log_factors = (squares - np.log(precisions * variance)).sum(axis=0) / 2
    return np.where(design.refines | (log_factors >= design.needed), variance, LEAST_VARIANCE)


def _log_bayes_factor(posterior: Posterior, variance: Floats, columns: Ints) -> float:
    """For `columns` against their being 0: the prior's density there over the posterior's."""
    values = posterior.coefficients[:, columns]
    block = posterior.covariances[:, columns[:, None], columns]
    squares = np.vecdot(values, np.linalg.solve(block, values[..., None])[..., 0])
    narrowing = np.log(variance[columns]).sum() - np.linalg.slogdet(block)[1]
    return float((squares - narrowing).sum() / 2)


def _given_zeros(posterior: Posterior, columns: Ints) -> Posterior:
    """The posterior, conditioned on `columns` being 0."""
    across = posterior.covariances[:, columns]
    gains = np.linalg.solve(across[:, :, columns], across).mT
    return Posterior(
        posterior.coefficients - np.matvec(gains, posterior.coefficients[:, columns]),
        posterior.covariances - gains @ across,
    )
