"""The season of the fitted series, for a series too young to have shown its own."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.pipeline._cold_start import ColdStart

# The season is lent if it explains this share of how the fitted series move about their levels.
_LEAST_SHARED = 0.5
# A series does not take it if its squared changes would then be over this many times as large.
_MOST_ROUGHNESS = 1.5


class BorrowedSeason(NamedTuple):
    """`profile` (phases,) holds logarithms. `borrows` and `ticks` are (series,)."""

    profile: Floats
    borrows: NDArray[np.bool_]
    ticks: Ints

    @classmethod
    def of(cls, cold_start: ColdStart, panel: Panel, y: Floats) -> Self:
        """`y` (rows,) is the panel's values, less their effects."""
        profile = np.array(cold_start.profile)
        borrows = np.zeros(len(panel), bool)
        if cold_start.signed or cold_start.shared < _LEAST_SHARED:
            return cls(profile, borrows, panel.ticks)
        series, positions = (part[y > 0] for part in panel.rows())
        logs = np.log(y[y > 0])
        ages = np.zeros(len(panel), np.int64)
        np.maximum.at(ages, series, panel.lengths[series] - positions)

        def roughness(values: Floats) -> NDArray:
            squares = np.diff(values) ** 2 * (np.diff(series) == 0)
            return np.bincount(series[1:], squares, len(panel))

        adjusted = logs - profile[(panel.ticks[series] + positions) % len(profile)]
        fits = roughness(adjusted) <= _MOST_ROUGHNESS * roughness(logs)
        return cls(profile, fits & (ages > 0) & (ages <= len(profile)), panel.ticks)

    def factors(self, series: Ints, positions: Ints) -> Floats:
        """The factor at each step; 1 in a series that does not borrow."""
        if not self.borrows.any():
            return np.ones(len(series))
        logs = self.profile[(self.ticks[series] + positions) % len(self.profile)]
        return np.exp(np.where(self.borrows[series], logs, 0))
