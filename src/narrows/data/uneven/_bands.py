"""An object's bands on one scale, so that they can share a shape."""

import numpy as np

from narrows.data.uneven._harmonics import FAR_WORSE, Curve, Floats
from narrows.data.uneven._outliers import CLIP, robust_deviation
from narrows.ragged import Ints

# No value is taken to be more exact than this share of its band's usual error,
_ERROR_FLOOR = 0.3
# nor than this share of its band's variability: a shared shape fits no better than that.
_SHAPE_FLOOR = 0.25
# Bands are expected to differ at least this much in the logarithm of their amplitude.
_BANDS_DIFFER = 0.2
# An error counts as at most this many amplitudes, so that its square stays finite.
_WORST_ERROR = 1e6
# However large the errors, this share of a band's scatter is taken for its amplitude.
_LEAST_SIGNAL = 0.25


def band_errors(errors: Floats, band: Ints) -> Floats:
    """The errors, with its band's usual one for any that is missing or not positive; else 0."""
    known = errors > 0
    by_band = (errors[known & (band == b)] for b in range(band.max() + 1))
    usual = [np.median(own) if len(own) else 0.0 for own in by_band]
    return np.where(known, errors, np.array(usual)[band])


def on_one_scale(t: Floats, y: Floats, errors: Floats, band: Ints) -> tuple[Curve, Floats, Floats]:
    """The curve, and the level and the amplitude that were taken out of each band."""
    levels, amplitudes, usual = np.empty((3, band.max() + 1))
    for b in range(len(levels)):
        better = (band == b) & (errors <= FAR_WORSE * np.quantile(errors[band == b], 0.25))
        own = y[better]
        levels[b] = np.median(own)
        usual[b] = np.median(errors[better])
        bound = CLIP * robust_deviation(own)
        scatter = np.clip(own - levels[b], -bound, bound).var()
        amplitudes[b] = np.sqrt(max(scatter - usual[b] ** 2, _LEAST_SIGNAL * scatter))
    amplitudes = _shrunk(amplitudes, np.bincount(band))
    scale = amplitudes[band]
    errors = np.minimum(errors, _WORST_ERROR * (scale + usual[band]))
    variance = (errors**2 + (_ERROR_FLOOR * usual[band]) ** 2) / scale**2 + _SHAPE_FLOOR**2
    return Curve(t - t[0], (y - levels[band]) / scale, variance, band), levels, amplitudes


def _shrunk(amplitudes: Floats, sizes: Ints) -> Floats:
    """Draw the amplitudes of bands with few observations toward the common one."""
    if not (varies := amplitudes > 0).any():
        return np.ones(len(sizes))
    logs = np.log(amplitudes, out=np.zeros(len(sizes)), where=varies)
    common = np.average(logs, weights=sizes * varies)
    sampling_variance = 0.5 / np.maximum(sizes - 1, 0.5)
    between = np.average((logs - common) ** 2 - sampling_variance, weights=sizes * varies)
    between = max(between, _BANDS_DIFFER**2)
    return np.exp(common + (logs - common) * varies * between / (between + sampling_variance))
