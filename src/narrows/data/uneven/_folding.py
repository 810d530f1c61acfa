"""Light curves as even series that the reservoir can read, and the traits that those leave out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.compute import in_threads
from narrows.data.uneven._bands import band_errors, on_one_scale
from narrows.data.uneven._harmonics import Curve, Floats
from narrows.data.uneven._light_curves import LightCurves
from narrows.data.uneven._outliers import cleaned, robust_deviation
from narrows.data.uneven._period import SIGNIFICANT, Period, given_period
from narrows.data.uneven._second_opinions import best_period
from narrows.data.uneven._traits import TRAITS, describe, strongest_harmonic
from narrows.ragged import Ints, offsets_of

#: A curve with fewer distinct times is not searched for a period.
FEWEST_TIMES = 16
# The bins of phase in a folded profile.
_BINS = 64
# The profile is repeated this many times, so that the reservoir settles on it.
_REPEATS = 4
# A curve with no period is read in order of time, averaged down to at most this many steps.
_MOST_STEPS = 1_024
# Fluxes become magnitudes that stay finite at zero, turning linear within so many errors of it.
_SOFTENING = 2.0


class _Folded(NamedTuple):
    series: Floats
    traits: dict[str, float]
    levels: Floats


def fold(
    curves: LightCurves, channels: Floats, periods: Floats, n_jobs: int | None = None
) -> tuple[Floats, Ints, LightCurves]:
    """Find each object's period, and fold it if that is significant or given.

    Parameters
    ----------
    channels : (rows, channels)
        Further values, which are folded along with the brightness.
    periods : (objects,)
        In days; NaN where it is to be sought.

    Returns
    -------
    values, offsets
        For an object with a period, the median of all its bands by phase over two cycles, starting
        at its faintest and repeated. For another, its values in order of time.
    curves
        With their `traits` and `levels`.
    """
    found = list(
        in_threads(
            lambda at: _fold_one(curves, at, channels, periods[at]),
            range(len(curves)),
            n_jobs,
            "Folding",
        )
    )
    series, traits, levels = zip(*found, strict=True)
    table = pd.DataFrame(traits, columns=TRAITS, dtype=float)
    curves = replace(
        curves, traits=table, levels=pd.DataFrame(np.array(levels), None, curves.bands)
    )
    return np.concatenate(series), offsets_of(np.array(list(map(len, series)))), curves


def _fold_one(curves: LightCurves, at: int, channels: Floats, given: float) -> _Folded:
    rows = curves.observed(at)
    levels = np.full(len(curves.bands), np.nan)
    t = curves.days[rows]
    y = curves.values[rows]
    others = channels[rows]
    present, band = np.unique(curves.band[rows], return_inverse=True)
    # A band's first observation tells only its level.
    if min(len(np.unique(t)), len(t) - len(present) + 1) < FEWEST_TIMES:
        few = np.c_[y, others][: FEWEST_TIMES - 1]
        return _Folded(few if len(few) else np.full((1, few.shape[1]), np.nan), {}, levels)
    if not any(np.ptp(y[band == b]) for b in range(len(present))):
        return _Folded(np.zeros((len(y), 1 + others.shape[1])), {}, levels)
    # In any units, no square of a value overflows; and as in magnitudes, larger is fainter.
    unit = np.abs(y).max() * (1 if curves.magnitudes else -1)
    errors = band_errors(curves.errors[rows] / abs(unit), band)
    curve, centres, amplitudes = on_one_scale(t, y / unit, errors, band)
    period = best_period(curve) if np.isnan(given) else given_period(curve, given)
    if period.significance < SIGNIFICANT and np.isnan(given):
        period = period.without_shape(curve)
    good = cleaned(curve, period.frequency).variance == curve.variance
    good &= curve.informative
    curve = curve._replace(y=curve.y - period.offsets[band])
    kept = Curve(*(column[good] for column in curve))
    # Each band's faintest, mean and brightest, as far as the bands together show them.
    faintest, brightest = np.quantile(kept.y, [0.95, 0.05])
    extent = centres + amplitudes * (period.offsets + np.array([faintest, 0, brightest])[:, None])
    if not curves.magnitudes:
        noise = np.median(errors) or robust_deviation(np.diff(y / unit)) / np.sqrt(2)
        extent = 2.5 / np.log(10) * np.arcsinh(extent / (_SOFTENING * noise))
    else:
        extent *= unit
    band_faintest, levels[present], band_brightest = extent
    amplitude = np.average(band_faintest - band_brightest, weights=np.bincount(band))
    traits = describe(kept, period._replace(residuals=period.residuals[good]), amplitude)
    traits["epoch"] = t[0] + _epoch(period)
    if period.frequency:
        return _Folded(_profile(kept.t, np.c_[kept.y, others[good]], period), traits, levels)
    steps = np.linspace(0, min(len(t), _MOST_STEPS), len(t), endpoint=False)
    mended = np.where(good, curve.y, np.interp(curve.t, kept.t, kept.y))
    return _Folded(_medians(steps, np.c_[mended, others]).to_numpy(), traits, levels)


def _epoch(period: Period) -> float:
    """The first time at which the fitted shape is faintest."""
    if not period.frequency:
        return np.nan
    shape = np.fft.irfft(np.r_[0, period.harmonics], 8 * _BINS)
    return shape.argmax() / len(shape) / period.frequency


def _profile(t: Floats, y: Floats, period: Period) -> Floats:
    # A binary shows two eclipses, whether or not they differ enough to give its orbit.
    cycles = period.frequency * min(strongest_harmonic(period), 2) / 2
    profile = np.full((_BINS, y.shape[1]), np.nan)
    for channel, column in _medians(t * cycles % 1 * _BINS, y).items():
        if len(known := column.dropna()):
            profile[:, channel] = np.interp(range(_BINS), known.index, known, period=_BINS)
    return np.tile(np.roll(profile, -profile[:, 0].argmax(), axis=0), (_REPEATS, 1))


def _medians(places: Floats, y: Floats) -> pd.DataFrame:
    return pd.DataFrame(y).groupby(places.astype(np.int64)).median()
