"""Where steps lie on the local calendar and clock. Days are counted from 1 January 1970."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Ints

_HALF_MONTH = 15
# Months that are dated by this day or a later one are dated by their end.
_SHORTEST_MONTH = 28
# The years that Python's dates can hold, with one to spare.
_FIRST_YEAR = 1
_LAST_YEAR = 9998


class Days(NamedTuple):
    """The first local day of each step (rows,), and the day after its last."""

    starts: Ints
    stops: Ints


class Occurrences(NamedTuple):
    """Pairs of a day and the code of something that falls on it, each (pairs,)."""

    days: Ints
    codes: Ints

    @classmethod
    def joined(cls, parts: "list[Occurrences]") -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, kept: NDArray[np.bool_]) -> "Occurrences":
        return Occurrences(self.days[kept], self.codes[kept])


def days_of(panel: Panel, series: Ints, positions: Ints) -> Days:
    clock = panel.timeline.clock
    size = int(panel.step.size)
    days = clock.wall(panel.raw_times(series, positions)) // clock.day
    if panel.step.kind != "month":
        length = {"day": size, "half-month": _HALF_MONTH}.get(panel.step.kind, 1)
        return Days(days, days + length)
    months = days.view("M8[D]").astype("M8[M]")
    dated_by_end = panel.timeline.anchors[series] >= _SHORTEST_MONTH
    first_months = months - np.where(dated_by_end, size - 1, 0)
    return Days(day_numbers(first_months), day_numbers(first_months + size))


def times_of_day(panel: Panel, series: Ints, positions: Ints) -> Ints:
    """The time since local midnight, in the clock's own units."""
    clock = panel.timeline.clock
    return clock.wall(panel.raw_times(series, positions)) % clock.day


def day_numbers(dates: object) -> Ints:
    return np.asarray(dates).astype("M8[D]").view(np.int64)


def years_of(days: Ints) -> Ints:
    years = days.astype("M8[D]").astype("M8[Y]").view(np.int64) + 1970
    return years.clip(_FIRST_YEAR, _LAST_YEAR)


def as_dates(days: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(days.astype("M8[D]"))


def local_ticks(panel: Panel, series: Ints, positions: Ints) -> Ints:
    """Steps since time zero as a wall clock counts them, so that they jump when it changes."""
    ticks = panel.ticks[series] + positions
    clock = panel.timeline.clock
    if not clock.zone or panel.step.kind != "fixed":
        return ticks
    raw = panel.raw_times(series, positions)
    return ticks + (clock.wall(raw) - raw) // int(panel.timeline.stride)
