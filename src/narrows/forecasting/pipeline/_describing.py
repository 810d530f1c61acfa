"""From a history to the network's inputs. Forecasts, adapting and pretraining all come this way."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates import SmoothedSeries, column_names, describe
from narrows.forecasting.features import Inputs
from narrows.forecasting.history import History, Reading, opening_steps, readings, runs
from narrows.forecasting.pipeline._errors import ErrorTrack

# A forecast reads at least this many steps, main seasons and long seasons.
_LEAST_STEPS = 1_100
_LEAST_CYCLES = 14
_LEAST_LONG_CYCLES = 7
# Where the long season has more steps than this, fewer of its cycles are read.
_VERY_LONG_SEASON = 400
_LEAST_VERY_LONG_CYCLES = 2


class Origins(NamedTuple):
    """Where forecasts start. Each field is (windows,).

    Attributes
    ----------
    rows
        Of the history; −1 where a series has no value yet.
    first_sales
        The size to expect of a series that has been 0 throughout.
    signed
        Whether the series may be negative, even if it has not been.
    """

    series: Ints
    rows: Ints
    first_sales: Floats
    signed: NDArray[np.bool_]


class Describer(NamedTuple):
    """How histories are read.

    Attributes
    ----------
    window
        The patches that the cell reads.
    cleans
        Whether zeros before a launch are left out, odd values are replaced, and doubtful ones get
        a second reading.
    """

    season: int
    long_season: int
    window: int
    cleans: bool

    @property
    def lookback(self) -> int:
        """How many steps a forecast reads."""
        very_long = self.long_season > _VERY_LONG_SEASON
        long_cycles = _LEAST_VERY_LONG_CYCLES if very_long else _LEAST_LONG_CYCLES
        return max(
            _LEAST_STEPS, _LEAST_CYCLES * self.season, long_cycles * self.long_season, self.window
        )

    def describe(
        self,
        history: History,
        origins: Origins,
        leads: Ints,
        errors: list[ErrorTrack] | None = None,
    ) -> Inputs:
        """The inputs for `leads` (windows, queries). Each window's `errors` are added if asked."""
        first = Inputs.blank(column_names(), self.window, leads.shape)
        second = Inputs.blank(column_names(), self.window, leads.shape)
        for windows, smoothed in self.smooth(history, origins.series, origins.rows):
            owners = windows[smoothed.owners]
            longer = leads[owners] + smoothed.setbacks[:, None]
            described = describe(
                smoothed, longer, self.window, origins.first_sales[owners], origins.signed[owners]
            )
            is_first = smoothed.setbacks == 0
            first.fill(owners[is_first], described.take(is_first))
            second.fill(owners[~is_first], described.take(~is_first))
            if errors is not None:
                errors.append(ErrorTrack.of(windows, smoothed))
        if not first.doubtful.any():
            return first
        return first._replace(second=second.take(first.doubtful))

    def smooth(
        self, history: History, series: Ints, rows: Ints
    ) -> Iterator[tuple[Ints, SmoothedSeries]]:
        """Yield some of the windows at a time, and their smoothed histories."""
        for reading in self._readings(history, series, rows):
            yield reading.windows, SmoothedSeries.of(reading, self.season, self.long_season)

    def _readings(self, history: History, series: Ints, rows: Ints) -> Iterator[Reading]:
        if not self.cleans:
            firsts = history.grid.row_offsets[series]
            yield from map(Reading.as_recorded, runs(history, firsts, rows, self.lookback))
            return
        launches = history.launches(series, rows, max(self.season, self.long_season))
        for run in runs(history, launches, rows, self.lookback, opening_steps(self.season)):
            yield from readings(run, self.season, self.long_season, self.lookback)
