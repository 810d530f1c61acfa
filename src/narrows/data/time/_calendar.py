"""Times at which a series is open: opening hours, a working week, or any pandas offset."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import offsets

from narrows.errors import InputError
from narrows.ragged import Ints

# In seconds.
HOUR = 3_600
DAY = 24 * HOUR
WEEK = 7 * DAY
_MONDAY = 4 * DAY
# The Gregorian calendar repeats after 400 years, weekdays and all.
_CENTURIES = 146_097 * DAY
_DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
# A time counts as closed if chance would leave some time that empty less often than this.
_CHANCE = 0.05


@dataclass(frozen=True)
class Calendar:
    """The open times of a repeating cycle, on the wall clock.

    Attributes
    ----------
    slots
        Seconds into the cycle, rising. A cycle begins at midnight on Monday 5 January 1970.
    cycle
        Its length in seconds.
    holidays
        Days since 1970 that are closed as well.
    """

    slots: tuple[int, ...]
    cycle: int = WEEK
    holidays: tuple[int, ...] = ()

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Calendar":
        slots, holidays = (tuple(sorted(set(map(int, data[key])))) for key in ("slots", "holidays"))
        if (
            data["cycle"] not in (WEEK, _CENTURIES)
            or not 0 <= slots[0] <= slots[-1] < data["cycle"]
        ):
            raise InputError("Its calendar's times lie outside their cycle.")
        return cls(slots, int(data["cycle"]), holidays)

    @cached_property
    def _slots(self) -> Ints:
        return np.array(self.slots, dtype=np.int64)

    @cached_property
    def _skipped(self) -> Ints:
        """The slots that fall on holidays, counted as if there were none."""
        days = np.array(self.holidays, dtype=np.int64) * DAY
        bounds = zip(self._count(days - 1) + 1, self._count(days + DAY - 1) + 1, strict=True)
        return np.array([at for start, stop in bounds for at in range(start, stop)], np.int64)

    @cached_property
    def daily(self) -> bool:
        """Whether the slots are whole days, in which a series may have any one time of day."""
        return not (self._slots % DAY).any()

    @property
    def is_even(self) -> bool:
        return bool(np.ptp(np.diff(self._slots, append=self.slots[0] + self.cycle)) == 0)

    def _count(self, seconds: Ints) -> Ints:
        cycles, within = np.divmod(seconds - _MONDAY, self.cycle)
        return cycles * len(self.slots) + np.searchsorted(self._slots, within, side="right") - 1

    def count(self, seconds: Ints) -> Ints:
        """The number of the last open time up to each time, given in seconds since 1970."""
        counts = self._count(seconds)
        return counts - np.searchsorted(self._skipped, counts, side="right")

    def seconds(self, counts: Ints) -> Ints:
        """The inverse of `count`."""
        before = self._skipped - np.arange(len(self._skipped))
        cycles, at = np.divmod(counts + np.searchsorted(before, counts, "right"), len(self.slots))
        return cycles * self.cycle + self._slots[at] + _MONDAY

    def cycles(self) -> tuple[float, ...]:
        """The slots in a day, if every open day has as many, and in a week; or in a year."""
        if self.cycle != WEEK:
            return (len(self.slots) / 400,)
        per_day = np.unique(np.unique(self._slots // DAY, return_counts=True)[1])
        return (int(per_day[0]), len(self.slots)) if len(per_day) == 1 else (len(self.slots),)

    def __str__(self) -> str:
        if self.cycle != WEEK:
            return f"{len(self.slots) / 400:.3g} days a year"
        days = np.unique(self._slots // DAY)
        names = [_DAY_NAMES[day] for day in days]
        text = f"{names[0]}–{names[-1]}" if np.ptp(days) + 1 == len(days) > 2 else ", ".join(names)
        hours = self._slots % DAY
        first, last = (f"{t // HOUR:02d}:{t % HOUR // 60:02d}" for t in (hours.min(), hours.max()))
        return text if self.daily else f"{text} {first}–{last}"


WEEKDAYS = Calendar(tuple(range(0, 5 * DAY, DAY)))


@lru_cache(maxsize=16)
def calendar_of(offset: offsets.BaseOffset) -> Calendar:
    """The times on which single steps of a pandas offset fall."""
    if not isinstance(offset, offsets.BusinessDay | offsets.BusinessHour):
        return Calendar(_slots_in_centuries(offset), _CENTURIES)
    rules = offset.calendar or np.busdaycalendar()
    hours = _opening_hours(offset) if isinstance(offset, offsets.BusinessHour) else [0]
    slots = np.add.outer(np.flatnonzero(rules.weekmask) * DAY, hours) % WEEK
    holidays = rules.holidays.astype(int)
    return Calendar(tuple(np.unique(slots).tolist()), WEEK, tuple(holidays.tolist()))


def _slots_in_centuries(offset: offsets.BaseOffset) -> tuple[int, ...]:
    # pandas 2 steps through fiscal quarters in nanoseconds, which end in 2262. Those quarters
    # repeat with the calendar, so a cycle that starts 200 years sooner has the same slots.
    first = _MONDAY
    if isinstance(offset, offsets.FY5253Quarter):
        first -= 200 * 365 * DAY
    start = pd.Timestamp(first, unit="s")
    end = pd.Timestamp(first + _CENTURIES - 1, unit="s")
    days = pd.date_range(start, end, freq=offset.base, unit="s")
    return tuple(np.sort((days.asi8 - _MONDAY) % _CENTURIES).tolist())


def _opening_hours(offset: offsets.BusinessHour) -> list[int]:
    """The seconds after midnight at which each open hour starts."""
    hours: list[int] = []
    for opens, closes in zip(offset.start, offset.end, strict=True):
        start = opens.hour * HOUR + opens.minute * 60
        end = closes.hour * HOUR + closes.minute * 60
        if end <= start:  # It closes after midnight.
            end += DAY
        hours += range(start, end, HOUR)
    return hours


def find_calendar(seconds: Ints) -> Calendar | None:
    """The calendar that some distinct times keep to, if they are too regular for chance gaps."""
    for calendar, passes, choices in _candidates(seconds):
        counts = calendar.count(seconds)
        spanned = np.ptp(counts) + 1
        absent = (spanned - len(counts) + 1) / (spanned + 2)
        if passes >= 2 and choices * absent**passes < _CHANCE:
            return None if calendar.is_even else calendar
    return None


def _candidates(seconds: Ints) -> Iterator[tuple[Calendar, int, int]]:
    """Calendars, how often the data passes each closed time, and how many could have been closed.

    First come the times of the week that occur. With too few weeks for that, the times of day
    that occur hold for every day, or for every weekday if the data skips a weekend.
    """
    slots = np.unique((seconds - _MONDAY) % WEEK)
    span = int(np.ptp(seconds))
    interval = int(np.diff(slots, append=slots[0] + WEEK).min())
    yield Calendar(tuple(slots.tolist())), (span + interval) // WEEK, WEEK // interval
    days = np.unique(slots // DAY)
    hours = np.unique(slots % DAY)
    if span < 2 * WEEK:
        weeks = np.ptp((seconds - _MONDAY) // WEEK)
        days = np.arange(5 if weeks and days.max() < 5 else 7)
    if len(hours) > 1:
        product = np.add.outer(days * DAY, hours).ravel()
        yield Calendar(tuple(product.tolist())), len(np.unique(seconds // DAY)) - 1, DAY // interval
