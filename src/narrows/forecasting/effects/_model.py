"""What a fit learns of effects, and each series' own effects given that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.data import Panel, offsets_of, owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.days import days_of
from narrows.forecasting.effects._calendar import CalendarTerms
from narrows.forecasting.effects._covariates import Covariate, interaction
from narrows.forecasting.effects._design import Design
from narrows.forecasting.effects._events import Events
from narrows.forecasting.effects._holidays import warn_of_empty_years
from narrows.forecasting.effects._likelihood import LARGEST_LOG, Data
from narrows.forecasting.effects._named_events import EventTerms
from narrows.forecasting.effects._odd_days import OddDays, can_have_odd_days
from narrows.forecasting.effects._place import recognise_place
from narrows.forecasting.effects._prior import Learned, learn_prior
from narrows.forecasting.effects._regression import (
    LEAST_VARIANCE,
    Posterior,
    Prior,
    fit_coefficients,
)
from narrows.forecasting.effects._terms import Rows, Term
from narrows.forecasting.events import Cover

# The prior is learned from at most this many series, and about this many rows.
_MOST_SERIES = 96
_MOST_ROWS = 60_000
# With many regressors it takes fewer series, down to this many, whose covariances have these cells.
_FEWEST_SERIES = 12
_PRIOR_CELLS = 1_000_000
# The cells of the regressors, and of the series' covariances, that are held at once.
_CELLS = 4_000_000
# An effect that varies by less than this share of the series is switched off.
_NEGLIGIBLE = 1e-4
# Effects are added only if that leaves less than this share of the errors...
_BETTER = 0.99
# ...or this one with a price, since an elasticity is the safer guess beyond the data.
_CLEARLY_BETTER = 0.97
# The prior variance of a coefficient that the fit has not met.
_UNFITTED_VARIANCE = 0.25
# The covariates, the strongest ones, of which each two may interact.
_MOST_INTERACTING = 4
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
    events
        The rows whose effects dwarf the rest of their series.
    """

    parts: Floats
    variances: Floats
    ratio: NDArray[np.bool_]
    events: Events


