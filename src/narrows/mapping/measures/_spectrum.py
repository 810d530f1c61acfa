"""The cycles in a block of series: the variance in each band, its strongest line, the main one."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from narrows.mapping.measures._block import Block, dot
from narrows.mapping.measures._plan import FEWEST_CYCLES, Plan

# This share of either end is tapered. More would play down what happens there.
_TAPERED = 0.1
# A series that lacks more than this share of its values has no spectrum.
_MOST_MISSING = 0.1
# A band is a line if three neighbouring frequencies hold this share of its variance,
_LINE_SHARE = 0.8
# among at least this many.
_LINE_BINS = 5
# A main cycle is repeated this many times,
_LEAST_REPEATS = 3
# holds this share of the variance about the trend,
_MAIN_SHARE = 0.55
# and the autocorrelation one cycle on is this much, and this many standard errors of noise.
_LEAST_ECHO, _ECHO_ERRORS = 0.5, 3


def spectrum(block: Block, detrended: NDArray, plan: Plan) -> dict[str, NDArray]:
    """Each band's share of the variance and its line, the main cycle, and the rhythm.

    Lines and the main cycle are in cycles a step, and NaN where there are none.
    """
    width = detrended.shape[1]
    power = _periodogram(block, detrended)
    covariance = irfft(power, width)[:, : width // 2]
    echoes = covariance / covariance[:, :1]
    power[:, 1 : (width + 1) // 2] *= 2  # Each of these also stands for its negative.
    limits = np.sort(plan.frequencies(np.reshape(plan.band_limits, (-1, 2))), axis=1)
    shares = np.empty((len(power), len(limits)))
    lines = np.empty_like(shares)
    for band, (slowest, fastest) in enumerate(limits):
        shares[:, band], lines[:, band] = _band(power, width * slowest, width * fastest)
    shares[np.outer(block.lengths, limits[:, 0]) < FEWEST_CYCLES - 0.5] = np.nan
    found = {
        "share": shares,
        "line": lines / width,
        "cycle": _main_cycle(power, echoes, block.lengths, width),
        # Half the furthest that the autocorrelation climbs back after a fall.
        "rhythm": (echoes - np.minimum.accumulate(echoes, axis=1)).max(axis=1) / 2,
    }
    for values in found.values():
        values[block.counts < (1 - _MOST_MISSING) * block.lengths] = np.nan
    return found


def _periodogram(block: Block, detrended: NDArray) -> NDArray:
    """Two-sided, and summing to the variance. Gaps are bridged, since zeros would add noise."""
    width = detrended.shape[1]
    steps = np.arange(width, dtype=np.float32)
    for row in np.flatnonzero(block.counts < block.lengths):
        seen = block.seen[row]
        detrended[row] = np.interp(steps, steps[seen], detrended[row, seen])
    lengths, which = np.unique(block.lengths.astype(np.float32)[:, None], return_inverse=True)
    to_end = np.minimum(steps + 0.5, lengths[:, None] - steps - 0.5) / lengths[:, None]
    tapers = np.sin(np.pi / 2 * (to_end / _TAPERED).clip(0, 1)) ** 2
    tapers /= np.sqrt(width * dot(tapers, tapers))[:, None]
    transform = rfft(detrended * tapers[which.ravel()])
    return transform.real**2 + transform.imag**2


def _band(power: NDArray, low: float, high: float) -> tuple[NDArray, NDArray | float]:
    """The sum of `power` between two positions, and the position of its line."""
    last = power.shape[1] - 1
    high = last + 0.5 if high > last - 0.5 else high
    bins = np.arange(min(round(low), last), min(round(high), last) + 1)
    covered = (np.minimum(bins + 0.5, high) - np.maximum(bins - 0.5, low)).clip(0)
    within = power[:, bins[0] : bins[-1] + 1]
    total = within @ covered.astype(np.float32)
    if high - low < _LINE_BINS:
        return total, np.nan
    centre, held = _peak(power, bins[0] + within.argmax(axis=1))
    is_line = (held >= _LINE_SHARE * total) & (low <= centre) & (centre <= high)
    return total, np.where(is_line, centre, np.nan)


def _peak(power: NDArray, at: NDArray) -> tuple[NDArray, NDArray]:
    """The centre and the sum of the three frequencies around `at`."""
    bins = at.clip(1, power.shape[1] - 2)[:, None] + np.arange(-1, 2)
    around = np.take_along_axis(power, bins, axis=1)
    held = around.sum(axis=1)
    return (around * bins).sum(axis=1) / held, held


def _main_cycle(power: NDArray, echoes: NDArray, lengths: NDArray, width: int) -> NDArray:
    centre, held = _peak(power, power.argmax(axis=1))
    frequency = centre / width
    lag = np.rint(np.nan_to_num(1 / frequency).clip(0, echoes.shape[1] - 1)).astype(int)
    echo = echoes[np.arange(len(lag)), lag]
    repeats = echo >= np.maximum(_LEAST_ECHO, _ECHO_ERRORS / np.sqrt(lengths))
    repeats &= held >= _MAIN_SHARE * power.sum(axis=1)
    return np.where(repeats & (frequency * lengths >= _LEAST_REPEATS), frequency, np.nan)
