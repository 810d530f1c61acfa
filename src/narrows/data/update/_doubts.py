"""New rows that fit a stored grid, and yet are more likely a mistake than news."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import Rows, count_years
from narrows.data.panel import Panel
from narrows.data.update._placing import Placed
from narrows.errors import InputError, NarrowsWarning
from narrows.ragged import Ints, spans

# A jump in time is doubted only if it is at least this many steps,
_FEWEST_STEPS = 10
# and this many times the longest pause in the history.
_OVER_LONGEST_PAUSE = 2
# A wrong year moves a time by at least this many days,
_WRONG_YEAR_DAYS = 330
# and a wrong month by this many.
_WRONG_MONTH_DAYS = 27
# A jump of this many steps would push about half of the history out of a model.
_MANY_STEPS = 500
# This many times after a jump are no slip of the hand, unless the jump is a wrong year's.
_FEWEST_IN_RUN = 16

# This many equal intervals show a step of their own. Equal is within this factor, as months are.
_TELLING_INTERVALS = 3
_ALIKE = 1.12

# Values are of another scale if their median is this many times the history's, or as much smaller.
# Cents for dollars are a hundred times, and an ordinary day may be half the usual one.
_OTHER_SCALE = 50
# That median also has to lie this many times beyond any stored value.
_BEYOND_RANGE = 3
# A history shows its scale with this many values other than 0.
_FEWEST_VALUES = 5


def refuse_jumps(stored: Panel, rows: Rows, is_kept: bool) -> None:
    """Refuse a time that lies far from those of all series, as a mistyped one does.

    Where the rows are not to be kept, only what a fit would refuse is refused. Before the
    history only a wrong year is, since a correction may be older than what a model keeps.
    """
    series = np.arange(len(stored))
    start = stored.raw_times(series, 0).min()
    end = stored.raw_times(series, stored.lengths - 1).max()
    times = np.sort(pd.unique(rows.times))
    step = np.diff(stored.timeline.raw(np.zeros(3, np.int64), np.arange(3))).min()
    for edge, beyond in ((end, times[times > end]), (start, times[times < start][::-1])):
        chain = np.append(edge, beyond)
        jumps = np.abs(np.diff(chain.astype(np.float64)))
        days = _in_days(jumps, rows)
        is_short_run = np.arange(len(beyond), 0, -1) < _FEWEST_IN_RUN
        is_year = days >= _WRONG_YEAR_DAYS
        is_long = (beyond > end) & ((days >= _WRONG_MONTH_DAYS) | (jumps >= _MANY_STEPS * step))
        is_far = (is_year | (is_long & is_short_run)) if is_kept else (is_year & is_short_run)
        is_far &= jumps >= _FEWEST_STEPS * step
        if is_far.any():
            is_far &= jumps >= _OVER_LONGEST_PAUSE * _longest_pause(stored)
        if is_far.any():
            at = is_far.argmax()
            raise InputError(
                f"The time {rows.clock.show(beyond[at])} of "
                f"{rows.name(np.argmax(rows.times == beyond[at]))} lies far from the rest, which "
                f"{'end' if beyond[at] > end else 'begin'} at {rows.clock.show(chain[at])}. "
                "Correct it if it is mistyped. If it is right, say so with accept='gaps'."
            )


def _in_days(jumps: NDArray, rows: Rows) -> NDArray:
    """Jumps of raw time in days, or 0 where times are numbers in no known unit."""
    if not rows.clock.numeric:
        return jumps / rows.clock.day
    return jumps * 365 if count_years(rows) else np.zeros_like(jumps)


def _longest_pause(stored: Panel) -> float:
    """The longest raw time in which no series had a value other than 0."""
    values = stored.values[:, 0]
    series, positions = stored.rows()
    ticks = stored.ticks[series] + positions
    rows = np.flatnonzero(np.nan_to_num(values) != 0)
    rows = rows[~pd.Index(ticks[rows]).duplicated()]
    times = np.sort(stored.raw_times(series[rows], positions[rows]))
    return np.diff(times.astype(np.float64)).max(initial=0)


def refuse_coarser(stored: Panel, rows: Rows, placed: Placed) -> None:
    """Refuse rows at a longer step, such as weekly totals for a model of days."""
    later = np.flatnonzero(np.diff(placed.series) == 0) + 1
    intervals = pd.Series(placed.positions[later] - placed.positions[later - 1], later)
    series = placed.series[later]
    are_new = placed.positions[later - 1] >= stored.lengths[series]
    # Corrections may lie anywhere, so it takes one series to show a step, or all the later rows.
    for chosen, groups in ((intervals, series), (intervals[are_new], np.zeros(are_new.sum()))):
        by_group = chosen.groupby(groups)
        shortest = by_group.transform("min")
        is_steady = by_group.transform("max") <= _ALIKE * shortest
        is_coarser = is_steady & (shortest > 1) & (by_group.transform("size") >= _TELLING_INTERVALS)
        if is_coarser.any():
            at = is_coarser.idxmax()
            raise InputError(
                f"The model was fitted at a step of {stored.step}, but the new rows of "
                f"{rows.name(placed.rows[at])} are {shortest[at]:,} such steps apart. Give rows at "
                "the model's step. If those between are only missing, say so with accept='gaps'."
            )


def check_scale(stored: Panel, rows: Rows, placed: Placed, refuses: bool) -> None:
    """Refuse values in other units, if most series have them. Warn of those of a few series."""
    values = rows.values[placed.rows, 0]
    # A value that is repeated says nothing, and nor does one from before the history.
    is_news = (values != stored_at(stored, placed)) & (placed.positions >= 0)
    new = pd.Series(_sizes(values[is_news])).groupby(placed.series[is_news]).median().dropna()
    old = _sizes(stored.values[:, 0])
    # A blank at the end lets a series with no rows be reduced like the others.
    padded = np.append(old, np.nan)
    starts = stored.offsets[:-1]
    has_scale = (
        np.add.reduceat(~np.isnan(padded), starts, dtype=np.int64)[new.index] >= _FEWEST_VALUES
    )
    is_above = new > _BEYOND_RANGE * np.fmax.reduceat(padded, starts)[new.index]
    is_below = new < np.fmin.reduceat(padded, starts)[new.index] / _BEYOND_RANGE
    suspects = new.index[has_scale & (is_above | is_below)].to_numpy()
    lengths = stored.lengths[suspects]
    usual = (
        pd.Series(old[spans(starts[suspects], lengths)]).groupby(suspects.repeat(lengths)).median()
    )
    ratios = new[suspects] / usual
    odd = ratios.index[(ratios >= _OTHER_SCALE) | (ratios <= 1 / _OTHER_SCALE)]
    if not len(odd):
        return
    found = (
        f"In {len(odd):,} of {has_scale.sum():,} series the new values are of another scale: those "
        f"of {stored.ids[odd[:1]].tolist()[0]!r} are about {new[odd[0]]:.6g}, and its stored ones "
        f"about {usual[odd[0]]:.6g}. Check their units and their decimal mark."
    )
    if refuses and 2 * len(odd) > has_scale.sum():
        raise InputError(f"{found} If they are right, say so with accept='scale'.")
    warnings.warn(found, NarrowsWarning, stacklevel=5)


def _sizes(values: NDArray) -> NDArray:
    """Magnitudes, with a blank for 0, which is the same in any unit."""
    return np.where(values == 0, np.nan, np.abs(values))


def stored_at(stored: Panel, placed: Placed) -> NDArray:
    """The value that each placed row would replace, or NaN."""
    inside = (placed.positions >= 0) & (placed.positions < stored.lengths[placed.series])
    rows: Ints = stored.offsets[placed.series[inside]] + placed.positions[inside]
    values = np.full(len(inside), np.nan)
    values[inside] = stored.values[rows, 0]
    return values
