"""From raw values to what the reservoir reads: screened, standardised, and bridged over gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import offsets_of, owners
from narrows.mapping._compute import kernel

STATUSES = np.array(["ok", "empty", "too short", "constant"], dtype=object)
OK, EMPTY, SHORT, CONSTANT = range(4)
MIN_PAIRS = 15

# Trust in the reservoir's state returns over this many steps after the start or a gap.
_RECOVERY = 16
# Rounding standardised values to this grid erases what a change of units did to their last bits.
_GRID = 2.0**26
# A series that varies by less than this share of its level varies by rounding alone.
_ROUNDING = 1e-15
_CROSS_LAGS = np.array([0, 1, 4])


class Batch(NamedTuple):
    """Usable series, end to end.

    Attributes
    ----------
    y : (channels, rows)
        Values, with straight lines across gaps.
    trust : (channels, rows)
        0 at a missing value, rising to 1 after it.
    level, spread : (channels, series)
        The mean and standard deviation of the raw values.
    """

    y: NDArray
    trust: NDArray
    offsets: NDArray
    level: NDArray
    spread: NDArray


class Spans(NamedTuple):
    """Stretches of `values` (rows, channels), which may overlap. Nothing is copied until needed."""

    values: NDArray
    starts: NDArray
    lengths: NDArray

    def take(self, chosen: NDArray | slice) -> "Spans":
        return Spans(self.values, self.starts[chosen], self.lengths[chosen])

    def screen(self, washout: int) -> tuple["Spans", NDArray, NDArray]:
        """The spans less any padding, the status of each, and a number that stands for its shape.

        Sorting by that number gives an order that depends on neither ids, units nor position.
        """
        starts, lengths = self.starts.copy(), self.lengths.copy()
        status, signatures = _screen(self.values, starts, lengths, washout)
        return Spans(self.values, starts, lengths), status, signatures

    def batch(self, standardize: bool) -> Batch:
        """Prepare spans that have passed `screen`."""
        offsets = offsets_of(self.lengths)
        y, trust = np.empty((2, self.values.shape[1], offsets[-1]))
        level, spread = np.empty((2, len(y), len(self.starts)))
        batch = Batch(y, trust, offsets, level, spread)
        _fill(self.values, self.starts, batch, standardize)
        return batch


@kernel
def _screen(
    values: NDArray, starts: NDArray, lengths: NDArray, washout: int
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
        status[s] = EMPTY if a == b else SHORT if fewest < MIN_PAIRS else OK if varies else CONSTANT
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
    pairs, first, reach, projection, noise = 0, np.nan, 0.0, 0.0, 1
    for t in range(len(x)):
        noise = (noise * 1664525 + 1013904223) & 0xFFFFFFFF
        if x[t] == x[t]:
            first = first if first == first else x[t]
            pairs += t > washout and x[t - 1] == x[t - 1]
            reach = max(reach, abs(x[t] - first))
            projection += (x[t] - first) * (noise / 2**32 - 0.5)
    varies = reach > _ROUNDING * abs(first)
    return pairs, varies, projection / reach if varies else 0.0


@kernel
def _fill(values: NDArray, starts: NDArray, batch: Batch, standardize: bool) -> None:
    y, trust, offsets, level, spread = batch
    for c in range(len(y)):
        for s in range(len(starts)):
            a, b = offsets[s], offsets[s + 1]
            x, out = values[starts[s] : starts[s] + b - a, c], y[c, a:b]
            mean, deviation = level[c, s], spread[c, s] = _mean_and_deviation(x)
            gain = 1 / deviation if deviation > 0 else 0.0
            for t in range(len(x)):
                out[t] = np.rint((x[t] - mean) * gain * _GRID) / _GRID if standardize else x[t]
            _bridge(out, trust[c, a:b])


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
def _bridge(y: NDArray, trust: NDArray) -> None:
    """Draw lines across the gaps in `y`, and hold its first and last values outward."""
    last, age = -1, 0
    for t in range(len(y)):
        age = min(age + 1, _RECOVERY) if y[t] == y[t] else 0
        trust[t] = (age / _RECOVERY) ** 2
        if age:
            for k in range(last + 1, t):
                y[k] = y[t] if last < 0 else y[t] + (y[last] - y[t]) * (t - k) / (t - last)
            last = t
    for k in range(last + 1, len(y)):
        y[k] = y[last]


def ranks(y: NDArray, offsets: NDArray) -> NDArray:
    """Each value's rank within its series, with ties averaged, scaled to unit variance."""
    # One vectorised sort serves every series: its number above the value's order-keeping bits.
    bits = (y + 0.0).astype(np.float32).view(np.int32)
    keys = (owners(offsets) << 32) + np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)
    return _unit_power(_centred_ranks(keys, np.argsort(keys), offsets), offsets)


@kernel
def _centred_ranks(keys: NDArray, order: NDArray, offsets: NDArray) -> NDArray:
    out = np.empty(len(keys))
    for s in range(len(offsets) - 1):
        first, stop = offsets[s], offsets[s + 1]
        for i in range(offsets[s] + 1, stop + 1):
            if i == stop or keys[order[i]] != keys[order[first]]:
                for j in range(first, i):
                    out[order[j]] = first + i - offsets[s] - stop
                first = i
    return out


def changes(y: NDArray, offsets: NDArray) -> NDArray:
    """The signed square root of each step's change, in which small moves count beside jumps."""
    steps = np.diff(y, prepend=0.0)
    steps[offsets[:-1]] = 0
    return _unit_power(np.copysign(np.sqrt(np.abs(steps)), steps), offsets)


def _unit_power(y: NDArray, offsets: NDArray) -> NDArray:
    lengths = np.diff(offsets)
    power = np.add.reduceat(y * y, offsets[:-1]) / lengths
    return y * np.repeat(np.where(power > 0, power, 1) ** -0.5, lengths)


VIEWS = {"values": lambda y, _: y, "ranks": ranks, "changes": changes}


def cross_correlations(batch: Batch) -> NDArray:
    """How each channel goes with each other one, now and a few steps later; (series, features)."""
    others = ~np.eye(len(batch.y), dtype=bool)
    seen = (batch.trust > 0).astype(np.float64)
    return _lagged_products(batch.y * seen, seen, batch.offsets)[:, :, others].reshape(
        len(batch.offsets) - 1, -1
    )


@kernel
def _lagged_products(y: NDArray, seen: NDArray, offsets: NDArray) -> NDArray:
    out = np.empty((len(offsets) - 1, len(_CROSS_LAGS), len(y), len(y)))
    for s, k, i, j in np.ndindex(out.shape):
        total, count, lag = 0.0, 0.0, _CROSS_LAGS[k]
        for t in range(offsets[s] + lag, offsets[s + 1]):
            total, count = total + y[i, t - lag] * y[j, t], count + seen[i, t - lag] * seen[j, t]
        out[s, k, i, j] = total / max(count, 1.0)
    return out
