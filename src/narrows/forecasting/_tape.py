"""Running statistics of each series, from which any window's inputs are read in constant time.

Row t of every track depends on rows up to t alone, so no input can see past its origin.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows import compute
from narrows.data import offsets_of, spans

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]

# The tracks: the value with blanks filled; running sums of it and of its absolute steps; what the
# network's 0 and 1 stand for; steps since a value was seen; and how many have been seen.
VALUE, SUM, MOTION, CENTRE, SCALE, AGE, COUNT = range(7)

kernel = compute.kernel(fastmath={"reassoc", "contract"})


class Geometry(NamedTuple):
    """The time scales of a model, in steps.

    Attributes
    ----------
    season, long_season
        The two cycles whose past values serve as candidates. `season` is 1 where there is none.
    memory
        The span of the longest average.
    reach
        The furthest lead that is forecast directly.
    lags
        False for the poster's model, which reads the last value alone.
    """

    season: int
    long_season: int
    memory: int
    reach: int
    lags: bool

    @property
    def lookback(self) -> int:
        """How much history a forecast reads."""
        lags = max(self.memory, 28 * self.season, 4 * self.long_season)
        return lags + max(self.reach, self.season) + 64


@dataclass(frozen=True)
class Tape:
    """The tracks of many series, each with a blank row before it and spare rows after it.

    Attributes
    ----------
    tracks : (7, rows)
    starts, firsts : (series,)
        The row of each series' position 0, and of its first value that is not blank.
    """

    tracks: Floats
    starts: Ints
    firsts: Ints

    @classmethod
    def of(cls, values: Floats, offsets: Ints, geometry: Geometry, spare: int) -> "Tape":
        lengths = np.diff(offsets)
        bounds = offsets_of(lengths + spare + 1)
        tracks, starts = np.zeros((7, bounds[-1])), bounds[:-1] + 1
        tracks[VALUE, spans(starts, lengths)] = values
        return cls(tracks, starts, _record(tracks, starts, starts + lengths, geometry))

    def copies(self, count: int) -> "Tape":
        """The whole tape `count` times over, so that each sample path can write its own future."""
        shifts = self.tracks.shape[1] * np.arange(count)[:, None]
        starts, firsts = (shifts + self.starts).ravel(), (shifts + self.firsts).ravel()
        return replace(self, tracks=np.tile(self.tracks, count), starts=starts, firsts=firsts)

    def extend(self, positions: Ints, values: Floats, geometry: Geometry) -> None:
        """Write sampled values (series, steps) as if seen, from `positions` on.

        The scale stays as the real data left it, so that a path cannot feed its own spread.
        """
        last = self.starts + positions - 1
        rows = last[:, None] + 1 + np.arange(values.shape[1])
        before = self.tracks[:, last, None]
        steps = np.abs(np.diff(values, prepend=before[VALUE]))
        self.tracks[VALUE, rows] = values
        self.tracks[SUM, rows] = before[SUM] + values.cumsum(axis=1)
        self.tracks[MOTION, rows] = before[MOTION] + steps.cumsum(axis=1)
        self.tracks[CENTRE, rows] = values if geometry.lags else before[CENTRE]
        self.tracks[SCALE, rows] = before[SCALE]
        self.tracks[COUNT, rows] = before[COUNT]


@kernel
def series_from(tracks: Floats, first: int) -> tuple[Floats, Floats, Floats]:
    """The values from row `first`, and the running sums of them and of their absolute steps."""
    return tracks[VALUE, first:], tracks[SUM, first - 1 :], tracks[MOTION, first - 1 :]


@kernel
def trailing(sums: Floats, t: int, width: int) -> float:
    """The mean of up to `width` values ending at t, from sums that start one row early."""
    start = max(t + 1 - width, 0)
    return (sums[t + 1] - sums[start]) / (t + 1 - start)


@kernel
def extremes(y: Floats) -> tuple[float, float]:
    low = high = y[0]
    for value in y:
        low, high = min(low, value), max(high, value)
    return low, high


@kernel
def _record(tracks: Floats, starts: Ints, stops: Ints, geometry: Geometry) -> Ints:
    firsts = starts.copy()
    for i in range(len(starts)):
        while firsts[i] < stops[i] and np.isnan(tracks[VALUE, firsts[i]]):
            tracks[VALUE, firsts[i]] = 0
            firsts[i] += 1
        _fill(tracks, firsts[i], stops[i], geometry.season)
        if geometry.lags:
            _measure(tracks, firsts[i], stops[i], geometry)
        else:
            _measure_range(tracks, firsts[i], stops[i], geometry)
    return firsts


@kernel
def _fill(tracks: Floats, first: int, stop: int, season: int) -> None:
    """Carry the seasonal pattern through blanks, so that every lag has a value, and sum."""
    y = tracks[VALUE]
    for row in range(first, stop):
        blank = np.isnan(y[row])
        if blank and 1 < season < row - first:
            y[row] = y[row - season] + 0.8 * (y[row - 1] - y[row - 1 - season])
        elif blank:
            y[row] = y[row - 1]
        tracks[SUM, row] = tracks[SUM, row - 1] + y[row]
        tracks[MOTION, row] = tracks[MOTION, row - 1] + abs(y[row] - y[max(row - 1, first)])
        tracks[AGE, row] = tracks[AGE, row - 1] + 1 if blank else 0
        tracks[COUNT, row] = tracks[COUNT, row - 1] + (not blank)


@kernel
def _measure(tracks: Floats, first: int, stop: int, geometry: Geometry) -> None:
    """Centre on the last value, and scale by the mean absolute seasonal difference.

    The scale is zero for as long as the series is constant.
    """
    y, season = tracks[VALUE], geometry.season
    recent = lasting = motion = 0.0
    for row in range(first + 1, stop):
        if tracks[AGE, row] == 0:
            share = 1 / (tracks[COUNT, row] - 1)
            slow, step = max(share, 1 / geometry.memory), abs(y[row] - y[row - 1])
            change = abs(y[row] - y[row - season]) if row - first >= season else step
            recent += max(share, 1 / max(season + 12, 16)) * (change - recent)
            lasting += slow * (change - lasting)
            motion += slow * (step - motion)
        scale = 0.3 * recent + 0.7 * lasting + 0.01 * motion
        tracks[CENTRE, row] = y[row]
        tracks[SCALE, row] = max(scale, 1e-9 * abs(y[row])) if scale > 0 else 0.0


@kernel
def _measure_range(tracks: Floats, first: int, stop: int, geometry: Geometry) -> None:
    """Centre and scale by the range so far, which lets go of old extremes very slowly."""
    low, high = np.inf, -np.inf
    for row in range(first, stop):
        low, high = min(low, tracks[VALUE, row]), max(high, tracks[VALUE, row])
        tracks[CENTRE, row], tracks[SCALE, row] = (low + high) / 2, (high - low) / 6
        high -= (high - tracks[VALUE, row]) / (8 * geometry.memory)
        low += (tracks[VALUE, row] - low) / (8 * geometry.memory)
