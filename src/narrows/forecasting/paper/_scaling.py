"""From values to x_t. The poster gives no scaling, so these two are ours.

Each row depends only on the rows of its series up to itself, so no input sees past its origin.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, kernel

#: The range so far is this many units wide, so a value within it is at most half of this from 0.
RANGE_UNITS = 6
# The range lets go of an old extreme over about this many steps.
_RANGE_MEMORY = 8_192
# The scale about a level is the root mean square of about this many errors.
_ERROR_MEMORY = 256
# The gains that are tried for the level.
_GAINS = (0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0)


class Scaled(NamedTuple):
    """Series, end to end, in the network's units. All three are 0 where a value is blank.

    Attributes
    ----------
    x : (rows,)
        What the encoder reads.
    centre, scale : (rows,)
        What the decoder's 0 and 1 stand for, in a forecast from that row. The scale is 0 for as
        long as the series has been constant.
    """

    x: Floats
    centre: Floats
    scale: Floats


@kernel
def by_range(y: Floats, offsets: Ints) -> Scaled:
    """For one series: x_t is the value's place in the range so far."""
    scaled = Scaled(np.zeros(len(y)), np.zeros(len(y)), np.zeros(len(y)))
    for series in range(len(offsets) - 1):
        low = np.inf
        high = -np.inf
        for row in range(offsets[series], offsets[series + 1]):
            if np.isnan(y[row]):
                continue
            low = min(low, y[row])
            high = max(high, y[row])
            scaled.centre[row] = (low + high) / 2
            scaled.scale[row] = (high - low) / RANGE_UNITS
            if scaled.scale[row] > 0:
                scaled.x[row] = (y[row] - scaled.centre[row]) / scaled.scale[row]
            low += (y[row] - low) / _RANGE_MEMORY
            high += (y[row] - high) / _RANGE_MEMORY
    return scaled


@kernel
def by_level(y: Floats, offsets: Ints, gain: float, from_mean: bool) -> Scaled:
    """For a vector, or with covariates: x_t is the distance from an exponentially smoothed level.

    z_t is far smaller than a long vector, and cannot carry the level of each of its series. And a
    covariate's effect would change its size and its origin with each new extreme of a range.
    If `from_mean`, the level is the mean so far until that moves by less than the `gain`.
    """
    scaled = Scaled(np.zeros(len(y)), np.zeros(len(y)), np.zeros(len(y)))
    for series in range(len(offsets) - 1):
        level = variance = 0.0
        count = 0
        for row in range(offsets[series], offsets[series + 1]):
            if np.isnan(y[row]):
                continue
            if count == 0:
                level = y[row]
            error = y[row] - level
            level += (max(gain, 1 / (count + 1)) if from_mean else gain) * error
            variance += (error**2 - variance) / min(max(count, 1), _ERROR_MEMORY)
            count += 1
            scaled.centre[row] = level
            scaled.scale[row] = np.sqrt(variance)
            if variance > 0:
                scaled.x[row] = error / scaled.scale[row]
    return scaled


def choose_gain(y: Floats, offsets: Ints, from_mean: bool) -> float:
    """The gain whose levels have the least errors, by the geometric mean over the series."""

    def log_error(gain: float) -> float:
        scaled = by_level(y, offsets, gain, from_mean)
        series = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        squares = np.bincount(series, (scaled.x * scaled.scale) ** 2)
        return np.log(squares[squares > 0]).sum()

    return min(_GAINS, key=log_error)
