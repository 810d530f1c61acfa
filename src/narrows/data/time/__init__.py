"""Steps, clocks and calendars: when each value of a series falls."""

from narrows.data.time._calendar import find_calendar
from narrows.data.time._clock import FIRST_WEEKDAY, LAST_WEEKDAY, Clock, read_times
from narrows.data.time._step import CALENDAR_KINDS, DAY_NS, SINGLE_STEP, Step, on_anchor, to_offset
from narrows.data.time._timeline import OFF_GRID, Timeline

__all__ = [
    "CALENDAR_KINDS",
    "DAY_NS",
    "FIRST_WEEKDAY",
    "LAST_WEEKDAY",
    "OFF_GRID",
    "SINGLE_STEP",
    "Clock",
    "Step",
    "Timeline",
    "find_calendar",
    "on_anchor",
    "read_times",
    "to_offset",
]
