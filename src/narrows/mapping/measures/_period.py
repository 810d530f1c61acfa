"""The cycle that undated series share, such as the 24 steps of hourly loads."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

# The series' mean course must hold this share of their variance,
_SHARED = 0.1
# and repeat this many times, with this correlation from one cycle to the next.
_REPEATS, _ECHO = 3, 0.6
# A shorter cycle has no profile to speak of.
_SHORTEST = 4


def shared_period(series: NDArray) -> int:
    """In steps, for `series` (count, steps) that start together; 0 if they share none."""
    with np.errstate(all="ignore"):
        z = series / np.nanmax(np.abs(series), axis=1, keepdims=True)
        z = np.nan_to_num(z - np.nanmean(z, axis=1, keepdims=True))
        time = np.arange(z.shape[1]) - (z.shape[1] - 1) / 2
        z -= np.outer(z @ time / (time @ time), time)
        course = np.nan_to_num(z / z.std(axis=1, keepdims=True)).mean(axis=0)
    if course.var() < max(_SHARED, 3 / len(series)):
        return 0
    steps = len(course)
    lags = np.arange(steps // _REPEATS + 1)
    products = irfft(np.abs(rfft(course, 2 * steps)) ** 2)[lags]
    energy = np.cumsum(course**2)
    early = energy[steps - 1 - lags]
    late = energy[-1] - np.r_[0, energy][lags]
    echoes = products / np.sqrt(early * late + 1e-300)
    # Of a cycle's multiples the shortest is wanted, and it comes after the correlation has fallen.
    candidates = (np.minimum.accumulate(echoes) < 0) * echoes * (1 - lags / steps) ** 0.5
    period = int(candidates.argmax())
    while period + 1 < len(lags) and echoes[period + 1] > echoes[period]:
        period += 1
    return period if period >= _SHORTEST and echoes[period] >= _ECHO else 0
