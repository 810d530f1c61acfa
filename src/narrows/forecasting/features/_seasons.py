"""Find the seasons of a collection from its pooled autocorrelation."""

import numpy as np
from scipy import fft

from narrows.data import Panel
from narrows.forecasting._arrays import Floats

_MOST_SERIES = 200
_MOST_STEPS = 20_000


def find_seasons(panel: Panel) -> tuple[int, ...]:
    """Up to two season lengths, the main one first.

    A cycle that the calendar suggests needs little evidence. Any other must stand well clear of
    what random walks show by chance. Where none does, the calendar's first is taken on trust if
    the series are longer than it, but too short to test it.
    """
    natural = panel.step.seasons()
    acf, pairs = _autocorrelation(panel)
    strength = _strength(acf)
    # The standard error of a strength is about sqrt(quarter of the lag / pairs of values).
    evidence = strength * np.sqrt(pairs / np.maximum(np.arange(len(acf)) // 4, 1))
    for i, season in enumerate(natural):
        if season < len(acf) and strength[season] > 0.03 and evidence[season] > 2:
            return tuple(n for n in natural[i:] if n == season or n < panel.lengths.max())
    lags = np.arange(2, len(acf) - 1)
    peaks = lags[(acf[lags] > acf[lags - 1]) & (acf[lags] >= acf[lags + 1]) & (acf[lags] > 0)]
    peaks = peaks[(strength[peaks] > (0.75 if natural else 0.1)) & (evidence[peaks] > 4)]
    if not len(peaks):
        return tuple(season for season in natural[:1] if len(acf) <= season < panel.lengths.max())
    first = peaks[strength[peaks] >= 0.6 * strength[peaks].max()][0]
    near = peaks[(peaks >= first) & (peaks <= 1.25 * first)]
    season = int(near[acf[near].argmax()])
    # A length that is a step out misses by more with every cycle.
    cycles = np.arange(1, min((len(acf) - 1) // (season + 1), 4) + 1)
    if season > 4 and len(cycles) > 1:
        season = max(season - 1, season, season + 1, key=lambda n: acf[n * cycles].sum())
    longer = _longer(acf, pairs, season)
    # A short cycle inside a somewhat longer one is only its harmonic.
    if longer and longer[0] <= max(24, 3 * season):
        season = longer[0]
        longer = _longer(acf, pairs, longer[0])
    return (season, *longer)


def _autocorrelation(panel: Panel) -> tuple[Floats, Floats]:
    """The mean autocorrelation of detrended series, and the pairs of values behind each lag.

    It is taken from squared differences, which leaves it free of edge effects under a bent trend.
    """
    longest = int(min(panel.lengths[:_MOST_SERIES].max(), _MOST_STEPS))
    size = fft.next_fast_len(2 * longest + 2, real=True)
    power = np.zeros((2, size // 2 + 1))  # the spectra of squared differences, and of pairs
    for i in range(min(len(panel), _MOST_SERIES)):
        y = panel.values[panel.offsets[i] : panel.offsets[i + 1], 0][-_MOST_STEPS:]
        times = np.flatnonzero(~np.isnan(y))
        if len(times) < 8 or not (spread := np.ptp(y[times])):
            continue
        rest = (y[times] - y[times[0]]) / spread
        rest -= np.polyval(np.polyfit(times, rest, 1), times)
        if rest.std() > 1e-9:
            rows = np.zeros((3, len(y)))
            rows[:, times] = np.clip(rest / rest.std(), -4, 4) ** np.arange(3)[:, None]
            ones, values, squares = fft.rfft(rows, size)
            power += [(ones * squares.conj()).real - np.abs(values) ** 2, np.abs(ones) ** 2]
    sums, pairs = fft.irfft(power, size)[:, : longest * 5 // 8 + 1]
    pairs = np.maximum(np.rint(pairs), 1)
    return 1 - sums / pairs, pairs


def _strength(acf: Floats) -> Floats:
    """For each lag m, the correlation of changes over m/4 steps with those m steps earlier.

    It is 1 for an exact cycle of length m, and 0 for noise, a trend or a random walk.
    """
    lags = np.arange(len(acf))
    span = np.minimum(np.maximum(lags // 4, 1), len(acf) - 1)
    before = acf[np.abs(lags - span)]
    after = np.where(lags + span < len(acf), acf[np.minimum(lags + span, len(acf) - 1)], before)
    return np.minimum((2 * acf - before - after) / np.maximum(2 * (1 - acf[span]), 1e-6), 1)


def _longer(acf: Floats, pairs: Floats, season: int) -> tuple[int, ...]:
    """The multiple of `season` that stands out among its neighbours, if one does."""
    cycles = acf[season::season][:13]
    rises = cycles[1:-1] - np.maximum(cycles[:-2], cycles[2:])
    chance = 0.05 + 4 / np.sqrt(pairs[season::season][1 : len(rises) + 1])
    rises[rises < chance * (1 - cycles[: len(rises)]) + 1e-6] = 0
    if len(rises) < 2 or not rises.any():
        return ()
    return (season * (int(np.argmax(rises >= 0.8 * rises.max())) + 2),)
