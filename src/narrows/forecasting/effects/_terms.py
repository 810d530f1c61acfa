"""The form in which covariates and the calendar hand their regressors over."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel, offsets_of, owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._days import local_ticks

# A longer season is cut into this many bins of neighbouring phases.
_MOST_PHASES = 24
_HARMONICS = (1, 2)


class Term(NamedTuple):
    """Some columns of the regression.

    Attributes
    ----------
    effect, name
        The effect that users see, and which part of it this is.
    columns : (rows, k)
    grouped
        Whether the columns are alike, and share a prior variance. Otherwise each has its own.
    variances : (rows, k) or None
        Of the columns, where their future is itself a forecast.
    """

    effect: str
    name: str
    columns: NDArray
    grouped: bool = False
    variances: NDArray | None = None

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def column_names(self) -> list[str]:
        """The names under which a model file holds the columns' priors."""
        return [f"{self.effect}/{self.name}.{k}" for k in range(self.width)]


def effect_of(column_name: str) -> str:
    return column_name.rpartition("/")[0]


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

    def lagged(self, columns: NDArray, lags: tuple[int, ...]) -> NDArray:
        """`columns` (rows, k) at each lag, as (rows, lags × k). A first row stands for earlier."""
        earlier = np.arange(len(columns))[:, None] - np.minimum(lags, self.positions[:, None])
        return columns[earlier].reshape(len(columns), -1)
