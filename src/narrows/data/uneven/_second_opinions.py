"""A star's period where one smooth shape for all bands does not fit: narrow dips, unlike bands."""

import numpy as np
from numpy.typing import NDArray

from narrows.data.uneven._boxes import Box, alternates, best_box, detrended, dips, may_recur
from narrows.data.uneven._harmonics import Curve
from narrows.data.uneven._outliers import clipped
from narrows.data.uneven._period import (
    SAME_PERIOD,
    SIGNIFICANT,
    Period,
    find_period,
    given_period,
    shape_evidence,
    walk_evidence,
)

# A curve, or a band, with fewer points than this is not judged by itself.
_FEWEST_POINTS = 14
# A shape stands without the dips from these odds on, which do not allow for the search.
_STANDS = 6.0
# Dips are compared with a shape after the faintest so many points are drawn in.
_BAD_POINTS = 4
# What a box's phase, width and depth cost in log evidence.
_BOX_COST = 8.0
# A star hardly varies if its errors' variance is this many times that of its signal.
_QUIET_VARIANCE = 2.0
# Bands share a shape if it leaves less than this share of their variance.
_LEFT_BY_SHARED = 0.25
# Otherwise this many of them, those with the most points, are searched alone.
_SEARCHED_BANDS = 2
# Two bands are seen together if this share of one's points are within so many days of the other's.
_SHARED_VISITS = 0.3
_VISIT_DAYS = 0.05
# A band's own period must have this much more log evidence, over all bands, than the shared one.
_BAND_MARGIN = 5.0


def best_period(curve: Curve) -> Period:
    """Search a curve whose times are days from 0, and whose bands are centred on 0."""
    return _unless_dips(curve, _unless_bands_differ(curve, find_period(curve)))


def _unless_bands_differ(curve: Curve, shared: Period) -> Period:
    """The period of one band alone, if it suits all bands better when each has its own shape."""
    sizes = np.bincount(curve.band)
    if len(sizes) == 1 or _leaves_little(curve, shared):
        return shared
    bands = [_part(curve, curve.band == band) for band in np.argsort(-sizes, kind="stable")]
    bands = list(filter(_is_searchable, bands))
    if not bands:
        return shared
    # Bands that wander, each in its own way, are a better account of noise than one shared walk.
    apart = max(sum(map(walk_evidence, bands)) - walk_evidence(curve), 0)
    shared = shared._replace(significance=shared.significance - apart / np.log(10))

    def evidence(period: Period) -> float:
        return sum(shape_evidence(clipped(band), period.frequency) for band in bands)

    own = max((_found_in(band, bands) for band in bands[:_SEARCHED_BANDS]), key=_significance)
    if not _counts(own):
        return shared
    if _are_one(own.frequency, shared.frequency):
        return shared if _counts(shared) else shared._replace(significance=own.significance)
    if _counts(shared):
        if _is_multiple(own, shared) and not _bands_agree(bands, own, shared):
            return shared
        to_beat = max(evidence(shared), shape_evidence(clipped(curve), shared.frequency))
        if evidence(own) < to_beat + _BAND_MARGIN:
            return shared
    return _at(curve, 1 / own.frequency, own.significance)._replace(ambiguous=own.ambiguous)


def _is_multiple(longer: Period, shorter: Period) -> bool:
    multiple = round(shorter.frequency / longer.frequency)
    return multiple > 1 and _are_one(multiple * longer.frequency, shorter.frequency)


def _bands_agree(bands: list[Curve], longer: Period, shorter: Period) -> bool:
    """Whether the longer period is the better one even without the band that favours it most.

    In one band, two bad points meet in phase at some multiple, and then pass for an eclipse.
    """
    gains = [
        shape_evidence(band, longer.frequency) - shape_evidence(band, shorter.frequency)
        for band in map(clipped, bands)
    ]
    return sum(gains) - max(gains) > _BAND_MARGIN


