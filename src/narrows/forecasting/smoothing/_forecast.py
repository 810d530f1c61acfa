"""The simple forecast of many series, which lie end to end."""

import numpy as np
from numpy.typing import NDArray

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints, kernel
from narrows.forecasting._checks import LONGEST_LEAD
from narrows.forecasting.smoothing._mixture import mix

# The smoothers run over this many seasons.
_SEASONS = 6
# They run over at least this many steps.
_STEPS = 96
# The last value is looked for in this many seasons.
_SEARCHED_SEASONS = 8
# It is looked for in at least this many steps.
_SEARCHED_STEPS = 256
# The share of a series' change since the last season that lasts through each blank.
_PERSISTENCE = 0.8


def smoothed(panel: Panel, season: int, h: int) -> tuple[Floats, Floats]:
    """The mean and the standard deviation (series, h) of the steps after each series' end."""
    searched = max(_SEARCHED_SEASONS * season, _SEARCHED_STEPS)
    panel = panel.cut(np.arange(len(panel)), panel.lengths - searched, panel.lengths)
    seen = ~np.isnan(panel.values[:, 0])
    y, firsts = fill_blanks(panel.values[:, 0], panel.offsets, season)
    ends = panel.offsets[1:]
    seen_rows = np.append(-1, np.flatnonzero(seen))
    origins = seen_rows[np.searchsorted(seen_rows, ends) - 1]
    leads = (ends - origins)[:, None] + np.arange(h)
    means, deviations = smooth(
        y, seen, firsts.repeat(h), origins.repeat(h), leads.ravel(), season, min(h, LONGEST_LEAD)
    )
    return means.reshape(-1, h), deviations.reshape(-1, h)


@kernel
def fill_blanks(values: Floats, offsets: Ints, season: int) -> tuple[Floats, Ints]:
    """`values` with the season carried through blanks, and the row of each series' first value.

    Blanks before that row become 0. In a series with no value, it is the row after the last.
    """
    y = values.copy()
    firsts = offsets[:-1].copy()
    for series, stop in enumerate(offsets[1:]):
        first = firsts[series]
        while first < stop and np.isnan(y[first]):
            y[first] = 0
            first += 1
        firsts[series] = first
        for row in range(first, stop):
            if not np.isnan(y[row]):
                continue
            if 1 < season < row - first:
                y[row] = y[row - season] + _PERSISTENCE * (y[row - 1] - y[row - 1 - season])
            else:
                y[row] = y[row - 1]
    return y, firsts


@kernel
def smooth(
    y: Floats,
    seen: NDArray[np.bool_],
    firsts: Ints,
    origins: Ints,
    leads: Ints,
    season: int,
    horizon: int,
) -> tuple[Floats, Floats]:
    """The mean and the standard deviation (queries,) of each forecast; 0 where there is no past.

    Parameters
    ----------
    y, seen : (rows,)
        The values with their blanks filled, and which were not blank.
    firsts, origins, leads : (queries,)
        The rows of the first and the last value that a forecast reads, and how far it looks ahead.
        Neighbours with the same rows share one run of the smoothers.
    """
    means = np.zeros(len(origins))
    deviations = np.zeros(len(origins))
    start = 0
    for stop in range(1, len(origins) + 1):
        if stop < len(origins) and (firsts[stop], origins[stop]) == (firsts[start], origins[start]):
            continue
        end = origins[start] + 1
        begin = max(firsts[start], end - max(_SEASONS * season, _STEPS))
        if begin < end:
            past = y[begin:end]
            last = past[-1]
            extent = past.max() - past.min()
            means[start:stop] = last
            if extent > 0:
                scaled = (past - last) / extent
                moves, spreads = mix(scaled, seen[begin:end], leads[start:stop], season, horizon)
                for i in range(start, stop):
                    means[i] += extent * moves[i - start]
                    deviations[i] = extent * spreads[i - start]
            elif len(past) == 1:  # One value says nothing of the spread but its order of magnitude.
                deviations[start:stop] = abs(last)
        start = stop
    return means, deviations
