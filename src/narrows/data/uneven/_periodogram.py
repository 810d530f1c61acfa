"""Candidate frequencies, from a Lomb–Scargle periodogram and sums of its harmonics."""

from typing import NamedTuple

import numpy as np

from narrows.compute import kernel
from narrows.data.uneven._harmonics import Curve, Floats
from narrows.errors import InputError

#: Uneven times are searched up to at least this many cycles a day.
HIGHEST_PER_DAY = 24
# The frequencies tried within the width of one peak.
_PER_PEAK = 4
# The most frequencies tried, which bounds the time that a long survey takes.
_MOST_FREQUENCIES = 2**20
# Times are even if their gaps, as phases of the usual gap, agree this well.
_EVEN = 0.995
# A shape that has been seen only once is no period.
_FEWEST_CYCLES = 2
# Transforms of this many frequencies stay in cache.
_BLOCK = 2**15
# So many peaks are taken from the sums of 1, 2, 4 and 8 harmonics.
_PEAKS = (12, 6, 4, 4)


class Frequencies(NamedTuple):
    """The frequencies ``spacing * i`` for i from `first` up to `stop`."""

    spacing: float
    first: int
    stop: int

    @classmethod
    def of(cls, t: Floats) -> "Frequencies":
        """The frequencies that times in days, counted from 0, can show."""
        gaps = np.diff(np.unique(t))
        interval = np.median(gaps)
        # Even times cannot tell a frequency from its mirror image; uneven ones reach far higher.
        even = np.abs(np.exp(2j * np.pi * gaps / interval).mean()) > _EVEN
        # Exposures in quick succession, as of one visit's bands, say little of such short periods.
        usual = 0.5 / np.quantile(gaps, 0.9)
        highest = 0.5 / interval if even else max(usual, HIGHEST_PER_DAY)
        spacing = 1 / (_PER_PEAK * t[-1])
        first = _PER_PEAK * _FEWEST_CYCLES
        return cls(spacing, first, int(np.clip(highest / spacing, first + 3, _MOST_FREQUENCIES)))

    @property
    def lowest(self) -> float:
        return self.spacing * self.first

    @property
    def highest(self) -> float:
        return self.spacing * self.stop


def lomb_scargle(t: Floats, y: Floats, **options: object) -> Floats:
    """The power that nifty-ls finds, on one core."""
    try:
        import nifty_ls
    except ImportError:
        raise InputError("fold=True needs nifty-ls, from the [astro] extra.") from None
    # Left to choose, it takes a GPU where there is one, and that back end has other options.
    with np.errstate(all="ignore"):
        power = nifty_ls.lombscargle(t, y, backend="finufft", nthreads=1, **options).power
    return np.where(power < 1.01, power, 0)  # More is a degenerate fit.


def candidates(curve: Curve, grid: Frequencies) -> Floats:
    """The frequencies of the highest peaks.

    A narrow eclipse spreads its power thinly over many harmonics, and shows only in their sum.
    """
    power = np.zeros(grid.stop, np.float32)
    errors = np.sqrt(curve.variance)
    options = {"eps": 1e-2, "upsampfac": 1.25}
    for start in range(grid.first, grid.stop, _BLOCK):
        count = max(min(_BLOCK, grid.stop - start), 2)
        bounds = {"fmin": start * grid.spacing, "fmax": (start + count - 1) * grid.spacing}
        power[start : start + count] = lomb_scargle(
            curve.t, curve.y, dy=errors, Nf=count, fit_mean=False, finufft_kwargs=options, **bounds
        )[: grid.stop - start]
    total = power.copy()
    found = []
    for level, count in enumerate(_PEAKS):
        harmonics = 2**level
        _add_odd_harmonics(total, power, harmonics)
        found.append(_peaks(total, grid.first * harmonics, count) * grid.spacing / harmonics)
    return np.concatenate(found)


@kernel
def _add_odd_harmonics(total: Floats, power: Floats, harmonics: int) -> None:
    """Extend sums of half as many harmonics; ``total[i]`` has its highest one at i."""
    shift = int(np.log2(harmonics))
    for h in range(1, harmonics, 2):
        for i in range(len(total)):
            total[i] += power[np.uint64((i * h + harmonics // 2) >> shift)]


@kernel
def _peaks(values: Floats, start: int, count: int) -> Floats:
    """The places of the highest local maxima from `start` on."""
    heights = np.zeros(count)
    places = np.zeros(count)
    lowest = 0
    for i in range(start, len(values) - 1):
        if values[i] > heights[lowest] and values[i - 1] <= values[i] > values[i + 1]:
            heights[lowest] = values[i]
            places[lowest] = i
            lowest = int(heights.argmin())
    return places[heights > 0]
