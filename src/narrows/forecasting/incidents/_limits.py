"""How far a series may depart from its level, judged by how far it does elsewhere.

The series is cut into parts, and each gives its largest departure upward and downward. An alarm
needs a departure that is far above nearly all of those peaks, or clearly above all earlier ones.
So daily spikes excuse a spike, and a random walk a drift, but a fault that comes twice is found
twice. The constants were chosen on `benchmarks/forecast_incidents.py`.
"""

import numpy as np
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.incidents._noise import Levels
from narrows.forecasting.incidents._windows import deviation, quantile

# The parts are between so few and so many, and each has at least this many windows.
_FEWEST_PARTS = 4
_MOST_PARTS = 32
_LEAST_PART = 3
# A high peak is one of this rank, or with few parts, the one that a third of them reach.
_RANK = 6
# Peaks that are this many times all others are faults, and no high peaks,
_APART = 2.5
# if they are no more than these shares of the parts, and of the season's cycles.
_FAULTS_A_PART = 3 / 8
_FAULTS_A_CYCLE = 1 / 3
# A departure is an alarm at this many times a high peak,
_OVER_HIGH = 1.7
# times the ratio of that peak to the median one, which counts as no more than this.
_HEAVIEST = 3
# It is also one at this many times the highest earlier peak,
_OVER_EARLIER = 1.15
# if there are this many earlier parts, or this many earlier single values.
_LEAST_EARLIER = 4
_ENOUGH_EARLIER = 500
# Either way, it must be rarer under the series' own tail than one in this many windows,
_RARE = 15_000
# or be this many times both the median peak and a high one,
_FAR_OVER_MEDIAN = 4.5
_FAR_OVER_HIGH = 2.0
# or this many times the highest of enough earlier values.
_FAR_OVER_EARLIER = 1.7
# A tail parts from the normal one at the departure that comes once in this many windows.
_COMMON = 15
# The ratio of the two is extrapolated to no higher power than this.
_STEEPEST = 3
# Peaks reach this many times as far above the median one as a high one is.
_REACH = 3
# They are bounded if that is under this share of a high peak of normal departures.
_BOUNDED = 0.8
# Every alarm is this many standard deviations of the departures,
_DEVIATIONS = 5.0
# which are at most this many times those of the first half, if that has so many separate windows,
_LATER_SPREAD = 3.0
_LEAST_HALF = 12
# and more in a short series: twice as many if it has only this many windows that do not overlap.
_FEW_WINDOWS = 10
# A season from few cycles hides noise, which adds this share over the square of their count.
_FEW_CYCLES = 3.0
# However long it lasts, it is this many standard deviations of one value.
_FAINTEST = 2.0


