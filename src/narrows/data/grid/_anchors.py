"""Where in its month each date of a series falls."""

from collections.abc import Iterator

import numpy as np

from narrows.data.grid._rows import Rows
from narrows.data.time import FIRST_WEEKDAY, LAST_WEEKDAY, Step
from narrows.ragged import Ints


def possible_anchors(rows: Rows, kind: str) -> Iterator[Ints]:
    """Candidates for each series' place in the month, likeliest first. 31 is the last day."""
    ones = np.ones(len(rows.ids), dtype=np.int64)
    if kind == "month":
        days = rows.clock.count("day", rows.times).view("M8[D]")
        of_month = (days - days.astype("M8[M]")).astype(np.int64) + 1
        # The last day of a short month may stand for any later day, so other rows decide.
        is_last = days + 1 == (days + 1).astype("M8[M]")
        latest = np.maximum.reduceat(np.where(is_last, 0, of_month), rows.offsets[:-1])
        yield np.where(latest > 0, latest, 31)
        yield FIRST_WEEKDAY * ones
        yield LAST_WEEKDAY * ones
    else:
        yield ones
        if kind == "half-month":
            yield 31 * ones


def fitting_anchors(rows: Rows, step: Step) -> Ints | None:
    """Anchors under which the calendar gives back every time, if there are any."""
    clock = rows.clock
    firsts = rows.offsets[:-1]
    lengths = np.diff(rows.offsets)
    counts = clock.count(step.unit, rows.times)
    time_of_day = np.repeat(clock.wall(rows.times[firsts]) % clock.day, lengths)
    found = np.full(len(firsts), -1)
    for anchors in possible_anchors(rows, step.kind):
        stamps = clock.stamp(step.unit, counts, np.repeat(anchors, lengths), time_of_day)
        fits = np.logical_and.reduceat(stamps == rows.times, firsts)
        found = np.where((found < 0) & fits, anchors, found)
        if (found >= 0).all():
            return found
    return None
