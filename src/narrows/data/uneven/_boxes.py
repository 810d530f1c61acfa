"""Narrow dips that recur, such as transits: a box search (Kovács et al. 2002), and its odds."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.data.uneven._harmonics import Curve, Floats
from narrows.data.uneven._outliers import ranked, robust_deviation
from narrows.data.uneven._period import SAME_PERIOD

# The trend is the running median over a day, or over this many points if that is more.
_TREND_POINTS = 15
# Dips are sought in running means of so many points.
_DIP_POINTS = (1, 4, 16)
# Those are clipped at this many robust deviations, and must be skewed by this many standard errors.
_CLIP = 5.0
_SKEW_ERRORS = 3.5
# A point is in a dip if its running mean is this many deviations fainter than usual.
_DIP_DEVIATIONS = 2.5
# Among this many even points, dips may add up that are too shallow to be seen singly.
_MANY_POINTS = 500
# Among uneven ones, fewer faint points than this fall into some box by chance.
_FEWEST_FAINT = 8
# Periods are sought from this many days up to half the curve's length.
_SHORTEST_DAYS = 0.4
# The narrowest box at a period of one day, in days. It grows as the cube root, as transits do.
_NARROWEST = 0.035
# Boxes are so many times the narrowest, and at most this share of the period.
_WIDTHS = np.array([1, 1.6, 2.5, 4])
_WIDEST_SHARE = 0.25
# The narrowest box is this many bins wide, and drifts by one bin between neighbouring periods.
_OVERSAMPLING = 2
# The search reads about this many values at most. For a longer one, the boxes are widened.
_MOST_WORK = 1.5e8
# This many of its peaks are refined,
_PEAKS = 4
# with these multiples of the highest,
_RELATED = np.array([1 / 3, 1 / 2, 2, 3])
# and these of a smooth shape's period.
_MULTIPLES = np.r_[1 / 2, 1:13]
# Refining tries these widths, and these drifts over the whole curve, in units of the narrowest box.
_FINE_WIDTHS = np.geomspace(0.7, 6, 9)
_FINE_DRIFTS = np.linspace(-2, 2, 17)
_FINE_OVERSAMPLING = 4
# Another period that comes within this log likelihood of the best leaves it in doubt.
_RIVAL_MARGIN = 3.0
# Beside phases and periods, the search tries about this many widths and octaves.
_OTHER_TRIALS = 10
# Odd and even dips differ, as a binary's do, if chance makes them so this seldom.
_ALTERNATION_CHANCE = 0.002


class Box(NamedTuple):
    """Dips of one `duration`, the first of which starts at `start`. All are in days.

    Attributes
    ----------
    significance
        As a `Period` has it; 0 at most if another period fits about as well.
    """

    period: float
    start: float
    duration: float
    significance: float = 0.0

    def holds(self, t: Floats) -> NDArray[np.bool_]:
        return (t - self.start) % self.period < self.duration


def detrended(curve: Curve) -> Curve:
    size = max(int(len(curve.t) / curve.t[-1]), _TREND_POINTS)
    size = min(size, len(curve.t) // 2) | 1
    return curve._replace(y=curve.y - scipy.ndimage.median_filter(curve.y, size, mode="mirror"))


def dips(flat: Curve) -> NDArray[np.bool_]:
    """The points of a detrended curve that are in dips; none unless it is skewed to the faint."""
    found = np.zeros(len(flat.t), bool)
    for size in _DIP_POINTS:
        scores = _faintness(flat, size)
        if np.mean(scores**3) > _SKEW_ERRORS * np.sqrt(15 * size / len(scores)):
            found |= scores > _DIP_DEVIATIONS
    return found


def may_recur(flat: Curve) -> bool:
    """Whether there could be enough dips to show a period, and so to be worth a search."""
    if _is_dense(flat.t):
        return len(flat.t) >= _MANY_POINTS or bool(dips(flat).any())
    return bool(dips(flat).any() and np.sum(_faintness(flat, 1) > _DIP_DEVIATIONS) >= _FEWEST_FAINT)


def _faintness(flat: Curve, size: int) -> Floats:
    """Running means of `size` points, in robust deviations."""
    means = scipy.ndimage.uniform_filter1d(flat.y / np.sqrt(flat.variance), size)
    return np.clip((means - np.median(means)) / (robust_deviation(means) or 1), -_CLIP, _CLIP)


def best_box(flat: Curve, hint: float | None) -> Box | None:
    """The likeliest recurring dip of a detrended curve, if it is long enough to hold any.

    The multiples of a period that is given as a `hint` are tried too.
    """
    # Slow to import, and needed only for curves that may have dips.
    from astropy.timeseries import BoxLeastSquares

    # In ranks, a few bad points count for no more than as many points of a dip.
    scores = ranked(flat)
    errors = np.sqrt(flat.variance / flat.typical) * scores.y.std()
    search = BoxLeastSquares(flat.t, -scores.y, errors)
    periods = _peaks(search, flat.t)
    related = [*np.outer(periods[:1], _RELATED).ravel(), *(hint * _MULTIPLES if hint else [])]
    periods += [period for period in related if _SHORTEST_DAYS <= period <= flat.t[-1] / 2]
    if not periods:
        return None
    refined = [_refined(search, flat.t, period) for period in periods]
    power, box = max(refined)
    odds = _log_odds(flat, box)
    in_doubt = any(
        other > power - _RIVAL_MARGIN and not _on_one_peak(rival.period, box.period, flat.t)
        for other, rival in refined
    )
    return box._replace(significance=min(odds, 0) if in_doubt else odds)


def _peaks(search: Any, t: Floats) -> list[float]:
    """The periods of the highest few peaks of a coarse search, best first."""
    results = [
        search.power(periods, widths, oversample=_OVERSAMPLING) for periods, widths in _octaves(t)
    ]
    power = np.hstack([[], *(result.power for result in results)])
    periods = np.hstack([[], *(result.period for result in results)])[np.argsort(-power)]
    peaks: list[float] = []
    while len(periods) and len(peaks) < _PEAKS:
        peaks.append(periods[0])
        periods = periods[~_on_one_peak(periods, periods[0], t)]
    return peaks


def _refined(search: Any, t: Floats, period: float) -> tuple[float, Box]:
    """The best box near a period, after its log likelihood."""
    narrowest = _narrowest(period, t)
    widths = _FINE_WIDTHS * narrowest
    widths = np.unique(np.minimum(widths, _WIDEST_SHARE * period))
    periods = period * (1 + _FINE_DRIFTS * widths[0] / t[-1])
    result = search.power(periods, widths, oversample=_FINE_OVERSAMPLING)
    best = result.power.argmax()
    duration = result.duration[best]
    start = result.transit_time[best] - duration / 2
    return result.power[best], Box(result.period[best], start, duration)


def _on_one_peak(periods: Any, period: float, t: Floats) -> Any:
    """The peak of a period with few cycles is as wide as one dip's drift over the curve."""
    drift = _WIDTHS[-1] * _narrowest(period, t) / t[-1]
    return np.abs(periods / period - 1) < max(SAME_PERIOD, drift)


