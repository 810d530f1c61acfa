"""Halts: deep falls that outlast all doubt, as a long stock-out does, and may yet end at once."""

import numpy as np

from narrows.forecasting._arrays import Floats, inlined, subroutine
from narrows.forecasting.history.excursions._expectation import median
from narrows.forecasting.history.excursions._series import Series

# A series is low at this share of its usual roots, which is 30% of its values,
_LOW = 0.55
# and back at this share, which is 56%.
_BACK = 0.75
# What was usual at a phase is the median of this many cycles before the halt.
_CYCLES = 5
# Whether it is low is judged on a cycle, or on this many steps if those are more.
_LEAST_STEPS = 4


@subroutine
def is_halt(series: Series, start: int, t: int) -> bool:
    """Whether the excursion from `start` to before row t is a deep fall."""
    recorded = 0.0
    expected = 0.0
    for row in range(start, t):
        if not np.isnan(series.expected[row]):
            recorded += abs(series.y[row])
            expected += series.expected[row]
    return series.rooted and recorded < _LOW * expected


@subroutine
def resumed_at(series: Series, halt: int, t: int, room: Floats) -> int:
    """The row before t if both are back at what was usual before the `halt`; else −1."""
    for row in (t, t - 1):
        if not series.y[row] > _BACK * _usual(series, halt, row, room) > 0:
            return -1
    return t - 1


@subroutine
def ends_at_once(series: Series, halt: int, back: int, room: Floats) -> bool:
    return _is_low(series, halt, back, 0, room)


@subroutine
def mark_halt(series: Series, halt: int, back: int, t: int, room: Floats) -> None:
    """Note at row t that the series has resumed, and what it would have been meanwhile.

    An off season, which came one long cycle earlier too, keeps its values.
    """
    middle = (halt + back) // 2
    recurs = series.long_season > back - halt and _is_low(
        series, halt, middle, series.long_season, room
    )
    for row in range(halt, back):
        if not (recurs or np.isnan(series.y[row])):
            series.unhalted[row] = _usual(series, halt, row, room)
        series.kept[row] = np.nan
    for row in range(halt, t + 1):
        series.resumed_from[row] = t
        if series.factors[row] != 1:
            _undo_rescaling(series, row)


@inlined
def _undo_rescaling(series: Series, change: int) -> None:
    root = np.sqrt(series.factors[change])
    for row in range(change):
        series.kept[row] /= root


@subroutine
def _is_low(series: Series, halt: int, stop: int, lag: int, room: Floats) -> bool:
    """Whether the cycle before row `stop` was low, `lag` steps earlier."""
    recorded = 0.0
    usual = 0.0
    for row in range(max(stop - max(series.season, _LEAST_STEPS), lag), stop):
        expected = _usual(series, halt, row, room)
        if not np.isnan(series.y[row - lag] + expected):
            recorded += series.y[row - lag]
            usual += expected
    return recorded < _LOW * usual


@subroutine
def _usual(series: Series, halt: int, t: int, room: Floats) -> float:
    """The root that was usual at the phase of row t, before the `halt`; NaN if none was seen."""
    count = 0
    last = t - ((t - halt) // series.season + 1) * series.season
    for row in range(last, -1, -series.season):
        if not np.isnan(series.kept[row]):
            room[count] = series.y[row]
            count += 1
            if count == _CYCLES:
                break
    return median(room, count) if count else np.nan
