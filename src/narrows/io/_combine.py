"""Joining the long frames of several files, without merging series that only share a number."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import TEXT
from narrows.io.facts import LongFrame
from narrows.io.options import listing

# A flux has a level of its own if nearly all of it lies above this share of its median.
_CLEAR_OF_ZERO = 0.2
# "Nearly all" leaves out this share of the lowest values, which may be transits or glitches.
_LOWEST = 0.05


def combine(parts: list[LongFrame], files: Sequence[object], names: list[str]) -> LongFrame:
    """Return the frames end to end. An object that occurs in several of them is one series.

    The parts' frames are changed in place.
    """
    facts = replace(parts[0].facts, files=[str(file) for file in files])
    if len(parts) == 1:
        return LongFrame(parts[0].frame, facts)
    first, *kinds = map(_kind, parts)
    for kind, file in zip(kinds, files[1:], strict=True):
        if kind != first:
            raise InputError(
                f"{files[0]} has {first}, but {file} has {kind}. Read them apart, or name the "
                "same columns with time_col= and target_col=."
            )
    _make_ids_distinct(parts, names)
    _unify_zones(parts)
    _unify_epochs(parts)
    _unify_levels(parts)
    return LongFrame(pd.concat([part.frame for part in parts], ignore_index=True), facts)


def _kind(part: LongFrame) -> str:
    """Describe what frames must have in common to be joined."""
    frame = part.frame
    if "ds" not in frame:
        times = "no times"
    elif frame["ds"].dtype.kind == "M":
        times = "dates with a zone" if frame["ds"].dt.tz else "dates"
    elif frame["ds"].dtype.kind == "m":
        times = "durations"
    else:
        times = "numbered times"
    return f"{times} and the values {listing(part.facts.channels)}"


def _make_ids_distinct(parts: list[LongFrame], names: list[str]) -> None:
    """Put the file's name before the ids of archives, which number or name their series alike."""
    if "unique_id" not in parts[0].frame:
        return
    archives = {
        name: part
        for name, part in zip(names, parts, strict=True)
        if part.facts.layout in ("rows", "ucr")
    }
    ids = [part.frame["unique_id"].drop_duplicates() for part in archives.values()]
    shared = len(ids) > 1 and pd.concat(ids).duplicated().any()
    for name, part in archives.items():
        if shared or part.facts.id is None:
            part.frame["unique_id"] = f"{name}/" + part.frame["unique_id"].astype(TEXT)
    if len({part.frame["unique_id"].dtype for part in parts}) > 1:
        for part in parts:
            part.frame["unique_id"] = part.frame["unique_id"].astype(TEXT)


def _unify_zones(parts: list[LongFrame]) -> None:
    timed = [part.frame for part in parts if "ds" in part.frame]
    if len({str(getattr(frame["ds"].dtype, "tz", None)) for frame in timed}) > 1:
        for frame in timed:
            frame["ds"] = frame["ds"].dt.tz_convert("UTC")


def _unify_epochs(parts: list[LongFrame]) -> None:
    """Count the times of light curves in the units, and from the date, that the first one does."""
    first = parts[0].facts
    if first.per_day is None:
        return
    for part in parts[1:]:
        own = part.facts
        if own.per_day is None or (own.per_day, own.mjd) == (first.per_day, first.mjd):
            continue
        days_later = 0 if own.mjd is None or first.mjd is None else own.mjd - first.mjd
        part.frame["ds"] = (part.frame["ds"] / own.per_day + days_later) * first.per_day


class _Level(NamedTuple):
    median: float
    clear_of_zero: bool


def _unify_levels(parts: list[LongFrame]) -> None:
    """Bring a star's later quarters or sectors to the level of its first.

    Each has its own aperture, so fluxes are scaled. Those that have had their level taken out are
    shifted, since the ratio of two medians near zero means nothing.
    """
    firsts: dict[tuple[object, str], _Level] = {}
    for part in parts:
        frame = part.frame
        facts = part.facts
        if facts.layout != "mission light curve":
            continue
        is_flux = "mag" not in str(facts.value).lower()
        for channel in facts.channels:
            if not frame[channel].count():
                continue
            low, median = frame[channel].quantile([_LOWEST, 0.5])
            own = _Level(median, is_flux and low > max(0, _CLEAR_OF_ZERO * median))
            first = firsts.setdefault((frame["unique_id"].iloc[0], channel), own)
            if own.clear_of_zero and first.clear_of_zero:
                errors = [facts.error] if facts.error and channel == "y" else []
                frame[[channel, *errors]] *= first.median / own.median
            else:
                frame[channel] += first.median - own.median
