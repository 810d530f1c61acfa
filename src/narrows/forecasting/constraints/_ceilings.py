"""Ceilings that a history shows, such as a capacity or 100%. No unit and no round number counts."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints

# A value is at the top if it is within this share of a small step of the highest. The share is not
# round, so that no whole number lies on the edge, where rounding would decide.
_TOP_WIDTH = 0.2371
# A small step is this quantile of the changes. Seasonal peaks and jumps leave it alone.
_SMALL_STEP = 0.25
# The values just below the top are counted in this many bands of its width.
_BANDS_BELOW = 4
# The top must hold this many times the values of such a band, and then this many more.
_PILE_RATIO = 3
_PILE_EXCESS = 4
# The series must have come to the top this many separate times.
_VISITS = 4


def find_ceilings(y: Floats, offsets: Ints, seasons: Collection[int]) -> Floats:
    """The highest value of each series whose values pile up there, and ∞ for the others.

    Noise thins out towards its highest value, and a rise passes each level once.
    """
    count = len(offsets) - 1
    widths = _TOP_WIDTH * _small_steps(y, offsets, seasons)
    series = owners(offsets)[~np.isnan(y)]
    y = y[~np.isnan(y)]

    def highest(values: Floats) -> Floats:
        found = np.full(count, -np.inf)
        np.maximum.at(found, series, values)
        return found

    tops = highest(y)
    depths = tops[series] - y
    at_top = depths <= widths[series]
    in_bands = ~at_top & (depths <= (1 + _BANDS_BELOW) * widths[series])
    # Counts may have no value in so narrow a band, so the next value down is counted too.
    at_next = y == highest(np.where(at_top, -np.inf, y))[series]
    just_below = np.maximum(
        np.bincount(series, in_bands, count) / _BANDS_BELOW, np.bincount(series, at_next, count)
    )
    is_piled = np.bincount(series, at_top, count) >= _PILE_RATIO * just_below + _PILE_EXCESS
    stays = np.roll(at_top, 1) & (np.diff(series, prepend=-1) == 0)
    visits = np.bincount(series, at_top & ~stays, count)
    return np.where(is_piled & (visits >= _VISITS), tops, np.inf)


def _small_steps(y: Floats, offsets: Ints, seasons: Collection[int]) -> Floats:
    """The size (series,) of a small change over one step or one season, whichever is least."""
    series = owners(offsets)
    positions = np.arange(len(y)) - offsets[series]
    changes = {
        lag: np.where(positions >= lag, abs(y - np.roll(y, lag)), np.nan) for lag in {1, *seasons}
    }
    steps = pd.DataFrame(changes).groupby(series).quantile(_SMALL_STEP).min(axis=1)
    return steps.reindex(range(len(offsets) - 1)).fillna(0).to_numpy()
