"""How far a series may depart from its level, judged by how far it does elsewhere.

The series is cut into parts, and each gives its largest departure upward and downward. An alarm
needs a departure that is far above nearly all of those peaks, or clearly above all earlier ones.
So daily spikes excuse a spike, and a random walk a drift, but a fault that comes twice is found
twice. The constants were chosen on `benchmarks/forecast_incidents.py`.
"""

import numpy as np
from scipy.special import ndtri

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.incidents._noise import Levels
from narrows.forecasting.incidents._windows import deviation, quantile

# The parts are between so few and so many, and each has at least this many windows.
_FEWEST_PARTS = 4
_MOST_PARTS = 32
_LEAST_PART = 3
# A high peak is one of this rank, or with few parts, the one that a third of them reach.
_RANK = 6
# A departure is an alarm at this many times a high peak,
_OVER_HIGH = 1.8
# or at this many times the highest of the earlier parts,
_OVER_EARLIER = 1.15
# if there are this many of those, and it is this many times the median peak.
_LEAST_EARLIER = 4
_OVER_MEDIAN = 1.6
# Heavy tails raise limits, to this power of the ratio of a high peak to the median one.
_SPREAD_POWER = 1.0
# Peaks over this many times those of normal noise also show heavy tails,
_NORMAL_SLACK = 1.2
# which are extrapolated from a shorter series to this many steps, at this rate.
_RARE = 10_000
_TAIL_POWER = 0.6
# Neither ratio counts as more than this.
_HEAVIEST = 3
# Every alarm is this many standard deviations of the departures,
_DEVIATIONS = 5.0
# and more in a short series: twice as many if it has only this many windows that do not overlap.
_FEW_WINDOWS = 10
# However long it lasts, it is this many standard deviations of one value.
_FAINTEST = 2.0


def limits(departures: Floats, duration: int, levels: Levels) -> Floats:
    """The limits (2, series, windows) of upward and of downward `departures` (series, windows)."""
    count = departures.shape[1]
    parts = int(np.clip(count // max(2 * duration, _LEAST_PART), _FEWEST_PARTS, _MOST_PARTS))
    edges = np.arange(parts) * count // parts
    signed = np.stack([departures, -departures])
    peaks = np.maximum.reduceat(signed, edges, axis=2)
    sigma = np.maximum(deviation(departures), levels.least / np.sqrt(duration))
    ranked = np.maximum(np.sort(_once_each(peaks, signed, edges), axis=2), sigma)
    high = ranked[..., [-np.clip(parts // 3, 2, _RANK)]]
    median = np.minimum(ranked[..., [parts // 2]], high)

    normal = max(ndtri(0.5 ** min(parts * duration / count, 1)), 1) * sigma
    excess = (np.sqrt(median * high) / (_NORMAL_SLACK * normal)).clip(1, _HEAVIEST)
    heaviness = np.minimum(high / median, _HEAVIEST) ** _SPREAD_POWER
    heaviness *= excess ** (_TAIL_POWER * max(np.log(_RARE / count), 0))

    earlier = np.full(peaks.shape, np.inf)
    earlier[..., _LEAST_EARLIER:] = np.maximum.accumulate(peaks, 2)[..., _LEAST_EARLIER - 1 : -1]
    record = np.maximum(_OVER_EARLIER * earlier, _OVER_MEDIAN * median * heaviness)
    limit = np.minimum(_OVER_HIGH * high * heaviness, record)
    floor = _DEVIATIONS * sigma * (1 + _FEW_WINDOWS * duration / count)
    limit = np.maximum(limit, np.maximum(floor, _FAINTEST * levels.noise))
    return limit.repeat(np.diff(edges, append=count), axis=2)


def _once_each(peaks: Floats, signed: Floats, edges: Ints) -> Floats:
    """The peaks, in which an excursion that spans several parts counts only in its highest."""
    at_edges = np.minimum(signed[..., edges[1:]], signed[..., edges[1:] - 1])
    joined = at_edges > np.minimum(peaks[..., 1:], peaks[..., :-1]) / 2
    rises = peaks[..., 1:] > peaks[..., :-1]
    is_flank = np.zeros(peaks.shape, bool)
    is_flank[..., 1:] = joined & ~rises
    is_flank[..., :-1] |= joined & rises
    return np.where(is_flank, np.minimum(peaks, quantile(peaks, 0.5)), peaks)
