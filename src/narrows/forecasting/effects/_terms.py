"""The form in which covariates and the calendar hand their regressors over."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel, offsets_of, owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.days import local_ticks

# A longer season is cut into this many bins of neighbouring phases.
_MOST_PHASES = 24
_HARMONICS = (1, 2)
#: The log Bayes factor that a column needs, about 2.2 standard errors, if the user asked for it...
LIKELY = 1.0
#: ...about 3 of them, if it is one of many that are tried unasked...
DOUBTFUL = 3.0
#: ...and about 4, if an effect would be a surprise.
UNLIKELY = 6.0
#: What holds on less than this share of the steps is too rare to be a series' base.
RARE = 0.2


class Term(NamedTuple):
    """Some columns of the regression.

    Attributes
    ----------
    effect, name
        The effect that users see, and which part of it this is.
    columns : (rows, k)
    refines
        Whether the columns refine a main effect. They then share a prior variance, and are kept or
        dropped together. Otherwise each answers for itself.
    needed
        The log Bayes factor without which they have no effect.
    largest_variance
        The most that their coefficients' prior variance can be.
    variances : (rows, k) or None
        Of the columns, where their future is itself a forecast.
    unfitted
        Whether no fit has met the columns, so that each series' own past must give their effect.
    """

    effect: str
    name: str
    columns: NDArray
    refines: bool = False
    needed: float = DOUBTFUL
    largest_variance: float = 100.0
    variances: NDArray | None = None
    unfitted: bool = False

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def column_names(self) -> list[str]:
        """The names under which a model file holds the columns' priors."""
        return [f"{self.effect}/{self.name}.{k}" for k in range(self.width)]


class Rows(NamedTuple):
    """The past and the future of some series, end to end.

    Attributes
    ----------
    series, positions, leads : (rows,)
        `leads` counts steps past the series' end, and is 0 within it.
    phases : (rows,)
        The place in the main season, from 0 to `bins` − 1.
    """

    series: Ints
    positions: Ints
    leads: Ints
    phases: Ints
    bins: int

    @classmethod
    def of(cls, panel: Panel, h: int, season: int) -> Self:
        """The rows of each series of `panel`, followed by its next `h`."""
        offsets = offsets_of(panel.lengths + h)
        series = owners(offsets)
        positions = np.arange(len(series)) - offsets[series]
        leads = np.maximum(positions + 1 - panel.lengths[series], 0)
        bins = min(season, _MOST_PHASES)
        phases = local_ticks(panel, series, positions) % season * bins // season
        return cls(series, positions, leads, phases, bins)

    @property
    def past(self) -> NDArray[np.bool_]:
        return self.leads == 0

    def phase_flags(self) -> Floats:
        """A flag for each phase of the season, as (rows, bins)."""
        return np.eye(self.bins)[self.phases]

    def phase_waves(self) -> Floats:
        """The sines and cosines of the season's first harmonics, as (rows, waves)."""
        angles = 2 * np.pi * np.arange(self.bins)[:, None] / self.bins * _HARMONICS
        return np.hstack([np.sin(angles), np.cos(angles)])[self.phases]

    def smoothed(self, column: Floats, gain: float) -> Floats:
        """The exponential running mean of `column` (rows, 1) within each series.

        It starts from the mean of the first 1 / `gain` values, so it is as smooth there as later.
        """
        values = pd.Series(column[:, 0])
        early = values.where(self.past & (self.positions < 1 / gain))
        starts = early.groupby(self.series).transform("mean").fillna(0)
        by_series = values.where(self.positions > 0, starts).groupby(self.series)
        return by_series.ewm(alpha=gain, adjust=False).mean().to_numpy()[:, None]

    def within_past(self, column: Floats) -> Floats:
        """`column` (rows, 1), held within the range that it has had in each series' past."""
        values = pd.Series(column[:, 0])
        past = values.where(self.past).groupby(self.series)
        return values.clip(past.transform("min"), past.transform("max")).to_numpy()[:, None]

    def lagged(self, columns: NDArray, lags: tuple[int, ...]) -> NDArray:
        """`columns` (rows, k) at each lag, as (rows, lags × k). A first row stands for earlier."""
        earlier = np.arange(len(columns))[:, None] - np.minimum(lags, self.positions[:, None])
        return columns[earlier].reshape(len(columns), -1)
