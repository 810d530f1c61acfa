"""Logs whose times are nearly even: a few are repeated, early or late."""

from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

from narrows.cli._terminal import say
from narrows.data import InputError
from narrows.io import LongFrame

T = TypeVar("T")

# Up to this share of rows may be averaged with another. More are events, or several series.
_MOST_MERGED = 0.05
# At least this share of the intervals are within a quarter of the usual one.
_LEAST_REGULAR = 0.5


def evenly(read: Callable[[], T], long: LongFrame, model: Any) -> T:
    """`read()`, or if that refuses the times of a log, the same with the rows averaged by step."""
    try:
        return read()
    except InputError:
        step = None if model.freq or model.resample or model.agg else _usual_step(long.frame)
        if step is None:
            raise
    model.set_params(resample=step)
    found = read()
    say(f"Some times are repeated or uneven, so rows were averaged as by --resample {step}.")
    return found


def _usual_step(frame: pd.DataFrame) -> str | None:
    """The median interval, if it is under a day and few rows stray from it."""
    if "ds" not in frame or frame["ds"].dtype.kind != "M":
        return None
    times = frame[["unique_id", "ds"]].dropna().sort_values(["unique_id", "ds"])
    intervals = times.groupby("unique_id", observed=True)["ds"].diff().dropna().dt.total_seconds()
    usual = intervals.median()
    if not 1 <= usual < pd.Timedelta(days=1).total_seconds():
        return None
    # Jitter moves the median a little off the round number that the logger aims at.
    near = (round(usual / unit) * unit for unit in (3600, 60, 10))
    seconds = next((size for size in near if abs(size - usual) < usual / 20), round(usual))
    is_regular = intervals.between(0.75 * seconds, 1.25 * seconds).mean() >= _LEAST_REGULAR
    if not is_regular or (intervals < seconds / 2).mean() > _MOST_MERGED:
        return None
    return f"{seconds // 60}min" if seconds % 60 == 0 else f"{seconds}s"
