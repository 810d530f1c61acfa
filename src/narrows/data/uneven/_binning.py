"""Rows at any times, gathered into even bins."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.time import CALENDAR_KINDS, SINGLE_STEP, Clock, Step, to_offset
from narrows.errors import InputError
from narrows.ragged import Ints, owners, within

# A series' own step divides a bin if it does so this nearly. Steps are printed to six digits.
_SAME_RATE = 1e-4
# A bin holds a whole number of a series' steps if it does so to within this share.
_WHOLE_STEPS = 0.01
# A time that is this share of a bin short of its edge is a rounding error, and lies on it.
_ON_EDGE = 1e-6
# The first Monday of 1970, in days.
_FIRST_MONDAY = 4


class Bins(NamedTuple):
    """For each row, the time that its bin is given, and where that bin starts and stops."""

    labels: NDArray
    clock: Clock
    edges: tuple[NDArray, NDArray] | None = None


def time_bins(times: NDArray, offsets: Ints, clock: Clock, rule: Any) -> Bins:
    """Bin as `pandas.DataFrame.resample` does, or numbers by multiples of `rule`.

    A bare step, as model files hold, has no anchor: its bins count from 1970, and all are kept.
    """
    step = Step.parse(rule, "resample")
    stride = clock.stride(step)
    calendar = step.kind in CALENDAR_KINDS
    needs_dates = calendar and step.kind != "day"
    if clock.numeric != (step.kind == "number") or (needs_dates and not clock.dated):
        wanted = "a number, in the units of the time column" if clock.numeric else "such as '1h'"
        raise InputError(f"Bins of {step} do not suit these times. Give resample= {wanted}.")
    if clock.numeric and (times.dtype.kind == "f" or stride % 1):
        return Bins(_numbered(times, offsets, stride) * float(stride), Clock("float64"))
    bare = isinstance(rule, Mapping)
    if calendar and clock.dated and (bare or step.calendar is not None):
        monday = _FIRST_MONDAY if step.kind == "day" and step.size % 7 == 0 else 0
        counts = (clock.count(step.unit, times) - monday) // int(stride) * int(stride) + monday
        return Bins(
            clock.stamp(step.unit, counts, np.ones_like(counts), np.zeros_like(counts)), clock
        )
    if calendar and clock.dated:
        return _of_days(times, clock, to_offset(rule))
    first = clock.count("day", times[[times.argmin()]])
    origin = _midnights(clock, first) if clock.dated and not bare else 0
    labels = origin + (times - origin) // int(stride) * int(stride)
    return Bins(labels, clock, None if clock.numeric or bare else (labels, labels + int(stride)))


def _midnights(clock: Clock, days: Ints) -> Ints:
    return clock.stamp("day", days, days, np.zeros_like(days))


def _of_days(times: Ints, clock: Clock, offset: pd.DateOffset) -> Bins:
    codes, days = pd.factorize(clock.count("day", times), sort=True)
    rule = pd.Grouper(freq=offset)
    sizes = pd.Series(0, pd.DatetimeIndex(days.view("M8[D]"))).groupby(rule).size()
    labels = sizes.index.repeat(sizes)
    day = pd.Timedelta(days=1).as_unit("s")
    edges = (
        (labels - offset + day, labels + day)
        if rule.closed == "right"
        else (labels, labels + offset)
    )
    label, start, stop = (
        _midnights(clock, dates.to_numpy("M8[D]").view(np.int64))[codes]
        for dates in (labels, *edges)
    )
    return Bins(label, clock, (start, stop))


def _numbered(times: NDArray, offsets: Ints, width: float) -> Ints:
    """Each row's bin. Rounded times would stray over the edges, so even series are counted off."""
    series = owners(offsets)
    inside = within(offsets)
    intervals = np.diff(times, prepend=times[0]) * np.append(False, inside)
    by_series = pd.Series(intervals).where(intervals > 0).groupby(series)
    single = pd.Series(intervals).where(intervals < SINGLE_STEP * by_series.transform("median"))
    own = single.where(intervals > 0).groupby(series).mean().to_numpy()
    with np.errstate(all="ignore"):
        per_bin = np.rint(width / own)
        steps = np.nan_to_num(np.rint(intervals / own[series]), posinf=0).cumsum()
        steps -= steps[offsets[series]]
        first = times[offsets[series]]
        counted = (np.floor(first / width * per_bin[series] + 0.25) + steps) / per_bin[series]
        off = np.abs(times - first - steps * width / per_bin[series])
        close = off <= 0.5 * own[series] + _SAME_RATE * (times - first)
        divides = np.abs(width / own / per_bin - 1) < _WHOLE_STEPS
        even = np.logical_and.reduceat(close, offsets[:-1]) & divides
        bins = np.where(even[series], counted, times / width + _ON_EDGE)
    return np.floor(np.clip(bins, -1e18, 1e18)).astype(np.int64)


def cut_short(uncovered: NDArray, sizes: Ints, series: Ints, ends: Ints) -> NDArray[np.bool_]:
    """Whether each series' end bin lacks rows, and leaves more of its time uncovered than others.

    Parameters
    ----------
    uncovered, sizes, series : (bins,)
        The time between a bin's outer row and its edge, its number of rows, and its series.
    ends : (series,)
        The bins in question.
    """
    others = pd.DataFrame({"uncovered": uncovered, "size": sizes}, dtype=float)
    others.iloc[ends] = np.nan
    usual, wide = (others.groupby(series).quantile(share) for share in (0.5, 0.9))
    limit = 3 * wide["uncovered"] - 2 * usual["uncovered"]
    return ((uncovered[ends] > limit) & (sizes[ends] < usual["size"])).to_numpy()


def combined(column: NDArray | pd.Categorical, firsts: Ints, how: str) -> NDArray | pd.Categorical:
    """Combine the numbers of each run of rows, or take its first category."""
    if isinstance(column, pd.Categorical):
        return column[firsts]
    seen = ~np.isnan(column)
    counts = np.add.reduceat(seen, firsts, dtype=np.int64)
    if how == "count":
        return counts.astype(np.float64)
    if how in ("sum", "mean"):
        total = np.add.reduceat(np.where(seen, column, 0), firsts)
        total = np.where(counts > 0, total, np.nan)
        return total / np.maximum(counts, 1) if how == "mean" else total
    runs = pd.DataFrame(column).groupby(owners(np.append(firsts, len(column))))
    return runs.agg(how).to_numpy().reshape(counts.shape)
