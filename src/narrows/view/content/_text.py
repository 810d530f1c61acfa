"""Ids, labels, times and summaries as they are shown."""

from collections.abc import Iterable

import pandas as pd

from narrows.data import Panel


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
    names, count = text(panel.schema.targets), panel.values.shape[1]
    if count == 1:
        return [panel.quantity or names[0]]
    return names if len(names) == count else [f"channel {k + 1}" for k in range(count)]


def headline(panel: Panel, *notes: str, noun: str = "series") -> str:
    """The line under a page's title: what the data are, then the notes that are not empty."""
    if (curves := panel.curves) is not None:
        bands = f" in {len(curves.bands)} bands" if len(curves.bands) > 1 else ""
        periodic = f"{curves.traits['fold_period'].count():,} with a period"
        return " · ".join(filter(None, [f"{len(panel):,} light curves{bands}", periodic, *notes]))
    lengths = dict.fromkeys(f"{length:,}" for length in (panel.lengths.min(), panel.lengths.max()))
    channels, step = panel.values.shape[1], str(panel.step).removeprefix("1 ")
    parts = [
        f"{len(panel):,} {noun} of {' to '.join(lengths)} steps",
        f"{channels} channels" if channels > 1 else "",
        f"a value every {step}" if panel.step.kind not in ("none", "number") else "",
    ]
    return " · ".join(filter(None, [*parts, *notes]))
