"""Alarms: windows that left the level before them by far more than the series' others did.

At each duration, the mean of every window is compared with the median of the values before it.
`_limits.py` says how large a departure is still usual. That is done twice. Without the seasons, it
finds a value that is wrong for its hour. With them left in, it finds what stands out in a plot,
and is not misled by the errors of an estimated season, which on real metrics are large.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Mask
from narrows.forecasting.incidents._limits import limits
from narrows.forecasting.incidents._noise import Levels
from narrows.forecasting.incidents._windows import quantile, window_means, window_medians

#: A series with fewer values raises no alarm.
FEWEST_VALUES = 12
# Single values are compared with this many next to them, which a wandering level needs.
_NEIGHBOURS = 9
# The values in each window and in its baseline, without the seasons; some also with them.
_WINDOWS = ((1, _NEIGHBOURS), (1, 257), (4, 65), (16, 65), (16, 257), (64, 257), (256, 2049))
_PLAIN_WINDOWS = ((1, 257), (4, 65), (16, 257), (256, 2049))
# Without the seasons, the margins over other peaks are this many times as large.
_CAUTION = 1.25
# With them, an alarm must still reach this share of the limit that holds without them.
_RELAXED = 0.8
# A baseline is at most this share of its series,
_LONGEST_BASELINE = 1 / 4
# and at least this many times as long as its window.
_LEAST_RATIO = 4

# The values in a window, and in its baseline.
Window = tuple[int, int]


class Alarm(NamedTuple):
    """A window of values, the count in its baseline, and the departure that it exceeded."""

    start: int
    duration: int
    baseline: int
    sign: int
    limit: float


class _Compared(NamedTuple):
    """`departures` (series, windows) from value `first` on, and their `limits` up and down."""

    first: int
    departures: Floats
    limits: Floats

    def limit_of(self, series: int, alarm: Alarm) -> float:
        return self.limits[int(alarm.sign < 0), series, alarm.start - self.first]


def raise_alarms(
    levels: Levels, plain: Levels, is_closed: Mask, sensitivity: float
) -> dict[int, list[Alarm]]:
    """The alarms of each series of a block that has any, in the order in which they end.

    `plain` still has its seasons. The limits of its alarms are given for `levels`. `is_closed`
    (series, steps) marks the zeros of closed hours.
    """
    strict = dict(_compared(levels, is_closed, _WINDOWS, _CAUTION, sensitivity))
    alarms = [pair for window, compared in strict.items() for pair in _onsets(window, compared)]
    for window, compared in _compared(plain, is_closed, _PLAIN_WINDOWS, 1, sensitivity):
        for k, alarm in _onsets(window, compared):
            limit = _RELAXED * strict[window].limit_of(k, alarm)
            alarms.append((k, alarm._replace(limit=limit)))
    raised: dict[int, list[Alarm]] = {}
    for k, alarm in sorted(alarms, key=lambda pair: pair[1].start + pair[1].duration):
        raised.setdefault(k, []).append(alarm)
    return raised


def _compared(
    levels: Levels, is_closed: Mask, windows: tuple[Window, ...], caution: float, sensitivity: float
) -> Iterator[tuple[Window, _Compared]]:
    """Each of the `windows` for which the series are long enough, with its baseline cut to fit."""
    steps = levels.values.shape[1]
    longest = int(steps * _LONGEST_BASELINE) | 1
    medians = cache(partial(window_medians, levels.values))
    for duration, baseline in sorted({(n, min(size, longest)) for n, size in windows}):
        if duration == 1 or baseline >= _LEAST_RATIO * duration:
            is_near = duration == 1 and baseline <= _NEIGHBOURS
            found = _departures(levels, duration, medians(baseline), from_start=is_near)
            first = steps - duration + 1 - found.shape[1]
            is_idle = is_closed[:, first + duration // 2 :][:, : found.shape[1]]
            limit = limits(found, is_idle, duration, levels, caution) / sensitivity
            yield (duration, baseline), _Compared(first, found, limit)


def _onsets(window: Window, compared: _Compared) -> Iterator[tuple[int, Alarm]]:
    """Each window that is the first of a row to exceed its limit, with its series."""
    is_over = np.stack([compared.departures, -compared.departures]) > compared.limits
    for side, k, at in np.argwhere(is_over & np.diff(is_over, prepend=False)).tolist():
        sign = -1 if side else 1
        yield k, Alarm(compared.first + at, *window, sign, compared.limits[side, k, at])


def _departures(levels: Levels, duration: int, medians: Floats, from_start: bool) -> Floats:
    """Each window's mean distance from the median before it, in units, less the usual one.

    The first windows have no baseline. `from_start` compares them with the values after them.
    """
    baseline = levels.values.shape[1] - medians.shape[1] + 1
    means = window_means(levels.values / levels.units, duration)
    weights = window_means(1 / levels.units, duration)
    found = means[:, baseline:] - medians[:, :-duration] * weights[:, baseline:]
    trend = quantile(found, 0.5)
    if not from_start:
        return found - trend
    opening = means[:, :baseline] - medians[:, 1 : baseline + 1] * weights[:, :baseline]
    return np.hstack([opening + trend, found - trend])
