"""Familiar statistics, by which the page says how selected series differ from the rest."""

import numpy as np
from scipy.fft import irfft, rfft

from narrows.data import offsets_of, owners, spans

#: A spectrum is summed over cycles of 2 to 4 steps, 4 to 8, and so on, and then all slower ones.
PERIODS = (2, 4, 8, 16, 32, 64, 128)
#: The columns that come before those of the spectrum.
MEASURES = ("spikiness", "smoothness", "rhythm")
_SEGMENT = 256


def summary_statistics(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Describe each series, whatever its level and scale.

    Parameters
    ----------
    values : (rows, channels) array, with NaN where missing. Channels are averaged.
    offsets : (series + 1,) array

    Returns
    -------
    (series, 10) array
        The kurtosis, the autocorrelation at lag 1, the rhythm (see `_rhythm`), and the share of the
        variance in each band of `PERIODS`. NaN for a series that never varies.
    """
    owner = owners(offsets)
    with np.errstate(invalid="ignore", divide="ignore"):
        each = np.stack([_channel(channel, owner, offsets) for channel in values.T])
        return np.nansum(each, axis=0) / np.isfinite(each).sum(axis=0)


def _channel(values: np.ndarray, owner: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    def mean(terms: np.ndarray) -> np.ndarray:
        filled = np.diff(offsets) > 0
        seen, starts = ~np.isnan(terms), offsets[:-1][filled]
        means = np.full(len(filled), np.nan)
        means[filled] = np.add.reduceat(np.where(seen, terms, 0), starts) / np.add.reduceat(
            seen, starts, dtype=np.int64
        )
        return means

    centred = values - mean(values)[owner]
    centred -= mean(centred)[owner]  # Rounding in the mean must not make a constant vary.
    z = centred / np.sqrt(mean(centred * centred))[owner]
    kurtosis = mean(np.square(z * z))
    products = np.full_like(z, np.nan)
    np.multiply(z[1:], z[:-1], out=products[1:], where=owner[1:] == owner[:-1])
    power = _spectrum(z, offsets)
    edges = [0, *(_SEGMENT // period + 1 for period in PERIODS[:0:-1])]
    rhythm = _rhythm(power)
    power[:, [0, -1]] /= 2  # Every other frequency also stands for its negative.
    bands = np.add.reduceat(power, edges, axis=1)[:, ::-1] / power.sum(axis=1, keepdims=True)
    found = np.c_[kurtosis, mean(products).clip(-1, 1), rhythm, bands]
    return np.where(np.isnan(kurtosis)[:, None], np.nan, found)


def _rhythm(power: np.ndarray) -> np.ndarray:
    """Half the furthest that the autocorrelation climbs back after a fall, at any lag.

    It is near 1 for a steady cycle of any short period, and near 0 for noise and for drift.
    """
    covariance = irfft(power)[:, : _SEGMENT // 2]
    rebound = covariance - np.minimum.accumulate(covariance, axis=1)
    return rebound.max(axis=1) / covariance[:, 0] / 2


def _spectrum(z: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Welch's spectrum of each series. A gap is bridged, since zeros would add fast cycles."""
    lengths, seen = np.diff(offsets), ~np.isnan(z)
    if seen.any() and not seen.all():
        z = np.interp(np.arange(len(z)), np.flatnonzero(seen), z[seen])
    widths, counts = np.minimum(lengths, _SEGMENT), -(-lengths // _SEGMENT)
    owner, number = owners(offsets_of(counts)), spans(0 * counts, counts)
    starts = offsets[owner] + np.minimum(number * _SEGMENT, (lengths - widths)[owner])
    step = np.arange(_SEGMENT)
    sizes, size = np.unique(widths[owner, None], return_inverse=True)
    tapers = np.sin(np.pi * (step + 0.5) / sizes[:, None]) ** 2 * (step < sizes[:, None])
    power = np.abs(rfft(z.take(starts[:, None] + step, mode="clip") * tapers[size.ravel()])) ** 2
    total = np.zeros((len(lengths), power.shape[1]))
    total[counts > 0] = np.add.reduceat(power, offsets_of(counts)[:-1][counts > 0])
    return total
