"""Time columns as plain numbers, and dates as counts of calendar units."""

from dataclasses import dataclass
from datetime import tzinfo

import dateutil.tz
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from narrows.data.time._calendar import DAY, Calendar
from narrows.data.time._step import CALENDAR_KINDS, DAY_NS, Step
from narrows.errors import InputError
from narrows.ragged import Ints

# A monthly series is anchored to a day from 1 to 31 (clipped to the month), or to one of these.
FIRST_WEEKDAY = 0
LAST_WEEKDAY = 32

_MONDAY = np.datetime64("1970-01-05")


@dataclass(frozen=True)
class Clock:
    """The type of a time column, whose values are kept as raw numbers (UTC, for dates)."""

    dtype: str = "int64"
    zone: str | None = None
    dates_only: bool = False

    @property
    def dated(self) -> bool:
        return np.dtype(self.dtype).kind == "M"

    @property
    def numeric(self) -> bool:
        return np.dtype(self.dtype).kind in "if"

    @property
    def day(self) -> int:
        """Raw units in one day."""
        unit = np.datetime_data(self.dtype)[0]
        return int(np.timedelta64(1, "D") // np.timedelta64(1, unit))  # type: ignore[call-overload]

    def index(self, raw: NDArray) -> pd.Index:
        """Raw numbers as the user's kind of time."""
        index = pd.Index(raw.astype(self.dtype, copy=False), copy=False)
        return index.tz_localize("UTC").tz_convert(self.zone) if self.zone else index

    def show(self, raw: float) -> str:
        return str(self.index(np.array([raw]))[0]).removesuffix(" 00:00:00")

    def stride(self, step: Step) -> float:
        """One step in the units that `count` gives."""
        if step.kind == "fixed" and not self.numeric:
            return max(1, int(step.size) // (DAY_NS // self.day))
        if step.kind in CALENDAR_KINDS and not self.dated:
            return 1 if self.numeric else step.size * self.day
        return 1 if step.kind == "fixed" else step.size

    def check_range(self, raw: float) -> None:
        """Refuse a time so late that it would wrap round to an early one."""
        dtype = np.dtype(self.dtype)
        if dtype.kind != "f" and raw >= 2.0 ** (8 * dtype.itemsize - 1):
            raise InputError(
                f"The result would run past the last time that {self.dtype} can hold. Give the "
                "times a coarser unit, such as datetime64[us], or a wider type."
            )

    def wall(self, raw: Ints) -> Ints:
        """What a clock on the wall shows."""
        return self.index(raw).tz_localize(None).asi8 if self.zone else raw

    def count(self, kind: str | Calendar, raw: NDArray) -> NDArray:
        """Whole calendar units since 1970; the raw numbers, for other kinds of step."""
        if isinstance(kind, Calendar):
            return kind.count(self.wall(raw) // (self.day // DAY)) if self.dated else raw
        if kind not in CALENDAR_KINDS or not self.dated:
            return raw
        days = (self.wall(raw) // self.day).view("M8[D]")
        if kind == "day":
            return days.view(np.int64)
        if kind == "business":
            return np.busday_count(_MONDAY, np.busday_offset(days, 0, roll="backward"))
        if kind == "month":
            return days.astype("M8[M]").view(np.int64)
        months = (days + 1).astype("M8[M]")  # a month's last day counts as the next one's first
        return 2 * months.view(np.int64) + ((days - months).astype(np.int64) >= 14)

    def stamp(self, kind: str | Calendar, counts: Ints, anchors: Ints, time_of_day: Ints) -> Ints:
        """The inverse of `count`, given where in its unit each date lies."""
        if isinstance(kind, Calendar):
            days, seconds = np.divmod(kind.seconds(counts), DAY)
            time_of_day = time_of_day if kind.daily else seconds * (self.day // DAY)
        else:
            days = _days(kind, counts, anchors).view(np.int64)
        self.check_range((float(days.max(initial=0)) + 2) * self.day)
        wall = days * self.day + time_of_day
        if not self.zone:
            return wall
        summer = np.ones(len(wall), dtype=bool)
        local = pd.DatetimeIndex(wall.view(self.dtype))
        return local.tz_localize(self.zone, ambiguous=summer, nonexistent="shift_forward").asi8


def _days(kind: str, counts: Ints, anchors: Ints) -> NDArray[np.datetime64]:
    if kind == "day":
        return counts.view("M8[D]")
    if kind == "business":
        return np.busday_offset(_MONDAY, counts)
    if kind == "half-month":
        # Odd counts are the 15th. Even ones are the 1st or, under anchor 31, the day before it.
        months = (counts // 2).view("M8[M]").astype("M8[D]")
        return months + np.where(counts % 2 == 1, 14, np.where(anchors == 31, -1, 0))
    first = counts.view("M8[M]").astype("M8[D]")
    last = (counts + 1).view("M8[M]").astype("M8[D]") - 1
    days = np.clip(first + (anchors - 1), first, last)
    for anchor, roll in ((FIRST_WEEKDAY, "forward"), (LAST_WEEKDAY, "backward")):
        chosen = anchors == anchor
        days[chosen] = np.busday_offset(days[chosen], 0, roll=roll)  # type: ignore[call-overload]
    return days


def read_times(column: pd.Series) -> tuple[NDArray, Clock]:
    """Split a time column without blanks into raw numbers and their meaning."""
    column, dates_only = _typed(column)
    kind = column.dtype.kind
    if kind in "iu":
        return column.to_numpy(np.int64), Clock("int32" if column.dtype == "int32" else "int64")
    if kind == "f":
        times = column.to_numpy(np.float64)
        if not np.isfinite(times).all():
            raise InputError(f"Column {column.name!r} holds an infinite time. Remove that row.")
        return times, Clock("float64")
    index = pd.Index(column, copy=False)
    zone = getattr(index, "tz", None)
    name = None if zone is None else _zone_name(zone, column.name)
    return index.asi8, Clock(f"{kind}8[{index.unit}]", name, dates_only)


def _zone_name(zone: tzinfo, column: object) -> str:
    """A zone's name or offset, under which a model file or a page finds it on any machine."""
    if isinstance(zone, dateutil.tz.tzlocal) or zone == dateutil.tz.gettz():
        import tzlocal

        return tzlocal.get_localzone_name() or "UTC"
    try:
        name = pa.lib.tzinfo_to_string(zone)
        pd.Timestamp(0, tz=name)
    except (AttributeError, LookupError, TypeError, ValueError):
        raise InputError(
            f"Column {column!r} is in a time zone that has no name, {zone!r}. Convert it to one "
            "that has, as with .dt.tz_convert('Europe/Berlin')."
        ) from None
    return name


def _typed(column: pd.Series) -> tuple[pd.Series, bool]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.dtype.categories.dtype)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp(), False
    if isinstance(column.dtype, pd.ArrowDtype):
        column = pa.array(column).to_pandas().rename(column.name)
    column = column.infer_objects()
    if pd.api.types.infer_dtype(column) == "decimal":
        column = column.astype(np.float64 if (column % 1).any() else np.int64)
    if column.dtype.kind in "iufmM":
        return column, False
    dates_only = pd.api.types.infer_dtype(column) == "date"
    try:
        return pd.to_datetime(column, format="ISO8601"), dates_only
    except (ValueError, TypeError):
        raise InputError(
            f"Column {column.name!r} holds neither numbers nor ISO dates in one time zone (it "
            f"starts with {column.iloc[0]!r}). Convert it with pandas.to_datetime, or load the "
            "file with narrows.read."
        ) from None
