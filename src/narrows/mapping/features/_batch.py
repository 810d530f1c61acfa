"""From raw values to what the reservoir reads: screened, standardised, and bridged over gaps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import kernel
from narrows.data import offsets_of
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

    def with_gaps(self, share: float, standardize: bool) -> "SeriesBatch":
        """The same series, less a `share` of their values at random. Each keeps its first."""
        lost = np.random.default_rng(0).random(self.y.shape[1]) < share
        values = np.where(lost | (self.weights == 0), np.nan, self.y)
        values[:, self.offsets[:-1]] = self.y[:, self.offsets[:-1]]
        spans = Spans(_frozen(values.T), self.offsets[:-1], np.diff(self.offsets), self.traits)
        return spans.batch(standardize)._replace(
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
        status, signatures = _screen(self.values, starts, lengths, washout, min_pairs)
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
        _fill(values, starts, batch, standardize)
        return batch


def _frozen(values: NDArray) -> NDArray:
    """As a panel holds its values, so that the kernels are not compiled a second time."""
    values = np.ascontiguousarray(values).view()
    values.flags.writeable = False
    return values


@kernel
def _rolled(
    values: NDArray, starts: NDArray, offsets: NDArray, days: NDArray, cycle: float
) -> tuple[NDArray, NDArray, NDArray]:
    """Keep each span's latest whole cycles, and move the part before the first boundary to the end.

    That part is lifted by the drift between the first and last cycles, so that it joins smoothly.
    A span of less than two cycles, or mostly of gaps, stays as it is.
    """
    out, times = np.empty((offsets[-1], values.shape[1])), np.empty(offsets[-1])
    ends = np.zeros_like(offsets)
    for s in range(len(starts)):
        when = days[offsets[s] : offsets[s + 1]]
        x, step = values[starts[s] : starts[s] + len(when)], (when[-1] - when[0]) / (len(when) - 1)
        period, count, moved = cycle / step, len(x), 0
        if 2 <= period <= count / 1.98 and np.isnan(x).sum() < count // 4:
            count = min(round(np.floor(count / period + 0.02) * period), count)
            x, when = x[-count:], when[-count:]
            moved = min(round(-when[0] % cycle / step), count)
        a, turn = ends[s], round(min(max(period, 1), count))
        ends[s + 1] = a + count
        for c in range(x.shape[1]):
            drift = np.nanmean(x[-turn:, c]) - np.nanmean(x[:turn, c]) if moved else 0.0
            drift = drift * count / (count - turn) if drift == drift and moved else 0.0
            for t in range(count):
                source = (t + moved) % count
                out[a + t, c] = x[source, c] + (drift if source < moved else 0.0)
        for t in range(count):
            times[a + t] = when[(t + moved) % count]
    return out[: ends[-1]], times[: ends[-1]], ends


@kernel
def _screen(
    values: NDArray, starts: NDArray, lengths: NDArray, washout: int, min_pairs: int
) -> tuple[NDArray, NDArray]:
    status, signatures = np.zeros(len(starts), np.int8), np.zeros(len(starts))
    for s in range(len(starts)):
        a, b = starts[s], starts[s] + lengths[s]
        while a < b and _blank(values[a]):
            a += 1
        while a < b and _blank(values[b - 1]):
            b -= 1
        starts[s], lengths[s], fewest, varies = a, b - a, b - a, False
        for channel in range(values.shape[1]):
            pairs, varied, signature = _scan(values[a:b, channel], washout)
            fewest, varies = min(fewest, pairs), varies or varied
            signatures[s] += (channel + 1) * signature
        status[s] = EMPTY if a == b else SHORT if fewest < min_pairs else OK if varies else CONSTANT
    return status, signatures


@kernel
def _blank(row: NDArray) -> bool:
    seen = 0
    for value in row:
        seen += value == value
    return seen == 0


@kernel
def _scan(x: NDArray, washout: int) -> tuple[int, bool, float]:
    """Count adjacent pairs of values, see if they vary, and project them on fixed noise."""
    pairs, first, extent, projection, noise = 0, np.nan, 0.0, 0.0, 1
    for t in range(len(x)):
        noise = (noise * 1664525 + 1013904223) & 0xFFFFFFFF
        if x[t] == x[t]:
            first = first if first == first else x[t]
            pairs += t > washout and x[t - 1] == x[t - 1]
            extent = max(extent, abs(x[t] - first))
            projection += (x[t] - first) * (noise / 2**32 - 0.5)
    varies = extent > _ROUNDING * abs(first)
    return pairs, varies, projection / extent if varies else 0.0


@kernel
def _fill(values: NDArray, starts: NDArray, batch: SeriesBatch, standardize: bool) -> None:
    y, weights, offsets, level, spread = batch[:5]
    for c in range(len(y)):
        for s in range(len(starts)):
            a, b = offsets[s], offsets[s + 1]
            x, out = values[starts[s] : starts[s] + b - a, c], y[c, a:b]
            mean, deviation = level[c, s], spread[c, s] = _mean_and_deviation(x)
            gain = 1 / deviation if deviation > 0 else 0.0
            for t in range(len(x)):
                out[t] = np.rint((x[t] - mean) * gain * _GRID) / _GRID if standardize else x[t]
            _bridge(out, weights[c, a:b])


@kernel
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


@kernel
def _bridge(y: NDArray, weights: NDArray) -> None:
    """Draw lines across the gaps in `y`, and hold its first and last values outward."""
    last, age = -1, 0
    for t in range(len(y)):
        age = min(age + 1, _RECOVERY) if y[t] == y[t] else 0
        weights[t] = age / _RECOVERY
        if age:
            for k in range(last + 1, t):
                y[k] = y[t] if last < 0 else y[t] + (y[last] - y[t]) * (t - k) / (t - last)
            last = t
    for k in range(last + 1, len(y)):
        y[k] = y[last]
