"""Rows at any times, gathered into even bins."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.time import CALENDAR_KINDS, Clock, Step
from narrows.errors import InputError
from narrows.ragged import Ints


def time_bins(times: NDArray, clock: Clock, step: Step) -> tuple[Ints, NDArray, Clock]:
    """Each row's bin, the time at which that bin starts, and the clock of those times."""
    stride = clock.stride(step)
    if clock.numeric != (step.kind == "number") or (
        step.kind in CALENDAR_KINDS[1:] and not clock.dated
    ):
        wanted = "a number, in the units of the time column" if clock.numeric else "such as '1h'"
        raise InputError(f"Bins of {step} do not suit these times. Give resample= {wanted}.")
    if step.kind in CALENDAR_KINDS and clock.dated:
        monday = 4 if step.kind == "day" and step.size % 7 == 0 else 0
        bins = (clock.count(step.kind, times) - monday) // int(stride)
        firsts = bins * int(stride) + monday
        return bins, clock.stamp(step.kind, firsts, np.ones_like(bins), 0 * bins), clock
    if times.dtype.kind == "i" and stride % 1 == 0:
        bins = times // int(stride)
        return bins, bins * int(stride), clock
    # A time on a bin's edge may be a rounding error short of it.
    bins = np.floor(np.clip(times / stride + 1e-6, -1e18, 1e18)).astype(np.int64)
    return bins, bins * float(stride), Clock("float64")


def bin_means(column: NDArray | pd.Categorical, firsts: Ints) -> NDArray | pd.Categorical:
    """The mean of each bin's numbers, or its first category."""
    if isinstance(column, pd.Categorical):
        return column[firsts]
    seen = ~np.isnan(column)
    with np.errstate(invalid="ignore"):
        total = np.add.reduceat(np.where(seen, column, 0), firsts)
        return total / np.add.reduceat(seen, firsts, dtype=np.int64)
