"""Arrays and lists of arrays as panels."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import finite
from narrows.data.panel import Panel
from narrows.data.time import Clock, Step, Timeline
from narrows.errors import InputError, NarrowsWarning
from narrows.io.formats import seems_transposed
from narrows.ragged import Ints, offsets_of

_LAYOUT = "(series, steps) or (series, channels, steps)"


def from_arrays(data: Any, step: Step) -> Panel:
    """Series numbered by position. NaN after a series' last value is padding, and is dropped."""
    values, offsets = _from_list(data) if _is_ragged(data) else _from_block(_floats(data))
    n = len(offsets) - 1
    if values.size == 0:
        raise InputError("The data has no values.")
    clock = Clock("float64" if step.kind == "number" and step.size % 1 else "int64")
    timeline = Timeline.starting(step, clock, np.zeros(n, dtype=clock.dtype))
    ids = pd.RangeIndex(n)
    panel = Panel(finite(values), offsets, ids, timeline, pd.DataFrame(index=ids), named=False)
    if not np.isnan(values[offsets[1:] - 1]).all(axis=1).any():
        return panel
    seen = np.concatenate([[-1], np.flatnonzero(~np.isnan(values).all(axis=1))])
    last = seen[np.searchsorted(seen, offsets[1:]) - 1]
    return panel.cut(np.arange(n), 0, last + 1 - offsets[:-1])


def _is_ragged(data: Any) -> bool:
    listed = isinstance(data, list | tuple) or (
        isinstance(data, np.ndarray) and data.dtype == object and data.ndim == 1
    )
    return listed and len(data) > 0 and hasattr(data[0], "__len__")


def _floats(data: Any) -> NDArray[np.float64]:
    try:
        array = np.asanyarray(data)
        if array.dtype.kind in "biufO" and array.ndim > 0:
            return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError):
        pass
    kind = getattr(data, "dtype", type(data).__name__)
    hint = (
        " Load files with narrows.read." if isinstance(data, str) or hasattr(data, "stem") else ""
    )
    raise InputError(
        f"Expected a long frame, an array of real numbers shaped {_LAYOUT}, or a list of such "
        f"series, but got {kind}.{hint}"
    )


def _from_block(block: NDArray[np.float64]) -> tuple[NDArray[np.float64], Ints]:
    if block.ndim > 3:
        raise InputError(f"An array must be {_LAYOUT}, but this one is {block.shape}.")
    shape = block.shape
    block = block if block.ndim == 3 else np.atleast_2d(block)[:, None, :]
    n, channels, steps = block.shape
    if seems_transposed(n, channels, steps):
        warnings.warn(
            f"Arrays are read as {_LAYOUT}, so shape {shape} is {n:,} series of only {steps} "
            "steps. If time runs along another axis, transpose the array.",
            NarrowsWarning,
            stacklevel=5,
        )
    return block.transpose(0, 2, 1).reshape(n * steps, channels), np.arange(n + 1) * steps


def _from_list(items: Any) -> tuple[NDArray[np.float64], Ints]:
    series = [np.atleast_2d(_floats(item)) for item in items]
    for i, one in enumerate(series):
        if one.ndim > 2 or len(one) != len(series[0]):
            raise InputError(
                f"Series {i} has shape {one.shape}. Each must be (steps,) or (channels, steps), "
                f"with as many channels as the first, which has {len(series[0])}."
            )
    return np.concatenate(series, axis=1).T, offsets_of(np.array([s.shape[1] for s in series]))
