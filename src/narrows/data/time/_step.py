"""The time between two values of a series."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import pairwise
from numbers import Real
from typing import Any

import pandas as pd
from pandas.tseries import offsets

from narrows.data.time._calendar import WEEK, WEEKDAYS, Calendar, calendar_of
from narrows.errors import InputError

DAY_NS = 86_400 * 10**9
CALENDAR_KINDS = ("day", "business", "half-month", "month", "open")
KINDS = ("none", "number", "fixed", *CALENDAR_KINDS)
#: An interval under this many of the usual one is a single step, however the clock jitters.
SINGLE_STEP = 1.6

# Two measured cadences this close are the same cadence.
_SAME = 0.01

_OFFSETS = {
    (offsets.Day,): ("day", 1),
    (offsets.Week,): ("day", 7),
    (offsets.BusinessDay,): ("business", 1),
    (offsets.SemiMonthBegin, offsets.SemiMonthEnd): ("half-month", 1),
    (offsets.MonthBegin, offsets.MonthEnd, offsets.BMonthBegin, offsets.BMonthEnd): ("month", 1),
    (offsets.QuarterBegin, offsets.QuarterEnd, offsets.BQuarterBegin, offsets.BQuarterEnd): (
        "month",
        3,
    ),
    (offsets.YearBegin, offsets.YearEnd, offsets.BYearBegin, offsets.BYearEnd): ("month", 12),
}
_WORDS = {"minute": "min", "hour": "h", "day": "D", "week": "W", "month": "MS", "year": "YS"}
_WORDS |= {"business day": "B", "half-month": "SMS"}
_CLOCK_UNITS = (("h", 3_600 * 10**9), ("min", 60 * 10**9), ("s", 10**9), ("ms", 10**6))


@dataclass(frozen=True)
class Step:
    """A count of units.

    Attributes
    ----------
    kind
        The unit: "none" (arrays, whose step is unknown), "number" (whatever a numeric time column
        counts), "fixed" (nanoseconds of UTC), or a unit of the local calendar: "day", "business"
        (a weekday), "half-month", "month", or "open" (an open time of `calendar`).
    size
        How many units make one step.
    """

    kind: str = "none"
    size: float = 1
    calendar: Calendar | None = None

    @classmethod
    def parse(cls, value: Any, option: str) -> "Step":
        """Read a number, a duration or a pandas frequency given as `option`."""
        if isinstance(value, Mapping):
            return cls.from_json(value)
        if isinstance(value, Real):
            if 0 < float(value) < math.inf:
                return cls("number", int(float(value)) if float(value) % 1 == 0 else float(value))
        elif (step := cls._from_frequency(value)) is not None and step.size > 0:
            return step
        raise InputError(
            f"{option}={value!r} is not a step. Give a positive number, or a pandas frequency "
            "such as '30min', 'h', 'D', 'B', 'W', 'MS', 'QS' or 'YS'."
        )

    @classmethod
    def _from_frequency(cls, value: Any) -> "Step | None":
        try:
            offset = to_offset(value)
        except (ValueError, TypeError):
            return None
        for types, (kind, size) in _OFFSETS.items():
            if type(offset) in types and getattr(offset, "day_of_month", 15) == 15:
                return cls(kind, size * offset.n)
        if type(offset) is offsets.DateOffset:
            return None
        if not isinstance(offset, offsets.Tick):
            return cls.open(calendar_of(offset), offset.n)
        days, rest = divmod(offset.nanos, DAY_NS)
        return cls("fixed", offset.nanos) if rest else cls("day", days)

    @classmethod
    def open(cls, calendar: Calendar, size: int = 1) -> "Step":
        return cls("business", size) if calendar == WEEKDAYS else cls("open", size, calendar)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Step":
        calendar = Calendar.from_json(data["calendar"]) if data["kind"] == "open" else None
        step = cls(data["kind"], data["size"], calendar)
        if step.kind not in KINDS or not 0 < step.size < math.inf:
            raise InputError(f"{data} is not a time step.")
        return step

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def unit(self) -> str | Calendar:
        """What a `Clock` counts for this step."""
        return self.calendar or self.kind

    @property
    def nanoseconds(self) -> float | None:
        """The length of a step on the clock, where it has one; its mean, under a calendar."""
        if self.calendar is not None:
            return self.size * self.calendar.cycle * 1e9 / len(self.calendar.slots)
        return {"fixed": self.size, "day": self.size * DAY_NS}.get(self.kind)

    def matches(self, other: "Step") -> bool:
        """Whether the two are the same step, as far as a drifting clock can tell."""
        if self.calendar or other.calendar:
            return self == other
        if self.nanoseconds and other.nanoseconds:
            return math.isclose(self.nanoseconds, other.nanoseconds, rel_tol=_SAME)
        return self.kind == other.kind and math.isclose(self.size, other.size, rel_tol=_SAME)

    def contradicts(self, other: "Step") -> bool:
        """Whether both say how fast time runs, and disagree. Rows numbered 0, 1, 2 do not say."""
        if "none" in (self.kind, other.kind):
            return False
        if self.kind != other.kind and Step("number", 1) in (self, other):
            return False
        return not self.matches(other)

    def seasons(self) -> tuple[int, ...]:
        """The cycles that the calendar suggests, in steps, shortest first."""
        if self.calendar is not None:
            cycles = self.calendar.cycles()
        elif self.kind == "day":
            cycles = (7, 364)
        elif self.kind == "fixed":
            cycles = (DAY_NS / 24, DAY_NS) if self.size < 60e9 else (DAY_NS, 7 * DAY_NS)
        else:
            cycles = {"business": (5,), "half-month": (24,), "month": (12,)}.get(self.kind, ())
        lengths = (cycle / self.size for cycle in cycles)
        return tuple(round(n) for n in lengths if n >= 2 and abs(n - round(n)) < 0.01)

    def __str__(self) -> str:
        if self.kind == "none":
            return "unknown"
        if self.kind == "number":
            return f"{self.size:.6g}"
        if self.kind == "fixed":
            fitting = (unit for unit in _CLOCK_UNITS if self.size % unit[1] == 0)
            name, length = next(fitting, ("s", 10**9))
            return f"{self.size / length:.6g} {name}"
        if self.calendar is not None:
            slots = self.calendar.slots
            if self.calendar.daily or self.calendar.cycle != WEEK:
                return f"{self.size:g} open day{'' if self.size == 1 else 's'} ({self.calendar})"
            shortest = min(later - earlier for earlier, later in pairwise(slots))
            return f"{Step('fixed', self.size * shortest * 10**9)} ({self.calendar})"
        name = "business day" if self.kind == "business" else self.kind
        return f"{self.size:g} {name}{'' if self.size == 1 else 's'}"


def to_offset(frequency: Any) -> offsets.BaseOffset:
    """As in pandas, but also from a plain `DateOffset`, and from a step as narrows prints it."""
    if type(frequency) is offsets.DateOffset and len(frequency.kwds) == 1:
        [(unit, count)] = frequency.kwds.items()
        frequency = f"{count * frequency.n} {unit}"
    if isinstance(frequency, str):
        if found := re.fullmatch(rf"(\d+) ({'|'.join(_WORDS)})s?", frequency):
            frequency = found[1] + _WORDS[found[2]]
        elif found := re.fullmatch(r"([\d.]+e-\d+) ?s", frequency):
            frequency = pd.Timedelta(round(float(found[1]) * 1e9), "ns")
    return pd.tseries.frequencies.to_offset(frequency)


def on_anchor(frequency: Any, dates: pd.DatetimeIndex) -> bool:
    """Whether dates fall where a frequency such as "MS" or "W-MON" puts them.

    A bare "W", "QS" or "YE" names no weekday or month, so any will do.
    """
    spelled_out = isinstance(frequency, str) and " " in frequency
    if (
        spelled_out
        or isinstance(frequency, Real | Mapping)
        or type(frequency) is offsets.DateOffset
    ):
        return True
    offset = to_offset(frequency)
    if isinstance(frequency, str) and "-" not in frequency and "-" in offset.rule_code:
        bare = offset.rule_code.partition("-")[0]
        offset = pd.tseries.frequencies.to_offset(bare.translate(str.maketrans("WQY", "DMM")))
    return isinstance(offset, offsets.Tick) or all(map(offset.is_on_offset, dates))
