"""Running statistics of each series, from which any window's inputs are read in constant time.

Row t of every statistic depends on rows up to t alone, so no input can see past its origin.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from narrows.data import offsets_of, spans
from narrows.forecasting._arrays import Floats, Ints, kernel

# The statistics: the value with blanks filled; running sums of it and of its absolute steps;
# what the network's 0 and 1 stand for; steps since a value was seen; and how many have been seen.
VALUE, SUM, MOTION, CENTRE, SCALE, AGE, COUNT = range(7)


class TimeScales(NamedTuple):
    """The time scales of a model, in steps.

    Attributes
    ----------
    season, long_season
        The two cycles whose past values serve as candidates. `season` is 1 where there is none.
    memory
        The span of the longest average.
    max_lead
        The furthest lead that is forecast directly.
    lags
        False for the poster's model, which reads the last value alone.
    """

    season: int
    long_season: int
    memory: int
    max_lead: int
    lags: bool

    @property
    def longest_lag(self) -> int:
        """How far before its origin a forecast's inputs lie."""
        lags = max(self.memory, 28 * self.season, 4 * self.long_season)
        return lags + max(self.max_lead, self.season)


@dataclass(frozen=True)
class RunningStatistics:
    """The statistics of many series, each with a blank row before it and spare rows after it.

    Attributes
    ----------
    table : (7, rows)
    starts, firsts : (series,)
        The row of each series' position 0, and of its first value that is not blank.
    """

    table: Floats
    starts: Ints
    firsts: Ints

    @classmethod
    def of(
        cls, values: Floats, offsets: Ints, timescales: TimeScales, spare: int
    ) -> "RunningStatistics":
        lengths = np.diff(offsets)
        bounds = offsets_of(lengths + spare + 1)
        table = np.zeros((7, bounds[-1]))
        starts = bounds[:-1] + 1
        table[VALUE, spans(starts, lengths)] = values
        return cls(table, starts, _record(table, starts, starts + lengths, timescales))

    def copies(self, count: int) -> "RunningStatistics":
        """Every series `count` times over."""
        shifts = self.table.shape[1] * np.arange(count)[:, None]
        starts = (shifts + self.starts).ravel()
        firsts = (shifts + self.firsts).ravel()
        return replace(self, table=np.tile(self.table, count), starts=starts, firsts=firsts)

    def extend(self, positions: Ints, values: Floats, timescales: TimeScales) -> None:
        """Write sampled values (series, steps) as if seen, from `positions` on.

        The scale stays as the real data left it, so that a path cannot feed its own spread.
        """
        last = self.starts + positions - 1
        rows = last[:, None] + 1 + np.arange(values.shape[1])
        before = self.table[:, last, None]
        steps = np.abs(np.diff(values, prepend=before[VALUE]))
        self.table[VALUE, rows] = values
        self.table[SUM, rows] = before[SUM] + values.cumsum(axis=1)
        self.table[MOTION, rows] = before[MOTION] + steps.cumsum(axis=1)
        self.table[CENTRE, rows] = values if timescales.lags else before[CENTRE]
        self.table[SCALE, rows] = before[SCALE]
        self.table[COUNT, rows] = before[COUNT]


@kernel
def series_from(table: Floats, first: int) -> tuple[Floats, Floats, Floats]:
    """The values from row `first`, and the running sums of them and of their absolute steps."""
    return table[VALUE, first:], table[SUM, first - 1 :], table[MOTION, first - 1 :]


@kernel
def trailing(sums: Floats, t: int, width: int) -> float:
    """The mean of up to `width` values ending at t, from sums that start one row early."""
    start = max(t + 1 - width, 0)
    return (sums[t + 1] - sums[start]) / (t + 1 - start)


@kernel
def extremes(y: Floats) -> tuple[float, float]:
    low = high = y[0]
    for value in y:
        low = min(low, value)
        high = max(high, value)
    return low, high


@kernel
def _record(table: Floats, starts: Ints, stops: Ints, timescales: TimeScales) -> Ints:
    firsts = starts.copy()
    for i in range(len(starts)):
        while firsts[i] < stops[i] and np.isnan(table[VALUE, firsts[i]]):
            table[VALUE, firsts[i]] = 0
            firsts[i] += 1
        _fill(table, firsts[i], stops[i], timescales.season)
        if timescales.lags:
            _measure(table, firsts[i], stops[i], timescales)
        else:
            _measure_range(table, firsts[i], stops[i], timescales)
    return firsts


@kernel
def _fill(table: Floats, first: int, stop: int, season: int) -> None:
    """Carry the seasonal pattern through blanks, so that every lag has a value, and sum."""
    y = table[VALUE]
    for row in range(first, stop):
        blank = np.isnan(y[row])
        if blank and 1 < season < row - first:
            y[row] = y[row - season] + 0.8 * (y[row - 1] - y[row - 1 - season])
        elif blank:
            y[row] = y[row - 1]
        table[SUM, row] = table[SUM, row - 1] + y[row]
        table[MOTION, row] = table[MOTION, row - 1] + abs(y[row] - y[max(row - 1, first)])
        table[AGE, row] = table[AGE, row - 1] + 1 if blank else 0
        table[COUNT, row] = table[COUNT, row - 1] + (not blank)


@kernel
def _measure(table: Floats, first: int, stop: int, timescales: TimeScales) -> None:
    """Centre on the last value, and scale by the mean absolute seasonal difference.

    The scale is zero for as long as the series is constant.
    """
    y = table[VALUE]
    season = timescales.season
    recent = lasting = motion = 0.0
    for row in range(first + 1, stop):
        if table[AGE, row] == 0:
            share = 1 / (table[COUNT, row] - 1)
            slow = max(share, 1 / timescales.memory)
            step = abs(y[row] - y[row - 1])
            change = abs(y[row] - y[row - season]) if row - first >= season else step
            recent += max(share, 1 / max(season + 12, 16)) * (change - recent)
            lasting += slow * (change - lasting)
            motion += slow * (step - motion)
        scale = 0.3 * recent + 0.7 * lasting + 0.01 * motion
        table[CENTRE, row] = y[row]
        table[SCALE, row] = max(scale, 1e-9 * abs(y[row])) if scale > 0 else 0.0


@kernel
def _measure_range(table: Floats, first: int, stop: int, timescales: TimeScales) -> None:
    """Centre and scale by the range so far, which lets go of old extremes very slowly."""
    low = np.inf
    high = -np.inf
    for row in range(first, stop):
        low = min(low, table[VALUE, row])
        high = max(high, table[VALUE, row])
        table[CENTRE, row] = (low + high) / 2
        table[SCALE, row] = (high - low) / 6
        high -= (high - table[VALUE, row]) / (8 * timescales.memory)
        low += (table[VALUE, row] - low) / (8 * timescales.memory)
