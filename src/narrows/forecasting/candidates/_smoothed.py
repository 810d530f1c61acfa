"""Series made ready for forecasting: filled, scaled, smoothed, and summed for quick means."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates import kernels
from narrows.forecasting.candidates.kernels import SEASON, Bank
from narrows.forecasting.history import Reading

# A series further than this many ranges from zero is moved to there, so that single precision
# keeps its changes. So far out, to multiply is as good as to add.
_FURTHEST = 200


@dataclass(frozen=True)
class SmoothedSeries:
    """Series end to end, each starting and ending with a value, and the origins among their rows.

    Attributes
    ----------
    bank
        The scaled values, and the state of every smoother at every row.
    starts : (rows,)
        The first row of each row's series.
    rows, firsts : (origins,)
        Each origin's row, in rising order, and the first row of its series.
    shifts, units : (origins,)
        A value is ``shift + unit × bank.y``.
    errors : (origins, smoothers)
        Mean one-step errors.
    tracks : (rows, tracks)
        The one-step errors of the `WATCHED` smoothers, then the columns `ERROR` and `SEASON`.
    excess, expected : (rows,)
        Those of the `Reading`, scaled like ``bank.y``.
    owners, setbacks : (origins,)
        An origin of the reading whose newest values are in doubt is here twice: as it is, and set
        back to before them. These give each one's place in the reading, and the steps set back.
    before_doubt : (origins,)
        Which of these origins is each one's twin that was set back; −1 if it has none.
    """

    bank: Bank
    starts: Ints
    rows: Ints
    firsts: Ints
    shifts: Floats
    units: Floats
    errors: Singles
    tracks: Singles
    excess: Floats
    expected: Floats
    owners: Ints
    setbacks: Ints
    before_doubt: Ints

    @classmethod
    def of(cls, reading: Reading, season: int, long_season: int) -> Self:
        """Smooth the stretches of `reading`, for forecasts from its origins."""
        self = cls.unsmoothed(reading, season, long_season)
        bank = self.bank
        offsets = reading.offsets
        kernels.fill_blanks(bank.y, offsets, season)
        bank.sums[:] = running_sums(bank.y)
        periods = np.array([season, long_season])
        kernels.seasonal_profiles(bank.y, bank.sums, offsets, periods, bank.profiles)
        kernels.find_trends(bank.sums, offsets, season, long_season, bank.trends)
        kernels.smooth(bank, offsets, self.rows, self.errors, self.tracks)
        return self

    @classmethod
    def unsmoothed(cls, reading: Reading, season: int, long_season: int) -> Self:
        """Scaled, with room for all that the smoothers find."""
        size = len(reading.values)
        heads = reading.offsets[:-1]
        series = owners(reading.offsets)
        shifts, units = _shifts_and_units(reading.values, heads)
        rows, own_origins, before_doubt = _with_twins(reading)
        bank = Bank(
            y=(reading.values - shifts[series]) / units[series],
            seen=np.where(np.isnan(reading.values) | (reading.excess != 0), 0.0, 1.0),
            sums=np.zeros(size + 1),
            profiles=np.zeros((2, size, kernels.N_PROFILES), np.float32),
            trends=np.zeros((size, kernels.N_TRENDS), np.float32),
            levels=np.empty((size, kernels.N_SMOOTHERS), np.float32),
            season=season,
            long_season=long_season,
        )
        return cls(
            bank=bank,
            starts=heads[series],
            rows=rows,
            firsts=heads[series[rows]],
            shifts=shifts[series[rows]],
            units=units[series[rows]],
            errors=np.zeros((len(rows), kernels.N_SMOOTHERS), np.float32),
            tracks=np.zeros((size, kernels.N_TRACKS), np.float32),
            excess=reading.excess / units[series],
            expected=(reading.expected - shifts[series]) / units[series],
            owners=own_origins,
            setbacks=reading.origins[own_origins] - rows,
            before_doubt=before_doubt,
        )

    @property
    def origins(self) -> Ints:
        """Each origin's position in its series."""
        return self.rows - self.firsts

    @property
    def counts(self) -> Ints:
        """The number of steps up to each origin, itself included."""
        return self.origins + 1

    @property
    def adjusted(self) -> Floats:
        """The scaled values (rows,) less the smoothers' estimate of the season."""
        return self.bank.y - self.tracks[:, SEASON]

    def unscaled(self, forecasts: NDArray) -> Floats:
        """`forecasts` (origins, leads) in the units of the values that were given."""
        return self.shifts[:, None] + self.units[:, None] * forecasts

    def before(self, track: NDArray, lag: int) -> NDArray:
        """`track` (rows,) as it was `lag` steps earlier, or else at the start of the series."""
        return track[np.maximum(np.arange(len(track)) - lag, self.starts)]

    def last_cycle(self, track: NDArray, leads: Ints, period: int, skip: int = 0) -> Floats:
        """`track` (rows,) at each target's phase in the last cycle but `skip`; NaN if none."""
        rows = self.rows[:, None] + leads - ((leads - 1) // period + 1 + skip) * period
        return np.where(rows >= self.firsts[:, None], track[np.maximum(rows, 0)], np.nan)

    def mean(self, track: NDArray, width: int, lag: int = 0) -> Floats:
        """The mean of `track` (rows,) over up to `width` steps, ending `lag` before an origin."""
        ends = np.maximum(self.rows - lag, self.firsts) + 1
        starts = np.maximum(ends - width, self.firsts)
        # `reduceat` sums from each edge to the next, and needs a row at the last edge.
        edges = np.column_stack([starts, ends]).ravel()
        sums = np.add.reduceat(np.append(track, 0.0), edges)[::2]
        return sums / (ends - starts)

    def sample(self, track: NDArray, count: int, span: int) -> Floats:
        """Values (origins, count) of `track`, newest first, spread over up to `span` steps."""
        spans = np.minimum(span, self.counts)[:, None]
        return track[self.rows[:, None] - np.arange(count) * spans // count]


def running_sums(track: NDArray) -> Floats:
    """Sums along the first axis, which start with a 0."""
    sums = np.zeros((len(track) + 1, *track.shape[1:]))
    np.cumsum(track, axis=0, dtype=np.float64, out=sums[1:])
    return sums


def _with_twins(reading: Reading) -> tuple[Ints, Ints, Ints]:
    """The `rows`, `owners` and `before_doubt` of the reading's origins and of their twins."""
    count = len(reading.origins)
    doubtful = np.flatnonzero(reading.before_doubt >= 0)
    rows = np.concatenate([reading.origins, reading.before_doubt[doubtful]])
    order = np.argsort(rows, kind="stable")
    twins = np.full(len(rows), -1)
    twins[doubtful] = np.argsort(order)[count:]
    return rows[order], np.concatenate([np.arange(count), doubtful])[order], twins[order]


def _shifts_and_units(values: Floats, heads: Ints) -> tuple[Floats, Floats]:
    """Each series' unit is its range or, if it is constant, its size. Most have no shift."""
    low = np.fmin.reduceat(values, heads)
    high = np.fmax.reduceat(values, heads)
    sizes = np.where(high == 0, 1, np.abs(high))
    units = np.where(high > low, high - low, sizes)
    shifts = values[heads] - np.clip(values[heads], -_FURTHEST * units, _FURTHEST * units)
    return shifts, units
