"""The values that forecasts start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.history._grid import Grid
from narrows.forecasting.history._launches import ZeroCounts, launch_rows


@dataclass(frozen=True)
class History:
    """Series end to end.

    Attributes
    ----------
    values : (rows,)
        NaN where a value is blank, or is yet to come.
    """

    grid: Grid
    values: Floats

    def origins(self, series: Ints, positions: Ints) -> Ints:
        """The row of the last value up to each position; −1 if there is none."""
        steps = np.where(positions < 0, -1, self.grid.steps_at(series, positions))
        rows = np.append(self.grid.rows, -1)[steps]
        found = self._seen[np.searchsorted(self._seen, rows, side="right") - 1]
        return np.where(found >= self.grid.row_offsets[series], found, -1)

    def next_seen(self, rows: Ints) -> Ints:
        """The first row, from each of `rows` on, that holds a value."""
        return self._seen[np.searchsorted(self._seen, rows)]

    def launches(self, series: Ints, origins: Ints, cycle: int) -> Ints:
        """Each series' first row, or that of its launch if one is known at its origin."""
        firsts = self.grid.row_offsets[series]
        rows = firsts.copy()
        began_with_zero = origins >= 0
        began_with_zero[origins >= 0] = self.values[self.next_seen(firsts[origins >= 0])] == 0
        if began_with_zero.any():
            rows[began_with_zero] = launch_rows(
                self._zero_counts, firsts[began_with_zero], origins[began_with_zero], cycle
            )
        return rows

    @cached_property
    def ends(self) -> Ints:
        """The row of each series' last value; −1 if it has none."""
        lengths = self.grid.lengths
        return self.origins(np.arange(len(lengths)), lengths - 1)

    @cached_property
    def sales(self) -> Ints:
        """The rows whose values are above zero."""
        return np.flatnonzero(self.values > 0)

    @cached_property
    def _zero_counts(self) -> ZeroCounts:
        return ZeroCounts.of(self.values, self.grid.row_offsets)

    @cached_property
    def _seen(self) -> Ints:
        """The rows that hold a value, between one row before them all and one after."""
        return np.concatenate([[-1], np.flatnonzero(~np.isnan(self.values)), [len(self.values)]])
