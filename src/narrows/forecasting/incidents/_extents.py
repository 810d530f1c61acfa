"""From a series' alarms to its incidents: where each begins and ends, and the level it left."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.incidents._alarms import Alarm

# Incidents with no more than this many values between them are one.
_CALM = 3
# Without earlier incidents' values, an alarm must still reach this share of its limit.
_CONFIRMED = 0.75
# A series has a trend if this share of its long changes go one way.
_STEADY = 0.8
# Those changes are over this share of the series.
_LONG_CHANGE = 1 / 8
# The values on either side of an incident's end that show whether it ended at once.
_EDGE = 8
# Across a gap, a change is usual up to this many times the median one over as many steps.
_ACROSS_GAP = 5
# A stretch of this many values may be a recovery: from a level that is
_LEAST_RECOVERY = 8
# this many median deviations from the median of so many earlier values,
_AWAY = 3
_LONG_PAST = 2_000
# to one that is under this share of that distance from it.
_BACK = 2 / 3


class Track(NamedTuple):
    """One series' known values (values,), as `Levels` has them, and the position of each."""

    values: Floats
    units: Floats
    positions: Ints


class Extent(NamedTuple):
    """An incident's first value, the one after its last, and the level expected at its start."""

    start: int
    stop: int
    level: float


def trend(track: Track) -> float:
    """The change in a step, or 0 unless the series steadily rises or falls."""
    lag = max(int(len(track.values) * _LONG_CHANGE), 1)
    changes = track.values[lag:] - track.values[:-lag]
    if max((changes > 0).mean(), (changes < 0).mean()) < _STEADY:
        return 0.0
    return float(np.median(changes / (track.positions[lag:] - track.positions[:-lag])))


def extents(track: Track, alarms: list[Alarm], slope: float, longest: int) -> list[Extent]:
    """Follow each alarm, in order of time. A shift is the new normal after `longest` values.

    An incident's values are kept out of later baselines, so that its end is no incident.
    """
    flat = track._replace(values=track.values - slope * track.positions)
    taken = np.zeros(len(flat.values), bool)
    passing = np.zeros(len(flat.values), bool)
    found: list[Extent] = []
    for start, duration, baseline, sign, limit in alarms:
        window = slice(start, start + duration)
        if taken[window].all():
            continue
        level = _baseline(flat.values, passing, start, baseline)
        departures = np.where(taken, 0, sign * (flat.values - level) / flat.units)
        if departures[window].mean() < _CONFIRMED * limit:
            continue
        first, stop = _stretch(departures, window)
        if _drifted_in_gap(flat, first, stop, level, baseline):
            continue
        if _is_recovery(flat.values, first, stop, level):
            continue
        lasts = stop - first > longest and not _ends_at_once(departures, first, stop)
        stop = first + longest if lasts else stop
        taken[first:stop] = True
        passing[first:stop] = not lasts
        found.append(Extent(first, stop, level + slope * track.positions[first]))
    return _merged(found)


def _baseline(values: Floats, passing: Mask, start: int, count: int) -> float:
    """The median of the ordinary values before `start`, or of the series' first ones."""
    ordinary = np.flatnonzero(~passing)
    stop = max(int(np.searchsorted(ordinary, start)), count)
    return float(np.median(values[ordinary[max(stop - count, 0) : stop]]))


def _stretch(departures: Floats, window: slice) -> tuple[int, int]:
    """The stretch around the window whose values are nearer its level than the baseline."""
    inside = departures[window]
    peak = window.start + int(inside.argmax())
    earliest = max(window.start - 4 * len(inside), 0)
    best = (-np.inf, peak, peak + 1)
    for height in (inside.max(), inside.mean()):
        for _ in range(2):
            sums = np.append(0, np.cumsum(departures[earliest:] - height / 2))
            at = peak - earliest
            first = earliest + at - int(sums[at::-1].argmin())
            ahead = sums[at + 1 :]
            # It is over once it has given back all that it had gained.
            spent = np.flatnonzero(ahead < sums[first - earliest])
            stop = peak + 1 + int(ahead[: max(spent[0], 1) if len(spent) else None].argmax())
            height = departures[first:stop].mean()
            best = max(best, (height * np.sqrt(stop - first), first, stop))
    return best[1:]


def _ends_at_once(departures: Floats, first: int, stop: int) -> bool:
    after = departures[stop : stop + _EDGE]
    if not len(after):
        return False
    fall = np.median(departures[stop - _EDGE : stop]) - np.median(after)
    return bool(fall > departures[first:stop].mean() / 2)


def _is_recovery(values: Floats, first: int, stop: int, level: float) -> bool:
    """Whether the stretch only returns from `level` to where the series has mostly been."""
    if stop - first < _LEAST_RECOVERY or first < _LEAST_RECOVERY:
        return False
    past = values[max(first - _LONG_PAST, 0) : first]
    home = np.median(past)
    was_away = abs(level - home) > _AWAY * np.median(abs(past - home))
    return bool(was_away and abs(np.median(values[first:stop]) - home) < _BACK * abs(level - home))


def _drifted_in_gap(track: Track, first: int, stop: int, level: float, baseline: int) -> bool:
    """Whether a gap before the stretch was long enough for the series to have wandered there."""
    since = max(first - baseline, 0)
    gap = int(track.positions[first] - track.positions[since]) - (first - since)
    if gap <= baseline / 2:
        return False
    lag = min(gap + baseline, len(track.values) // 3)
    usual = np.median(abs(track.values[lag:] - track.values[:-lag]))
    return bool(abs(track.values[first:stop].mean() - level) < _ACROSS_GAP * usual)


def _merged(found: list[Extent]) -> list[Extent]:
    merged: list[Extent] = []
    for extent in sorted(found):
        if merged and extent.start <= merged[-1].stop + _CALM:
            last = merged.pop()
            extent = last._replace(stop=max(last.stop, extent.stop))
        merged.append(extent)
    return merged
