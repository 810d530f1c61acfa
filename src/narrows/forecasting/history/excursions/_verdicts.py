"""Following one series step by step, into and out of its excursions."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, inlined, subroutine
from narrows.forecasting.history.excursions._changes import is_real, rescale
from narrows.forecasting.history.excursions._expectation import ANCHORS, expect, median
from narrows.forecasting.history.excursions._halts import (
    ends_at_once,
    is_halt,
    mark_halt,
    resumed_at,
)
from narrows.forecasting.history.excursions._noise import (
    limit_of,
    opening_noise,
    tolerance_of,
    updated_noise,
)
from narrows.forecasting.history.excursions._precedents import is_habit, is_recovery, recurs
from narrows.forecasting.history.excursions._series import (
    NEVER,
    Series,
    anchor_before,
    known_rows,
    move_anchors,
)

# A series is back once it is within this share of the excursion's size.
_BACK = 1 / 3
# An excursion may fade away if it lasted no more than these steps, or one part in so many of the
# long season. A longer one must end as abruptly as it began, or it was the series' own drift.
_BRIEF_STEPS = 8
_BRIEF_PARTS = 7
# After an excursion of this many steps, one value that is back may itself be the odd one.
_ESTABLISHED_STEPS = 4
# A root that is this many times the expected one and the tolerance is odd, however often it comes.
_ABSURD = 30
# The mean root, against which a low one's noise is judged, is of about this many steps.
_LEVEL_STEPS = 48


@subroutine
def judge(series: Series, anchors: Ints, room: Floats) -> None:
    """Follow the series step by step. During an excursion, the anchors stay before it."""
    noise, noise_count = opening_noise(series, room)
    _hide_absurd(series, anchors, room)
    start = -1
    level = 0.0
    halt = -1
    noise_before_halt = 0.0
    level_before_halt = 0.0
    for t, value in enumerate(series.y):
        if np.isnan(value):
            continue
        series.kept[t] = value
        back = resumed_at(series, halt, t, room) if halt >= 0 and value > 0 else -1
        if back >= 0:
            if ends_at_once(series, halt, back, room):
                mark_halt(series, halt, back, t, room)
                noise = noise_before_halt
                level = level_before_halt
                start = -1
                anchors[:] = back
                move_anchors(anchors, t)
                halt = -1
                continue
            halt = -1
        if start >= 0 and is_real(series, start, t):
            if halt < 0 and is_halt(series, start, t):
                halt = start
                noise_before_halt = noise
                level_before_halt = level
            factor = rescale(series, start, t)
            noise *= factor
            level *= factor
            start = -1
            anchor_before(series, t, anchors)
        limit = limit_of(noise, noise_count)
        if start >= 0 or abs(series.residuals[t]) > limit or value > _ABSURD * level > 0:
            start = _take_in(series, t, start, limit, level, anchors, room)
        if start < 0:
            move_anchors(anchors, t)
            level += (abs(value) - level) / min(t + 1, _LEVEL_STEPS)
        elif start > anchors[ANCHORS - 1] and series.doubted_since[t] < 0:
            series.doubted_since[t] = start

        size = abs(series.residuals[t])
        if size > 0 and t >= series.opening and (noise_count > 0 or start < 0):
            noise, noise_count = updated_noise(noise, noise_count, size)


@subroutine
def _hide_absurd(series: Series, anchors: Ints, room: Floats) -> None:
    """Keep the first steps' absurd values from predicting others, until their own turn comes."""
    count = 0
    for value in series.y[: series.opening]:
        if not np.isnan(value):
            room[count] = abs(value)
            count += 1
    highest = _ABSURD * median(room, count)
    for row in range(anchors[ANCHORS - 1] + 1, min(series.opening, len(series.y))):
        if series.y[row] > highest > 0:
            series.kept[row] = np.nan