def limits(
    departures: Floats, is_closed: Mask, duration: int, levels: Levels, caution: float
) -> Floats:
    """The limits (2, series, windows) of upward and of downward `departures` (series, windows).

    `caution` multiplies the margins over other peaks. Windows in closed hours show no spread.
    """
    count = departures.shape[1]
    parts = int(np.clip(count // max(2 * duration, _LEAST_PART), _FEWEST_PARTS, _MOST_PARTS))
    edges = np.arange(parts) * count // parts
    signed = np.stack([departures, -departures])
    peaks = np.maximum.reduceat(signed, edges, axis=2)
    least = levels.least / np.sqrt(duration)
    sigma = np.fmax(_spread(np.where(is_closed, np.nan, departures), duration), least)
    ranked = np.maximum(np.sort(_once_each(peaks, signed, edges), axis=2), sigma)
    rank = np.clip(parts // 3, 2, _RANK)
    high = np.minimum(ranked[..., [-rank]], _under_faults(ranked, levels.cycles))
    median = np.minimum(ranked[..., [parts // 2]], high)
    record = _records(peaks, edges >= _ENOUGH_EARLIER * np.sqrt(duration))

    period = count / duration / rank
    # A part that lies wholly on one side of its baseline has no peak on the other.
    either_way = np.sort(peaks.max(axis=0), axis=1)
    middle = either_way[:, [parts // 2]]
    reach = middle + _REACH * (either_way[:, [-rank]] - middle)
    bounded = np.maximum(_bounded_spread(reach, sigma, period), least)
    spread = np.minimum(sigma * levels.unexplained, bounded)

    over_high = _OVER_HIGH * high * np.minimum(high / median, _HEAVIEST)
    limit = caution * np.minimum(over_high, _OVER_EARLIER * record)
    rare = spread * _rare_score(high / sigma, period)
    far = np.where(edges >= _ENOUGH_EARLIER, caution * _FAR_OVER_EARLIER * record, np.inf)
    over_median = _FAR_OVER_MEDIAN * np.clip(middle, sigma, high)
    far = np.minimum(far, np.maximum(over_median, _FAR_OVER_HIGH * high))
    limit = np.maximum(limit, np.minimum(rare, far))
    doubt = _FEW_WINDOWS * duration / count + _FEW_CYCLES / max(levels.cycles, 2) ** 2
    floor = _DEVIATIONS * spread * (1 + doubt)
    limit = np.maximum(limit, np.maximum(floor, _FAINTEST * levels.noise))
    return limit.repeat(np.diff(edges, append=count), axis=2)


def _spread(departures: Floats, duration: int) -> Floats:
    """Their standard deviation, which a late fault cannot raise far above the first half's."""
    half = departures.shape[1] // 2
    early = deviation(departures[:, :half]) if half >= _LEAST_HALF * duration else np.inf
    return np.fmin(deviation(departures), _LATER_SPREAD * early)


def _bounded_spread(reach: Floats, sigma: Floats, period: float) -> Floats:
    """`sigma`, or less where the peaks' `reach` shows a tail that is far shorter than the normal's.

    A pump that is on or off has a wide spread, and yet never goes beyond its two levels.
    """
    ratios = reach / sigma / (_BOUNDED * _normal_score(period))
    return np.clip(sigma * ratios**_STEEPEST, _OVER_HIGH * reach / _DEVIATIONS, sigma)


def _normal_score(period: float) -> float:
    """The standard score that comes once in `period` normal values, and at least 1."""
    return max(-ndtri(1 / max(period, 2)), 1)


def _under_faults(ranked: Floats, cycles: float) -> Floats:
    """The highest peak under a few that stand apart, or infinity. `ranked` peaks are in order."""
    most = max(int(min(ranked.shape[2] * _FAULTS_A_PART, cycles * _FAULTS_A_CYCLE)), 1)
    under = ranked[..., -most - 1 : -1]
    return np.where(ranked[..., -most:] > _APART * under, under, np.inf).min(axis=2, keepdims=True)


def _records(peaks: Floats, has_long_past: Mask) -> Floats:
    """The highest peak before each part, or infinity where too little came before."""
    records = np.roll(np.maximum.accumulate(peaks, axis=2), 1, axis=2)
    has_past = has_long_past | (np.arange(peaks.shape[2]) >= _LEAST_EARLIER)
    return np.where(has_past, records, np.inf)


def _rare_score(scores: Floats, period: float) -> Floats:
    """The standard score that comes once in `_RARE` windows, if `scores` come once in `period`.

    In Student's and the lognormal's tails, the ratio of a quantile to the normal one grows about
    as a power of its period.
    """
    ratios = np.maximum(scores / _normal_score(period), 1)
    power = np.log(_RARE / _COMMON) / np.log(max(period / _COMMON, 2))
    return -ndtri(1 / _RARE) * ratios ** min(power, _STEEPEST)


def _once_each(peaks: Floats, signed: Floats, edges: Ints) -> Floats:
    """The peaks, in which an excursion that spans several parts counts only in its highest."""
    at_edges = np.minimum(signed[..., edges[1:]], signed[..., edges[1:] - 1])
    joined = at_edges > np.minimum(peaks[..., 1:], peaks[..., :-1]) / 2
    rises = peaks[..., 1:] > peaks[..., :-1]
    is_flank = np.zeros(peaks.shape, bool)
    is_flank[..., 1:] = joined & ~rises
    is_flank[..., :-1] |= joined & rises
    return np.where(is_flank, np.minimum(peaks, quantile(peaks, 0.5)), peaks)
