"""A recording's time scale: one of its cycles, or the span of its memory."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A scale has at least this many steps.
_LEAST_STEPS = 24
# A recording has at least this many scales,
_FEWEST_SCALES = 12
# and at most this many, to bound memory.
_MOST_SCALES = 20_000
# The variogram is measured at this many places at most,
_PLACES = 1_500
# in at most this many channels,
_CHANNELS = 8
# up to a lag of this share of the length.
_LONGEST_LAG = 1 / 8
# Every lag is tried up to this one. A longer cycle counts only if it is smooth.
_SHORT_LAGS = 300
# Past it, each lag is this many times the one before.
_LAG_RATIO = 1.004
# A period is a dip of the variogram to this share of its height.
_DIP = 0.88
# The first dip is taken that falls short of the deepest by less than this share of its depth.
_NEARLY_AS_DEEP = 0.25
# Memory ends at the lag where a lag this many times as long
_LOOK_AHEAD = 4
# adds less than this share to the variogram,
_LEVELLED = 0.1
# and this share of its full height.
_SLACK = 0.02
# A scale is so many memories.
_MEMORIES = 3
# To see whether a cycle is smooth, it is averaged in this many bins.
_CYCLE_BINS = 48
# It is not if it moves by this many standard deviations within two bins.
_JUMP = 1.5


class TimeScale(NamedTuple):
    """A length in steps. A recording that `drifts` has no cycle, and its memory has no end."""

    steps: float
    drifts: bool
    cycles: bool

    def widened(self, length: int) -> "TimeScale":
        """At least so long that a recording of `length` steps takes bounded memory."""
        return self._replace(steps=self.steps * np.ceil(length / _MOST_SCALES / self.steps))


def find_time_scale(y: NDArray) -> TimeScale:
    """Of standardised values (steps, channels).

    The variogram is of square roots, so that the changes which are sought hardly affect it.
    """
    top = max(int(len(y) * _LONGEST_LAG), 4)
    longer = _SHORT_LAGS * _LAG_RATIO ** np.arange(np.log(top / _SHORT_LAGS) / np.log(_LAG_RATIO))
    lags = np.union1d(np.arange(1, min(top, _SHORT_LAGS) + 1), longer.astype(int))
    y = y[:, :: math.ceil(y.shape[1] / _CHANNELS)]
    places = np.arange(len(y) - top)
    if len(places) > _PLACES:
        places = np.sort(np.random.default_rng(0).integers(len(places), size=_PLACES))
    variogram = np.zeros(len(lags))
    for x in y.T:
        variogram += np.sqrt(np.abs(x[places + lags[:, None]] - x[places])).mean(axis=1)
    period = _period(lags, variogram)
    if period > _SHORT_LAGS and _is_blocky(y, period):
        within = lags <= min(period / 2, _SHORT_LAGS)
        period = _period(lags[within], variogram[within])
    steps = period * np.ceil(_LEAST_STEPS / period)
    drifts = False
    if period == 1:
        height = np.maximum.accumulate(variogram)
        later = np.interp(_LOOK_AHEAD * lags, lags, height, right=np.inf)
        levelled = later <= (1 + _LEVELLED) * height + _SLACK * height[-1]
        drifts = not levelled.any()
        steps = max(steps, _MEMORIES * lags[levelled.argmax()])
    return TimeScale(min(steps, len(y) / _FEWEST_SCALES), drifts, period > 1)


def _period(lags: NDArray, variogram: NDArray) -> float:
    """The first dip that is nearly as deep as the deepest, or 1 if there is none."""
    depth = variogram / (np.maximum.accumulate(variogram) + 1e-12)
    inner = variogram[1:-1]
    dips = 1 + np.flatnonzero((inner < variogram[:-2]) & (inner <= variogram[2:]))
    deepest = depth[dips].min(initial=1)
    if deepest > _DIP:
        return 1
    deep_enough = depth[dips] < deepest + _NEARLY_AS_DEEP * (1 - deepest)
    return float(lags[dips[deep_enough.argmax()]])


def _is_blocky(y: NDArray, period: float) -> bool:
    """Whether a cycle jumps between levels, as regimes that take turns do."""
    width = int(period) // _CYCLE_BINS
    means = y[: len(y) // width * width].reshape(-1, width, y.shape[1]).mean(axis=1)
    moves = np.abs(means[2:] - means[:-2]).sum(axis=1)
    # Twice a cycle, such a series moves by about its whole range at once.
    jump = np.quantile(moves, 1 - 1 / _CYCLE_BINS)
    return bool(jump > _JUMP * means.std(axis=0).sum())