@dataclass(frozen=True)
class EffectsModel:
    """The regressors, and the prior on their coefficients.

    Attributes
    ----------
    interacting
        The places among `covariates` of those whose effects may depend on each other.
    ratio
        Whether effects multiply a positive series. They always multiply one that has zeros, and
        add to one that has negative values.
    autoregressive
        Whether the errors about the level may linger. The priors of format 2 were learned without.
    columns, mean, variance
        The name and the prior of each coefficient. An added effect is in units of the series' size.
    """

    season: int
    covariates: tuple[Covariate, ...] = ()
    calendar: CalendarTerms = CalendarTerms()  # noqa: RUF009 (it is frozen)
    events: EventTerms = EventTerms()  # noqa: RUF009
    interacting: tuple[int, ...] = ()
    ratio: bool = True
    autoregressive: bool = True
    columns: tuple[str, ...] = ()
    mean: tuple[float, ...] = ()
    variance: tuple[float, ...] = ()

    @classmethod
    def fit(
        cls, panel: Panel, season: int, holidays: str | None, events: EventTerms | None = None
    ) -> "EffectsModel":
        """Choose the terms and whether effects multiply, and learn the prior."""
        covariates = _covariates_of(panel, ratio=True)
        events = events or EventTerms()
        model = cls(season, covariates, CalendarTerms.of(panel, holidays), events)
        if not (covariates or panel.dated or events.acting):
            return model
        fit = _Fit.on_sample(model, panel)
        fit = fit.again(calendar=fit.supported_calendar(panel), interacting=fit.strongest())
        if not (fit.model.columns and fit.has_positive_series()):
            return fit.model
        added = fit.again(ratio=False, covariates=_covariates_of(panel, ratio=False))
        return added.model if added.is_clearly_better_than(fit) else fit.model

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        covariates = tuple(Covariate(**_with_tuples(one)) for one in fields["covariates"])
        calendar = CalendarTerms(**_with_tuples(fields["calendar"]))
        events = EventTerms.from_json(fields["events"])
        plain = cls(**_with_tuples(fields))
        return replace(plain, covariates=covariates, calendar=calendar, events=events)

    def with_events(self, events: EventTerms, panel: Panel) -> "EffectsModel":
        """The model with other `events`, whose priors are learned from `panel`. The rest stay."""
        fit = _Fit.on_sample(replace(self, events=events), panel)
        of_events = fit.design.shares[:, len(self.covariates) :][:, : len(events.effects)]
        kept = self._prior(fit.design)
        mean, variance = np.where(of_events.any(axis=1), fit.learned.prior, kept).tolist()
        return replace(fit.model, mean=tuple(mean), variance=tuple(variance))

    @property
    def names(self) -> list[str]:
        """The effects that users see: of covariates, events and the calendar. Two may be alike."""
        covariates = [str(covariate.name) for covariate in self.covariates]
        return [*covariates, *self.events.effects, *self.calendar.effects]

    def estimate(
        self, panel: Panel, h: int = 0, ahead: Mapping[str, NDArray] | None = None
    ) -> Effects:
        """The effects on each series and on its next `h` steps.

        `ahead` holds the covariates of those steps, each as (series, h).
        """
        width = len(self.columns)
        if not width:
            size = len(panel.values) + h * len(panel)
            ratio = np.zeros(len(panel), bool)
            return Effects(np.zeros((size, 0)), np.zeros(size), ratio, Events.none(size))
        found = []
        for part in chunks((panel.lengths + h + width) * width, _CELLS):
            coming = {name: values[part] for name, values in (ahead or {}).items()}
            found.append(self._estimate(panel.take(np.arange(len(panel))[part]), h, coming))
        parts, variances, ratios, events = zip(*found, strict=True)
        return Effects(
            np.concatenate(parts),
            np.concatenate(variances),
            np.concatenate(ratios),
            Events.joined(events),
        )

    def warn_of_unseen_values(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> None:
        """Name the coming values of covariates that the fit can say nothing about."""
        rows = Rows.of(panel, h, self.season)
        for covariate in self.covariates:
            if covariate.known:
                column = _column(panel, covariate.name, rows, ahead)
                covariate.warn_of_unseen_values(column, rows, panel.ids)

    def warn_of_missing_holidays(self, panel: Panel, h: int) -> None:
        """Say if the next `h` steps reach a year for which the calendar has no holidays."""
        if self.calendar.holidays and panel.dated:
            series = np.arange(len(panel))
            first = days_of(panel, series, panel.lengths).starts.min()
            stop = days_of(panel, series, panel.lengths + h - 1).stops.max()
            warn_of_empty_years(self.calendar.holidays, first, stop)

    def design(self, panel: Panel, rows: Rows, ahead: Mapping[str, NDArray]) -> Design:
        values = [c.read(_column(panel, c.name, rows, ahead), rows) for c in self.covariates]
        credited: list[tuple[Term, list[int]]] = []
        for k, covariate in enumerate(self.covariates):
            credited += [(term, [k]) for term in covariate.terms(values[k], rows)]
        for j, k in combinations(self.interacting, 2):
            term = interaction(self.covariates[j], values[j], self.covariates[k], values[k])
            credited.append((term, [j, k]))
        of_events = self.events.terms(panel, int(rows.leads.max(initial=0)), self.season)
        credited += [(term, [len(values) + k]) for k, term in enumerate(of_events)]
        first = len(values) + len(of_events)
        for term in self.calendar.terms(panel, rows):
            credited.append((term, [first + self.calendar.effects.index(term.effect)]))
        return Design.of(credited, len(rows.series), len(self.names))

    def data(self, panel: Panel, x: Floats) -> Data:
        y = panel.values[:, 0]
        return Data.of(y, panel.offsets, x, self.ratio, self.season, self.autoregressive)

    def _prior(self, design: Design) -> Prior:
        # A regressor that a saved model lacks has no effect.
        places = design.places_in(self.columns)
        variance = np.append(self.variance, LEAST_VARIANCE)[places]
        variance[design.unfitted] = _UNFITTED_VARIANCE
        return Prior(np.append(self.mean, 0)[places], variance)

    def _estimate(self, panel: Panel, h: int, ahead: Mapping[str, NDArray]) -> Effects:
        rows = Rows.of(panel, h, self.season)
        design = self.design(panel, rows, ahead)
        mean, variance = self._prior(design)
        is_on = mean**2 + variance > _NEGLIGIBLE**2
        design = design.only(is_on)
        data = self.data(panel, design.x[rows.past])
        posterior = fit_coefficients(data, Prior(mean[is_on], variance[is_on]))

        coefficients = posterior.coefficients[rows.series]
        of_columns = design.x * coefficients
        parts = of_columns @ design.shares
        ratio = data.ratio[rows.series]
        excess = np.where(ratio, np.maximum(abs(parts.sum(axis=1)) / LARGEST_LOG, 1), 1)
        units = np.where(ratio, 1, data.sizes[rows.series])
        variances = np.zeros(len(parts))
        if h:
            future = ~rows.past
            of_regressors = (design.variances[future] * coefficients[future] ** 2).sum(axis=1)
            of_coefficients = _variance_of_coefficients(design.x, panel.lengths, h, posterior)
            variances[future] = of_regressors + of_coefficients.ravel()
        events = Events.of(panel, rows, design, of_columns, ratio)
        return Effects(parts * (units / excess)[:, None], variances * units**2, data.ratio, events)


class _Fit(NamedTuple):
    """A model whose prior was learned from `panel`, and what that showed."""

    model: EffectsModel
    panel: Panel
    rows: Rows
    design: Design
    data: Data
    learned: Learned

    @classmethod
    def of(cls, model: EffectsModel, panel: Panel) -> Self:
        rows = Rows.of(panel, 0, model.season)
        design = model.design(panel, rows, {})
        data = model.data(panel, design.x)
        learned = learn_prior(data, design)
        mean, variance = (tuple(part.tolist()) for part in learned.prior)
        model = replace(model, columns=tuple(design.names), mean=mean, variance=variance)
        return cls(model, panel, rows, design, data, learned)

    @classmethod
    def on_sample(cls, model: EffectsModel, panel: Panel) -> Self:
        sample = _sample(model.events.witnesses_first(panel), model)
        sample = model.events.blanked(sample, model.season, Cover.without_effect)
        return cls.of(replace(model, events=model.events.fitted_on(sample)), sample)

    def again(self, **changes: Any) -> Self:
        """The fit of the model with these `changes`."""
        model = replace(self.model, **changes)
        return self if model == self.model else self.of(model, self.panel)

    def has_positive_series(self) -> bool:
        """Whether any series could have effects of either kind."""
        return bool((pd.Series(self.data.y).groupby(self.rows.series).min() > 0).any())

    def is_clearly_better_than(self, other: Self) -> bool:
        misfits = (self.learned.misfit + 1e-9) / (other.learned.misfit + 1e-9)
        has_price = any(covariate.relative for covariate in other.model.covariates)
        return bool(np.log(misfits).mean() < np.log(_CLEARLY_BETTER if has_price else _BETTER))

    def supported_calendar(self, whole: Panel) -> CalendarTerms:
        """The calendar with what the data show of it. `whole` is the panel that was sampled."""
        calendar = self.model.calendar
        if calendar.weekdays:  # Trading days are the last effect.
            return replace(calendar, weekdays=bool(self._parts()[:, -1].std() > _NEGLIGIBLE))
        if not can_have_odd_days(self.panel):
            return calendar
        odd = self._odd_days()
        if not calendar.holidays:
            calendar = CalendarTerms.of(whole, recognise_place(odd))
        return calendar.with_recurring_days(odd)

    def strongest(self) -> tuple[int, ...]:
        """The places of the known covariates whose effects vary most, if there are two or more."""
        known = [k for k, covariate in enumerate(self.model.covariates) if covariate.known]
        if len(known) < 2:
            return ()
        spreads = self._parts().std(axis=0)
        return tuple(sorted(sorted(known, key=lambda k: -spreads[k])[:_MOST_INTERACTING]))

    def _odd_days(self) -> OddDays:
        """The scores of the days, once the effects of covariates and events are taken out."""
        count = len(self.model.covariates) + len(self.model.events.effects)
        is_given = self.design.shares[:, :count].sum(axis=1)
        base = self.data.without_effects(self.learned.coefficients * is_given)
        days = days_of(self.panel, self.rows.series, self.rows.positions).starts
        return OddDays.of(base, self.rows.series, days)

    def _parts(self) -> Floats:
        return (self.design.x * self.learned.coefficients[self.rows.series]) @ self.design.shares


def _covariates_of(panel: Panel, ratio: bool) -> tuple[Covariate, ...]:
    series = owners(panel.offsets)
    return tuple(
        Covariate.of(name, name in panel.schema.futures, column, panel.values[:, 0], series, ratio)
        for name, column in panel.covariates.items()
    )


def _sample(panel: Panel, model: EffectsModel) -> Panel:
    """The ends of the first series, from which the prior is learned."""
    first = panel.take(np.arange(1))
    width = len(model.design(first, Rows.of(first, 1, model.season), {}).names)
    count = np.clip(_PRIOR_CELLS // max(width, 1) ** 2, _FEWEST_SERIES, _MOST_SERIES)
    lengths = np.minimum(panel.lengths, _MOST_ROWS)
    chosen = np.flatnonzero(lengths.cumsum() - lengths < _MOST_ROWS)[:count]
    return panel.cut(chosen, (panel.lengths - lengths)[chosen], panel.lengths[chosen])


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


def _with_tuples(entries: Mapping[str, Any]) -> dict[str, Any]:
    """JSON's lists as the tuples that they were saved from."""
    return {
        name: tuple(value) if isinstance(value, list) and name != "categories" else value
        for name, value in entries.items()
    }
