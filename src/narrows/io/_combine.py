"""Joining the long frames of several files, without merging series that only share a number."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import TEXT
from narrows.io.options import listing

# A flux has a level of its own if nearly all of it lies above this share of its median.
_CLEAR_OF_ZERO = 0.2


def combine(frames: list[pd.DataFrame], files: Sequence[object], names: list[str]) -> pd.DataFrame:
    """Return the frames end to end. An object that occurs in several of them is one series."""
    facts = frames[0].attrs["narrows"] | {"files": [str(file) for file in files]}
    if len(frames) > 1:
        first, *kinds = map(_kind, frames)
        for kind, file in zip(kinds, files[1:], strict=True):
            if kind != first:
                raise InputError(
                    f"{files[0]} has {first}, but {file} has {kind}. Read them apart, or name the "
                    "same columns with time_col= and target_col=."
                )
        frames = _on_one_level(_from_one_zero(_on_one_clock(_with_distinct_ids(frames, names))))
    long = pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]
    long.attrs = {"narrows": facts}
    return long


def _kind(frame: pd.DataFrame) -> str:
    """Describe what frames must have in common to be joined."""
    kind = frame["ds"].dtype.kind if "ds" in frame else "-"
    zoned = " with a zone" if kind == "M" and frame["ds"].dt.tz else ""
    times = {"M": f"dates{zoned}", "m": "durations", "-": "no times"}.get(kind, "numbered times")
    return f"{times} and the values {listing(frame.attrs['narrows']['channels'])}"


def _with_distinct_ids(frames: list[pd.DataFrame], names: list[str]) -> list[pd.DataFrame]:
    """Put the file's name before the ids of archives, which number or name their series alike."""
    if "unique_id" not in frames[0]:
        return frames
    archives = {
        name: f
        for name, f in zip(names, frames, strict=True)
        if f.attrs["narrows"]["layout"] in ("rows", "ucr")
    }
    ids = [frame["unique_id"].drop_duplicates() for frame in archives.values()]
    shared = len(ids) > 1 and pd.concat(ids).duplicated().any()
    for name, frame in archives.items():
        if shared or frame.attrs["narrows"]["id"] is None:
            frame["unique_id"] = f"{name}/" + frame["unique_id"].astype(TEXT)
    if len({frame["unique_id"].dtype for frame in frames}) > 1:
        return [frame.astype({"unique_id": TEXT}) for frame in frames]
    return frames


def _on_one_clock(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    zones = {str(getattr(frame["ds"].dtype, "tz", None)) for frame in frames if "ds" in frame}
    if len(zones) > 1:
        return [frame.assign(ds=frame["ds"].dt.tz_convert("UTC")) for frame in frames]
    return frames


def _from_one_zero(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Count the times of light curves in the units, and from the date, that the first one does."""
    first = frames[0].attrs["narrows"]
    for frame in frames[1:] if "per_day" in first else ():
        facts = frame.attrs["narrows"]
        if "per_day" in facts and any(facts[key] != first[key] for key in ("per_day", "mjd")):
            later = facts["mjd"] - first["mjd"] if facts["mjd"] and first["mjd"] else 0
            frame["ds"] = (frame["ds"] / facts["per_day"] + later) * first["per_day"]
    return frames


def _on_one_level(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Bring a star's later quarters or sectors to the level of its first.

    Each has its own aperture, so fluxes are scaled. Those that have had their level taken out are
    shifted, since the ratio of two medians near zero means nothing.
    """
    firsts: dict[tuple[object, str], tuple[float, bool]] = {}
    for frame in frames:
        facts = frame.attrs["narrows"]
        for channel in facts["channels"] if facts["layout"] == "mission light curve" else ():
            if not frame[channel].count():
                continue
            low, level = frame[channel].quantile([0.05, 0.5])
            positive = low > max(0, _CLEAR_OF_ZERO * level) and "mag" not in facts["value"].lower()
            first, both = firsts.setdefault(
                (frame["unique_id"].iloc[0], channel), (level, positive)
            )
            if positive and both:
                errors = [facts["error"]] if "error" in facts and channel == "y" else []
                frame[[channel, *errors]] *= first / level
            else:
                frame[channel] += first - level
    return frames
