"""The calendar as regressors: holidays, days of the month and year, and a month's weekdays."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.days import Days, Occurrences, as_dates, days_of, times_of_day
from narrows.forecasting.effects._day_codes import (
    WIDELY_KEPT,
    dates_of_year,
    days_near,
    days_of_month,
    days_of_year,
    is_movable,
)
from narrows.forecasting.effects._holiday_names import first_dates, match_names
from narrows.forecasting.effects._holidays import holidays_between
from narrows.forecasting.effects._odd_days import OddDays
from narrows.forecasting.effects._recurring import Family, recurring_days
from narrows.forecasting.effects._shutdowns import shutdown_dates
from narrows.forecasting.effects._terms import LIKELY, UNLIKELY, Rows, Term

HOLIDAYS = "holidays"
DAY_OF_MONTH = "day of month"
DAY_OF_YEAR = "day of year"
TRADING_DAYS = "trading days"
# The longest step, in months, whose count of each weekday may matter.
_MOST_TRADING_MONTHS = 3
# One more of a weekday is a thirtieth of a month, so its effect is seldom over this share of one.
_LARGEST_DAY = 0.06
# A step's neighbours are looked for no more than this many days off.
_REACH = 32
_MONDAY = 0
_FRIDAY = 4
_SUNDAY = 6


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

    def flags(self, occurrences: Occurrences, codes: Ints | tuple[int, ...]) -> NDArray[np.bool_]:
        """Whether each day has each of `codes`, as (days, codes)."""
        days = [occurrences.days[occurrences.codes == code] for code in codes]
        return np.array([np.isin(self.days, some) for some in days]).reshape(-1, len(self.days)).T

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
    holidays
        The country and region, as the user named them or as the data show.
    holiday_names, holiday_dates
        The holidays that the fitted data met, and a day of each. Format 2 saved no days.
    near_days, month_days, year_days
        The codes of the days that recur, as `_day_codes` gives them.
    shutdown
        The codes of the dates on which the series stop every year.
    weekdays
        Whether a month's or a quarter's count of each weekday matters.
    """

    holidays: str | None = None
    holiday_names: tuple[str, ...] = ()
    holiday_dates: tuple[int, ...] = ()
    near_days: tuple[int, ...] = ()
    month_days: tuple[int, ...] = ()
    year_days: tuple[int, ...] = ()
    shutdown: tuple[int, ...] = ()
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
        met = first_dates(holidays_between(holidays, starts.min(), stops.max()))
        return cls(holidays, tuple(met), tuple(met.values()), weekdays=weekdays)

    @property
    def effects(self) -> list[str]:
        """The effects that users see, in the order of the terms."""
        present = {
            HOLIDAYS: self.holidays,
            DAY_OF_MONTH: self.month_days,
            DAY_OF_YEAR: self.year_days + self.shutdown,
            TRADING_DAYS: self.weekdays,
        }
        return [effect for effect, setting in present.items() if setting]

    def with_recurring_days(self, odd: OddDays) -> Self:
        """These terms, and the days that are `odd` whenever they come round."""
        days = odd.pooled.index.to_numpy()
        shutdown = shutdown_dates(odd.daily)
        odd = odd.without(days[np.isin(dates_of_year(days), shutdown)])
        yearly = days_of_year(days)
        families = [Family(DAY_OF_MONTH, days_of_month(days))]
        if self.holidays:
            holidays = self._holidays(np.arange(days[0] - _REACH, days[-1] + _REACH))
            families.append(Family(HOLIDAYS, days_near(holidays.only(holidays.codes >= 0))))
            odd = odd.without(holidays.days)
        families += [
            Family(DAY_OF_YEAR, yearly.only(np.isin(yearly.codes, WIDELY_KEPT)), least_count=1),
            Family(DAY_OF_YEAR, yearly.only(is_movable(yearly.codes))),
            Family(DAY_OF_YEAR, yearly.only(~is_movable(yearly.codes))),
        ]
        found = recurring_days(odd, families)
        return replace(
            self,
            near_days=found.get(HOLIDAYS, ()),
            month_days=found[DAY_OF_MONTH],
            year_days=found[DAY_OF_YEAR],
            shutdown=shutdown,
        )

    def terms(self, panel: Panel, rows: Rows) -> list[Term]:
        """Each column counts the days of a step that it picks out. Without dates, all are 0."""
        if not self.effects:
            return []
        span = _Span.of(panel, rows)
        terms = self._holiday_terms(panel, span, rows) if self.holidays else []
        if self.month_days:
            flags = span.flags(days_of_month(span.days), self.month_days)
            terms.append(Term(DAY_OF_MONTH, "value", span.totals(flags), needed=LIKELY))
        if self.year_days:
            flags = span.flags(days_of_year(span.days), self.year_days)
            terms.append(Term(DAY_OF_YEAR, "value", span.totals(flags), needed=LIKELY))
        if self.shutdown:
            flags = np.isin(dates_of_year(span.days), self.shutdown)[:, None]
            terms.append(Term(DAY_OF_YEAR, "shutdown", span.totals(flags), needed=LIKELY))
        if self.weekdays:
            counts = span.totals(np.eye(7)[as_dates(span.days).day_of_week])
            excess = counts - counts.mean(axis=1, keepdims=True)
            term = Term(TRADING_DAYS, "value", excess, refines=True, needed=UNLIKELY)
            terms.append(term._replace(largest_variance=_LARGEST_DAY**2))
        return terms

    def _holidays(self, days: Ints) -> Occurrences:
        """The holidays in a run of `days`, coded by their place among the fitted ones, or −1."""
        assert self.holidays, "Only a calendar with a place has holidays."
        found = holidays_between(self.holidays, days[0], days[-1] + 1)
        current = set().union(*found.values())
        places = match_names(self.holidays, current, self.holiday_names, self.holiday_dates)
        pairs = [(day, places.get(name, -1)) for day, names in found.items() for name in names]
        return Occurrences(*np.array(pairs, np.int64).reshape(-1, 2).T)

    def _holiday_terms(self, panel: Panel, span: _Span, rows: Rows) -> list[Term]:
        holidays = self._holidays(span.days)
        is_holiday = np.isin(span.days, holidays.days)[:, None]
        each = span.flags(holidays, np.arange(len(self.holiday_names)))
        own = span.totals(np.hstack([is_holiday, each]))
        # Steps of a week or more may be dated by either end, so their neighbours count too.
        length = np.minimum(span.steps.stops - span.steps.starts, _REACH)
        near = np.hstack([span.totals(is_holiday, shift) for shift in (-length, length)])
        terms = [Term(HOLIDAYS, "value", own), Term(HOLIDAYS, "near", near)]
        if rows.bins > 1:
            terms.append(Term(HOLIDAYS, "phases", own[:, :1] * rows.phase_flags(), refines=True))
        if length.max() <= 1:
            terms.append(Term(HOLIDAYS, "sunday", own[:, :1] * _to_sunday(panel, span, rows)))
            bridges = _bridges(span.days, holidays.days)
            terms.append(Term(HOLIDAYS, "bridges", span.totals(bridges[:, None]), refines=True))
        if self.near_days:
            around = span.flags(days_near(holidays.only(holidays.codes >= 0)), self.near_days)
            terms.append(Term(HOLIDAYS, "around", span.totals(around), needed=LIKELY))
        renamed = np.unique(holidays.codes[holidays.codes >= len(self.holiday_names)])
        if len(renamed):
            flags = span.flags(holidays, renamed)
            terms.append(Term(HOLIDAYS, "renamed", span.totals(flags), unfitted=True))
        return terms


