"""What a fit learns of effects, and each series' own effects given that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import Panel, offsets_of, owners
from narrows.forecasting._arrays import Floats
from narrows.forecasting.effects._calendar import CalendarTerms, local_ticks
from narrows.forecasting.effects._covariates import Covariate
from narrows.forecasting.effects._regression import LARGEST_LOG, Prior, Regression
from narrows.forecasting.effects._terms import Rows, Term

# The prior is learned from at most this many series and rows.
_MOST_SERIES, _MOST_ROWS = 96, 60_000
# The cells of the regressors, and of the series' covariances, that are held at once.
_CELLS = 4_000_000
_MOST_PHASES = 24
# The sum of Wald statistics that the weekdays of a month need.
_TRADING_EVIDENCE = 14
# Effects are taken to be as uncertain as they differ from those of this many last steps.
_RECENT = 8


class Effects(NamedTuple):
    """The effects on the past and future rows of some series, end to end.

    Attributes
    ----------
    parts : (rows, effects)
        Amounts that are added or, in a series that has `ratio`, logarithms of factors.
    variances : (rows,)
        Of their sum, in the future.
    ratio : (series,)
    """

    parts: Floats
    variances: Floats
    ratio: NDArray[np.bool_]


@dataclass(frozen=True)
class EffectsModel:
    """The regressors, and the prior on their coefficients.

    Attributes
    ----------
    ratio
        Whether effects multiply a positive series. They always multiply one that has zeros, and
        add to one that has negative values.
    columns, mean, variance
        The name and the prior of each coefficient. An added effect is in units of the series' size.
    """

    season: int
    covariates: tuple[Covariate, ...] = ()
    calendar: CalendarTerms = CalendarTerms()  # noqa: RUF009 (it is frozen)
    ratio: bool = True
    columns: tuple[str, ...] = ()
    mean: tuple[float, ...] = ()
    variance: tuple[float, ...] = ()

    @classmethod
    def fit(cls, panel: Panel, season: int, holidays: str | None) -> Self:
        series, futures = owners(panel.offsets), panel.schema.futures
        covariates = [Covariate.of(k, k in futures, c, series) for k, c in panel.covariates.items()]
        model = cls(season, tuple(covariates), CalendarTerms.of(panel, holidays))
        lengths = np.minimum(panel.lengths, _MOST_ROWS)
        chosen = np.flatnonzero(lengths.cumsum() - lengths < _MOST_ROWS)[:_MOST_SERIES]
        panel = panel.cut(chosen, (panel.lengths - lengths)[chosen], panel.lengths[chosen])
        if not (covariates or panel.dated):
            return model
        learned, regression, evidence = model._learn(panel)
        calendar = (
            model.calendar.with_days(panel, regression.errors) if panel.dated else model.calendar
        )
        trading = sum(
            z
            for k, z in zip(learned.columns, evidence, strict=True)
            if k.startswith("trading days/")
        )
        calendar = replace(calendar, weekdays=bool(trading > _TRADING_EVIDENCE))
        if calendar != model.calendar:
            learned, regression, _ = replace(model, calendar=calendar)._learn(panel)
        if not learned.columns:
            return learned
        added, other, _ = replace(learned, ratio=False)._learn(panel)
        return (
            added
            if np.log((other.misfit + 1e-9) / (regression.misfit + 1e-9)).sum() < 0
            else learned
        )

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        def frozen(entries: Mapping[str, Any]) -> dict[str, Any]:
            return {
                k: tuple(v) if isinstance(v, list) and k != "categories" else v
                for k, v in entries.items()
            }

        covariates = tuple(Covariate(**frozen(one)) for one in fields["covariates"])
        calendar = CalendarTerms(**frozen(fields["calendar"]))
        return replace(cls(**frozen(fields)), covariates=covariates, calendar=calendar)

    @property
    def names(self) -> list[str]:
        """The effects that users see."""
        return list(dict.fromkeys(column.rpartition("/")[0] for column in self.columns))

    def estimate(
        self, panel: Panel, h: int = 0, ahead: Mapping[str, NDArray] | None = None
    ) -> Effects:
        """The effects on each series and on its next `h` steps, whose covariates are in `ahead`."""
        width = len(self.columns)
        if not width:
            size = len(panel.values) + h * len(panel)
            return Effects(np.zeros((size, 0)), np.zeros(size), np.zeros(len(panel), bool))
        found = [
            self._estimate(
                panel.take(np.arange(len(panel))[part]),
                h,
                {k: v[part] for k, v in (ahead or {}).items()},
            )
            for part in chunks((panel.lengths + h + width) * width, _CELLS)
        ]
        return Effects(*map(np.concatenate, zip(*found, strict=True)))

    def warn_of_strangers(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> None:
        for covariate in self.covariates:
            if covariate.known:
                rows = self._rows(panel, h)
                covariate.warn_of_strangers(
                    _column(panel, covariate.name, rows, ahead), rows, panel.ids
                )

    def _estimate(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> Effects:
        rows = self._rows(panel, h)
        terms = self._terms(panel, rows, ahead)
        x, future = np.hstack([term.columns for term in terms]), rows.leads > 0
        regression, sizes, ratio = self._regression(panel, x[~future])
        # A regressor that a saved model lacks has no effect.
        places = pd.Index(self.columns).get_indexer(_names(terms))
        regression.fit(
            Prior(np.append(self.mean, 0)[places], np.append(self.variance, 1e-10)[places])
        )
        units = np.where(ratio, 1, sizes)[rows.series]
        named = [[term.effect == name for name in self.names] for term in terms]
        belongs = np.repeat(named, [term.columns.shape[1] for term in terms], axis=0)
        parts = (x * regression.coefficients[rows.series]) @ belongs
        total = parts.sum(axis=1)
        over = np.where(ratio[rows.series], np.maximum(abs(total) / LARGEST_LOG, 1), 1)
        variances = np.zeros(len(x))
        if h:
            ends = offsets_of(panel.lengths + h)[1:, None] - h - 1
            recent = x[
                np.maximum(
                    ends - np.arange(_RECENT), ends + 1 - np.maximum(panel.lengths, 1)[:, None]
                )
            ]
            news = x[future].reshape(len(panel), h, -1) - recent.mean(axis=1, keepdims=True)
            unknown = np.hstack(
                [
                    0 * t.columns[future] if t.variances is None else t.variances[future]
                    for t in terms
                ]
            )
            variances[future] = (news @ regression.covariances * news).sum(axis=2).ravel()
            variances[future] += (unknown * regression.coefficients[rows.series[future]] ** 2).sum(
                axis=1
            )
        return Effects(parts * (units / over)[:, None], variances * units**2, ratio)

    def _learn(self, panel: Panel) -> tuple[Self, Regression, Floats]:
        terms = self._terms(panel, self._rows(panel, 0), {})
        x = np.hstack([np.zeros((len(panel.values), 0)), *(term.columns for term in terms)])
        regression = self._regression(panel, x)[0]
        if not x.shape[1]:
            regression.linearise(robust=False)
            return self, regression, np.zeros(0)
        labels = [
            (i, 0 if t.smooth else k)
            for i, t in enumerate(terms)
            for k in range(t.columns.shape[1])
        ]
        prior, evidence = regression.learn(np.unique(labels, axis=0, return_inverse=True)[1])
        mean, variance = (tuple(part.tolist()) for part in prior)
        return (
            replace(self, columns=tuple(_names(terms)), mean=mean, variance=variance),
            regression,
            evidence,
        )

    def _regression(self, panel: Panel, x: Floats) -> tuple[Regression, Floats, NDArray[np.bool_]]:
        y, series = panel.values[:, 0], owners(panel.offsets)
        own = pd.Series(y).groupby(series).agg(["min", "mean", "std"]).reindex(range(len(panel)))
        low, mean, deviation = own.to_numpy().T
        sizes = np.where(low < 0, deviation, mean)
        # An empty series has no size to add to.
        ratio, sizes = (
            (low == 0) | np.isnan(low) | ((low > 0) & self.ratio),
            np.where(sizes > 0, sizes, 1),
        )
        return Regression(y / sizes[series], panel.offsets, x, ratio, self.season), sizes, ratio

    def _rows(self, panel: Panel, h: int) -> Rows:
        offsets = offsets_of(panel.lengths + h)
        series = owners(offsets)
        positions, bins = np.arange(len(series)) - offsets[series], min(self.season, _MOST_PHASES)
        phases = local_ticks(panel, series, positions) % self.season * bins // self.season
        return Rows(
            series, positions, np.maximum(positions + 1 - panel.lengths[series], 0), phases, bins
        )

    def _terms(self, panel: Panel, rows: Rows, ahead: Mapping[str, NDArray]) -> list[Term]:
        terms = [
            t for c in self.covariates for t in c.terms(_column(panel, c.name, rows, ahead), rows)
        ]
        return terms + self.calendar.terms(panel, rows)


def _column(panel: Panel, name: str, rows: Rows, ahead: Mapping[str, NDArray]) -> NDArray:
    past = np.asarray(panel.covariates[name])
    future = np.ravel(ahead[name]) if name in ahead else np.full(1, np.nan)
    column = np.empty(
        len(rows.leads),
        np.result_type(past.dtype, future.dtype) if future.dtype.kind not in "US" else object,
    )
    column[rows.leads == 0], column[rows.leads > 0] = past, future
    return column


def _names(terms: list[Term]) -> list[str]:
    return [f"{t.effect}/{t.name}.{k}" for t in terms for k in range(t.columns.shape[1])]
