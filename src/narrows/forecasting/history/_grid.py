"""Where each step of a panel lies, once a change of the clock is allowed for."""

from typing import NamedTuple, Self

import numpy as np

from narrows.data import Panel, offsets_of, owners, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.days import local_ticks

# Seasons follow the sun only if its errors, after a change of the clock, are under this share of
# the local clock's.
_SOLAR_ERROR_SHARE = 0.85


class Grid(NamedTuple):
    """The steps of all series, past and future, numbered end to end, and the row of each.

    Rows are evenly spaced on the clock that the seasons follow. On a local clock, an hour that is
    skipped in spring has a row and no step, and the two steps of a repeated hour share one row.

    Attributes
    ----------
    step_offsets, row_offsets : (series + 1,)
        The first step and the first row of each series.
    lengths : (series,)
        How many of its steps are past.
    rows : (steps,)
    """

    step_offsets: Ints
    row_offsets: Ints
    lengths: Ints
    rows: Ints

    @classmethod
    def of(cls, panel: Panel, h: int, local_clock: bool) -> Self:
        """The grid of `panel` and of its next `h` steps."""
        step_offsets = offsets_of(panel.lengths + h)
        steps = np.arange(step_offsets[-1])
        if not local_clock:
            return cls(step_offsets, step_offsets, panel.lengths, steps)
        series = owners(step_offsets)
        ticks = local_ticks(panel, series, steps - step_offsets[series])
        places = np.maximum(ticks - ticks[step_offsets[series]], 0)
        row_counts = np.zeros(len(panel), np.int64)
        np.maximum.at(row_counts, series, places + 1)
        row_offsets = offsets_of(row_counts)
        return cls(step_offsets, row_offsets, panel.lengths, row_offsets[series] + places)

    @classmethod
    def plain(cls, offsets: Ints) -> Self:
        """The grid of series whose steps are all past, and are their own rows."""
        return cls(offsets, offsets, np.diff(offsets), np.arange(offsets[-1]))

    @property
    def past_steps(self) -> Ints:
        """The step of each of the panel's values."""
        return spans(self.step_offsets[:-1], self.lengths)

    def steps_at(self, series: Ints, positions: Ints) -> Ints:
        return self.step_offsets[series] + positions

    def rows_at(self, series: Ints, positions: Ints) -> Ints:
        return self.rows[self.steps_at(series, positions)]

    def lay_out(self, values: Floats) -> Floats:
        """The panel's `values` on the rows. Of two that share a row, the first is kept."""
        laid_out = np.full(self.row_offsets[-1], np.nan)
        rows = self.rows[self.past_steps]
        is_first = np.diff(np.maximum.accumulate(rows), prepend=-1) > 0
        laid_out[rows[is_first]] = values[is_first]
        return laid_out

    def latest(self, track: Floats, count: int, blank: float) -> Floats:
        """The last `count` past steps (series, count) of a track on the rows, latest first."""
        firsts = self.step_offsets[:-1, None]
        steps = firsts + self.lengths[:, None] - 1 - np.arange(count)
        known = steps >= firsts
        return np.where(known, track[self.rows[np.where(known, steps, 0)]], blank)


def follows_local_clock(panel: Panel, season: int) -> bool:
    """Whether the seasons move with the local clock when it changes, and not with the sun.

    In the cycle after each change, values are compared with those of the cycle before, both ways.
    """
    has_clock = panel.dated and panel.timeline.clock.zone and panel.step.kind == "fixed"
    if not has_clock or season == 1:
        return False
    series, positions = panel.rows()
    y = panel.values[:, 0]
    clock_offsets = local_ticks(panel, series, positions) - panel.ticks[series] - positions
    rows = np.flatnonzero(positions >= 2 * season)
    moves = clock_offsets[rows] - clock_offsets[rows - season]
    rows = rows[moves != 0]
    moves = moves[moves != 0].clip(1 - season, season)
    solar_errors = abs(y[rows] - y[rows - season])
    local_errors = abs(y[rows] - y[rows - season + moves])
    totals = np.bincount(series[rows], np.nan_to_num(solar_errors + local_errors), len(panel))
    units = np.where(totals > 0, totals, 1)[series[rows]]
    return bool(np.nansum((solar_errors - _SOLAR_ERROR_SHARE * local_errors) / units) >= 0)