def _bridges(days: Ints, holidays: Ints) -> NDArray[np.bool_]:
    """Whether each of `days` is a lone working day between a holiday and a weekend."""
    weekdays = as_dates(days).day_of_week.to_numpy()
    before = (weekdays == _MONDAY) & np.isin(days + 1, holidays)
    after = (weekdays == _FRIDAY) & np.isin(days - 1, holidays)
    return (before | after) & ~np.isin(days, holidays)


def _to_sunday(panel: Panel, span: _Span, rows: Rows) -> Floats:
    """How each series' Sundays differ from each row's weekday at that time of day, as (rows, 1).

    Holidays are often like Sundays, and one coefficient then gives their shape on every weekday.
    The difference of two medians is taken over their mean size, which is near their log ratio.
    """
    if not panel.dated:
        return np.zeros((len(rows.series), 1))
    y = np.full(len(rows.series), np.nan)
    y[rows.past] = panel.values[:, 0]
    weekdays = as_dates(span.steps.starts).day_of_week.to_numpy()
    times = times_of_day(panel, rows.series, rows.positions)
    usual = pd.Series(y).groupby([rows.series, times, weekdays]).transform("median")
    sunday = usual.where(weekdays == _SUNDAY).groupby([rows.series, times]).transform("first")
    return (2 * (sunday - usual) / (sunday.abs() + usual.abs())).fillna(0).to_numpy()[:, None]
