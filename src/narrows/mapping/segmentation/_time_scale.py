"""A recording's time scale: one of its cycles, or the span of its memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A scale has at least this many steps, and a recording from this many to this many scales.
_LEAST_STEPS, _FEWEST, _MOST = 24, 12, 20_000
# The variogram is measured at this many places, and up to this share of the length.
_PLACES, _LONGEST_LAG = 1_500, 1 / 8
# Every lag is tried up to this one. A longer cycle counts only if it is smooth.
_SHORT_LAGS = 300
# A period is a dip of the variogram to this share of its height.
_DIP = 0.88
# Memory ends where four times the lag adds less than this share, and a scale is so many memories.
_LEVELLED, _MEMORIES = 0.1, 3
_FOLDED_BINS, _CHANNELS = 48, 8


class TimeScale(NamedTuple):
    """A length in steps. A recording that `wanders` has no cycle, and its memory has no end."""

    steps: float
    wanders: bool

    def widened(self, length: int) -> "TimeScale":
        """At least so long that a recording of `length` steps takes bounded memory."""
        return self._replace(steps=self.steps * np.ceil(length / _MOST / self.steps))


def find_time_scale(y: NDArray) -> TimeScale:
    """Of standardised values (steps, channels).

    The variogram is of square roots, so that the changes which are sought hardly affect it.
    """
    top = max(int(len(y) * _LONGEST_LAG), 4)
    longer = _SHORT_LAGS * 1.004 ** np.arange(np.log(top / _SHORT_LAGS) / np.log(1.004))
    lags = np.union1d(np.arange(1, min(top, _SHORT_LAGS) + 1), longer.astype(int))
    y = y[:, :: -(-y.shape[1] // _CHANNELS)]
    places = np.sort(np.random.default_rng(0).integers(len(y) - top, size=_PLACES))
    variogram = np.zeros(len(lags))
    for x in y.T:
        variogram += np.sqrt(np.abs(x[places + lags[:, None]] - x[places])).mean(axis=1)
    period = _period(lags, variogram)
    if period > _SHORT_LAGS and _is_blocky(y, period):
        within = lags <= min(period / 2, _SHORT_LAGS)
        period = _period(lags[within], variogram[within])
    steps, wanders = period * np.ceil(_LEAST_STEPS / period), False
    if period == 1:
        height = np.maximum.accumulate(variogram)
        later = np.interp(4 * lags, lags, height, right=np.inf)
        levelled = later <= (1 + _LEVELLED) * height + 0.02 * height[-1]
        wanders = not levelled.any()
        steps = max(steps, _MEMORIES * lags[levelled.argmax()])
    return TimeScale(min(steps, len(y) / _FEWEST), wanders)


def _period(lags: NDArray, variogram: NDArray) -> float:
    """The first dip that is nearly as deep as the deepest, or 1 if there is none."""
    depth = variogram / (np.maximum.accumulate(variogram) + 1e-12)
    inner = variogram[1:-1]
    dips = 1 + np.flatnonzero((inner < variogram[:-2]) & (inner <= variogram[2:]))
    deepest = depth[dips].min(initial=1)
    if deepest > _DIP:
        return 1
    return float(lags[dips[np.argmax(depth[dips] < deepest + (1 - deepest) / 4)]])


def _is_blocky(y: NDArray, period: float) -> bool:
    """Whether a cycle jumps between levels, as regimes that take turns do."""
    width = int(period) // _FOLDED_BINS
    means = y[: len(y) // width * width].reshape(-1, width, y.shape[1]).mean(axis=1)
    moves = np.abs(means[2:] - means[:-2]).sum(axis=1)
    # Twice a cycle, such a series moves by about its whole range at once.
    jump = np.quantile(moves, 1 - 1 / _FOLDED_BINS)
    return bool(jump > 1.5 * means.std(axis=0).sum())
