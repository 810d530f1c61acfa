"""The calendar as regressors: holidays, days of the month and year, and a month's weekdays."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import InputError, Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._covariates import by_phase
from narrows.forecasting.effects._terms import Rows, Term

#: Days of the month are 1 to 31 and this; days of the year are 100 × month + day.
LAST_DAY = 32
# A day is kept if its errors stand this many standard errors out: in the mean series, or in one.
_POOLED_EVIDENCE, _OWN_EVIDENCE = 3.8, 6.0
_MOST_DAYS = 24
# The spread of a day's errors is taken as the usual one, with the weight of this many values.
_PRIOR_VALUES = 2


@dataclass(frozen=True)
class CalendarTerms:
    """Which parts of the calendar have an effect.

    Attributes
    ----------
    holidays, holiday_names
        The user's country and region, and the holidays that the fitted data met.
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
        weekdays = panel.dated and panel.step.kind == "month" and panel.step.size <= 3
        if not holidays:
            return cls(weekdays=weekdays)
        starts, stops = _days(panel, *panel.rows())
        names = set().union(*_holidays(holidays, starts.min(), stops.max()).values())
        return cls(holidays, tuple(sorted(names)), weekdays=weekdays)

    def terms(self, panel: Panel, rows: Rows) -> list[Term]:
        """Each column counts the days of a step that it picks out. Without dates, all are 0."""
        if self == CalendarTerms():
            return []
        starts, stops = (
            _days(panel, rows.series, rows.positions) if panel.dated else [0 * rows.series] * 2
        )
        # Steps of a week or more may be dated by either end, so their neighbours count too.
        first, length = starts.min() - 32, np.minimum(stops - starts, 32)
        days = pd.DatetimeIndex(np.arange(first, stops.max() + 32).astype("M8[D]"))

        def count(flags: NDArray, shift: Any = 0) -> Floats:
            sums = np.vstack([np.zeros(flags.shape[1]), flags.cumsum(axis=0)])
            return sums[stops + shift - first] - sums[starts + shift - first]

        terms = []
        if self.holidays:
            found, named = (
                _holidays(self.holidays, first, stops.max() + 32),
                np.zeros((len(days), len(self.holiday_names) + 1)),
            )
            for day, names in found.items():
                named[day - first] = [True, *(name in names for name in self.holiday_names)]
            own, any_ = count(named), named[:, :1]
            near = np.hstack([count(any_, -length), count(any_, length)])
            terms += [Term("holidays", "value", own), Term("holidays", "near", near)]
            if rows.bins > 1:
                terms.append(Term("holidays", "phases", own[:, :1] * by_phase(rows, False), True))
        for effect, chosen in (("day of month", self.month_days), ("day of year", self.year_days)):
            if chosen:
                flags = (_codes(days)[effect][..., None] == chosen).any(axis=0)
                terms.append(Term(effect, "value", count(flags)))
        if self.weekdays:
            counts = count(np.asarray(days.day_of_week)[:, None] == np.arange(7))
            terms.append(
                Term("trading days", "value", counts - counts.mean(axis=1, keepdims=True), True)
            )
        return terms

    def with_days(self, panel: Panel, errors: Floats) -> Self:
        """These terms, and the days of the month and year on which `errors` recur."""
        series, positions = panel.rows()
        starts, stops = _days(panel, series, positions)
        daily = pd.Series(errors).groupby([series, starts]).mean().dropna()
        if (stops - starts).max() > 1 or not len(daily):
            return self
        pooled = daily.groupby(level=1).mean()
        table = pd.concat([pd.concat({-1: pooled}), daily])
        table = table / (1.25 * table.abs().groupby(level=0).transform("mean") + 1e-12)
        days = pd.DatetimeIndex(table.index.get_level_values(1).to_numpy().astype("M8[D]"))
        found = [_recurring(table, codes) for codes in _codes(days).values()]
        return replace(self, month_days=found[0], year_days=found[1])


def _codes(days: pd.DatetimeIndex) -> dict[str, Ints]:
    """The codes (ways, days) that each day answers to; 0 is none."""
    return {
        "day of month": np.stack([days.day, LAST_DAY * days.is_month_end]),
        "day of year": np.stack([100 * days.month + days.day]),
    }


def _recurring(errors: pd.Series, codes: Ints) -> tuple[int, ...]:
    series = np.tile(errors.index.get_level_values(0), len(codes))
    found = pd.Series(np.tile(errors, len(codes))).groupby([series, codes.ravel()])
    table = found.agg(["mean", "var", "size"]).dropna()
    n = table["size"]
    variance = (_PRIOR_VALUES + (n - 1) * table["var"]) / (_PRIOR_VALUES + n - 1)
    needed = np.where(table.index.get_level_values(0) < 0, _POOLED_EVIDENCE, _OWN_EVIDENCE)
    evidence = (table["mean"].abs() * np.sqrt(n / variance) / needed).groupby(level=1).max()
    evidence = evidence.drop(0, errors="ignore").nlargest(_MOST_DAYS)
    return tuple(sorted(evidence.index[evidence > 1].tolist()))


def _days(panel: Panel, series: Ints, positions: Ints) -> tuple[Ints, Ints]:
    """The first local day of each step, and the day after its last, counted from 1970."""
    clock, step = panel.timeline.clock, panel.step
    days = clock.wall(panel.raw_times(series, positions)) // clock.day
    if step.kind != "month":
        return days, days + {"day": int(step.size), "half-month": 15}.get(step.kind, 1)
    months, size = days.view("M8[D]").astype("M8[M]"), int(step.size)
    months = months - (size - 1) * (panel.timeline.anchors[series] >= 28)
    return months.astype("M8[D]").view(np.int64), (months + size).astype("M8[D]").view(np.int64)


def local_ticks(panel: Panel, series: Ints, positions: Ints) -> Ints:
    """Steps since time zero as a wall clock counts them, so that they jump when it changes."""
    ticks, clock = panel.ticks[series] + positions, panel.timeline.clock
    if not clock.zone or panel.step.kind != "fixed":
        return ticks
    raw = panel.raw_times(series, positions)
    return ticks + (clock.wall(raw) - raw) // int(panel.timeline.stride)


def check_holidays(place: Any) -> None:
    if place is not None:
        _holidays(str(place), 0, 1)


def _holidays(place: str, first: int, stop: int) -> dict[int, list[str]]:
    years = np.array([first, stop], "M8[D]").astype("M8[Y]").view(np.int64) + 1970
    found = _holidays_of(place, *years.clip(1, 9998).tolist())
    return {day: names for day, names in found.items() if first <= day < stop}


@lru_cache(maxsize=8)
def _holidays_of(place: str, first: int, last: int) -> dict[int, list[str]]:
    import holidays

    country, _, region = place.strip().partition("-")
    try:
        # Names are asked for in one language, since by default they follow the user's locale.
        found = holidays.country_holidays(
            country.upper(), region.upper() or None, range(first, last + 1), language="en_US"
        )
    except NotImplementedError as error:
        raise InputError(
            f"holidays={place!r}: {error}. Give a country's ISO code, with a region's if it has "
            "its own holidays, such as 'DE' or 'AU-VIC'."
        ) from None
    return {int(np.datetime64(day).view(np.int64)): found.get_list(day) for day in found}
