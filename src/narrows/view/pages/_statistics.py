"""Familiar statistics, by which the page says how selected series differ from the rest."""

import numpy as np
from scipy.fft import rfft

from narrows.data import offsets_of, owners, spans

#: A spectrum is summed over cycles of 2 to 4 steps, 4 to 8, and so on, and then all slower ones.
PERIODS = (2, 4, 8, 16, 32, 64, 128)
LAGS = (1, 10)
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
        The kurtosis, the autocorrelation at each of `LAGS`, and the share of the variance in each
        band of `PERIODS`. NaN for a series that never varies.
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

    def lagged(lag: int) -> np.ndarray:
        products = np.full_like(z, np.nan)
        np.multiply(z[lag:], z[:-lag], out=products[lag:], where=owner[lag:] == owner[:-lag])
        return mean(products).clip(-1, 1)

    centred = values - mean(values)[owner]
    centred -= mean(centred)[owner]  # Rounding in the mean must not make a constant vary.
    z = centred / np.sqrt(mean(centred * centred))[owner]
    kurtosis = mean(np.square(z * z))
    bands = np.where(np.isnan(kurtosis)[:, None], np.nan, _bands(z, offsets))
    return np.c_[kurtosis, *map(lagged, LAGS), bands]


def _bands(z: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Welch's spectrum as shares by band. A gap is bridged, since zeros would add fast cycles."""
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
    power[:, [0, -1]] /= 2  # Every other frequency also stands for its negative.
    edges = [0, *(_SEGMENT // period + 1 for period in PERIODS[:0:-1])]
    bands = np.zeros((len(lengths), len(PERIODS)))
    np.add.at(bands, owner, np.add.reduceat(power, edges, axis=1)[:, ::-1])
    return bands / bands.sum(axis=1, keepdims=True)
