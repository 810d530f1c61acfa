"""Covariates as regressors: flags, categories, bent lines, their lags, and their hours."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._terms import LIKELY, RARE, UNLIKELY, Rows, Term

# The categories that get an effect of their own, beside the usual one.
_MOST_CATEGORIES = 24
# The categories that are remembered as seen.
_MOST_SEEN = 1_000
# The quantiles of a number at which its line may bend.
_BENDS = (0.15, 0.4, 0.6, 0.85)
# A value counts as no further outside the fitted range than this share of that range.
_MARGIN = 0.5
# The steps after which a covariate may act, if it is known in advance and if it is not.
_FUTURE_LAGS = (1, 2)
_PAST_LAGS = (1, 2, 3, 4)
# The gains of the running means through which a number may also act, as heat does on a building.
_CARRY_OVER_GAINS = {"recent": 0.3, "lasting": 0.1}
# A positive number is like a price if its highest is under this many times its lowest.
_PRICE_RANGE = 3
# A number has hardly moved if its spread is under this share of its size.
_STEADY = 0.01
# The variance of a flag or a category that is not known. That of a number is 1, by its units.
_FLAG_VARIANCE = 0.2


@dataclass(frozen=True)
class Covariate:
    """How one column is read. Its effect is 0 at its usual value.

    Attributes
    ----------
    known
        Whether it is known in advance.
    categories
        Those seen, the usual one first; "" is a blank. None for numbers.
    flag
        Whether its numbers are only 0 and 1.
    usual
        The number from which it is measured. None is each series' own median, where those differ.
    relative
        Whether that is by ratio, as suits prices. `usual` is then a logarithm.
    spread, low, high, bends
        The size of 1, the range that was fitted, and where the line may bend.
    memory
        The correlation from one step to the next, by which an unknown future is filled in.
    steady
        Whether it has hardly moved for its size, so that an effect needs more evidence.
    """

    name: str
    known: bool
    categories: list[str] | None = None
    flag: bool = False
    usual: float | None = 0.0
    relative: bool = False
    spread: float = 1.0
    low: float = 0.0
    high: float = 1.0
    bends: tuple[float, ...] = ()
    memory: float = 0.0
    steady: bool = False

    @classmethod
    def of(cls, name: str, known: bool, column: Any, y: Floats, series: Ints, ratio: bool) -> Self:
        """The reading of `column` (rows,), for effects on `y` that multiply if `ratio`."""
        if isinstance(column, pd.Categorical):
            return cls(name, known, _usual_first(_text(column), y)[:_MOST_SEEN])
        numbers = _numbers(name, column)
        if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
            # A blank counts as the usual value, so among ones alone it must stand for 0.
            is_usually_on = (numbers == 0).any() and _usual_first(pd.Series(numbers == 1), y)[0]
            unscaled = cls(name, known, flag=True, usual=float(is_usually_on))
        else:
            usual, relative = _origin(numbers, series, ratio)
            unscaled = cls(name, known, usual=usual, relative=relative)
        x = unscaled._measure(numbers, series, np.ones(len(series), bool))
        spread = 1.0 if unscaled.flag else float(x.std()) or 1.0
        x = x / spread
        size = 1.0 if unscaled.relative else pd.Series(abs(numbers)).median()
        return replace(
            unscaled,
            spread=spread,
            low=float(x.min()),
            high=float(x.max()),
            bends=_bends(x),
            memory=max(_autocorrelation(x), 0),
            steady=bool(spread < _STEADY * size),
        )

    def read(self, column: Any, rows: Rows) -> Floats:
        """One column for a number, or a flag for each category but the usual one: (rows, k)."""
        if self.categories is None:
            return self._clip(self._scaled(column, rows))[:, None]
        codes = pd.Index(self.categories).get_indexer(_text(column))
        told_apart = np.arange(1, min(len(self.categories), _MOST_CATEGORIES + 1))
        return (codes[:, None] == told_apart).astype(np.float64)

    def terms(self, x: Floats, rows: Rows) -> list[Term]:
        """The regressors that are made of `x`, as `read` gives it."""
        terms = self._known_terms(x, rows) if self.known else [self._past_term(x, rows)]
        return [term._replace(needed=UNLIKELY) for term in terms] if self.steady else terms

    def warn_of_unseen_values(self, column: Any, rows: Rows, ids: pd.Index) -> None:
        """Name a coming value that the fit can say nothing about."""
        if self.categories is not None:
            unseen = ~_text(column).isin(self.categories).to_numpy()
            usual = self.categories[0] or "a blank"
            treatment = f"It counts as {usual!r}; the fit saw {self.categories[:8]}"
        else:
            x = self._scaled(column, rows)
            unseen = x != self._clip(x)
            treatment = "It counts as a little outside the fitted range"
        found = np.flatnonzero(unseen & ~rows.past)
        if len(found):
            value = np.asarray(column)[found[:1]].tolist()[0]
            series = ids.tolist()[rows.series[found[0]]]
            warnings.warn(
                f"{self.name!r} is {value!r} for series {series!r} in X_df=, unlike anything in "
                f"the fit ({len(found):,} such values). {treatment}.",
                NarrowsWarning,
                stacklevel=5,
            )

    def _known_terms(self, x: Floats, rows: Rows) -> list[Term]:
        effect = str(self.name)
        # Lags and phases tell no categories apart, but for the usual one.
        merged = x.sum(axis=1, keepdims=True)
        terms = [
            Term(effect, "value", x, needed=LIKELY),
            Term(effect, "lags", rows.lagged(merged, _FUTURE_LAGS), refines=True),
        ]
        if self.bends:
            terms.append(Term(effect, "bends", self._hinges(x), refines=True))
            for name, gain in _CARRY_OVER_GAINS.items():
                mean = rows.smoothed(x, gain)
                # A mean may barely have passed a bend, which says little of the slope beyond it.
                hinges = self._hinges(rows.within_past(mean))
                terms.append(Term(effect, name, np.hstack([mean, hinges]), refines=True))
        if rows.bins > 1:
            phases = rows.phase_waves() if self.bends else rows.phase_flags()
            terms.append(Term(effect, "phases", merged * phases, refines=True))
        return terms

    def _past_term(self, x: Floats, rows: Rows) -> Term:
        """The lags of a covariate whose future is forecast by an autoregression of order 1."""
        last_known = np.arange(len(x)) - rows.leads
        kept = self.memory ** rows.leads[:, None]
        variance = _FLAG_VARIANCE if self.flag or self.categories else 1
        variances = np.broadcast_to(variance * (1 - kept**2), x.shape)
        return Term(
            str(self.name),
            "lags",
            rows.lagged(x[last_known] * kept, _PAST_LAGS),
            needed=LIKELY,
            variances=rows.lagged(variances, _PAST_LAGS),
        )

    def _hinges(self, x: Floats) -> Floats:
        """How far `x` (rows, 1) is beyond each bend, away from the usual value."""
        bends = np.array(self.bends)
        return np.where(bends < 0, np.minimum(x - bends, 0), np.maximum(x - bends, 0))

    def _scaled(self, column: Any, rows: Rows) -> Floats:
        return self._measure(_numbers(self.name, column), rows.series, rows.past) / self.spread

    def _measure(self, numbers: Floats, series: Ints, past: NDArray[np.bool_]) -> Floats:
        """How far each number is from the usual one. A blank is at 0."""
        if self.relative:
            numbers = np.log(np.maximum(numbers, 1e-300))
        if self.usual is not None:
            return np.nan_to_num(numbers - self.usual)
        usual = pd.Series(np.where(past, numbers, np.nan)).groupby(series).transform("median")
        return np.nan_to_num(numbers - usual.to_numpy())

    def _clip(self, x: Floats) -> Floats:
        margin = _MARGIN * (self.high - self.low)
        return x.clip(self.low - margin, self.high + margin)


def interaction(first: Covariate, x: Floats, second: Covariate, z: Floats) -> Term:
    """The products of two covariates, read as `x` and `z`: 0 where either has its usual value."""

    def sides(covariate: Covariate, values: Floats) -> Floats:
        merged = values.sum(axis=1, keepdims=True)
        if not covariate.bends:
            return merged
        return np.hstack([np.minimum(merged, 0), np.maximum(merged, 0)])

    products = sides(first, x)[:, :, None] * sides(second, z)[:, None, :]
    return Term(str(first.name), f"with {second.name}", products.reshape(len(x), -1), refines=True)


def _usual_first(values: pd.Series, y: Floats) -> list:
    """The distinct `values` (rows,), commonest first, and then in the order in which they came.

    A value at which `y` is always 0 leaves no base to multiply, so it yields to any other that
    is not rare.
    """
    shares = values.value_counts(normalize=True, sort=False)
    shares = shares.sort_values(ascending=False, kind="stable")
    is_base = shares.index.isin(values[abs(y) > 0].unique()) & (shares >= RARE)
    return [*shares.index[is_base].tolist(), *shares.index[~is_base].tolist()]


def _origin(numbers: Floats, series: Ints, ratio: bool) -> tuple[float | None, bool]:
    """A number's `usual` and `relative`: from where it is measured, and whether by ratio."""
    own = pd.Series(numbers).groupby(series).agg(["median", "std", "min", "max"])
    differs_by_series = own["median"].std() > own["std"].median()
    # A ratio of a price that multiplies sales has one elasticity, also beyond the fitted range.
    is_like_price = np.nanmin(numbers) > 0 and (own["max"] / own["min"]).median() < _PRICE_RANGE
    if ratio and is_like_price:
        return None if differs_by_series else float(np.log(np.nanmedian(numbers))), True
    if not differs_by_series:
        return float(np.nanmedian(numbers)), False
    if np.nanmin(numbers) <= 0:
        return None, False
    # Ratios are used if the series' spreads are more alike as shares than as amounts.
    varied = own[own["std"] > 0]
    shares = varied["std"] / varied["median"]
    return None, bool(np.log(shares).std() < np.log(varied["std"]).std())


def _bends(x: Floats) -> tuple[float, ...]:
    """Quantiles of the values that are not the usual one.

    Every stretch of the line then holds such values, and has a slope that a flag cannot mimic.
    """
    unusual = x[x != 0]
    if not len(unusual):
        return ()
    bends = np.unique(np.quantile(unusual, _BENDS, method="lower"))
    return tuple(bends[(bends > unusual.min()) & (bends < unusual.max())].tolist())


def _autocorrelation(x: Floats) -> float:
    deviations = x - x.mean()
    return float(deviations[1:] @ deviations[:-1] / (deviations @ deviations + 1e-12))


def _text(column: Any) -> pd.Series:
    """Each value as text, and "" for a blank."""
    codes, values = pd.factorize(column)
    return pd.Series(np.append(np.asarray(values).astype(str).astype(object), "")[codes])


def _numbers(name: str, column: Any) -> Floats:
    try:
        numbers = pd.Series(column).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(
            f"Column {name!r} held numbers when the model was fitted, and now does not."
        ) from None
    return np.where(np.isfinite(numbers), numbers, np.nan)
