"""Seasonal profiles: sixteen estimates, at every step, of what the next cycle will add or multiply.

Row t of a profile is its estimate for step t + period, from the values up to t. The rows of the
first cycle read all of that cycle, so they serve origins from its end on.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import (
    Floats,
    Ints,
    Singles,
    inlined,
    kernel,
    subroutine,
)


class Profile(NamedTuple):
    """A way to estimate the season.

    Attributes
    ----------
    gain, long_gain
        The weight of the newest cycle of the main and of the long season; 0 leaves that one out.
        A gain below 0 takes the median of the last cycles.
    ratio
        Multiplies the level, and is not added to it.
    detrended
        Measured from a moving mean. Otherwise it is an average of the values themselves.
    robust
        Outliers are clipped.
    smoothed
        Neighbouring phases are averaged, in the longest season that it has.
    """

    gain: float = 0
    long_gain: float = 0
    ratio: bool = False
    detrended: bool = True
    robust: bool = False
    smoothed: bool = False


PROFILES = {
    "none": Profile(),
    "none_robust": Profile(robust=True),
    "slow": Profile(0.1, robust=True),
    "smooth": Profile(0.1, smoothed=True),
    "ratio": Profile(0.35, ratio=True),
    "slow_ratio": Profile(0.12, ratio=True),
    "smooth_ratio": Profile(0.08, ratio=True, robust=True, smoothed=True),
    "long": Profile(0.06, 0.2, robust=True),
    "smooth_long": Profile(0.12, 0.15, robust=True, smoothed=True),
    "long_ratio": Profile(0.06, 0.3, ratio=True),
    "last_cycle": Profile(1, detrended=False),
    "last_cycles_ratio": Profile(0.65, ratio=True, detrended=False),
    "last_cycles": Profile(0.3, detrended=False),
    "median_cycle": Profile(-1, detrended=False),
    "last_long_cycle": Profile(1, 1, detrended=False),
    "last_long_cycles_ratio": Profile(0.3, 0.45, ratio=True, detrended=False),
}
N_PROFILES, SMOOTH_RATIO = len(PROFILES), list(PROFILES).index("smooth_ratio")
GAIN, LONG_GAIN, RATIO, DETRENDED, ROBUST, SMOOTHED = np.array(
    list(PROFILES.values()), np.float32
).T.copy()

_MEDIAN_CYCLES, _TREND_CYCLES = 7, 6
# A robust profile moves by at most this many mean absolute changes.
_CLIP = 2.5
# Smoothing reaches this share of the main season, and of the long one, to either side.
_REACH = (1 / 24, 1 / 50)


@inlined
def trailing(sums: Floats, t: int, width: int) -> float:
    """The mean of up to `width` values ending at t, from sums that start one step early."""
    start = max(t + 1 - width, 0)
    return (sums[t + 1] - sums[start]) / (t + 1 - start)


@inlined
def change(sums: Floats, t: int, period: int, span: int) -> tuple[float, float, int]:
    """Two means of whole periods, the later ending at t, and their distance: at most `span`."""
    width = period * max(min(span, t + 1 - period) // (5 * period), 1)
    span = max(min(span, t + 1 - width), 0)
    return trailing(sums, t - span, width), trailing(sums, t, width), max(span, 1)


@kernel
def seasonal_profiles(y: Floats, sums: Floats, offsets: Ints, seasons: Ints, out: Singles) -> None:
    """Fill `out` (2, rows, profiles), for the main and the long season. A ratio is held less 1.

    A detrended profile of the long season holds what that of the main one leaves.
    """
    for i in range(len(offsets) - 1):
        first, n = offsets[i], offsets[i + 1] - offsets[i]
        values, work = y[first : first + n], np.zeros((8, n + _MEDIAN_CYCLES))
        for long, period in enumerate(seasons):
            if not 1 < period <= n:
                continue
            _deviations(values, sums[first:], period, work)
            for q in range(N_PROFILES):
                gain, ratio = float(LONG_GAIN[q] if long else GAIN[q]), int(RATIO[q])
                if gain < 0:
                    _cycle_medians(values, period, work[4], out[long, first : first + n, q])
                elif gain > 0:
                    for t in range(n):
                        known = ratio + long * out[0, first + t, q]
                        work[4, t] = work[ratio, t] - known if DETRENDED[q] else values[t]
                        work[5, t] = work[2 + ratio, t] - known if DETRENDED[q] else values[t]
                    _average_cycles(work[4:], n, period, gain, ROBUST[q] > 0)
                    smoothed = SMOOTHED[q] > 0 and long == (LONG_GAIN[q] > 0)
                    reach = max(int(period * _REACH[long]), 1) * smoothed
                    _smooth_phases(work[6], period, reach, out[long, first : first + n, q])


@subroutine
def _deviations(y: Floats, sums: Floats, period: int, out: Floats) -> None:
    """Each value less, and over, the trend: as known then (rows 0, 1) and a cycle later (2, 3)."""
    for t in range(len(y)):
        for final in range(2):
            known = t + period if final else max(t, period - 1)
            if known < len(y):
                end = max(t + final * ((period - 1) // 2), period - 1)
                mean = trailing(sums, end, period)
                then, now, span = change(sums, known, period, _TREND_CYCLES * period)
                trend = mean + (now - then) / span * (t - end + (period - 1) / 2)
                ratio = min(max(y[t], 0) / max(trend, mean / 2), period) if mean > 0 else 1.0
                out[2 * final, t], out[2 * final + 1, t] = y[t] - trend, ratio


@subroutine
def _average_cycles(work: Floats, n: int, period: int, gain: float, robust: bool) -> None:
    """Fill row 2 with a moving average across cycles: of row 0 in the newest, else of row 1."""
    spread = 0.0
    for t in range(period):
        work[2, t] = work[0, t]
    for t in range(period, n):
        before, cycle = t - period, t // period
        limit = _CLIP * spread if robust and cycle > 2 else 1e30
        old = work[3, before - period] if cycle > 1 else 0.0
        old += max(gain, 1 / cycle) * min(max(work[1, before] - old, -limit), limit)
        news = work[0, t] - old
        work[2, t] = old + max(gain, 1 / (cycle + 1)) * min(max(news, -limit), limit)
        work[3, before] = old
        spread += (abs(news) - spread) / min(before + 1, 2 * period + 20)


@subroutine
def _smooth_phases(profile: Floats, period: int, reach: int, out: Singles) -> None:
    """A triangular mean. Phases that lie ahead are taken from the cycle before."""
    for t in range(len(out)):
        total, last = (reach + 1) * profile[t], max(t, period - 1)
        for d in range(1, reach + 1):
            pair = profile[t - d + period * (t < d)] + profile[t + d - period * (t + d > last)]
            total += (reach + 1 - d) * pair
        out[t] = total / (reach + 1) ** 2


@subroutine
def _cycle_medians(y: Floats, period: int, work: Floats, out: Singles) -> None:
    for t in range(len(y)):
        count = min(t // period + 1, _MEDIAN_CYCLES)
        for k in range(count):
            work[k] = y[t - k * period]
        sort(work, count)
        out[t] = (work[(count - 1) // 2] + work[count // 2]) / 2


@subroutine
def sort(values: Floats, count: int) -> None:
    """Sort the first few values in place. Numba's own sort takes seconds to compile."""
    for i in range(1, count):
        value, j = values[i], i
        while j > 0 and values[j - 1] > value:
            values[j] = values[j - 1]
            j -= 1
        values[j] = value
