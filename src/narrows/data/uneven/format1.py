"""Folding as maps from format 1 files were fitted with it, so that they give the answers they gave.

Nothing else uses this. Each series is folded on its highest peak, whatever its bands and errors.
"""

import numpy as np
import pandas as pd

from narrows.data.uneven._harmonics import Floats
from narrows.data.uneven._periodogram import lomb_scargle
from narrows.progress import track
from narrows.ragged import Ints, offsets_of

TRAITS = ["fold_period", "fold_power", "fold_amplitude", "fold_asymmetry"]
_FEWEST = 16
_BINS = 64
_REPEATS = 4
_HIGHEST_PER_DAY = 24
_PER_PEAK = 4
_MOST_FREQUENCIES = 2**20


def fold(times: Floats, values: Floats, offsets: Ints) -> tuple[Floats, Ints, pd.DataFrame]:
    """Fold each series on its Lomb–Scargle period, as the first channel shows it.

    Parameters
    ----------
    times : (rows,)
        In days, rising within each series.
    values : (rows, channels)

    Returns
    -------
    values, offsets
        The median value by phase over two periods, so that a binary's two eclipses stay apart,
        starting at its maximum and repeated. A series too short to fold keeps its few values.
    traits
        What the folded shape no longer shows, a row per series, with the columns `TRAITS`.
    """
    curves = []
    traits = np.full((len(offsets) - 1, len(TRAITS)), np.nan)
    for series in track(range(len(traits)), "Folding"):
        rows = slice(*offsets[series : series + 2])
        seen = ~np.isnan(values[rows, 0])
        t = times[rows][seen]
        y = values[rows][seen]
        if len(np.unique(t)) < _FEWEST:
            curves.append(y[: _FEWEST - 1] if len(y) else values[rows][:1])
        elif np.ptp(y[:, 0]) == 0:
            curves.append(y[:, :1] * np.ones_like(y))
        else:
            period, power = _period(t - t[0], y[:, 0])
            curves.append(np.tile(_profile((t - t[0]) / (2 * period) % 1, y), (_REPEATS, 1)))
            traits[series] = period, power, *_extent(y[:, 0])
    lengths = np.array([len(curve) for curve in curves])
    return np.concatenate(curves), offsets_of(lengths), pd.DataFrame(traits, columns=TRAITS)


def trait_coordinates(traits: pd.DataFrame) -> Floats:
    """The columns `TRAITS` on fixed scales, on which shapes lie about 1 apart."""
    period, power, amplitude, asymmetry = traits[TRAITS].to_numpy(np.float64).T
    centred = [np.log(period / 10), power - 0.5, np.log(amplitude / 0.05), asymmetry]
    return np.column_stack(centred) * [1.4, 3.4, 1.2, 5.0]


def _period(t: Floats, y: Floats) -> tuple[float, float]:
    """The period of the highest peak, and the share of the variance that its sinusoid explains."""
    low, high = np.quantile(y, [0.005, 0.995])
    y = np.clip(y, low, high) if low < high else y
    y = (y - y.mean()) / np.ptp(y)
    interval = np.median(np.diff(np.unique(t)))
    # Even times cannot tell a frequency from its mirror image; uneven ones reach far higher.
    even = np.abs(np.exp(2j * np.pi * np.diff(t) / interval).mean()) > 0.995
    highest = 0.5 / interval if even else max(0.5 / interval, _HIGHEST_PER_DAY)
    spacing = 1 / (_PER_PEAK * t[-1])
    count = int(np.clip(highest / spacing - _PER_PEAK, 2, _MOST_FREQUENCIES))
    grid = spacing * np.arange(_PER_PEAK, _PER_PEAK + count)

    def power_at(frequencies: Floats) -> Floats:
        bounds = {"fmin": frequencies[0], "fmax": frequencies[-1], "Nf": len(frequencies)}
        return lomb_scargle(t, y, **bounds, finufft_kwargs={"eps": 1e-4})

    # Nightly visits echo every slow change at whole cycles per day, about as strongly.
    echo = (np.abs(grid - grid.round()) < 0.05) & (grid > 0.5) & ~even
    peak = grid[np.argmax(power_at(grid) * np.where(echo, 0.8, 1))]
    fine = peak + spacing * np.linspace(-1, 1, 41)
    power = power_at(fine)
    return 1 / fine[power.argmax()], min(power.max(), 1.0)


def _profile(phases: Floats, y: Floats) -> Floats:
    """The median of each channel in even bins of phase, with straight lines across empty ones."""
    medians = pd.DataFrame(y).groupby((phases * _BINS).astype(np.int64)).median()
    profile = np.full((_BINS, y.shape[1]), np.nan)
    for channel, column in medians.items():
        if len(known := column.dropna()):
            profile[:, channel] = np.interp(range(_BINS), known.index, known, period=_BINS)
    return np.roll(profile, -profile[:, 0].argmax(), axis=0)


def _extent(y: Floats) -> tuple[float, float]:
    """The central range as a share of the level, and how far the median lies from its middle."""
    low, middle, high = np.quantile(y, [0.05, 0.5, 0.95])
    low, high = (low, high) if low < high else (y.min(), y.max())
    return (high - low) / (high - low + abs(middle)), (middle - low) / (high - low) - 0.5
