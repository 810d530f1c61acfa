"""The formats of the time-series archives: ``.ts`` (aeon, sktime), ``.tsf`` (Monash), ``.npy``."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import TEXT
from narrows.io.facts import Facts, LongFrame
from narrows.io.formats._bytes import load_text
from narrows.io.inference import joined
from narrows.io.options import ReadOptions, check_size, listing
from narrows.ragged import offsets_of, owners, spans

# By the stem that is left of "hours" or "hourly", and so of "daily".
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "dai": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
# An array of series of up to this many steps is probably on its side,
_FEW_STEPS = 12
# if it has this many series for each step.
_SERIES_PER_STEP = 10


def _sections(path: Path, options: ReadOptions) -> tuple[list[list[str]], list[tuple[int, str]]]:
    """Return the words of each ``@`` line, and each line of data with its number."""
    text = str(load_text(path, options.encoding), "utf-8")
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    numbered = [(at, line.strip()) for at, line in enumerate(lines, 1) if line.strip()]
    end = next((at for at, line in numbered if line.lower() == "@data"), None)
    data = [(at, line) for at, line in numbered if end and at > end and line[0] != "#"]
    if not end or not data:
        raise InputError("it has no line '@data' with series below it.")
    tags = [line.split() for at, line in numbered if at < end and line[0] == "@"]
    return [[tag.lower(), *words] for tag, *words in tags], data


def _numbers(text: str, line: int) -> np.ndarray:
    try:
        return np.array((text.strip() or "?").replace("?", "nan").split(","), dtype=float)
    except ValueError as error:
        raise InputError(f"line {line}: {error}. Write a missing value as '?'.") from None


def _stacked(series: Sequence[np.ndarray], static: pd.DataFrame, layout: str) -> LongFrame:
    """Return arrays of shape (steps, channels) as a long frame. `static` has a row for each."""
    lengths = np.array([len(one) for one in series])
    rows = owners(offsets_of(lengths))
    values = np.concatenate(series)
    channels = [f"y{at or ''}" for at in range(values.shape[1])]
    head = {
        "unique_id": pd.RangeIndex(len(series)).astype(TEXT).take(rows),
        "ds": spans(np.zeros_like(lengths), lengths),
    } | dict(zip(channels, values.T, strict=True))
    return LongFrame(joined(head, static.reindex(rows)), Facts(layout=layout, channels=channels))


def read_ts(path: Path, options: ReadOptions) -> LongFrame:
    """Read a ``.ts`` file: a line per series, with colons between channels and before the label."""
    tags, data = _sections(path, options)
    true = {tag for tag, *words in tags if words and words[0].lower() == "true"}
    if "@timestamps" in true:
        raise InputError("'@timeStamps true' is not supported. Store it as a long table instead.")
    labelled = bool(true & {"@classlabel", "@targetlabel"})
    series: list[np.ndarray] = []
    labels = []
    for at, line in data:
        fields = line.split(":")
        labels.append(fields.pop().strip() if labelled else None)
        channels = [_numbers(field, at) for field in fields]
        if not channels or (series and len(channels) != series[0].shape[1]):
            raise InputError(f"line {at} lacks its label, or has another number of channels.")
        steps = max(map(len, channels))
        padded = [np.pad(one, (0, steps - len(one)), constant_values=np.nan) for one in channels]
        series.append(np.column_stack(padded))
    static = pd.DataFrame({"label": labels} if labelled else {}, dtype=TEXT)
    return _stacked(series, static.astype(float) if "@targetlabel" in true else static, "rows")


def read_tsf(path: Path, options: ReadOptions) -> LongFrame:
    """Read a ``.tsf`` file: a line per series, with its attributes and then its values."""
    tags, data = _sections(path, options)
    kinds = {tag[1]: tag[-1].lower() for tag in tags if tag[0] == "@attribute" and len(tag) > 2}
    records = [line.split(":") for _, line in data]
    for (at, _), record in zip(data, records, strict=True):
        if len(record) != len(kinds) + 1:
            raise InputError(f"line {at} does not hold the attributes {listing(list(kinds))}.")
    series = [
        _numbers(record.pop(), at)[:, None] for (at, _), record in zip(data, records, strict=True)
    ]
    long = _stacked(series, pd.DataFrame(records, columns=list(kinds), dtype=TEXT), "rows")
    frame = long.frame
    facts = long.facts
    name = next((name for name, kind in kinds.items() if kind == "string"), None)
    start = next((name for name, kind in kinds.items() if kind == "date"), None)
    frequency = next((tag[-1].lower() for tag in tags if tag[0] == "@frequency"), None)
    if name:
        frame["unique_id"] = frame.pop(name)
        facts = replace(facts, id=name)
    if start and frequency:
        starts = pd.to_datetime(frame.pop(start), format="%Y-%m-%d %H-%M-%S")
        frame["ds"] = _advance(starts.to_numpy("M8[s]"), frame["ds"].to_numpy(), frequency)
        facts = replace(facts, time=start)
    return LongFrame(frame, facts)


def _advance(starts: np.ndarray, steps: np.ndarray, frequency: str) -> np.ndarray:
    """Move each start on by its number of steps. A month's last day stays its last."""
    parts = re.fullmatch(r"(?:(\d+|half)_)?([a-z]+?)(?:s|ly)?", frequency)
    if not parts or parts[2] not in _SECONDS | _MONTHS:
        raise InputError(f"'@frequency {frequency}' is not known. Remove it to number the steps.")
    count = steps * (0.5 if parts[1] == "half" else int(parts[1] or 1))
    if parts[2] in _SECONDS:
        return starts + (count * _SECONDS[parts[2]]).astype("m8[s]")
    first = starts.astype("M8[M]")
    days = starts.astype("M8[D]")
    months = first + (count * _MONTHS[parts[2]]).astype(int)
    last = (months + 1).astype("M8[D]") - 1
    at_end = days + 1 == first + 1
    return np.where(at_end, last, np.minimum(months + (days - first), last)) + (starts - days)


def read_npy(path: Path) -> np.ndarray:
    """Open an array without reading it, and without unpickling anything."""
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    check_size(array.size)
    if array.dtype.names is None and (array.dtype.kind not in "biuf" or not 1 <= array.ndim <= 3):
        raise InputError(
            f"it holds {array.dtype} in shape {array.shape}, not real numbers in shape (steps,), "
            "(series, steps) or (series, channels, steps)."
        )
    return array


def seems_transposed(series: int, channels: int, steps: int) -> bool:
    """Whether an array of this shape probably has its time along another axis."""
    return channels > steps or (0 < steps <= _FEW_STEPS and series >= _SERIES_PER_STEP * steps)


def array_to_long(array: np.ndarray, options: ReadOptions) -> LongFrame:
    """Return (series, steps) or (series, channels, steps) as a long frame, without its padding."""
    block = np.array(array.T if options.layout == "wide" else array, dtype=float)
    if block.size == 0:
        raise InputError(f"it holds no values: its shape is {array.shape}.")
    block = block if block.ndim == 3 else block[:, None, :]
    count, channels, steps = block.shape
    if options.layout is None and seems_transposed(count, channels, steps):
        raise InputError(
            f"its shape {array.shape} would be {count:,} series of only {steps} steps. Use "
            "layout='wide' if time runs along the first axis, or layout='rows' if it is so."
        )
    seen = ~np.isnan(block).all(axis=1)
    lengths = np.where(seen.any(axis=1), steps - seen[:, ::-1].argmax(axis=1), 1)
    series = [one.T[:length] for one, length in zip(block, lengths, strict=True)]
    return _stacked(series, pd.DataFrame(), options.layout or "rows")
