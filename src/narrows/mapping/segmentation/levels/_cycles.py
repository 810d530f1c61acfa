"""Whether a sequence has a cycle, and how long it is."""

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._robust import bridged, clipped

#: The seasons of quarters, days, months, hours and weeks, which series without dates may have too.
COMMON_SEASONS = (4, 7, 12, 24, 48, 52, 96, 144, 168, 288)
# A common season must come round this often to be told from a change,
_FEWEST_CYCLES = 2.5
# and a cycle of any other length this often.
_FEWEST_OTHER_CYCLES = 8
# The standard errors by which a common season, or any other cycle, must stand out.
_COMMON_EVIDENCE = 3.0
_OTHER_EVIDENCE = 4.5
# A cycle's moves correlate at least this much with those a cycle before.
_LEAST_STRENGTH = 0.2
# The shortest cycle is taken that has this share of the strongest's strength.
_NEARLY_AS_STRONG = 0.7
# One spike makes this many large jumps, and no cycle.
_JUMPS_OF_A_SPIKE = 2
# Cycles are sought in this many values at most.
_MOST_VALUES = 100_000
# Two levels that take turns are a cycle up to this length, if they come round this often.
_LONGEST_SWITCH = 60
_FEWEST_SWITCHES = 6
# The mean cycle is measured in this many bins. One is at a level within this share of the range.
_BINS = 24
_AT_LEVEL = 0.15


def find_cycle(y: NDArray, sensitivity: float = 1.0) -> int:
    """The length of the main cycle, or 1 if there is none."""
    if len(y) < _FEWEST_CYCLES * min(COMMON_SEASONS):
        return 1
    y = bridged(y[-_MOST_VALUES:])
    moves = np.diff(y)
    # Large jumps hide a cycle, unless they are part of it.
    tame = clipped(moves)
    period = _main_lag(_variogram(tame), sensitivity)
    if period == 1 and np.count_nonzero(tame != moves) > _JUMPS_OF_A_SPIKE:
        limit = np.sort(np.abs(moves))[-_JUMPS_OF_A_SPIKE - 1]
        period = _main_lag(_variogram(np.clip(moves, -limit, limit)), sensitivity)
    is_long = period > _LONGEST_SWITCH and period not in COMMON_SEASONS
    is_rare = period >= _BINS and len(y) < _FEWEST_SWITCHES * period
    return 1 if (is_long or is_rare) and _two_levels(y, period) else period


def _two_levels(y: NDArray, period: int) -> bool:
    """Whether the mean cycle only switches between two levels, as regimes that take turns do."""
    bins = np.arange(len(y)) % period * _BINS // period
    means = np.bincount(bins, y) / np.bincount(bins)
    heights = (means - means.min()) / (np.ptp(means) + 1e-12)
    shares = np.mean(heights < _AT_LEVEL), np.mean(heights > 1 - _AT_LEVEL)
    return min(shares) > _AT_LEVEL and sum(shares) > 1 - _AT_LEVEL


def _main_lag(variogram: NDArray, sensitivity: float) -> int:
    """The shortest strong cycle, or 1.

    The strength of a lag is the correlation of the moves over a quarter of it with those that
    came a whole lag earlier. It is 0 for noise, a trend or a random walk.
    """
    length = len(variogram)
    lags = np.arange(2, int(length / _FEWEST_CYCLES) + 1)
    here = variogram[lags]
    is_dip = (here < variogram[lags - 1]) & (here <= variogram[lags + 1])
    is_common = (lags[:, None] == COMMON_SEASONS).any(axis=1)
    is_tried = is_dip & (is_common | (lags * _FEWEST_OTHER_CYCLES <= length))
    lags = lags[is_tried]
    spans = np.maximum(lags // 4, 1)
    moves = variogram[spans] + 1e-12
    beside = (variogram[lags - spans] + variogram[lags + spans]) / 2
    strengths = np.minimum((beside - variogram[lags]) / moves, 0.999)
    # Moves that overlap are alike, as far as they are not noise.
    independent = (length - lags) / (1.5 + 0.7 * spans * np.maximum(1 - variogram[1] / moves, 0))
    evidence = np.arctanh(np.maximum(strengths, 0)) * np.sqrt(independent)
    needed = np.where(is_common[is_tried], _COMMON_EVIDENCE, _OTHER_EVIDENCE)
    strengths = np.where(
        (sensitivity * evidence > needed) & (strengths > _LEAST_STRENGTH), strengths, 0
    )
    if not strengths.any():
        return 1
    first = lags[np.argmax(strengths >= _NEARLY_AS_STRONG * strengths.max())]
    # Noise makes small dips on the way down to a wide one.
    near = np.flatnonzero((lags >= first) & (lags <= 1.3 * first) & (strengths > 0))
    best = near[variogram[lags[near]].argmin()]
    return int(lags[best])


def _variogram(moves: NDArray) -> NDArray:
    """The mean squared difference at each lag, of the sum of `moves` without its trend."""
    y = np.cumsum(moves - moves.mean())
    y -= y.mean()
    size = scipy.fft.next_fast_len(2 * len(y), real=True)
    products = np.fft.irfft(np.abs(np.fft.rfft(y, size)) ** 2, size)[: len(y)]
    squares = y * y
    both_ends = (np.cumsum(squares) + np.cumsum(squares[::-1]))[::-1]
    return np.maximum(both_ends - 2 * products, 0) / np.arange(len(y), 0, -1)
