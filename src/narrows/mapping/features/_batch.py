"""From raw values to what the reservoir reads: screened, standardised, and bridged over gaps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel
from narrows.data import offsets_of, owners, spans
from narrows.mapping.options import MIN_STEPS

STATUSES = np.array(["ok", "empty", "too short", "constant"], dtype=object)
OK, EMPTY, SHORT, CONSTANT = range(4)
# The adjacent pairs of values that a readout needs, and that a shape or profile alone needs.
MIN_PAIRS, MIN_TIMED_PAIRS = MIN_STEPS - 1, 5

# The weight of a step returns to 1 over this many steps after the start or a gap.
_RECOVERY = 8
# Rounding standardised values to this grid erases what a change of units did to their last bits.
_GRID = 2.0**22
# A series that varies by less than this share of its level varies by rounding alone.
_ROUNDING = 1e-15


class SeriesBatch(NamedTuple):
    """Usable series, end to end.

    Attributes
    ----------
    y : (channels, rows)
        Values, with straight lines across gaps.
    weights : (channels, rows)
        0 at a missing value, rising to 1 after it.
    level, spread : (channels, series)
        The mean and standard deviation of the raw values.
    traits : (series, traits)
        As in `Spans`.
    days : (rows,), or (0,) without dates
        Days since 1970 on the local clock.
    """

    y: NDArray
    weights: NDArray
    offsets: NDArray
    level: NDArray
    spread: NDArray
    traits: NDArray
    days: NDArray

    def with_gaps(self, share: float, outages: int, standardize: bool) -> "SeriesBatch":
        """The same series less a `share` of their values, at random or in so many `outages`.

        Each keeps its first.
        """
        lost = np.random.default_rng(0).random(self.y.shape[1]) < share
        if outages:
            series = owners(self.offsets)
            through = (np.arange(len(series)) - self.offsets[series]) / np.diff(self.offsets)[
                series
            ]
            lost = np.abs(through * outages % 1 - 0.5) < share / 2
        values = np.where(lost | (self.weights == 0), np.nan, self.y)
        values[:, self.offsets[:-1]] = self.y[:, self.offsets[:-1]]
        gappy = Spans(_frozen(values.T), self.offsets[:-1], np.diff(self.offsets), self.traits)
        return gappy.batch(standardize)._replace(
            level=self.level, spread=self.spread, days=self.days
        )


class Spans(NamedTuple):
    """Stretches of `values` (rows, channels), which may overlap. Nothing is copied until needed.

    `traits` (spans, traits) is what folding took out of a light curve, such as its period. It
    joins the encodings as it is, and has no columns for other data. `clock` gives the `days` of
    the rows of some (starts, lengths), where dates are wanted.
    """

    values: NDArray
    starts: NDArray
    lengths: NDArray
    traits: NDArray
    clock: Callable[[NDArray, NDArray], NDArray] | None = None

    @classmethod
    def whole(cls, values: NDArray, traits: int = 0) -> "Spans":
        """All of `values`, as one span."""
        return cls(_frozen(values), np.array([0]), np.array([len(values)]), np.zeros((1, traits)))

    def take(self, chosen: NDArray | slice) -> "Spans":
        starts, lengths, traits = self.starts[chosen], self.lengths[chosen], self.traits[chosen]
        return self._replace(starts=starts, lengths=lengths, traits=traits)

    def screen(self, washout: int, min_pairs: int) -> tuple["Spans", NDArray, NDArray]:
        """The spans less any padding, the status of each, and a number that stands for its shape.

        Sorting by that number gives an order that depends on neither ids, units nor position.
        """
        starts, lengths = self.starts.copy(), self.lengths.copy()
        status, signatures = np.empty(len(starts), np.int8), np.zeros(len(starts))
        _screen(self.values, starts, lengths, washout, min_pairs, status, signatures)
        return self._replace(starts=starts, lengths=lengths), status, signatures

    def halves(
        self, washout: int, min_pairs: int, most: int | None = None
    ) -> tuple["Spans", "Spans", NDArray]:
        """The first and second halves of the spans of which both are usable, and their rows.

        Given `most`, a piece of that length is taken from anywhere in each half.
        """
        half, rng = self.lengths // 2, np.random.default_rng(0)
        lengths = half if most is None else np.minimum(half, most)
        (first, early, _), (second, late, _) = (
            self._replace(starts=starts + rng.integers(half - lengths + 1), lengths=lengths).screen(
                washout, min_pairs
            )
            for starts in (self.starts, self.starts + half)
        )
        rows = np.flatnonzero((early == OK) & (late == OK))
        return first.take(rows), second.take(rows), rows

    def batch(self, standardize: bool, cycle: float = 0) -> SeriesBatch:
        """Prepare spans that have passed `screen`.

        Given a `cycle` in days, dated spans are rolled round to begin where it does. Otherwise the
        hour at which a series was exported would leave its mark on every feature.
        """
        values, starts, offsets = self.values, self.starts, offsets_of(self.lengths)
        days = np.empty(0) if self.clock is None else self.clock(self.starts, self.lengths)
        if cycle and len(days):
            values, days, offsets = _rolled(values, starts, offsets, days, cycle)
            values, starts = _frozen(values), offsets[:-1]
        y, weights = np.empty((2, values.shape[1], offsets[-1]))
        level, spread = np.empty((2, len(y), len(starts)))
        traits = np.ascontiguousarray(self.traits)
        batch = SeriesBatch(y, weights, offsets, level, spread, traits, days)
        _fill(values, starts, *batch[:5], standardize)
        return batch


def _frozen(values: NDArray) -> NDArray:
    """As a panel holds its values, so that the kernels are not compiled a second time."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    return values


