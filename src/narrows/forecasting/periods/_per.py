"""The option `per`, and the period that a step falls in."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries import offsets

from narrows.data import Clock, InputError, Panel
from narrows.data.time import DAY_NS, to_offset
from narrows.forecasting._arrays import Ints
from narrows.options import whole

_WORDS = {"hour": "h", "day": "D", "week": "W", "month": "MS", "quarter": "QS", "year": "YS"}
# A count of weeks with no weekday is a lead time. pandas would end it on a Sunday.
_WEEKS = re.compile(r"(\d+) ?w(eeks?)?", re.IGNORECASE)
# The most weeks, months or the like in one period.
_MOST_UNITS = 1_000
# Lengths vary, so a period and a step are each measured over this many.
_MEASURED = 12
# A period that is under this share of the shortest step is shorter than a step.
_NEARLY_A_STEP = 0.85


@dataclass(frozen=True)
class Per:
    """A kind of period: a count of `steps`, or else an `offset` of the calendar.

    A count of steps, days or weeks starts with a series' first forecast. Several units of the
    calendar, such as "2MS" or "2W-SAT", start with the one that holds it.
    """

    steps: int = 0
    offset: Any = None

    @classmethod
    def of(cls, value: Any) -> Self:
        if isinstance(value, cls):
            return value
        if isinstance(value, str) and (weeks := _WEEKS.fullmatch(value)):
            value = f"{7 * int(weeks[1])}D"
        if isinstance(value, str):
            value = int(value) if value.isdecimal() else _WORDS.get(value.lower(), value)
        if whole(1, np.iinfo(np.int32).max).holds(value):
            return cls(steps=int(value))
        if (offset := _offset(value)) is None:
            raise InputError(
                f"per={value!r} is not a period. Give week, month, quarter or year; a pandas "
                "frequency, such as W-SAT or YS-APR; or a count of steps."
            )
        return cls(offset=offset)

    def __str__(self) -> str:
        if self.steps:
            return f"{self.steps:,} step{'' if self.steps == 1 else 's'}"
        words = {to_offset(code): word for word, code in _WORDS.items()}
        return words.get(self.offset, self.offset.freqstr)

    def check(self, panel: Panel) -> None:
        """Refuse a period of the calendar that the series' steps cannot be summed into."""
        if self.steps:
            return
        if not panel.dated:
            raise InputError(
                f"Totals per {self} need dates, and these series have none. Give per= a count of "
                "steps, such as 7."
            )
        times = panel.stamps(0, panel.lengths[0] + np.arange(_MEASURED)).tz_localize(None)
        start = times[0].floor("s").as_unit("s") + self.offset
        length = (start + _MEASURED * self.offset - start) / _MEASURED
        if length < _NEARLY_A_STEP * times.diff().min():
            raise InputError(
                f"Totals per {self} cannot be had from steps of {panel.step}. Give per= a longer "
                "period."
            )

    def labels(self, panel: Panel, series: Ints, positions: Ints) -> NDArray:
        """The raw time that dates the period of each position, as pandas' `resample` does.

        Every series' first forecast has to be among the positions. A count of steps is dated by
        its first.
        """
        leads = positions - panel.lengths[series]
        if self.steps:
            return panel.raw_times(series, positions - leads % self.steps)
        clock = panel.timeline.clock
        times = panel.raw_times(series, positions)
        origins = np.zeros(len(panel), np.int64)
        origins[series[leads == 0]] = np.flatnonzero(leads == 0)
        days = clock.count("day", times)
        if _is_within_a_day(self.offset):
            midnights = _midnights(clock, days[origins])[series]
            return times - (times - midnights) % max(self.offset.nanos * clock.day // DAY_NS, 1)
        return self._by_days(clock, days, origins[series])

    def _by_days(self, clock: Clock, days: Ints, origins: Ints) -> Ints:
        """The labels of `days`. For each, `origins` is the place of its series' first forecast."""
        units = self.offset.n
        first, last = (pd.Timestamp(np.datetime64(int(d), "D")) for d in (days.min(), days.max()))
        margin = 2 * self.offset
        dates = pd.date_range(first - margin, last + margin, freq=self.offset.base, unit="s")
        marks = dates.to_numpy("M8[D]").view(np.int64)
        # pandas would start a year of 52 or 53 weeks on the last day of the one before.
        is_of_weeks = isinstance(self.offset, offsets.FY5253 | offsets.FY5253Quarter)
        is_dated_by_end = is_of_weeks or pd.Grouper(freq=self.offset).closed == "right"
        if is_dated_by_end:
            numbers = np.searchsorted(marks, days)
        else:
            numbers = np.searchsorted(marks, days, side="right") - 1
        numbers -= (numbers - numbers[origins]) % units
        if is_dated_by_end:
            numbers += units - 1
        used, places = np.unique(numbers, return_inverse=True)
        return _midnights(clock, marks[used])[places]


def _offset(value: Any) -> Any:
    """The pandas offset that `value` names, if it divides time into periods."""
    try:
        offset = to_offset(value)
    except (ValueError, TypeError):
        return None
    if offset is None or type(offset) is offsets.DateOffset or offset.n < 1:
        return None
    if _is_within_a_day(offset):
        return offset
    is_of_days = not isinstance(offset, offsets.BusinessHour)
    return offset if is_of_days and offset.n <= _MOST_UNITS else None


def _is_within_a_day(offset: Any) -> bool:
    """Whether it counts hours or less. Before pandas 3, a day is a `Tick` too."""
    return isinstance(offset, offsets.Tick) and not isinstance(offset, offsets.Day)


def _midnights(clock: Clock, days: Ints) -> Ints:
    zeros = np.zeros_like(days)
    return clock.stamp("day", days, zeros, zeros)
