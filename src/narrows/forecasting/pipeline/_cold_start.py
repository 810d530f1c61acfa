"""Cold start: forecasts of a series with no history, from the fitted series that are like it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import PROBABILITIES, SCORES, Marginals
from narrows.forecasting.features.context import Coding, encode

# A series' level is the mean of this many last steps, or of two seasons if those are more.
_RECENT_STEPS = 28
# The penalty on the coefficients of static columns, which are held within so many deviations.
_RIDGE = 0.3
_LARGEST_STATIC = 4
# A season with more phases than this gets no profile.
_MOST_PHASES = 400
# Each phase's effect is shrunk as if it had this many more values, all with no effect, or
# fewer as far as the series agree.
_PRIOR_COUNT = 2
# A season is shared only by at least this many series that have shown all of it.
_FEWEST_SHARING = 3
# A series that alone fixes a coefficient is taken to have this share of its level unexplained.
_LEAST_UNEXPLAINED = 0.05
# Few fitted series say little of the next. Its level gets a further standard deviation of this
# over their count: as a logarithm, or as a share of the typical size.
_LEVEL_DEVIATION = 1.0


@dataclass(frozen=True)
class ColdStart:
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
    zero
        The share of values that are 0.
    shared
        The share of the variance about the series' levels that `profile` explains.
    """

    static: list[Coding]
    signed: bool
    coefficients: list[float]
    profile: list[float]
    quantiles: list[float]
    zero: float
    shared: float = 0.0

    @classmethod
    def fit(cls, panel: Panel, static: list[Coding], season: int) -> Self:
        season = season if season <= _MOST_PHASES and panel.named else 1
        starts = panel.lengths - max(_RECENT_STEPS, 2 * season)
        panel = panel.cut(np.arange(len(panel)), starts, panel.lengths)
        series, positions = panel.rows()
        y = panel.values[:, 0]
        signed = bool((y < 0).any())
        kept = ~np.isnan(y) if signed else y > 0
        if not kept.any():
            return cls([], signed, [0.0], [0.0], [-np.inf] * len(SCORES), 0.0)
        zero = 1 - kept.sum() / np.count_nonzero(~np.isnan(y))
        phases = (panel.ticks[series] + positions)[kept] % season
        used, series = np.unique(series[kept], return_inverse=True)
        y = y[kept] if signed else np.log(y[kept])

        levels = np.bincount(series, y) / np.bincount(series)
        deviations = y - levels[series]
        profile, shared = _profile(deviations, phases, series, season)
        coefficients, level_errors = _regress(_regressors(panel, static)[used], levels)
        errors = deviations - profile[phases] + level_errors[series]
        unit = abs(y).mean() if signed else 1
        quantiles = _widened_quantiles(errors, _LEVEL_DEVIATION * unit / len(used))
        return cls(
            static=static,
            signed=signed,
            coefficients=coefficients.tolist(),
            profile=profile.tolist(),
            quantiles=quantiles.tolist(),
            zero=float(zero),
            shared=shared,
        )

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return cls(**{**fields, "static": [Coding(**coding) for coding in fields["static"]]})

    def fill(
        self,
        forecasts: Marginals,
        is_new: NDArray[np.bool_],
        panel: Panel,
        series: Ints,
        positions: Ints,
    ) -> Marginals:
        """`forecasts` (queries,), with those that are of new series replaced."""
        if not is_new.any():
            return forecasts
        phases = (panel.ticks[series] + positions) % len(self.profile)
        levels = _regressors(panel, self.static) @ self.coefficients
        knots = (levels[series] + np.take(self.profile, phases))[:, None] + self.quantiles
        if not self.signed:
            knots = np.exp(knots)
        return forecasts._replace(
            knots=np.where(is_new[:, None], knots, forecasts.knots),
            zero=np.where(is_new, self.zero, forecasts.zero),
        )


def _profile(deviations: Floats, phases: Ints, series: Ints, season: int) -> tuple[Floats, float]:
    """Each phase's effect, and the share of the variance that those explain."""
    is_whole = np.bincount(series) >= season
    is_shared = is_whole.sum() >= _FEWEST_SHARING
    if is_shared:  # The level of a series that has shown part of a cycle holds some of the season.
        deviations = deviations[is_whole[series]]
        phases = phases[is_whole[series]]
    sums = np.bincount(phases, deviations, season)
    counts = np.bincount(phases, minlength=season)
    profile = sums / (counts + _PRIOR_COUNT)
    if not is_shared or not deviations.any():
        return profile, 0.0
    unexplained = np.sum((deviations - profile[phases]) ** 2) / np.sum(deviations**2)
    return sums / (counts + _PRIOR_COUNT * unexplained), float(1 - unexplained)


def _regressors(panel: Panel, static: list[Coding]) -> Floats:
    columns = encode(static, panel.static, len(panel)).clip(-_LARGEST_STATIC, _LARGEST_STATIC)
    return np.hstack([np.ones((len(panel), 1)), columns])


def _regress(x: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """Ridge coefficients, and each level's error had it been left out."""
    penalty = _RIDGE * np.diag(np.arange(x.shape[1]) > 0)
    inverse = np.linalg.inv(x.T @ x + penalty)
    coefficients = inverse @ x.T @ levels
    leverages = (x @ inverse * x).sum(axis=1)
    return coefficients, (levels - x @ coefficients) / np.maximum(1 - leverages, _LEAST_UNEXPLAINED)


def _widened_quantiles(errors: Floats, deviation: float) -> Floats:
    """The knots of `errors`, with a further normal error of that standard `deviation`."""
    quantiles = np.quantile(errors, PROBABILITIES)
    middle = np.median(quantiles)
    return middle + np.sign(SCORES) * np.hypot(quantiles - middle, deviation * SCORES)
