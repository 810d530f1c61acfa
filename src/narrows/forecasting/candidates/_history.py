"""Series made ready for forecasting: filled, scaled, smoothed, and summed for quick means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints, Singles, lean_kernel
from narrows.forecasting.candidates import _smoothers
from narrows.forecasting.candidates._profiles import N_PROFILES, seasonal_profiles
from narrows.forecasting.candidates._smoothers import N_SMOOTHERS, SEASON, Bank

# A series further than this many ranges from zero is moved to there, so that single precision
# keeps its changes. So far out, to multiply is as good as to add.
_FURTHEST = 200
# Through blanks, the distance from the last cycle fades by this factor a step.
_FADE = 0.8


@dataclass(frozen=True)
class History:
    """Series end to end, each starting and ending with a value, and the origins among their rows.

    Attributes
    ----------
    starts : (rows,)
        The first row of each row's series.
    rows, firsts : (origins,)
        Each origin's row, in rising order, and the first row of its series.
    shifts, units : (origins,)
        A value is ``shift + unit × bank.y``.
    errors : (origins, smoothers)
        Mean one-step errors.
    tracks : (rows, 12)
        See `WATCHED`.
    """

    bank: Bank
    starts: Ints
    rows: Ints
    firsts: Ints
    shifts: Floats
    units: Floats
    errors: Singles
    tracks: Singles

    @classmethod
    def of(cls, values: Floats, offsets: Ints, rows: Ints, season: int, long_season: int) -> Self:
        self = cls.unsmoothed(values, offsets, rows, season, long_season)
        y, sums, profiles = self.bank.y, self.bank.sums, self.bank.profiles
        _fill(y, offsets, season)
        sums[:] = running_sums(y)
        seasonal_profiles(y, sums, offsets, np.array([season, long_season]), profiles)
        _smoothers.find_trends(sums, offsets, season, long_season, self.bank.trends)
        _smoothers.smooth(self.bank, offsets, rows, self.errors, self.tracks, *_smoothers.scratch())
        return self

    @classmethod
    def unsmoothed(
        cls, values: Floats, offsets: Ints, rows: Ints, season: int, long_season: int
    ) -> Self:
        """Scaled, with room for all that the smoothers find."""
        heads, owner, size = offsets[:-1], owners(offsets), len(values)
        low, high = np.fmin.reduceat(values, heads), np.fmax.reduceat(values, heads)
        units = np.where(high > low, high - low, np.where(high == 0, 1, np.abs(high)))
        shifts = values[heads] - np.clip(values[heads], -_FURTHEST * units, _FURTHEST * units)
        y, seen = (values - shifts[owner]) / units[owner], 1.0 - np.isnan(values)
        sums, profiles = np.zeros(size + 1), np.zeros((2, size, N_PROFILES), np.float32)
        trends, levels = np.zeros((size, 6), np.float32), np.empty((size, N_SMOOTHERS), np.float32)
        bank = Bank(y, seen, sums, profiles, trends, levels, season, long_season)
        errors = np.zeros((len(rows), N_SMOOTHERS), np.float32)
        tracks = np.zeros((size, SEASON + 1), np.float32)
        own = owner[rows]
        return cls(bank, heads[owner], rows, heads[own], shifts[own], units[own], errors, tracks)

    @property
    def origins(self) -> Ints:
        """Each origin's position in its series."""
        return self.rows - self.firsts

    def before(self, track: NDArray, lag: int) -> NDArray:
        """`track` as it was `lag` steps earlier, or else at the start of the series."""
        return track[np.maximum(np.arange(len(track)) - lag, self.starts)]

    def mean(self, track: NDArray, width: int) -> Floats:
        """The mean over up to `width` steps that end at each origin."""
        sums, start = running_sums(track), np.maximum(self.rows + 1 - width, self.firsts)
        return (sums[self.rows + 1] - sums[start]) / (self.rows + 1 - start)

    def sample(self, track: NDArray, count: int, span: int = 0) -> Floats:
        """`count` values (origins, count), newest first, spread over up to `span` steps."""
        span_ = np.minimum(span or count, self.origins + 1)[:, None]
        return track[self.rows[:, None] - np.arange(count) * span_ // count]


def running_sums(track: NDArray) -> Floats:
    """Sums along the first axis, which start with a 0."""
    sums = np.zeros((len(track) + 1, *track.shape[1:]))
    np.cumsum(track, axis=0, dtype=np.float64, out=sums[1:])
    return sums


@lean_kernel
def _fill(y: Floats, offsets: Ints, season: int) -> None:
    """Carry the seasonal pattern through blanks, so that every lag has a value.

    A series' zeros have a chance of their own. So a blank turns no zero into a sale, and is not the
    first negative value, which would end that chance.
    """
    for i in range(len(offsets) - 1):
        least = 0.0
        for row in range(offsets[i] + 1, offsets[i + 1]):
            least = -np.inf if y[row - 1] < 0 else least
            if np.isnan(y[row]) and 1 < season < row - offsets[i]:
                then, moved = y[row - season], y[row - 1] - y[row - 1 - season]
                y[row] = then if then == least else max(then + _FADE * moved, least)
            elif np.isnan(y[row]):
                y[row] = y[row - 1]
