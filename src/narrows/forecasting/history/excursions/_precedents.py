"""Reasons why a far value is not odd: it is a habit, it recurs, or it is a recovery."""

import numpy as np

from narrows.forecasting._arrays import Floats, inlined, subroutine
from narrows.forecasting.history.excursions._changes import longest_doubt
from narrows.forecasting.history.excursions._expectation import median
from narrows.forecasting.history.excursions._series import NEVER, Series, known_rows

# Two departures are alike if they have one sign, and neither is over this many times the other.
_ALIKE = 2.0
# Departures are a habit if there were this many others, in this share of the recent steps: so
# many steps, or so many cycles if those are more.
_HABIT_COUNT = 4
_HABIT_SHARE = 0.06
_HABIT_STEPS = 256
_HABIT_CYCLES = 7
# A departure recurs if it is in half of this many other cycles, or in half of so many long ones.
_RECURRING_CYCLES = 4
_RECURRING_LONG_CYCLES = 2
# It may come early or late by one part in so many of the main season.
_TIMING_PARTS = 12
# Or by one in so many of its own cycle, as a date does that is sought 52 weeks earlier.
_DRIFT_PARTS = 100
# A phase's baseline is the median of this many last cycles.
_BASELINE_CYCLES = 3
# A trend carries the expectation up to this many times as far from it as those cycles lie.
_BEYOND_TREND = 4.5


@subroutine
def is_habit(series: Series, t: int, residual: float) -> bool:
    """Whether the series often departs about as far, to the same side."""
    stop = known_rows(series, t)
    first = max(stop - max(_HABIT_STEPS, _HABIT_CYCLES * series.season), 0)
    departures = 0
    steps = 0
    was_away = False
    for row in range(first, stop):
        is_away = row != t and _departure(series, row) / residual > 1 / _ALIKE
        if is_away:
            steps += 1
            departures += 0 if was_away else 1
        was_away = is_away
    return departures >= _HABIT_COUNT and steps >= _HABIT_SHARE * (stop - first)


@inlined
def _departure(series: Series, row: int) -> float:
    is_odd = series.odd_from[row] != NEVER
    return series.y[row] - series.expected[row] if is_odd else series.departures[row]


@subroutine
def recurs(series: Series, t: int, residual: float) -> bool:
    """Whether other cycles have a like departure here. If so, those are no longer odd either."""
    for period, cycles in (
        (series.season, _RECURRING_CYCLES),
        (series.long_season, _RECURRING_LONG_CYCLES),
    ):
        if period == 1:
            continue
        reach = max(series.season // _TIMING_PARTS, period // _DRIFT_PARTS)
        tried = 0
        found = 0
        for k in range(2 * cycles):
            row = t - period * (k + 1 if k < cycles else cycles - 1 - k)
            if 0 <= row < known_rows(series, t) and tried < cycles:
                tried += 1
                found += 1 if _like_row(series, row, reach, t, residual) >= 0 else 0
        if found and 2 * found >= tried:
            for row in range(t - period, max(t - (cycles + 1) * period, -1), -period):
                _restore(series, _like_row(series, row, reach, t, residual), t)
            return True
    return False


@subroutine
def _like_row(series: Series, near: int, reach: int, t: int, residual: float) -> int:
    """A row within `reach` of `near` whose departure is like `residual`, or −1."""
    for row in range(max(near - reach, 0), min(near + reach + 1, known_rows(series, t))):
        for departure in (series.departures[row], _departure(series, row)):
            if 1 / _ALIKE < departure / residual < _ALIKE:
                return row
    return -1


@subroutine
def _restore(series: Series, row: int, t: int) -> None:
    """From row t on, the excursion that holds `row` counts as usual."""
    if row < 0 or series.odd_from[row] == NEVER or series.odd_until[row] != NEVER:
        return
    end = series.odd_from[row]
    for other in range(max(end - longest_doubt(series, end), 0), end):
        if series.odd_from[other] == end:
            series.odd_until[other] = t
            series.kept[other] = series.y[other]


@subroutine
def is_recovery(series: Series, t: int, start: int, expected: float, room: Floats) -> bool:
    """Whether the value is much nearer to its phase's baseline than the expectation is.

    Then it is the anchors that were unusual, as at the top of a peak that built up slowly.
    """
    count = 0
    cycles_back = 1 if start < 0 else (t - start) // series.season + 1
    for row in range(t - cycles_back * series.season, -1, -series.season):
        if not np.isnan(series.kept[row]):
            room[count] = series.kept[row]
            count += 1
        if count == _BASELINE_CYCLES:
            break
    if count < _BASELINE_CYCLES - 1:
        return False
    baseline = median(room, count)
    widest = 0.0
    for k in range(count):
        widest = max(widest, abs(room[k] - baseline))
    distance = abs(expected - baseline)
    return distance > _BEYOND_TREND * widest and _ALIKE * abs(series.y[t] - baseline) < distance
