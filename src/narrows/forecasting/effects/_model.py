"""What a fit learns of effects, and each series' own effects given that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import Panel, offsets_of, owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._calendar import TRADING_DAYS, CalendarTerms
from narrows.forecasting.effects._covariates import Covariate
from narrows.forecasting.effects._likelihood import LARGEST_LOG, Data
from narrows.forecasting.effects._regression import (
    LEAST_VARIANCE,
    Learned,
    Posterior,
    Prior,
    fit_coefficients,
    learn_prior,
)
from narrows.forecasting.effects._terms import Rows, Term, effect_of

# The prior is learned from at most this many series, and about this many rows.
_MOST_SERIES = 96
_MOST_ROWS = 60_000
# The cells of the regressors, and of the series' covariances, that are held at once.
_CELLS = 4_000_000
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
        """Choose the calendar's terms and whether effects multiply, and learn the prior."""
        series = owners(panel.offsets)
        covariates = tuple(
            Covariate.of(name, name in panel.schema.futures, column, series)
            for name, column in panel.covariates.items()
        )
        blank = cls(season, covariates, CalendarTerms.of(panel, holidays))
        if not (covariates or panel.dated):
            return blank
        sample = _sample(panel)
        model, learned = blank._learn(sample)
        calendar = model._supported_calendar(sample, learned)
        if calendar != model.calendar:
            model, learned = replace(blank, calendar=calendar)._learn(sample)
        if not model.columns:
            return model
        added, rival = replace(model, ratio=False)._learn(sample)
        misfits = (rival.likelihood.misfit + 1e-9) / (learned.likelihood.misfit + 1e-9)
        return added if np.log(misfits).sum() < 0 else model

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        covariates = tuple(Covariate(**_with_tuples(one)) for one in fields["covariates"])
        calendar = CalendarTerms(**_with_tuples(fields["calendar"]))
        return replace(cls(**_with_tuples(fields)), covariates=covariates, calendar=calendar)

    @property
    def names(self) -> list[str]:
        """The effects that users see."""
        return list(dict.fromkeys(map(effect_of, self.columns)))

    def estimate(
        self, panel: Panel, h: int = 0, ahead: Mapping[str, NDArray] | None = None
    ) -> Effects:
        """The effects on each series and on its next `h` steps.

        `ahead` holds the covariates of those steps, each as (series, h).
        """
        width = len(self.columns)
        if not width:
            size = len(panel.values) + h * len(panel)
            return Effects(np.zeros((size, 0)), np.zeros(size), np.zeros(len(panel), bool))
        found = []
        for part in chunks((panel.lengths + h + width) * width, _CELLS):
            coming = {name: values[part] for name, values in (ahead or {}).items()}
            found.append(self._estimate(panel.take(np.arange(len(panel))[part]), h, coming))
        return Effects(*map(np.concatenate, zip(*found, strict=True)))

    def warn_of_unseen_values(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> None:
        """Name the coming values of covariates that the fit can say nothing about."""
        rows = Rows.of(panel, h, self.season)
        for covariate in self.covariates:
            if covariate.known:
                column = _column(panel, covariate.name, rows, ahead)
                covariate.warn_of_unseen_values(column, rows, panel.ids)

    def _learn(self, panel: Panel) -> tuple[Self, Learned]:
        terms = self._terms(panel, Rows.of(panel, 0, self.season), {})
        x = np.hstack([np.zeros((len(panel.values), 0)), *(term.columns for term in terms)])
        learned = learn_prior(self._data(panel, x)[0], _groups(terms))
        model = replace(
            self,
            columns=tuple(name for term in terms for name in term.column_names),
            mean=tuple(learned.prior.mean.tolist()),
            variance=tuple(learned.prior.variance.tolist()),
        )
        return model, learned

    def _supported_calendar(self, panel: Panel, learned: Learned) -> CalendarTerms:
        """The calendar with the days that the errors show, and trading days only if they count."""
        trading = [effect_of(column) == TRADING_DAYS for column in self.columns]
        weekdays = bool(learned.wald[trading].sum() > _TRADING_EVIDENCE)
        calendar = self.calendar.with_recurring_days(panel, learned.likelihood.errors)
        return replace(calendar, weekdays=weekdays)

    def _estimate(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> Effects:
        rows = Rows.of(panel, h, self.season)
        terms = self._terms(panel, rows, ahead)
        x = np.hstack([term.columns for term in terms])
        columns = [name for term in terms for name in term.column_names]
        data, sizes = self._data(panel, x[rows.past])
        posterior = fit_coefficients(data, self._prior_of(columns))

        belongs = np.array([[effect_of(c) == name for name in self.names] for c in columns])
        parts = (x * posterior.coefficients[rows.series]) @ belongs
        ratio = data.ratio[rows.series]
        excess = np.where(ratio, np.maximum(abs(parts.sum(axis=1)) / LARGEST_LOG, 1), 1)
        units = np.where(ratio, 1, sizes[rows.series])
        variances = np.zeros(len(x))
        if h:
            future = ~rows.past
            variances[future] = _variance_of_coefficients(x, panel.lengths, h, posterior).ravel()
            variances += _variance_of_regressors(terms, posterior.coefficients[rows.series])
        return Effects(parts * (units / excess)[:, None], variances * units**2, data.ratio)

    def _prior_of(self, columns: list[str]) -> Prior:
        """The prior of today's regressors. One that a saved model lacks has no effect."""
        places = pd.Index(self.columns).get_indexer(columns)
        return Prior(
            np.append(self.mean, 0)[places], np.append(self.variance, LEAST_VARIANCE)[places]
        )

    def _data(self, panel: Panel, x: Floats) -> tuple[Data, Floats]:
        """What the regression reads, and the sizes (series,) by which the series were divided."""
        y = panel.values[:, 0]
        series = owners(panel.offsets)
        own = pd.Series(y).groupby(series).agg(["min", "mean", "std"]).reindex(range(len(panel)))
        low, mean, deviation = own.to_numpy().T
        sizes = np.where(low < 0, deviation, mean)
        sizes = np.where(sizes > 0, sizes, 1)
        # An empty series has no size to add to.
        ratio = (low == 0) | np.isnan(low) | ((low > 0) & self.ratio)
        x = np.ascontiguousarray(x)
        return Data(y / sizes[series], panel.offsets, x, ratio, self.season), sizes

    def _terms(self, panel: Panel, rows: Rows, ahead: Mapping[str, NDArray]) -> list[Term]:
        terms = []
        for covariate in self.covariates:
            terms += covariate.terms(_column(panel, covariate.name, rows, ahead), rows)
        return terms + self.calendar.terms(panel, rows)


def _sample(panel: Panel) -> Panel:
    """The ends of the first series, from which the prior is learned."""
    lengths = np.minimum(panel.lengths, _MOST_ROWS)
    chosen = np.flatnonzero(lengths.cumsum() - lengths < _MOST_ROWS)[:_MOST_SERIES]
    return panel.cut(chosen, (panel.lengths - lengths)[chosen], panel.lengths[chosen])


def _groups(terms: list[Term]) -> Ints:
    """For each column, the number of the prior variance that it takes."""
    opens_group = [k == 0 or not term.grouped for term in terms for k in range(term.width)]
    return np.cumsum(opens_group, dtype=np.int64) - 1


def _column(panel: Panel, name: str, rows: Rows, ahead: Mapping[str, NDArray]) -> NDArray:
    """A covariate's past and future (rows,). A future that is not given is blank."""
    past = np.asarray(panel.covariates[name])
    future = np.ravel(ahead[name]) if name in ahead else np.full(1, np.nan)
    is_text = future.dtype.kind in "US"
    column = np.empty(len(rows.leads), object if is_text else np.result_type(past, future))
    column[rows.past] = past
    column[~rows.past] = future
    return column


def _variance_of_coefficients(x: Floats, lengths: Ints, h: int, posterior: Posterior) -> Floats:
    """What the coefficients' errors add to each forecast, as (series, h).

    The level has taken up the error in recent effects, so only the change from those counts.
    """
    firsts = offsets_of(lengths + h)[:-1, None]
    lasts = firsts + lengths[:, None] - 1
    recent = np.maximum(lasts - np.arange(_RECENT), np.minimum(firsts, lasts))
    change = x[lasts + 1 + np.arange(h)] - x[recent].mean(axis=1, keepdims=True)
    return (change @ posterior.covariances * change).sum(axis=2)


def _variance_of_regressors(terms: list[Term], coefficients: Floats) -> Floats:
    """What not knowing some regressors adds to each row, given `coefficients` (rows, columns)."""
    variances = [np.zeros(t.columns.shape) if t.variances is None else t.variances for t in terms]
    return (np.hstack(variances) * coefficients**2).sum(axis=1)


def _with_tuples(entries: Mapping[str, Any]) -> dict[str, Any]:
    """JSON's lists as the tuples that they were saved from."""
    return {
        name: tuple(value) if isinstance(value, list) and name != "categories" else value
        for name, value in entries.items()
    }
