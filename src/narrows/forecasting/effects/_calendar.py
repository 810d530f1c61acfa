"""The calendar as regressors: holidays, days of the month and year, and a month's weekdays."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._days import Days, as_dates, days_of
from narrows.forecasting.effects._holidays import holidays_between
from narrows.forecasting.effects._recurring import day_codes, recurring_days
from narrows.forecasting.effects._terms import Rows, Term

TRADING_DAYS = "trading days"
# The longest step, in months, whose count of each weekday may matter.
_MOST_TRADING_MONTHS = 3
# A step's neighbours are looked for no more than this many days off.
_REACH = 32


class _Span(NamedTuple):
    """The days of some steps, and a run of `days` that holds those and their neighbours."""

    steps: Days
    days: Ints

    @classmethod
    def of(cls, panel: Panel, rows: Rows) -> Self:
        if panel.dated:
            steps = days_of(panel, rows.series, rows.positions)
        else:  # A numbered step holds no day.
            steps = Days(np.zeros_like(rows.series), np.zeros_like(rows.series))
        return cls(steps, np.arange(steps.starts.min() - _REACH, steps.stops.max() + _REACH))

    def totals(self, flags: NDArray, shift: Ints | int = 0) -> Floats:
        """How many days of each step, moved by `shift`, have `flags` (days, k), as (rows, k)."""
        sums = np.vstack([np.zeros(flags.shape[1]), flags.cumsum(axis=0)])
        origin = self.days[0] - shift
        return sums[self.steps.stops - origin] - sums[self.steps.starts - origin]


@dataclass(frozen=True)
class CalendarTerms:
    """Which parts of the calendar have an effect.

    Attributes
    ----------
    holidays, holiday_names
        The user's country and region, and the holidays that the fitted data met.
    month_days, year_days
        The codes of the days that recur, as `day_codes` gives them.
    weekdays
        Whether a month's or a quarter's count of each weekday matters.
    """

    holidays: str | None = None
    holiday_names: tuple[str, ...] = ()
    month_days: tuple[int, ...] = ()
    year_days: tuple[int, ...] = ()
    weekdays: bool = False

    @classmethod
    def of(cls, panel: Panel, holidays: str | None) -> Self:
        if holidays and not panel.dated:
            raise InputError("holidays= needs dates, and these series' times are plain numbers.")
        step = panel.step
        weekdays = panel.dated and step.kind == "month" and step.size <= _MOST_TRADING_MONTHS
        if not holidays:
            return cls(weekdays=weekdays)
        starts, stops = days_of(panel, *panel.rows())
        names = set().union(*holidays_between(holidays, starts.min(), stops.max()).values())
        return cls(holidays, tuple(sorted(names)), weekdays=weekdays)

    def with_recurring_days(self, panel: Panel, errors: Floats) -> Self:
        """These terms, and the days of the month and year on which `errors` (rows,) recur."""
        if not panel.dated or np.isnan(errors).all():
            return self
        series, positions = panel.rows()
        starts, stops = days_of(panel, series, positions)
        if (stops - starts).max() > 1:
            return self
        found = recurring_days(errors, series, starts)
        return replace(self, month_days=found["day of month"], year_days=found["day of year"])

    def terms(self, panel: Panel, rows: Rows) -> list[Term]:
        """Each column counts the days of a step that it picks out. Without dates, all are 0."""
        if self == CalendarTerms():
            return []
        span = _Span.of(panel, rows)
        return [
            *self._holiday_terms(span, rows),
            *self._recurring_terms(span),
            *self._trading_terms(span),
        ]

    def _holiday_terms(self, span: _Span, rows: Rows) -> list[Term]:
        if not self.holidays:
            return []
        # The first column is any holiday, and the others are each one by its name.
        flags = np.zeros((len(span.days), 1 + len(self.holiday_names)))
        for day, names in holidays_between(self.holidays, span.days[0], span.days[-1] + 1).items():
            flags[day - span.days[0]] = [True, *(name in names for name in self.holiday_names)]
        own = span.totals(flags)
        # Steps of a week or more may be dated by either end, so their neighbours count too.
        length = np.minimum(span.steps.stops - span.steps.starts, _REACH)
        near = np.hstack([span.totals(flags[:, :1], shift) for shift in (-length, length)])
        terms = [Term("holidays", "value", own), Term("holidays", "near", near)]
        if rows.bins > 1:
            terms.append(Term("holidays", "phases", own[:, :1] * rows.phase_flags(), grouped=True))
        return terms

    def _recurring_terms(self, span: _Span) -> list[Term]:
        codes = day_codes(span.days)
        chosen = {"day of month": self.month_days, "day of year": self.year_days}
        return [
            Term(effect, "value", span.totals((codes[effect][..., None] == days).any(axis=0)))
            for effect, days in chosen.items()
            if days
        ]

    def _trading_terms(self, span: _Span) -> list[Term]:
        if not self.weekdays:
            return []
        counts = span.totals(np.eye(7)[as_dates(span.days).day_of_week])
        excess = counts - counts.mean(axis=1, keepdims=True)
        return [Term(TRADING_DAYS, "value", excess, grouped=True)]
