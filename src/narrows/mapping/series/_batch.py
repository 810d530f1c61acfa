"""A batch of series, standardised and with straight lines across their gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import inner_kernel, lean_kernel
from narrows.mapping.series._screening import ROUNDING

# The weight of a step returns to 1 over this many steps after the start or a gap.
_RECOVERY = 8
# Rounding standardised values to this grid erases what a change of units did to their last bits.
_GRID = 2.0**22


class SeriesBatch(NamedTuple):
    """Usable series, end to end.

    Attributes
    ----------
    y : (channels, rows)
        Values, with straight lines across gaps.
    weights : (channels, rows)
        0 at a missing value, rising to 1 after it.
    offsets : (series + 1,)
        The first row of each series, and the end of the last.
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


@lean_kernel
def fill(
    values: NDArray,
    starts: NDArray,
    offsets: NDArray,
    standardize: bool,
    y: NDArray,
    weights: NDArray,
    level: NDArray,
    spread: NDArray,
) -> None:
    """Fill a batch's arrays from the spans of `values` (rows, channels) that begin at `starts`.

    Lines are drawn across gaps, and the first and last values are held outward.
    """
    for channel in range(len(y)):
        for s in range(len(starts)):
            first = offsets[s]
            stop = offsets[s + 1]
            raw = values[starts[s] : starts[s] + stop - first, channel]
            mean, deviation = _mean_and_deviation(raw)
            level[channel, s] = mean
            spread[channel, s] = deviation
            gain = 1 / deviation if deviation > 0 else 0.0

            last_seen = first - 1
            last_value = 0.0
            unbroken = 0
            for t in range(first, stop):
                value = raw[t - first]
                if np.isnan(value):
                    unbroken = 0
                    y[channel, t] = last_value
                    weights[channel, t] = 0.0
                    continue
                if standardize:
                    value = np.rint((value - mean) * gain * _GRID) / _GRID
                unbroken = min(unbroken + 1, _RECOVERY)
                y[channel, t] = value
                weights[channel, t] = unbroken / _RECOVERY

                fall = last_value - value if last_seen >= first else 0.0
                missing = last_seen + 1
                while missing < t:
                    y[channel, missing] = value + fall * (t - missing) / (t - last_seen)
                    missing += 1
                last_seen = t
                last_value = value


@inner_kernel(inline="always")
def _mean_and_deviation(x: NDArray) -> tuple[float, float]:
    """Of the values present, taken in units of their range so that no square overflows."""
    low = np.inf
    high = -np.inf
    for value in x:
        low = value if value < low else low
        high = value if value > high else high
    if high - low <= ROUNDING * abs(low):
        return low, 0.0
    gain = 1 / (high - low)
    count = 0
    total = 0.0
    squares = 0.0
    for value in x:
        if not np.isnan(value):
            part = (value - low) * gain
            count += 1
            total += part
            squares += part * part
    mean = total / count
    return low + mean / gain, np.sqrt(squares / count - mean * mean) / gain
