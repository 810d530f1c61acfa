"""Series as the poster's model reads them, with room after each for the steps of a path."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel, offsets_of, owners, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.paper._scaling import by_level, by_range
from narrows.forecasting.paper._settings import PaperSettings
from narrows.forecasting.smoothing import fill_blanks


class Track(NamedTuple):
    """Series end to end, each with one blank row before it and spare rows after it.

    Attributes
    ----------
    starts, firsts : (series,)
        The row of each series' position 0, and of its first value.
    y, seen : (rows,)
        The values with their blanks filled, and which were not blank.
    x, centre, scale : (rows,)
        See `Scaled`.
    ages : (rows,)
        The steps back to the last value, or to the blank row if there is none.
    counts, negative : (rows,)
        How many values the series has had, and whether one was below zero.
    """

    starts: Ints
    firsts: Ints
    y: Floats
    seen: NDArray[np.bool_]
    x: Floats
    centre: Floats
    scale: Floats
    ages: Ints
    counts: Ints
    negative: NDArray[np.bool_]

    @classmethod
    def of(cls, builder: PaperSettings, panel: Panel, spare: int) -> Self:
        offsets = offsets_of(1 + panel.lengths + spare)
        starts = offsets[:-1] + 1
        values = np.full(offsets[-1], np.nan)
        values[spans(starts, panel.lengths)] = panel.values[:, 0]
        seen = ~np.isnan(values)
        y, firsts = fill_blanks(values, offsets, builder.season)
        if builder.gain:
            scaled = by_level(values, offsets, builder.gain, builder.has_covariates)
        else:
            scaled = by_range(values, offsets)

        rows = np.arange(len(values))
        blank_rows = offsets[owners(offsets)]
        last_seen = np.maximum.accumulate(np.where(seen, rows, blank_rows))
        counts = seen.cumsum()
        negatives = (values < 0).cumsum()
        return cls(
            starts,
            firsts,
            y,
            seen,
            scaled.x,
            scaled.centre,
            scaled.scale,
            ages=rows - last_seen,
            counts=counts - counts[blank_rows],
            negative=negatives > negatives[blank_rows],
        )

    def copies(self, count: int) -> Self:
        """Every series `count` times over."""
        parts: list[NDArray] = [np.tile(part, count) for part in self]
        tiled = type(self)(*parts)
        shifts = len(self.y) * np.arange(count).repeat(len(self.starts))
        return tiled._replace(starts=tiled.starts + shifts, firsts=tiled.firsts + shifts)

    def append(self, positions: Ints, values: Floats, gain: float) -> None:
        """Write one sampled value of each series at its position, as if it had been seen.

        The scale stays as the real data left it, so that a path cannot feed its own spread.
        """
        rows = self.starts + positions
        last = rows - 1 - self.ages[rows - 1]
        error = values - self.centre[last]
        scale = self.scale[last]
        self.y[rows] = values
        self.seen[rows] = True
        self.ages[rows] = 0
        self.x[rows] = error / np.where(scale > 0, scale, np.inf)
        self.centre[rows] = self.centre[last] + gain * error
        self.scale[rows] = scale
