"""Ids, labels, times and summaries as they are shown."""

import re
from collections.abc import Iterable

import pandas as pd

from narrows.data import Panel

_UNITS = {"h": "hour", "min": "minute", "s": "second", "ms": "millisecond"}
#: What a season of so many days is called.
_SEASONS = {
    1: "time of day",
    7: "day of the week",
    30.44: "day of the month",
    365.25: "time of year",
}
#: A season's length may be off by this share, as that of 52 weeks is.
_SEASON_SLACK = 0.01


def text(values: Iterable[object]) -> list[str]:
    """Ids and labels travel as text, since a JavaScript number holds only 15 digits."""
    return [str(value) for value in values]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def time_text(stamps: pd.Index) -> list[str]:
    if stamps.dtype.kind == "f":
        return [f"{stamp:.12g}" for stamp in stamps]
    return wall_clock(stamps).astype(str).tolist()


def wall_clock(stamps: pd.Index) -> pd.Index:
    """Dates as the clocks of their own zone show them, and durations in seconds."""
    if stamps.dtype.kind == "m":
        return stamps.total_seconds()
    return stamps.tz_localize(None) if stamps.dtype.kind == "M" else stamps


def time_name(panel: Panel) -> str:
    """What to call the time axis."""
    if panel.schema.time_col != "ds":
        return str(panel.schema.time_col)
    return "date" if panel.dated else "step" if panel.step.kind == "none" else "time"


def channel_names(panel: Panel) -> list[str]:
    names = text(panel.schema.targets)
    count = panel.values.shape[1]
    if count == 1:
        return [panel.quantity or names[0]]
    return names if len(names) == count else [f"channel {k + 1}" for k in range(count)]


def season_name(panel: Panel, steps: int) -> str:
    """A season by its place in the calendar, if it has one."""
    if panel.dated:
        # Several seasons together, so that a long month or a closed day counts little.
        count = 12
        first, last = wall_clock(panel.stamps(0, [0, count * steps]))
        days = (last - first) / pd.Timedelta(days=count)
        for length, name in _SEASONS.items():
            if abs(days / length - 1) < _SEASON_SLACK:
                return "time of the week" if length == 7 and steps > 7 else name
    return f"season of {steps} steps"


def _step_text(panel: Panel) -> str:
    """The step in words, to follow "every"."""
    count, _, rest = str(panel.step).partition(" ")
    plural = "" if count == "1" else "s"
    rest = re.sub(r"^(h|min|s|ms)(?= |$)", lambda unit: _UNITS[unit[0]] + plural, rest)
    return rest if count == "1" else f"{count} {rest}"


def headline(panel: Panel, *notes: str, noun: str = "series") -> str:
    """The line under a page's title: what the data are, then the notes that are not empty."""
    if (curves := panel.curves) is not None:
        bands = f" in {len(curves.bands)} bands" if len(curves.bands) > 1 else ""
        periodic = f"{curves.traits['fold_period'].count():,} with a period"
        return " · ".join(filter(None, [f"{len(panel):,} light curves{bands}", periodic, *notes]))
    lengths = dict.fromkeys(f"{length:,}" for length in (panel.lengths.min(), panel.lengths.max()))
    channels = panel.values.shape[1]
    parts = [
        f"{len(panel):,} {noun} of {' to '.join(lengths)} steps",
        f"{channels} channels" if channels > 1 else "",
        f"a value every {_step_text(panel)}" if panel.step.kind not in ("none", "number") else "",
    ]
    return " · ".join(filter(None, [*parts, *notes]))