@subroutine
def _take_in(
    series: Series, t: int, start: int, limit: float, level: float, anchors: Ints, room: Floats
) -> int:
    """Judge a value that may be far, or that may end the excursion which began at `start`.

    Returns the start of the excursion that is then in doubt, or −1.
    """
    known = series.kept[: known_rows(series, t)]
    expected = expect(known, t, anchors, series.season, t if start < 0 else start, room)
    residual = series.y[t] - expected.value
    tolerance = tolerance_of(expected, limit, level if series.rooted else 0.0)
    is_far = abs(residual) > tolerance / 2
    if is_far and is_recovery(series, t, start, expected.value, room):
        anchor_before(series, t, anchors)
        return -1
    if start >= 0:
        gap = _gap(series, start, t, expected.value)
        # On a closed day, say, a halt and a return look the same.
        if abs(gap) <= tolerance / 2:
            return start
        first_back = _first_back(series, start, t)
        if residual / gap > _BACK:
            _mark_odd(series, first_back, t, t)
            series.expected[t] = _within_sign(series, expected.value, anchors)
            return start
        if first_back == t and _is_established(series, start, t):
            series.expected[t] = _within_sign(series, expected.value + gap, anchors)
            series.doubted_since[t] = t
            return start
        if _is_brief(series, first_back - start) or _ends_abruptly(series, first_back, gap):
            _mark_odd(series, start, first_back, t)
    # A series that has only been 0 has shown no size to compare with.
    if abs(residual) <= tolerance or tolerance == 0:
        return -1
    is_absurd = expected.value > 0 and residual > _ABSURD * max(expected.value, tolerance)
    if not is_absurd and (recurs(series, t, residual) or is_habit(series, t, residual)):
        return -1
    series.expected[t] = _within_sign(series, expected.value, anchors)
    return t


@inlined
def _within_sign(series: Series, expected: float, anchors: Ints) -> float:
    """`expected`, but not below 0 if none of the anchors is."""
    for anchor in anchors:
        if series.y[anchor] < 0:
            return expected
    return max(expected, 0.0) if series.rooted else expected


@subroutine
def _first_back(series: Series, start: int, t: int) -> int:
    """The row of a value that was back and still waits for a second to confirm it; else t."""
    for row in range(t - 1, start, -1):
        if not np.isnan(series.expected[row]):
            is_waiting = series.doubted_since[row] == row and series.odd_from[row] == NEVER
            return row if is_waiting else t
    return t


@inlined
def _is_established(series: Series, start: int, t: int) -> bool:
    """Zeros never are, since no error turns them into usual sales."""
    return t - start >= _ESTABLISHED_STEPS and series.y[start] != 0


@inlined
def _is_brief(series: Series, steps: int) -> bool:
    return steps <= max(_BRIEF_STEPS, series.long_season // _BRIEF_PARTS)


@inlined
def _ends_abruptly(series: Series, t: int, gap: float) -> bool:
    return series.residuals[t] / gap < -_BACK


@subroutine
def _gap(series: Series, start: int, t: int, expected: float) -> float:
    """The residual at row t if the excursion went on: as a sum or a factor, whichever is less."""
    count = 0
    recorded_sum = 0.0
    expected_sum = 0.0
    for row in range(start, t):
        is_own = row == start or series.doubted_since[row] != row
        if is_own and not np.isnan(series.expected[row]):
            count += 1
            recorded_sum += series.y[row]
            expected_sum += series.expected[row]
    as_sum = (recorded_sum - expected_sum) / count
    if not series.rooted or expected_sum <= 0:
        return as_sum
    as_factor = (recorded_sum / expected_sum - 1) * max(expected, 0.0)
    return as_sum if abs(as_sum) < abs(as_factor) else as_factor


@subroutine
def _mark_odd(series: Series, start: int, stop: int, t: int) -> None:
    """From row t on, the values that were moved from `start` to before `stop` count as odd."""
    for row in range(start, stop):
        if not np.isnan(series.expected[row]) and series.odd_from[row] == NEVER:
            series.odd_from[row] = t
            series.kept[row] = np.nan