def _rolled(
    values: NDArray, starts: NDArray, offsets: NDArray, days: NDArray, cycle: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Keep each span's latest whole cycles, and move the part before the first boundary to the end.

    That part is lifted by the drift between the first and last cycles, so that it joins smoothly.
    A span of less than two cycles, or mostly of gaps, stays as it is.
    """
    lengths, stops = np.diff(offsets), offsets[1:]
    values = values.take(spans(starts, lengths), axis=0)
    step = (days[stops - 1] - days[offsets[:-1]]) / (lengths - 1)
    period, gaps = cycle / step, np.add.reduceat(np.isnan(values), offsets[:-1]).sum(axis=1)
    rolls = (period >= 2) & (period <= lengths / 1.98) & (gaps < lengths // 4)
    whole = np.rint(np.floor(lengths / period + 0.02) * period)
    counts = np.where(rolls, np.minimum(whole, lengths), lengths).astype(np.int64)
    firsts, turn = stops - counts, np.rint(period.clip(1, counts)).astype(np.int64)
    moved = rolls * np.minimum(np.rint(-days[firsts] % cycle / step), counts).astype(np.int64)
    drift = _means(values, stops - turn, turn) - _means(values, firsts, turn)
    drift = np.nan_to_num(drift) * (counts / np.maximum(counts - turn, 1))[:, None]
    values[spans(firsts, moved)] += drift[owners(offsets_of(moved))]
    rows = spans(np.ravel([firsts + moved, firsts], "F"), np.ravel([counts - moved, moved], "F"))
    return values.take(rows, axis=0), days[rows], offsets_of(counts)


def _means(values: NDArray, starts: NDArray, lengths: NDArray) -> NDArray:
    """Of the values present in each stretch; NaN if there are none."""
    x, firsts = values[spans(starts, lengths)], offsets_of(lengths)[:-1]
    counts = np.add.reduceat(seen := ~np.isnan(x), firsts, dtype=float)
    return np.add.reduceat(np.where(seen, x, 0), firsts) / np.where(counts, counts, np.nan)


@lean_kernel
def _screen(
    values: NDArray,
    starts: NDArray,
    lengths: NDArray,
    washout: int,
    min_pairs: int,
    status: NDArray,
    signatures: NDArray,
) -> None:
    """Trim each span, count its adjacent pairs, see if it varies, and project it on fixed noise."""
    for s in range(len(starts)):
        a, b = starts[s], starts[s] + lengths[s]
        while a < b and _blank(values, a):
            a += 1
        while a < b and _blank(values, b - 1):
            b -= 1
        starts[s], lengths[s], short, varies = a, b - a, False, False
        for c in range(values.shape[1]):
            pairs, first, last, extent, projection, noise = 0, np.nan, np.nan, 0.0, 0.0, 1
            for t in range(a, b):
                x, noise = values[t, c], (noise * 1664525 + 1013904223) & 0xFFFFFFFF
                if x == x:
                    first = first if first == first else x
                    pairs += (t - a > washout) & (last == last)
                    extent = abs(x - first) if abs(x - first) > extent else extent
                    projection += (x - first) * (noise / 2**32 - 0.5)
                last = x
            short |= pairs < min_pairs
            if extent > _ROUNDING * abs(first):
                varies = True
                signatures[s] += (c + 1) * (projection / extent)
        status[s] = EMPTY if a == b else SHORT if short else OK if varies else CONSTANT


@inner_kernel
def _blank(values: NDArray, row: int) -> bool:
    c = 0
    while c < values.shape[1] and values[row, c] != values[row, c]:
        c += 1
    return c == values.shape[1]


@lean_kernel
def _fill(
    values: NDArray,
    starts: NDArray,
    y: NDArray,
    weights: NDArray,
    offsets: NDArray,
    level: NDArray,
    spread: NDArray,
    standardize: bool,
) -> None:
    """Standardise, draw lines across the gaps, and hold the first and last values outward."""
    for c in range(len(y)):
        for s in range(len(starts)):
            a, b = offsets[s], offsets[s + 1]
            x = values[starts[s] : starts[s] + b - a, c]
            mean, deviation = level[c, s], spread[c, s] = _mean_and_deviation(x)
            gain, last, before, age = 1 / deviation if deviation > 0 else 0.0, a - 1, 0.0, 0
            for t in range(a, b):
                value = x[t - a]
                age = min(age + 1, _RECOVERY) if value == value else 0
                value = np.rint((value - mean) * gain * _GRID) / _GRID if standardize else value
                y[c, t], weights[c, t] = value if age else before, age / _RECOVERY
                if age:
                    k, rise = last + 1, before - value if last >= a else 0.0
                    while k < t:
                        y[c, k], k = value + rise * (t - k) / (t - last), k + 1
                    last, before = t, value


@inner_kernel(inline="always")
def _mean_and_deviation(x: NDArray) -> tuple[float, float]:
    """Of the values present, taken in units of their range so that no square overflows."""
    low, high = np.inf, -np.inf
    for value in x:
        low, high = value if value < low else low, value if value > high else high
    if high - low <= _ROUNDING * abs(low):
        return low, 0.0
    count, total, squares, gain = 0, 0.0, 0.0, 1 / (high - low)
    for value in x:
        if value == value:
            part = (value - low) * gain
            count, total, squares = count + 1, total + part, squares + part * part
    mean = total / count
    return low + mean / gain, np.sqrt(squares / count - mean * mean) / gain
