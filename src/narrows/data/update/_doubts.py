"""New times that fit a stored grid, and yet are more likely a mistake than news."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import Rows, count_years
from narrows.data.panel import Panel
from narrows.data.update._placing import Placed, stored_at
from narrows.errors import InputError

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


def refuse_jumps(stored: Panel, rows: Rows, lookback: int | None) -> None:
    """Refuse a time that lies far from those of all series, as a mistyped one does.

    `lookback` is the steps that the model keeps. Before those only a wrong year is refused, since
    a correction may be that old. With None no row is kept, and only what a fit would refuse is.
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
        is_far = is_year & is_short_run
        if lookback is not None:
            is_long = (days >= _WRONG_MONTH_DAYS) | (jumps >= _MANY_STEPS * step)
            is_kept = beyond > float(end) - float(step) * lookback
            is_far = is_year | (is_long & is_kept & is_short_run)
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


def refuse_last_year(stored: Panel, rows: Rows, placed: Placed) -> None:
    """Refuse rows that would change just that day of last year which is due this year."""
    if not stored.dated or stored.step.kind not in ("day", "business", "fixed"):
        return
    end = (stored.ticks + stored.lengths).argmax()
    row = rows.times.argmin()
    first, last = rows.clock.index(np.array([rows.times[row], rows.times.max()])).date
    if first != last:
        return
    due = stored.stamps(end, stored.lengths[end])[0].date()
    is_changed = rows.values[placed.rows, 0] != stored_at(stored, placed)
    is_anniversary = (first.year + 1, first.month, first.day) == (due.year, due.month, due.day)
    if is_anniversary and 2 * len(np.unique(placed.series[is_changed])) > len(stored):
        raise InputError(
            f"The new rows are all of {first}, just a year before {due}, which is due. Correct "
            "the year if it is mistyped. If it is right, say so with accept='gaps'."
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
