"""Steps as stretches of time: seconds on the wall clock, or the time column's own numbers."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.data.time import OFF_GRID, to_offset
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.days import as_dates, days_of

#: Seconds.
DAY = 86_400
_MONDAY = 0


class Stretches(NamedTuple):
    """Each from its start, up to but not including its stop."""

    starts: Floats
    stops: Floats

    @classmethod
    def of(cls, panel: Panel, series: Ints, positions: Ints, dated_by_end: bool = False) -> Self:
        """The time that each step stands for. Only a step of several days can be `dated_by_end`."""
        clock = panel.timeline.clock
        if clock.numeric:
            times = panel.raw_times(series, positions).astype(np.float64)
            margin = OFF_GRID * panel.timeline.stride
            return cls(times - margin, times + margin)
        if not has_whole_days(panel):
            starts = _seconds(panel, series, positions)
            return cls(starts, starts + _shortest_step(panel))
        days = np.array(days_of(panel, series, positions), np.float64)
        shift = int(panel.step.size) - 1 if dated_by_end else 0
        return cls(*(DAY * (days - shift)))


def ends_of(panel: Panel) -> Floats:
    """When each series' last step is over."""
    dated_by_end = datings(panel)[0]
    return Stretches.of(panel, np.arange(len(panel)), panel.lengths - 1, dated_by_end).stops


def dates_of(panel: Panel, series: Ints, positions: Ints) -> Floats:
    """The midnight that starts the date of each step, as the data write it."""
    return _seconds(panel, series, positions) // DAY * DAY


def has_whole_days(panel: Panel) -> bool:
    """Whether each step is one or more days of the calendar."""
    step = panel.step
    return panel.dated and (step.calendar.daily if step.calendar else step.kind != "fixed")


def datings(panel: Panel) -> tuple[bool, ...]:
    """The values that `dated_by_end` may have. A week dated on a Sunday may start or end then."""
    if not panel.dated or panel.step.kind != "day" or panel.step.size == 1:
        return (False,)
    if isinstance(rule := panel.schema.resample, str | pd.offsets.BaseOffset):
        return (pd.Grouper(freq=to_offset(rule)).closed == "right",)
    first_days = days_of(panel, np.arange(len(panel)), np.zeros(len(panel), np.int64)).starts
    return (False,) if (as_dates(first_days).day_of_week == _MONDAY).all() else (False, True)


def _seconds(panel: Panel, series: Ints, positions: Ints) -> Floats:
    clock = panel.timeline.clock
    return clock.wall(panel.raw_times(series, positions)) / (clock.day // DAY)


def _shortest_step(panel: Panel) -> float:
    step = panel.step
    if step.calendar is None:
        return (step.nanoseconds or 0) / 1e9
    return step.size * np.diff(step.calendar.slots, append=step.calendar.cycle).min()