def _narrowest(periods: Any, t: Floats) -> Any:
    return np.maximum(_NARROWEST * np.cbrt(periods), np.median(np.diff(t)) if _is_dense(t) else 0)


def _octaves(t: Floats) -> list[tuple[Floats, Floats]]:
    """The periods of each octave, and the widths of box to try at them."""
    span = t[-1]
    if span / 2 <= _SHORTEST_DAYS:
        return []
    edges = np.geomspace(_SHORTEST_DAYS, span / 2, int(np.log2(span / 2 / _SHORTEST_DAYS)) + 2)
    narrowest = _narrowest(edges[:-1], t)
    counts = _OVERSAMPLING * span / narrowest * np.diff(np.log(edges))
    bins = _OVERSAMPLING * edges[1:] / narrowest
    excess = max(counts @ (len(t) + len(_WIDTHS) * bins) / _MOST_WORK, 1)
    octaves = []
    for (low, high), count, width in zip(pairwise(edges), counts, narrowest, strict=True):
        widths = _WIDTHS * width * excess
        if len(widths := widths[widths < _WIDEST_SHARE * low]):
            octaves.append((np.geomspace(low, high, int(count / excess) + 2), widths))
    return octaves


def _is_dense(t: Floats) -> bool:
    """Whether the star is watched without a break, so that no dip falls between two points."""
    gaps = np.diff(t)
    return bool(np.quantile(gaps, 0.9) < 2 * np.median(gaps))


def _log_odds(flat: Curve, box: Box) -> float:
    """The odds against chance putting so many faint moments into the box, as a power of ten.

    Each moment is as long as a dip and counts once, and by how it differs from those beside it. So
    neither a long dip, nor a bad night in every band, nor a slow change is taken for many dips.
    """
    per_cycle = round(box.period / box.duration)
    ticks = np.floor((flat.t - box.start) / box.period * per_cycle).astype(int)
    moments, which = np.unique(ticks, return_inverse=True)
    weights = np.bincount(which, 1 / flat.variance)
    means = np.bincount(which, flat.y / flat.variance) / weights
    around = np.pad(means, 1, mode="reflect")
    depths = (means - (around[:-2] + around[2:]) / 2) * np.sqrt(weights)
    ranks = 1 + np.flatnonzero(moments[np.argsort(-depths)] % per_cycle == 0)
    if not len(ranks):
        return 0.0
    # For each count, the chance that so many of the box's moments are among the deepest so many.
    chances = scipy.stats.hypergeom.logsf(np.arange(len(ranks)), len(depths), len(ranks), ranks)
    trials = per_cycle * flat.t[-1] / box.duration * _OTHER_TRIALS
    return float(-chances.min() - np.log(trials)) / np.log(10)


def alternates(flat: Curve, box: Box) -> bool:
    """Whether odd and even dips differ in depth."""
    inside = box.holds(flat.t)
    cycles, which = np.unique((flat.t[inside] - box.start) // box.period, return_inverse=True)
    depths = np.bincount(which, flat.y[inside]) / np.bincount(which)
    odd = depths[cycles % 2 == 1]
    even = depths[cycles % 2 == 0]
    if min(len(odd), len(even)) < 2:
        return False
    summaries = [(side.mean(), side.std(ddof=1) + 1e-9, len(side)) for side in (odd, even)]
    test = scipy.stats.ttest_ind_from_stats(*summaries[0], *summaries[1])
    return bool(test.pvalue < _ALTERNATION_CHANCE)
