"""Forecasts of a series with no history, from the fitted series that are like it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import PROBABILITIES, SCORES
from narrows.forecasting.features.context import Coding, encode

_RECENT, _RIDGE, _MOST_PHASES = 28, 0.3, 400
# Beside what the fitted series show, a level is doubted by this much over their count: as a
# logarithm, or as a share of the typical size.
_DOUBT = 1.0


@dataclass(frozen=True)
class Newcomers:
    """A regression of each series' recent level on its static columns, and how far that errs.

    Attributes
    ----------
    signed
        Whether values may be negative. If not, all below is in logarithms, and zeros are apart.
    coefficients
        The intercept, then one for each static column.
    profile
        What each phase of the season adds.
    quantiles
        Of a value about its level, for a series that was left out of the regression.
    """

    static: list[Coding]
    signed: bool
    coefficients: list[float]
    profile: list[float]
    quantiles: list[float]
    zero: float

    @classmethod
    def fit(cls, panel: Panel, static: list[Coding], season: int) -> Self:
        season = season if season <= _MOST_PHASES and panel.named else 1
        panel = panel.cut(
            np.arange(len(panel)), panel.lengths - max(_RECENT, 2 * season), panel.lengths
        )
        (series, positions), y = panel.rows(), panel.values[:, 0]
        signed = bool((y < 0).any())
        kept = ~np.isnan(y) if signed else y > 0
        if not kept.any():
            return cls([], signed, [0.0], [0.0], [-np.inf] * len(SCORES), 0.0)
        zero = 1 - kept.sum() / (~np.isnan(y)).sum()
        phases = (panel.ticks[series] + positions)[kept] % season
        (used, series), y = (
            np.unique(series[kept], return_inverse=True),
            y[kept] if signed else np.log(y[kept]),
        )
        levels = np.bincount(series, y) / np.bincount(series)
        profile = np.bincount(phases, y - levels[series], season) / (
            np.bincount(phases, minlength=season) + 2
        )
        x = _regressors(panel, static)[used]
        inverse = np.linalg.inv(x.T @ x + _RIDGE * np.diag(np.arange(x.shape[1]) > 0))
        coefficients, leverage = inverse @ x.T @ levels, (x @ inverse * x).sum(axis=1)
        missed = (levels - x @ coefficients) / np.maximum(1 - leverage, 0.05)
        quantiles = np.quantile(
            y - levels[series] - profile[phases] + missed[series], PROBABILITIES
        )
        doubt, middle = (
            _DOUBT * (np.abs(y).mean() if signed else 1) / len(used),
            np.median(quantiles),
        )
        quantiles = middle + np.sign(SCORES) * np.hypot(quantiles - middle, doubt * SCORES)
        return cls(
            static, signed, coefficients.tolist(), profile.tolist(), quantiles.tolist(), float(zero)
        )

    def forecast(self, panel: Panel, series: Ints, positions: Ints) -> tuple[Floats, float, float]:
        """The knots, the chance of a zero, and the floor."""
        phases = (panel.ticks[series] + positions) % len(self.profile)
        levels = (_regressors(panel, self.static) @ self.coefficients)[series] + np.take(
            self.profile, phases
        )
        knots = levels[:, None] + self.quantiles
        return (knots, 0.0, -np.inf) if self.signed else (np.exp(knots), self.zero, 0.0)


def _regressors(panel: Panel, static: list[Coding]) -> Floats:
    return np.hstack(
        [np.ones((len(panel), 1)), encode(static, panel.static, len(panel)).clip(-4, 4)]
    )