def _leaves_little(curve: Curve, shared: Period) -> bool:
    """Whether the shared shape, or else the errors, account for most of the scatter."""
    if not _counts(shared):
        return bool(curve.typical > _QUIET_VARIANCE)
    left = np.var(np.clip(shared.residuals, *np.quantile(shared.residuals, [0.02, 0.98])))
    return bool(left < _LEFT_BY_SHARED * np.var(clipped(curve).y))


def _found_in(band: Curve, bands: list[Curve]) -> Period:
    """One band's period, with the odds at that period of the bands that were seen apart added."""
    found = find_period(band._replace(t=band.t - band.t[0]))
    others = [other for other in bands if not _seen_together(band, other)]
    support = sum(given_period(other, 1 / found.frequency).significance for other in others)
    # An alias in one band is none in others that were seen at other times.
    ambiguous = found.ambiguous and support < _STANDS
    return found._replace(significance=found.significance + support, ambiguous=ambiguous)


def _seen_together(band: Curve, other: Curve) -> bool:
    """Whether they were mostly taken at the same visits, and so may share their errors."""
    after = np.searchsorted(band.t, other.t).clip(1, len(band.t) - 1)
    apart = np.minimum(np.abs(band.t[after] - other.t), np.abs(band.t[after - 1] - other.t))
    return bool(np.mean(apart < _VISIT_DAYS) > _SHARED_VISITS)


def _unless_dips(curve: Curve, smooth: Period) -> Period:
    """The period of a box, if the curve may have dips and `smooth` is a poor account of them.

    A few harmonics cannot draw a narrow dip, and fit it as well at a fraction of its period.
    """
    flat = detrended(curve)
    if _counts(smooth):
        in_dips = dips(flat)
        if not (in_dips.any() or may_recur(flat)) or _stands(_part(curve, ~in_dips), smooth):
            return smooth
    elif not may_recur(flat):
        return smooth
    box = best_box(flat, 1 / smooth.frequency if _counts(smooth) else None)
    if box is None:
        return smooth
    period = box.period * (2 if alternates(flat, box) else 1)
    if _counts(smooth):
        if _are_one(period, 1 / smooth.frequency):
            return smooth._replace(ambiguous=smooth.ambiguous and box.significance < SIGNIFICANT)
        if not _box_fits_better(flat, box, smooth):
            return smooth
    elif box.significance < SIGNIFICANT:
        return smooth
    return _at(curve, period, box.significance)


def _stands(rest: Curve, period: Period) -> bool:
    return _is_searchable(rest) and given_period(rest, 1 / period.frequency).significance > _STANDS


def _box_fits_better(flat: Curve, box: Box, smooth: Period) -> bool:
    bound = np.sort(flat.y)[-_BAD_POINTS - 1]
    flat = flat._replace(y=np.clip(flat.y, -abs(bound), bound))
    weights = 1 / flat.variance
    inside = box.holds(flat.t).astype(int)
    levels = np.bincount(inside, weights * flat.y) / np.maximum(np.bincount(inside, weights), 1e-30)
    before = weights @ (flat.y - np.average(flat.y, weights=weights)) ** 2
    after = weights @ (flat.y - levels[inside]) ** 2
    of_box = len(flat.y) / 2 * np.log((before + 1e-30) / (after + 1e-30)) - _BOX_COST
    return bool(of_box > shape_evidence(flat, smooth.frequency))


def _at(curve: Curve, period: float, significance: float) -> Period:
    return given_period(curve, period)._replace(significance=significance)


def _significance(period: Period) -> float:
    return period.significance


def _counts(period: Period) -> bool:
    return period.significance >= SIGNIFICANT


def _are_one(one: float, other: float) -> bool:
    return abs(one / other - 1) < SAME_PERIOD


def _is_searchable(curve: Curve) -> bool:
    return len(np.unique(curve.t)) >= _FEWEST_POINTS + curve.band.max() and bool(np.ptp(curve.y))


def _part(curve: Curve, kept: NDArray[np.bool_]) -> Curve:
    band = np.unique(curve.band[kept], return_inverse=True)[1]
    return Curve(curve.t[kept], curve.y[kept], curve.variance[kept], band)
