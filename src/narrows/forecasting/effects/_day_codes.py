"""The ways in which a day can come round, each with a number that model files hold.

Days of the month, of the year and near holidays are numbered apart, in that order here.

| code | the day |
|---|---|
| 1 to 31, 32, 33 | Of the month; its last; its last from Monday to Friday |
| 40 + k, 50 + k | That many days before the last of the month; of the quarter |
| 100 + 10 × n + weekday | The nth such weekday of any month, where 5 is the last |
| 200 + day, 300 + day | That day of the month, moved from a weekend to Friday; to Monday |
| 400 + 100 × (month mod 3) + day | That day of every third month |
| 100 × month + day | A date of the year |
| 10,000 + 100 × month + 10 × n + weekday | The nth such weekday of the month, where 5 is the last |
| 20,000 + offset | That many days from Easter Sunday |
| 30,000 + offset | That many days from Black Friday |
| 100 × holiday + 50 + offset | That many days from a holiday, by its place among the fitted ones |
"""

from datetime import datetime
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.forecasting._arrays import Ints
from narrows.forecasting.days import Occurrences, as_dates, day_numbers, years_of

_LAST_DAY = 32
_LAST_WORKING_DAY = 33
_BEFORE_MONTH_END = 40
_BEFORE_QUARTER_END = 50
# A month or a quarter closes over this many last days.
_CLOSING_DAYS = 7
_MONTHLY_WEEKDAYS = 100
_MOVED: dict[Literal["backward", "forward"], int] = {"backward": 200, "forward": 300}
_WEEKEND = 2
_QUARTERLY = 400
_WEEKDAYS = 10_000
_LAST_WEEK = 5
_EASTER = 20_000
_BLACK_FRIDAY = 30_000
# Carnival, Holy Week and the week after it, Ascension, Pentecost and Corpus Christi.
_EASTER_OFFSETS = (-48, -47, -46, *range(-7, 8), 39, 49, 50, 60)
# From the Monday before to Cyber Monday.
_BLACK_FRIDAY_OFFSETS = tuple(range(-4, 4))
#: The days before and after a holiday that may have an effect of their own.
NEAR = 7
#: Days that so many places keep that one occurrence is evidence.
WIDELY_KEPT = (
    *(101, 1224, 1225, 1226, 1231),
    *(_EASTER + offset for offset in (-2, 0, 1)),
    *(_BLACK_FRIDAY + offset for offset in (-1, 0)),
)


def days_of_month(days: Ints) -> Occurrences:
    """The codes of `days` (days,) within their months."""
    dates = as_dates(days)
    month_ends = (days.astype("M8[D]").astype("M8[M]") + 1).astype("M8[D]") - 1
    last_working = day_numbers(np.busday_offset(month_ends, 0, roll="backward"))
    days_left = day_numbers(month_ends) - days
    closing = days_left < _CLOSING_DAYS
    ends_quarter = np.asarray(dates.month % 3 == 0)
    return Occurrences.joined(
        [
            Occurrences(days, np.asarray(dates.day, np.int64)),
            _all_of(days[dates.is_month_end], _LAST_DAY),
            _all_of(days[days == last_working], _LAST_WORKING_DAY),
            Occurrences(days, _BEFORE_MONTH_END + days_left).only(closing & (days_left > 0)),
            Occurrences(days, _BEFORE_QUARTER_END + days_left).only(closing & ends_quarter),
            _weekdays_of_month(days, dates, _MONTHLY_WEEKDAYS),
            *(_moved_off_weekends(days, roll) for roll in _MOVED),
            Occurrences(
                days, np.asarray(_QUARTERLY + 100 * (dates.month % 3) + dates.day, np.int64)
            ),
        ]
    )


def dates_of_year(days: Ints) -> Ints:
    """The code of the date of each of `days` (days,)."""
    dates = as_dates(days)
    return np.asarray(100 * dates.month + dates.day, np.int64)


def days_of_year(days: Ints) -> Occurrences:
    """The codes of `days` (days,) within their years."""
    dates = as_dates(days)
    years = np.unique(years_of(days))
    easters = day_numbers(
        [(datetime(year, 1, 1) + pd.offsets.Easter()).date() for year in years.tolist()]
    )
    novembers = (years - 1970).astype("M8[Y]") + np.timedelta64(10, "M")
    thanksgivings = day_numbers(np.busday_offset(novembers, 3, roll="forward", weekmask="Thu"))
    found = Occurrences.joined(
        [
            Occurrences(days, dates_of_year(days)),
            _around(_all_of(easters, _EASTER), _EASTER_OFFSETS),
            _around(_all_of(thanksgivings + 1, _BLACK_FRIDAY), _BLACK_FRIDAY_OFFSETS),
            _weekdays_of_month(days, dates, _WEEKDAYS + 100 * np.asarray(dates.month)),
        ]
    )
    return found.only(np.isin(found.days, days))


def is_movable(codes: Ints) -> NDArray[np.bool_]:
    """Whether each code of the year is counted from Easter or from Black Friday."""
    return codes >= _EASTER + min(_EASTER_OFFSETS)


def days_near(holidays: Occurrences) -> Occurrences:
    """The codes of the ordinary days around `holidays`, whose own codes count from 0."""
    centres = Occurrences(holidays.days, 100 * holidays.codes + 50)
    found = _around(centres, tuple(range(-NEAR, NEAR + 1)))
    return found.only(~np.isin(found.days, holidays.days))


def _moved_off_weekends(days: Ints, roll: Literal["backward", "forward"]) -> Occurrences:
    due = np.unique(np.add.outer(days, np.arange(-_WEEKEND, _WEEKEND + 1)))
    moved = day_numbers(np.busday_offset(due.astype("M8[D]"), 0, roll=roll))
    codes = _MOVED[roll] + np.asarray(as_dates(due).day, np.int64)
    return Occurrences(moved, codes).only(np.isin(moved, days))


def _weekdays_of_month(days: Ints, dates: pd.DatetimeIndex, base: Ints | int) -> Occurrences:
    codes = base + np.asarray(dates.day_of_week, np.int64)
    weeks = np.asarray((dates.day + 6) // 7, np.int64)
    counted = Occurrences(days, codes + 10 * weeks).only(weeks < _LAST_WEEK)
    last = Occurrences(days, codes + 10 * _LAST_WEEK).only(dates.day + 7 > dates.days_in_month)
    return Occurrences.joined([counted, last])


def _all_of(days: Ints, code: int) -> Occurrences:
    return Occurrences(days, np.full(len(days), code))


def _around(centres: Occurrences, offsets: tuple[int, ...]) -> Occurrences:
    return Occurrences(*(np.add.outer(part, offsets).ravel() for part in centres))
