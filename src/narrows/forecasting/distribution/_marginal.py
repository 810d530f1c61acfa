"""The distribution of one value: its knots, its chance of being zero, and its bounds."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from narrows.forecasting._arrays import Floats, kernel

# A distribution is its quantiles at these probabilities, joined by lines in the normal score.
PROBABILITIES = np.array([0.005, 0.025, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.975, 0.995])
SCORES = ndtri(PROBABILITIES)
MEDIAN = len(SCORES) // 2

_EVEN_SCORES = ndtri((np.arange(200) + 0.5) / 200)


class Marginals(NamedTuple):
    """The distributions of some forecasts.

    Attributes
    ----------
    knots : (queries, 11)
        Quantiles of the value, unless it is the zero that `zero` stands for.
    zero, floor, ceiling : (queries,)
    whole : (queries,)
        Whether the series holds whole numbers. Its paths then do, and so do its quantiles if it
        has a chance of zero: for a slow seller, 0.97 would not cover a sale.
    """

    knots: Floats
    zero: Floats
    floor: Floats
    ceiling: Floats
    whole: NDArray[np.bool_]

    @classmethod
    def plain(cls, knots: Floats, floor: Floats) -> Self:
        return cls(
            knots,
            np.zeros(len(knots)),
            floor,
            np.full(len(knots), np.inf),
            np.zeros(len(knots), bool),
        )

    def take(self, queries: Any) -> Self:
        return type(self)(*(part[queries] for part in self))

    def at(self, scores: Floats, paths: bool = False) -> Floats:
        """The values (queries, k) at normal `scores` (queries or 1, k)."""
        values = self._bound(value_at(self.knots, scores), paths)
        if (hurdle := self.zero > 0).any():
            own = self.take(hurdle)
            beyond = ndtr(-(scores[hurdle] if len(scores) > 1 else scores)) / (
                1 - own.zero[:, None]
            )
            above = value_at(own.knots, -ndtri(beyond.clip(1e-300, 1 - 1e-9)))
            values[hurdle] = np.where(beyond < 1, own._bound(above, paths), 0)
        return values

    def mean(self) -> Floats:
        return (1 - self.zero) * self._bound(value_at(self.knots, _EVEN_SCORES[None]), False).mean(
            axis=1
        )

    def moved(self, shifts: Floats) -> Self:
        """With `shifts` added to the means: by a factor, where values cannot be negative."""
        means, scaled = self.mean(), self.floor == 0
        factors = np.maximum(
            1 + np.divide(shifts, means, out=0 * means, where=scaled & (means > 0)), 0
        )
        knots, zero = multiplied(self.knots, self.zero, factors)
        return self._replace(knots=knots + (shifts * ~scaled)[:, None], zero=zero)

    def score_range(self, values: Floats) -> tuple[Floats, Floats]:
        """The lowest and the highest normal score that give each value."""
        half = 0.5 * self.whole
        low, high = score_of(self.knots, values - half), score_of(self.knots, values + half)
        least = np.where(self.whole & (self.zero > 0), 1, self.floor)
        low = np.where(values == least, -np.inf, low)
        high = np.where(values == self.ceiling, np.inf, high)
        if (hurdle := self.zero > 0).any():
            zero, none = self.zero[hurdle], values[hurdle] == 0
            for scores, instead in ((low, -np.inf), (high, ndtri(zero))):
                above = -ndtri_exp(log_ndtr(-scores[hurdle]) + np.log1p(-zero))
                scores[hurdle] = np.where(none, instead, above)
        return low, high

    def _bound(self, values: Floats, paths: bool) -> Floats:
        """`values` that are not a hurdle's zero, as the series allows them."""
        counted = self.whole & (self.zero > 0)
        if (rounded := self.whole if paths else counted).any():
            values[rounded] = np.rint(values[rounded])
        return values.clip(
            np.where(counted, 1, self.floor)[:, None], self.ceiling[:, None], out=values
        )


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


def multiplied(knots: Floats, zero: Floats, factors: Floats) -> tuple[Floats, Floats]:
    """The knots and the chance of zero of forecasts whose means are `factors` times as large.

    Where zeros are common, a factor changes the chance of a sale as it would a Poisson count's,
    and the size of a sale takes the rest.
    """
    moved = np.minimum(zero ** (factors ** np.minimum(2 * zero, 1)), 1 - 1e-9)
    return knots * (factors * (1 - zero) / (1 - moved))[:, None], moved


def widen(knots: Floats, factors: Floats) -> Floats:
    """Multiply each knot's distance from the median, keeping the knots in order."""
    median = knots[:, MEDIAN, None]
    return np.sort(median + (knots - median) * factors, axis=1)


def pinball(errors: Any, probabilities: Any) -> Any:
    """Twice the pinball loss of truth − quantile, in NumPy or in JAX."""
    return abs(errors) + (2 * probabilities - 1) * errors
