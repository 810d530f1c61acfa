"""What held-out data say: when to stop, what share the network gets, and how errors behave."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._model import ForecastModel
from narrows.forecasting.distribution import (
    DEFAULT_COPULA,
    MEDIAN,
    PROBABILITIES,
    kernels,
    pinball,
    score_of,
    widen,
)
from narrows.forecasting.features import NetworkInputs, PanelFeatures
from narrows.forecasting.network import loss
from narrows.forecasting.training import _examples

# The logarithms of the factors that are tried.
_STRETCHES = np.linspace(-0.7, 1.2, 39)
_PERIODS, _SHARED_ERRORS = 6, 12
# With about this many values, a network's own spread counts for half.
_FEW = 8_000


class HeldOut:
    """Forecasts of values past `limits`, the rows of each series that may be trained on."""

    def __init__(self, features: PanelFeatures, limits: Ints, rng: np.random.Generator) -> None:
        queries = _examples.held_out(features, limits, rng)
        self.features, self.leads = features, np.unique(queries.leads)
        self.scarcity = 1 / (1 + (limits.sum() / _FEW) ** 2)
        inside = _examples.inside(features, queries)
        leads = np.where(inside.reshape(-1, len(queries.leads)), queries.leads, 1)
        self.queries = queries._replace(leads=leads)
        self.origins = features.locate(self.queries)
        truth = features.truth(self.origins)
        self.valid = inside & features.usable(self.origins) & ~np.isnan(truth)
        self.truth = truth[self.valid]
        self.scale = features.units(self.origins)[1][self.valid, None]
        self.floors = features.floors(self.origins)[self.valid, None]
        series, rows = self.origins.series, self.origins.rows + self.origins.leads
        left = (features.starts[series] + features.panel.lengths[series] - rows)[self.valid]
        ranks = np.searchsorted(np.sort(left), left) * _PERIODS // max(len(left), 1)
        self.periods = np.unique(ranks, return_inverse=True)[1]
        # Errors within one horizon of each other are far from independent.
        targets = np.unique(rows[self.valid])
        self.evidence = len(targets) / np.sqrt(self.leads[-1])

    @cached_property
    def inputs(self) -> NetworkInputs:
        return self.features.network_inputs(self.queries, self.origins)

    def network(self, model: ForecastModel) -> Floats:
        state = model.encode(self.inputs.x, self.inputs.seen)
        return model.decode(self.features, self.origins, state, self.inputs.side)

    def loss(self, knots: Floats) -> float:
        """The mean scaled pinball loss. No one forecast, such as of a first spike, can rule it."""
        errors = (np.maximum(knots[self.valid], self.floors) - self.truth[:, None]) / self.scale
        return float(np.minimum(loss(errors, np.zeros(len(errors)), False), 20).mean())

    def calibrate(self, model: ForecastModel) -> ForecastModel:
        """The model with its share, widths and dependence fitted to these forecasts."""
        knots, share = self.features.fallback(self.origins), 0.0
        if model.weights:
            knots, share = self._blend(self.network(model), knots)
        factors = self._factors(knots[self.valid])
        scores = np.zeros(len(knots))
        scores[self.valid] = score_of(widen(knots[self.valid], factors), self.truth).clip(-4, 4)
        # A value on the floor says only that its score was low enough.
        known = np.zeros(len(knots))
        known[self.valid] = self.truth > self.floors[:, 0]
        shape = (-1, model.builder.members, len(self.leads))
        table = (scores * known).reshape(shape)
        copula = _copula(table, known.reshape(shape), kernels(self.leads, model.builder.season))
        loadings = _loadings(table) if model.builder.members > 1 else model.loadings
        return replace(model, share=share, factors=factors, copula=copula, loadings=loadings)

    def undo_narrowing(self, calibrated: ForecastModel, finished: ForecastModel) -> ForecastModel:
        """The `finished` model, widened if it grew surer by training on after it was calibrated.

        With many values it has learned. With few it has memorised them, and errs more by about as
        much as it has narrowed, so the narrowing is undone twice.
        """
        knots = (self.network(model)[self.valid] for model in (calibrated, finished))
        before, after = (np.log((k[:, -3] - k[:, 2]) / self.scale[:, 0] + 1e-9) for k in knots)
        narrowing = np.clip(np.mean(before - after), -0.2, 0.4)
        stretch = np.exp(2 * narrowing * self.scarcity * finished.share)
        return replace(finished, factors=finished.factors * stretch)

    def _blend(self, network: Floats, plain: Floats) -> tuple[Floats, float]:
        """An even blend, unless one part alone is better by more than chance would make it."""
        blends = {share: share * network + (1 - share) * plain for share in (0.5, 1.0, 0.0)}
        doubt = 1 + 0.3 / np.sqrt(self.evidence)
        share = min(blends, key=lambda k: self.loss(blends[k]) * (1 if k == 0.5 else doubt))
        return blends[share], share

    def _factors(self, knots: Floats) -> Floats:
        """For each central interval, the stretch at which it covers as often as it claims.

        That is where its two pinball losses, each in units of its own distance from the median,
        are least. Unless values are few, it is drawn back towards 1 by its standard error across
        periods: further if it widens, since one holiday can make a whole panel miss.
        """
        factors, median = np.ones(len(PROBABILITIES)), knots[:, MEDIAN, None]
        sizes = np.bincount(self.periods)
        for k in range(MEDIAN):
            pair, losses = [k, -1 - k], []
            arms = knots[:, pair] - median
            unit = np.abs(arms) + 0.02 * self.scale
            for stretch in _STRETCHES:
                errors = self.truth[:, None] - np.maximum(
                    median + np.exp(stretch) * arms, self.floors
                )
                each = (pinball(errors, PROBABILITIES[pair]) / unit).sum(axis=1)
                losses.append(np.bincount(self.periods, each) + 1e-6 * sizes * stretch**2)
            best = _STRETCHES[np.sum(losses, axis=1).argmin()]
            error = _STRETCHES[np.argmin(losses, axis=0)].std() / np.sqrt(max(len(sizes) - 1, 1))
            doubt = (2 if best > 0 else 0.5) * error * (1 - self.scarcity)
            outside = 2 * PROBABILITIES[k] * self.evidence
            factors[pair] = np.exp(
                np.sign(best) * max(abs(best) - doubt, 0) * outside / (outside + 1)
            )
        return factors


def _copula(scores: Floats, known: Floats, basis: Floats) -> Floats:
    """The weights of `basis` that best match the mean products of scores (…, leads)."""
    scores, known = (part.reshape(-1, part.shape[-1]) for part in (scores, known))
    pairs = known.T @ known
    products = scores.T @ scores / np.maximum(pairs, 1)
    spread = np.sqrt(np.maximum(np.diag(products), 1e-12))
    correlation = np.clip(products / np.outer(spread, spread), -1, 1)
    # The diagonal makes the weights sum to 1; the default fills in where pairs are few.
    scaling = np.sqrt(pairs * (1 + 25 * np.eye(len(pairs)))).ravel()
    matrix = np.vstack([basis.reshape(len(basis), -1).T * scaling[:, None], 3 * np.eye(len(basis))])
    weights = nnls(matrix, np.concatenate([correlation.ravel() * scaling, 3 * DEFAULT_COPULA]))[0]
    return weights / weights.sum()


def _loadings(scores: Floats) -> Floats:
    """Leading principal components of the correlation between members, less their noise."""
    table = scores.swapaxes(1, 2).reshape(-1, scores.shape[1])
    table = table / np.maximum(np.linalg.norm(table, axis=0), 1e-12)
    _, singular, directions = np.linalg.svd(table, full_matrices=False)
    kept = min(_SHARED_ERRORS, len(singular) - 1)
    rest = (singular[kept:] ** 2).sum() / (table.shape[1] - kept)
    return directions[:kept].T * np.sqrt(np.maximum(singular[:kept] ** 2 - rest, 0))
