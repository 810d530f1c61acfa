"""Alarms: windows that left the level before them by far more than the series' others did.

At each duration, the mean of every window is compared with the median of the values before it.
`_limits.py` says how large a departure is still usual.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats
from narrows.forecasting.incidents._limits import limits
from narrows.forecasting.incidents._noise import Levels
from narrows.forecasting.incidents._windows import quantile, window_means, window_medians

#: A series with fewer values raises no alarm.
FEWEST_VALUES = 12
# Single values are compared with this many next to them, which a wandering level needs.
_NEIGHBOURS = 9
# So few values make a noisy baseline, so its limit is this many times higher.
_NEIGHBOURS_MARGIN = 1.25
# The other windows: the values in each, and in its baseline.
_WINDOWS = ((1, 257), (4, 65), (16, 65), (16, 257), (64, 257))
# A baseline is at most this share of its series,
_LONGEST_BASELINE = 1 / 4
# and at least this many times as long as its window.
_LEAST_RATIO = 4


class Alarm(NamedTuple):
    """A window of values, the count in its baseline, and the departure that it exceeded."""

    start: int
    duration: int
    baseline: int
    sign: int
    limit: float


def raise_alarms(levels: Levels, sensitivity: float) -> dict[int, list[Alarm]]:
    """The alarms of each series of a block that has any, in the order in which they end."""
    steps = levels.values.shape[1]
    longest = int(steps * _LONGEST_BASELINE) | 1
    neighbours = (1, min(_NEIGHBOURS, longest))
    windows = {neighbours, *((duration, min(size, longest)) for duration, size in _WINDOWS)}
    medians: dict[int, Floats] = {}
    raised: dict[int, list[Alarm]] = {}
    for duration, baseline in sorted(windows):
        is_near = (duration, baseline) == neighbours
        if baseline < _LEAST_RATIO * duration and not is_near:
            continue
        if baseline not in medians:
            medians[baseline] = window_medians(levels.values, baseline)
        found = _departures(levels, duration, medians[baseline], from_start=is_near)
        first = steps - duration + 1 - found.shape[1]
        limit = limits(found, duration, levels) / sensitivity
        limit *= _NEIGHBOURS_MARGIN if is_near else 1
        onsets = np.diff(np.stack([found, -found]) > limit, axis=2, prepend=0) > 0
        for side, k, at in np.argwhere(onsets).tolist():
            alarm = Alarm(first + at, duration, baseline, -1 if side else 1, limit[side, k, at])
            raised.setdefault(k, []).append(alarm)
    return {k: sorted(own, key=lambda one: one.start + one.duration) for k, own in raised.items()}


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
