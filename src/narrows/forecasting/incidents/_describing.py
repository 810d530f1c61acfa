"""What each incident of a series was: its kind, its worst value, and what had been expected."""

from typing import NamedTuple, Self

import numpy as np

from narrows.forecasting._arrays import Floats
from narrows.forecasting.incidents._alarms import Alarm
from narrows.forecasting.incidents._extents import Track, extents, trend
from narrows.forecasting.incidents._runs import Run
from narrows.forecasting.incidents._seasons import Seasonal
from narrows.forecasting.incidents._windows import running_median

# The share of ordinary values that lie outside the 99% band on either side,
_OUTSIDE = 0.005
# and that band's half-width in standard deviations, if the noise is normal.
_NORMAL_BAND = 2.576
# The values whose median is the level at a step.
_LEVEL_STEPS = 25
# A departure is an outage if this share of its values are 0.
_MOSTLY = 0.8
# It is a shift if it goes on for this share of the time after which it would be the new normal,
_LASTING = 0.5
# or if it has not ended after a season, and at least this many values.
_SETTLED = 8
_OPPOSITES = {"spike": "drop", "drop": "spike"}


class Series(NamedTuple):
    """One series: its values, `seasonal` and `doubts` at every step, and its judged values."""

    number: int
    y: Floats
    seasonal: Seasonal
    doubts: Floats
    track: Track
    noise: float
    season: int


class Incident(NamedTuple):
    """Times are positions in the series, and `stop` is the one after the last."""

    series: int
    start: int
    stop: int
    worst: int
    expected: float
    low: float
    high: float
    excess: float
    size: float
    kind: str

    def negated(self) -> Self:
        """The same incident in the series' negation. Subtracting from 0 leaves no −0."""
        return self._replace(
            expected=0 - self.expected,
            low=0 - self.high,
            high=0 - self.low,
            excess=0 - self.excess,
            kind=_OPPOSITES.get(self.kind, self.kind),
        )


def describe(series: Series, alarms: list[Alarm], runs: list[Run], longest: int) -> list[Incident]:
    """The incidents that a series' `alarms` lead to, and those that its odd `runs` are."""
    track = series.track
    slope = trend(track)
    found = extents(track, alarms, slope, longest)
    ordinary = np.ones(len(track.values), bool)
    for extent in found:
        ordinary[extent.start : extent.stop] = False
    level = running_median(track.values, _LEVEL_STEPS)
    band = _band(((track.values - level) / track.units)[ordinary], series.noise)

    incidents = []
    for kind, start, stop in runs:
        before = max(int(np.searchsorted(track.positions, start)) - _LEVEL_STEPS // 2 - 1, 0)
        course = level[before] + slope * (np.arange(start, stop) - track.positions[before])
        incidents.append(_measured(series, start, course, band)._replace(kind=kind))
    for extent in found:
        start = track.positions[extent.start]
        stop = track.positions[extent.stop - 1] + 1
        incident = _measured(series, start, extent.level + slope * np.arange(stop - start), band)
        # Where no value left the band, a reader could not see what is wrong.
        if incident.low <= series.y[incident.worst] <= incident.high:
            continue
        if abs(incident.excess) > series.doubts[start:stop].sum():
            count = extent.stop - extent.start
            goes_on = extent.stop == len(track.values) and count >= max(series.season, _SETTLED)
            lasts = goes_on or count > _LASTING * longest
            kind = _kind(series.y[start:stop], incident, count, lasts)
            incidents.append(incident._replace(kind=kind))
    return incidents


def _band(errors: Floats, noise: float) -> Floats:
    """The range of 99% of ordinary `errors`: at least the normal one, if they ever reach that."""
    errors = np.append(errors, 0)
    normal = _NORMAL_BAND * noise * np.array([-1, 1])
    if len(errors) * _OUTSIDE >= 1:
        normal = normal.clip(errors.min(), errors.max())
    low, high = np.quantile(errors, [_OUTSIDE, 1 - _OUTSIDE])
    return np.array([min(low, normal[0]), max(high, normal[1])])


def _measured(series: Series, start: int, course: Floats, band: Floats) -> Incident:
    """The steps from `start` on, beside the `course` that the level was expected to take."""
    stop = start + len(course)
    factors, amounts = (part[start:stop] for part in series.seasonal)
    track = series.track
    units = factors * np.interp(np.arange(start, stop), track.positions, track.units)
    lowest = -np.inf if (series.y < 0).any() else 0
    expected = np.maximum(course * factors + amounts, lowest)
    errors = series.y[start:stop] - expected
    # A blank counts as one standard deviation, so that longer gaps rank higher.
    scores = np.nan_to_num(abs(errors) / units / series.noise, nan=1)
    excess = float(np.nansum(errors))
    # The worst value lies on the side to which the incident went.
    worst = int(np.where(errors * excess < 0, 0, scores).argmax())
    low, high = np.maximum(expected[worst] + band * units[worst], lowest)
    size = float(np.hypot.reduce(scores))
    return Incident(
        series.number, start, stop, start + worst, expected[worst], low, high, excess, size, ""
    )


def _kind(values: Floats, incident: Incident, count: int, lasts: bool) -> str:
    if not incident.low <= 0 <= incident.high and (values == 0).sum() >= _MOSTLY * count:
        return "outage"
    if lasts:
        return "shift"
    return "spike" if incident.excess > 0 else "drop"
