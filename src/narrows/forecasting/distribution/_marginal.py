"""The distribution of one value: its knots, its chance of being zero, and its bounds."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from narrows.forecasting._arrays import Floats
from narrows.forecasting.distribution._knots import NEARLY_ONE, multiplied, score_of, value_at

# A mean is taken over this many evenly spaced probabilities.
_MEAN_POINTS = 200
_EVEN_SCORES = ndtri((np.arange(_MEAN_POINTS) + 0.5) / _MEAN_POINTS)
# The least probability whose normal score is taken.
_NEARLY_ZERO = 1e-300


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
    sign : (queries,)
        1, or −1 where the other fields describe the negated value. The methods take and give
        values as the data has them.
    """

    knots: Floats
    zero: Floats
    floor: Floats
    ceiling: Floats
    whole: NDArray[np.bool_]
    sign: Floats

    @classmethod
    def plain(cls, knots: Floats, floor: Floats) -> Self:
        """With no chance of zero, no ceiling and no rounding."""
        return cls(
            knots=knots,
            zero=np.zeros(len(knots)),
            floor=floor,
            ceiling=np.full(len(knots), np.inf),
            whole=np.zeros(len(knots), bool),
            sign=np.ones(len(knots)),
        )

    def take(self, queries: Any) -> Self:
        return type(self)(*(part[queries] for part in self))

    def at(self, scores: Floats, paths: bool = False) -> Floats:
        """The values (queries, k) at normal `scores` (queries or 1, k).

        The scores of `paths` are those of the negated value where the sign is −1, as are the
        errors that they were correlated by.
        """
        sign = self.sign[:, None]
        if not paths and (sign < 0).any():
            scores = sign * scores
        values = self._bound(value_at(self.knots, scores), paths)
        hurdle = self.zero > 0
        if hurdle.any():
            own_scores = scores[hurdle] if len(scores) > 1 else scores
            values[hurdle] = self.take(hurdle)._at_with_zeros(own_scores, paths)
        return with_sign(values, sign)

    def mean(self) -> Floats:
        values = self._bound(value_at(self.knots, _EVEN_SCORES[None]), paths=False)
        return with_sign((1 - self.zero) * values.mean(axis=1), self.sign)

    def moved(self, shifts: Floats) -> Self:
        """With `shifts` added to the means: by a factor, where values cannot pass 0."""
        means = self.sign * self.mean()
        shifts = self.sign * shifts
        by_factor = self.floor == 0
        shares = np.divide(shifts, means, out=np.zeros_like(means), where=by_factor & (means > 0))
        knots, zero = multiplied(self.knots, self.zero, np.maximum(1 + shares, 0))
        added = np.where(by_factor, 0, shifts)
        return self._replace(knots=knots + added[:, None], zero=zero)

    def score_range(self, values: Floats) -> tuple[Floats, Floats]:
        """The lowest and the highest normal score that give each of `values` (queries,)."""
        values = self.sign * values
        rounding = np.where(self.whole, 0.5, 0)
        low = score_of(self.knots, values - rounding)
        high = score_of(self.knots, values + rounding)
        low[values == self._least] = -np.inf
        high[values == self.ceiling] = np.inf
        hurdle = self.zero > 0
        if hurdle.any():
            zero = self.zero[hurdle]
            is_zero = values[hurdle] == 0
            low[hurdle] = np.where(is_zero, -np.inf, _above_zeros(low[hurdle], zero))
            high[hurdle] = np.where(is_zero, ndtri(zero), _above_zeros(high[hurdle], zero))
        is_negated = self.sign < 0
        return np.where(is_negated, -high, low), np.where(is_negated, -low, high)

    @property
    def _counted(self) -> NDArray[np.bool_]:
        """Whether the values are counts with a chance of zero."""
        return self.whole & (self.zero > 0)

    @property
    def _least(self) -> Floats:
        """The least value, apart from a hurdle's zero."""
        return np.where(self._counted, 1, self.floor)

    def _at_with_zeros(self, scores: Floats, paths: bool) -> Floats:
        """The lowest scores give 0, and the knots are spread over the chance that is left."""
        upper_tail = ndtr(-scores) / (1 - self.zero[:, None])
        values = value_at(self.knots, -ndtri(upper_tail.clip(_NEARLY_ZERO, NEARLY_ONE)))
        return np.where(upper_tail < 1, self._bound(values, paths), 0)

    def _bound(self, values: Floats, paths: bool) -> Floats:
        """`values` that are not a hurdle's zero, as the series allows them. Works in place."""
        rounded = self.whole if paths else self._counted
        if rounded.any():
            values[rounded] = np.rint(values[rounded])
        return values.clip(self._least[:, None], self.ceiling[:, None], out=values)


def with_sign(values: Floats, sign: Floats) -> Floats:
    """`values` times `sign`. Adding 0 turns −0, which a table would show as such, into 0."""
    return sign * values + 0.0


def _above_zeros(scores: Floats, zero: Floats) -> Floats:
    """Scores among the values that are not zero, as scores among all: Φ(−s′) = (1 − zero) Φ(−s)."""
    return -ndtri_exp(log_ndtr(-scores) + np.log1p(-zero))
