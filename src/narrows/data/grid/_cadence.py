"""Find the even grid on which a collection's times lie."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid._anchors import fitting_anchors, possible_anchors
from narrows.data.grid._refusals import refuse_mixed, uneven_error
from narrows.data.grid._rows import Rows
from narrows.data.time import (
    CALENDAR_KINDS,
    DAY_NS,
    SINGLE_STEP,
    Step,
    Timeline,
    find_calendar,
)
from narrows.errors import InputError
from narrows.ragged import Ints, owners, within

# A grid counts as the data's own if at least this share of adjacent rows are one step apart.
_ADJACENT = 0.2
# A drifting clock keeps this share of its intervals near the grid.
_STEADY = 0.9
# Near is within this fraction of a step. A logger's clock may be twice as loose; times a day apart
# may be nights of observing, so may not.
_DRIFT = 0.05
# An interval over this share of the usual one is a whole step, and no repeated reading.
_WHOLE_STEP = 0.6
# A drifting clock's cadence is measured on about this many intervals,
_SAMPLED_INTERVALS = 100_000
# and rounded to the coarsest of these nanoseconds
_ROUND_UNITS = (60 * 10**9, 10**9, 10**6, 1)
# that changes it by no more than one part in this many.
_ROUNDING_PARTS = 500
# Times this many days apart follow a calendar, and no drifting clock.
_CALENDAR_DAYS = 20
# A day lasts between these shares of 24 hours, since clocks change.
_SHORT_DAY = 0.9
_LONG_DAY = 1.1
# The fewest days in each unit of the calendar, whose dates may move to a weekday.
_FEWEST_DAYS = {"month": 26, "half-month": 12, "day": _SHORT_DAY}
# Rows that are never closer than this many days are weekly, and keep no working week.
_WEEKLY_DAYS = 4
# A count of steps is held to this, so that it fits an integer.
_MOST_STEPS = 1e15


class Grid(NamedTuple):
    """`gaps` holds the steps between adjacent rows of a series; None if all are one."""

    timeline: Timeline
    gaps: Ints | None
    exact: bool = True


def find_grid(rows: Rows, expected: Step | None) -> tuple[Rows, Grid]:
    """Place the rows on the `expected` step if they fit it, else on the step that they show.

    Rows with no value at closed times are dropped.
    """
    if expected is not None and expected.kind in ("business", "open") and rows.clock.dated:
        rows = _without_closed_times(rows, expected)
    inside = within(rows.offsets)
    if not inside.any():
        return rows, _lone_rows(rows, expected)
    if expected is not None and (grid := _as_expected(rows, inside, expected)):
        return rows, grid
    grids = (_exact(rows, inside, Step(kind)) for kind in _kinds(rows, inside))
    grid = next(filter(None, grids), None)
    if rows.clock.dated and (opened := _open_times(rows, inside, grid)):
        rows, grid = opened
        inside = within(rows.offsets)
    grid = grid or _drifting(rows, inside, expected)
    if grid is None:
        refuse_mixed(rows, inside, None)
        raise uneven_error(rows, inside)
    if grid.gaps is not None:
        refuse_mixed(rows, inside, grid.gaps)
    return rows, grid


def grid_at(rows: Rows, step: Step) -> Grid | None:
    """The grid of this step if it holds every row, however few of its steps have one."""
    inside = within(rows.offsets)
    stride = rows.clock.stride(step)
    if not _suits(rows, step) and not (step.kind == "day" and not rows.clock.numeric):
        return None
    if not inside.any():
        return _lone_rows(rows, step)
    if rows.times.dtype.kind != "f":
        step = step if _suits(rows, step) else Step("fixed", step.size * DAY_NS)
        return _exact(rows, inside, step, int(stride)) if stride % 1 == 0 else None
    steps = np.diff(rows.times)[inside] / stride
    gaps = np.rint(np.minimum(steps, _MOST_STEPS)).astype(np.int64)
    timeline = Timeline.starting(step, rows.clock, rows.times[rows.offsets[:-1]])
    fits = gaps.min() >= 1 and np.abs(steps - gaps).max() <= _DRIFT
    return Grid(timeline, gaps if gaps.max() > 1 else None) if fits else None


def grid_of_events(rows: Rows, pooled: Rows, expected: Step | None) -> Grid:
    """Each series of events may have few rows, so the step is that of all their times together."""
    if expected is not None and (grid := grid_at(rows, expected)):
        return grid
    return grid_at(rows, find_grid(pooled, None)[1].timeline.step) or find_grid(rows, None)[1]


def _without_closed_times(rows: Rows, step: Step) -> Rows:
    """Drop the rows that are off a calendar and hold no value, as future covariates do not."""
    blank = np.asarray(np.isnan(rows.values).all(axis=1))
    if not blank.any():
        return rows
    clock = rows.clock
    times = rows.times[blank]
    counts = clock.count(step.unit, times)
    closed = blank.copy()
    closed[blank] = clock.stamp(step.unit, counts, counts, clock.wall(times) % clock.day) != times
    # No series is left with nothing.
    always_closed = np.logical_and.reduceat(closed, rows.offsets[:-1])
    return rows.where(~closed | always_closed[owners(rows.offsets)])


def _open_times(
    rows: Rows, inside: NDArray[np.bool_], plain: Grid | None
) -> tuple[Rows, Grid] | None:
    """The grid of opening hours or of a working week, if that explains the gaps of a plain one."""
    clock = rows.clock
    seen = rows.has_value()
    if (plain is not None and plain.gaps is None and seen.all()) or seen.sum() < 2:
        return None
    shortest = _shortest(rows, inside, enough=_SHORT_DAY * clock.day)
    unit = clock.day if shortest >= _SHORT_DAY * clock.day else clock.day // 1440
    wall = clock.wall(pd.unique(rows.times[seen]))
    if shortest > _WEEKLY_DAYS * clock.day or (unit < clock.day and (wall % unit).any()):
        return None
    calendar = find_calendar(np.unique(wall // unit) * (unit * 86_400 // clock.day))
    if calendar is None:
        return None
    step = Step.open(calendar)
    kept = _without_closed_times(rows, step) if rows.values.shape[1] else rows
    grid = grid_at(kept, step)
    # Series that each have a weekday of their own share no working week.
    if grid is None or (grid.gaps is not None and (grid.gaps == 1).mean() < 0.5):
        return None
    return kept, grid


def _lone_rows(rows: Rows, expected: Step | None) -> Grid:
    if expected is None or not _suits(rows, expected):
        if not rows.clock.numeric:
            raise InputError("No series has two rows, so the step is unknown. Give it as freq=.")
        expected = Step("number", 1)
    anchors = next(possible_anchors(rows, expected.kind), None) if rows.clock.dated else None
    return Grid(Timeline.starting(expected, rows.clock, rows.times, anchors), None)


def _suits(rows: Rows, step: Step) -> bool:
    """Whether this kind of time column can move by this kind of step."""
    if step.kind in CALENDAR_KINDS:
        return rows.clock.dated
    return step.kind == ("number" if rows.clock.numeric else "fixed")


def _as_expected(rows: Rows, inside: NDArray[np.bool_], expected: Step) -> Grid | None:
    if not _suits(rows, expected) or rows.times.dtype.kind == "f":
        return None
    stride = rows.clock.stride(expected)
    grid = _exact(rows, inside, expected, int(stride)) if stride % 1 == 0 else None
    if grid is None or not grid.timeline.step.matches(expected):
        return None
    if grid.gaps is not None:
        # Several intervals of which none is one step show a coarser step, and no gaps.
        if len(grid.gaps) >= 3 and grid.gaps.min() > 1:
            return None
        refuse_mixed(rows, inside, grid.gaps)
    return grid


def _kinds(rows: Rows, inside: NDArray[np.bool_]) -> Iterator[str]:
    """The kinds of step worth an exact trial, coarsest first."""
    clock = rows.clock
    if clock.dated:
        shortest = _shortest(rows, inside, enough=_SHORT_DAY * clock.day)
        for kind, days in _FEWEST_DAYS.items():
            if shortest >= days * clock.day:
                if (
                    kind == "day"
                    and shortest < _LONG_DAY * clock.day
                    and _skips_weekends(rows, inside)
                ):
                    yield "business"
                yield kind
    if rows.times.dtype.kind != "f":
        yield "number" if clock.numeric else "fixed"


def _shortest(rows: Rows, inside: NDArray[np.bool_], enough: float) -> int:
    """The shortest interval within a series, or the first one if that is already under `enough`."""
    at = inside.argmax()
    if (first := rows.times[at + 1] - rows.times[at]) < enough:
        return int(first)
    return int(np.diff(rows.times).min(where=inside, initial=first))


def _skips_weekends(rows: Rows, inside: NDArray[np.bool_]) -> bool:
    days = rows.clock.count("day", rows.times) + 3  # so that weeks start on a Monday
    return bool((days % 7 < 5).all() and (np.diff(days // 7)[inside] > 0).any())


def _exact(rows: Rows, inside: NDArray[np.bool_], like: Step, stride: int = 0) -> Grid | None:
    """The grid of this kind, of the largest stride unless one is given, that holds every row."""
    clock = rows.clock
    kind = like.kind
    gaps = None
    intervals = np.diff(clock.count(like.unit, rows.times))
    size = stride or int(intervals[inside.argmax()])
    if ((intervals != size) & inside).any():
        intervals = intervals[inside]
        size = stride or int(np.gcd.reduce(pd.unique(intervals)))
        if intervals.min() < 1 or (intervals % size).any():
            return None
        gaps = intervals // size
        if not stride and (gaps == 1).mean() < _ADJACENT:
            return None
    if size < 1:
        return None
    step = replace(like, size=size * (DAY_NS // clock.day) if kind == "fixed" else size)
    timeline = Timeline.starting(step, clock, rows.times[rows.offsets[:-1]])
    if kind not in CALENDAR_KINDS:
        return Grid(timeline, gaps)
    anchors = fitting_anchors(rows, step)
    return None if anchors is None else Grid(replace(timeline, anchors=anchors), gaps)


def _drifting(rows: Rows, inside: NDArray[np.bool_], expected: Step | None) -> Grid | None:
    """The cadence of times that drift or were rounded, as an instrument's are."""
    clock = rows.clock
    intervals = np.diff(rows.times)[inside]
    sample = intervals[:: len(intervals) // _SAMPLED_INTERVALS + 1]
    # The lower quartile is one step even if most intervals are gaps.
    typical = np.quantile(sample, 0.25, method="lower")
    single = sample[(sample > _WHOLE_STEP * typical) & (sample < SINGLE_STEP * typical)]
    if clock.numeric:
        size = float(f"{single.mean():.12g}")
        step = Step("number", round(size) if rows.times.dtype.kind == "i" else size)
    elif typical < _CALENDAR_DAYS * clock.day:
        size = single.mean() * (DAY_NS // clock.day)
        round_sizes = (round(size / unit) * unit for unit in _ROUND_UNITS)
        close = (near for near in round_sizes if abs(near - size) <= size / _ROUNDING_PARTS)
        step = Step("fixed", next(close))
    else:
        return None
    if expected is not None and _suits(rows, expected) and expected.matches(step):
        step = replace(step, size=expected.nanoseconds or expected.size)
    steps = intervals / clock.stride(step)
    gaps = np.rint(np.minimum(steps, _MOST_STEPS)).astype(np.int64)
    drift = 2 * _DRIFT if step.kind == "fixed" and step.size < DAY_NS / 2 else _DRIFT
    steady = (np.abs(steps - gaps) <= drift).mean() >= _STEADY
    # Times written with too few digits are apart by just two amounts, one digit different.
    amounts = np.unique(np.round(single / typical, 2))
    rounded = rows.times.dtype.kind == "f" and len(amounts) == 2 and (gaps == 1).mean() >= _STEADY
    if gaps.min() < 1 or not (steady or rounded):
        return None
    timeline = Timeline.starting(step, clock, rows.times[rows.offsets[:-1]])
    return Grid(timeline, gaps if gaps.max() > 1 else None, exact=False)
