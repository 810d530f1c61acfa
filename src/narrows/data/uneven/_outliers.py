"""Three defences against bad points, each for one stage of the search for a period."""

import numpy as np
import scipy
from scipy.special import ndtri

from narrows.data.uneven._harmonics import Curve, Floats

#: Values are clipped at this many robust standard deviations.
CLIP = 3.0
# A bad point lies this many robust deviations from the median of its neighbours.
_OUTLIER = 5.0
# That median is of this many points.
_NEIGHBORS = 5


def robust_deviation(y: Floats) -> float:
    """The standard deviation that the median absolute deviation implies, unless that is zero."""
    return float(1.4826 * np.median(np.abs(y - np.median(y))) or y.std())


def clipped(curve: Curve) -> Curve:
    """The curve with its extremes drawn in, where eclipses still stand out."""
    spreads = _spreads(curve)
    bound = CLIP * robust_deviation(curve.y / spreads) * spreads
    return curve._replace(y=np.clip(curve.y, -bound, bound))


def ranked(curve: Curve) -> Curve:
    """The values as normal scores, in which bad points weigh no more than chance extremes."""
    spreads = _spreads(curve)
    _, which, ties = np.unique(curve.y / spreads, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - ties / 2)[which]
    return curve._replace(y=spreads * ndtri(ranks / len(ranks)))


def cleaned(curve: Curve, frequency: float) -> Curve:
    """The curve with next to no weight on bad points.

    Unlike eclipses and flares, those have no company: in phase over two periods, or in time if the
    frequency is 0.
    """
    order = np.argsort(curve.t * frequency / 2 % 1, kind="stable")
    errors = np.sqrt(curve.variance)
    near = np.empty(len(order))
    near[order] = scipy.ndimage.median_filter(
        curve.y[order], _NEIGHBORS, mode="wrap" if frequency else "mirror"
    )
    steps = np.diff(curve.y[order]) / errors[order][1:]
    apart = (curve.y - near) / errors / (robust_deviation(steps) or 1.0)
    return curve._replace(variance=curve.variance * np.where(abs(apart) > _OUTLIER, apart**2, 1))


def _spreads(curve: Curve) -> Floats:
    """How far each value is expected to lie from 0, given its error and the star's variability."""
    scatter = robust_deviation(curve.y[curve.informative]) ** 2
    return np.sqrt(max(scatter - curve.typical, 0) + curve.variance)
