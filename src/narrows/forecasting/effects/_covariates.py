"""Covariates as regressors: flags, categories, bent lines, their lags, and their hours."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._terms import Rows, Term

#: The categories that get an effect of their own, and those that are remembered as seen.
_MOST_CATEGORIES, _MOST_SEEN = 24, 1_000
_BENDS = (0.15, 0.4, 0.6, 0.85)
# A value counts as no further outside the fitted range than this share of that range.
_MARGIN = 0.5
_FUTURE_LAGS, _PAST_LAGS = (1, 2), (1, 2, 3, 4)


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
        if isinstance(column, pd.Categorical):
            counts = _text(column).value_counts().sort_index()
            return cls(name, known, counts.nlargest(_MOST_SEEN).index.tolist())
        numbers = _numbers(name, column)
        if flag := bool(np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()):
            plain = cls(name, known, flag=flag)
        else:
            own = pd.Series(numbers).groupby(series).agg(["median", "std"])
            apart, varied = own["median"].std() > own["std"].median(), own.query("std > 0")
            relative = apart and np.nanmin(numbers) > 0
            relative = (
                relative
                and np.log(varied["std"] / varied["median"]).std() < np.log(varied["std"]).std()
            )
            usual = None if apart else float(np.nanmedian(numbers))
            plain = cls(name, known, usual=usual, relative=bool(relative))
        x = plain._measure(numbers, series, np.ones(len(series), bool))
        spread = 1.0 if flag else float(x.std()) or 1.0
        x, deviations = x / spread, (x - x.mean()) / spread
        memory = deviations[1:] @ deviations[:-1] / (deviations @ deviations + 1e-12)
        bends = np.unique(np.quantile(x, _BENDS, method="lower"))
        bends = bends[(bends > x.min()) & (bends < x.max())]
        fitted = float(x.min()), float(x.max()), tuple(bends.tolist()), max(float(memory), 0)
        return cls(name, known, None, flag, plain.usual, plain.relative, spread, *fitted)

    def terms(self, column: Any, rows: Rows) -> list[Term]:
        x = self._read(column, rows)
        effect, since = str(self.name), rows.positions[:, None]

        def lagged(values: NDArray, lags: tuple[int, ...]) -> NDArray:
            earlier = np.arange(len(values))[:, None] - np.minimum(lags, since)
            return values[earlier].reshape(len(values), -1)

        if not self.known:
            leads, last = rows.leads[:, None], np.arange(len(x)) - rows.leads
            kept = self.memory**leads
            variances = (
                (1 - kept**2) * np.ones(x.shape) * (0.2 if self.flag or self.categories else 1)
            )
            columns = lagged(x[last] * kept, _PAST_LAGS)
            return [Term(effect, "lags", columns, variances=lagged(variances, _PAST_LAGS))]
        any_ = x.sum(axis=1, keepdims=True)
        terms = [Term(effect, "value", x), Term(effect, "lags", lagged(any_, _FUTURE_LAGS), True)]
        if self.bends:
            bends = np.array(self.bends)
            hinges = np.where(bends < 0, np.minimum(x - bends, 0), np.maximum(x - bends, 0))
            terms.append(Term(effect, "bends", hinges, True))
        if rows.bins > 1:
            terms.append(Term(effect, "phases", any_ * by_phase(rows, bool(self.bends)), True))
        return terms

    def warn_of_strangers(self, column: Any, rows: Rows, ids: pd.Index) -> None:
        """Name a coming value that the fit can say nothing about."""
        if self.categories is not None:
            odd = ~_text(column).isin(self.categories).to_numpy()
            usual = self.categories[0] or "a blank"
            treatment = f"It counts as {usual!r}; the fit saw {self.categories[:8]}"
        else:
            x = (
                self._measure(_numbers(self.name, column), rows.series, rows.leads == 0)
                / self.spread
            )
            odd, treatment = x != self._clip(x), "It counts as a little outside the fitted range"
        if len(found := np.flatnonzero(odd & (rows.leads > 0))):
            value, name = (
                np.asarray(column)[found[:1]].tolist()[0],
                ids.tolist()[rows.series[found[0]]],
            )
            warnings.warn(
                f"{self.name!r} is {value!r} for series {name!r} in X_df=, unlike anything in the "
                f"fit ({len(found):,} such values). {treatment}.",
                NarrowsWarning,
                stacklevel=5,
            )

    def _read(self, column: Any, rows: Rows) -> Floats:
        if self.categories is None:
            x = self._measure(_numbers(self.name, column), rows.series, rows.leads == 0)
            return self._clip(x / self.spread)[:, None]
        codes = pd.Index(self.categories).get_indexer(_text(column))
        return 1.0 * (
            codes[:, None] == np.arange(1, min(len(self.categories), _MOST_CATEGORIES + 1))
        )

    def _measure(self, numbers: Floats, series: Ints, past: NDArray[np.bool_]) -> Floats:
        if self.relative:
            numbers = np.log(np.maximum(numbers, 1e-300))
        if self.usual is not None:
            return np.nan_to_num(numbers - self.usual)
        usual = pd.Series(np.where(past, numbers, np.nan)).groupby(series).transform("median")
        return np.nan_to_num(numbers - usual.to_numpy())

    def _clip(self, x: Floats) -> Floats:
        margin = _MARGIN * (self.high - self.low)
        return x.clip(self.low - margin, self.high + margin)


def by_phase(rows: Rows, smooth: bool) -> Floats:
    """A flag for each phase of the season or, if `smooth`, its first two harmonics."""
    if not smooth:
        return 1.0 * (rows.phases[:, None] == np.arange(rows.bins))
    angles = 2 * np.pi * np.arange(rows.bins)[:, None] / rows.bins * [1, 2]
    return np.hstack([np.sin(angles), np.cos(angles)])[rows.phases]


def _text(column: Any) -> pd.Series:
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
