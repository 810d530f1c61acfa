"""Covariates as regressors: flags, categories, bent lines, their lags, and their hours."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._terms import Rows, Term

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
        Whether that is by ratio, as suits the prices of cheap and of dear things.
    spread, low, high, bends
        The size of 1, the range that was fitted, and where the line may bend.
    memory
        The correlation from one step to the next, by which an unknown future is filled in.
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

    @classmethod
    def of(cls, name: str, known: bool, column: Any, series: Ints) -> Self:
        """The reading that suits `column` (rows,), whose rows belong to `series`."""
        if isinstance(column, pd.Categorical):
            counts = _text(column).value_counts().sort_index()
            return cls(name, known, counts.nlargest(_MOST_SEEN).index.tolist())
        numbers = _numbers(name, column)
        if np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
            unscaled = cls(name, known, flag=True)
        else:
            usual, relative = _origin(numbers, series)
            unscaled = cls(name, known, usual=usual, relative=relative)
        x = unscaled._measure(numbers, series, np.ones(len(series), bool))
        spread = 1.0 if unscaled.flag else float(x.std()) or 1.0
        x = x / spread
        bends = np.unique(np.quantile(x, _BENDS, method="lower"))
        return replace(
            unscaled,
            spread=spread,
            low=float(x.min()),
            high=float(x.max()),
            bends=tuple(bends[(bends > x.min()) & (bends < x.max())].tolist()),
            memory=max(_autocorrelation(x), 0),
        )

    def terms(self, column: Any, rows: Rows) -> list[Term]:
        x = self._read(column, rows)
        return self._known_terms(x, rows) if self.known else [self._past_term(x, rows)]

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
            Term(effect, "value", x),
            Term(effect, "lags", rows.lagged(merged, _FUTURE_LAGS), grouped=True),
        ]
        if self.bends:
            bends = np.array(self.bends)
            hinges = np.where(bends < 0, np.minimum(x - bends, 0), np.maximum(x - bends, 0))
            terms.append(Term(effect, "bends", hinges, grouped=True))
        if rows.bins > 1:
            phases = rows.phase_waves() if self.bends else rows.phase_flags()
            terms.append(Term(effect, "phases", merged * phases, grouped=True))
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
            variances=rows.lagged(variances, _PAST_LAGS),
        )

    def _read(self, column: Any, rows: Rows) -> Floats:
        """One column for a number, or a flag for each category but the usual one: (rows, k)."""
        if self.categories is None:
            return self._clip(self._scaled(column, rows))[:, None]
        codes = pd.Index(self.categories).get_indexer(_text(column))
        told_apart = np.arange(1, min(len(self.categories), _MOST_CATEGORIES + 1))
        return (codes[:, None] == told_apart).astype(np.float64)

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


def _origin(numbers: Floats, series: Ints) -> tuple[float | None, bool]:
    """A number's `usual` and `relative`: from where it is measured, and whether by ratio."""
    own = pd.Series(numbers).groupby(series).agg(["median", "std"])
    differs_by_series = own["median"].std() > own["std"].median()
    if not differs_by_series:
        return float(np.nanmedian(numbers)), False
    if np.nanmin(numbers) <= 0:
        return None, False
    # Ratios are used if the series' spreads are more alike as shares than as amounts.
    varied = own[own["std"] > 0]
    shares = varied["std"] / varied["median"]
    return None, bool(np.log(shares).std() < np.log(varied["std"]).std())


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
