"""The stages in their order: runs → effects and seasons out → noise → alarms → descriptions."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import numpy as np

from narrows.compute import chunks, in_threads
from narrows.data import Panel, owners, spans
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.features import FeatureBuilder
from narrows.forecasting.incidents._alarms import FEWEST_VALUES, raise_alarms
from narrows.forecasting.incidents._describing import Incident, Series, describe
from narrows.forecasting.incidents._explained import Explained
from narrows.forecasting.incidents._extents import Track
from narrows.forecasting.incidents._noise import Levels
from narrows.forecasting.incidents._runs import (
    closed_hours,
    not_begun,
    odd_runs,
    rounding,
    yearly_rests,
)
from narrows.forecasting.incidents._seasons import Seasonal, compound_growth, seasonal
from narrows.forecasting.incidents._windows import equally_long

# After this many steps, or seasons if those are more, a shift is the new normal.
_LONGEST = 48
_LONGEST_SEASONS = 3
# The values that a thread judges at once.
_VALUES = 150_000


def find_incidents(
    builder: FeatureBuilder, panel: Panel, n_jobs: int | None, sensitivity: float = 1.0
) -> list[Incident]:
    """The incidents of every series, each of which is judged by itself."""
    order = np.argsort(panel.lengths, kind="stable")
    parts = [order[part] for part in chunks(panel.lengths[order], _VALUES)]
    work = partial(_find_in, builder, panel, sensitivity)
    return sorted(chain.from_iterable(in_threads(work, parts, n_jobs, "Judging")))


def outside_incidents(panel: Panel, incidents: list[Incident]) -> Panel:
    """The panel with the values of `incidents` blank, unless a series would lose its start."""
    later = [one[:3] for one in incidents if one.start]
    series, starts, stops = np.array(later, np.int64).reshape(-1, 3).T
    values = panel.values.copy()
    values[spans(panel.offsets[series] + starts, stops - starts)] = np.nan
    return panel.with_values(values)


def _find_in(
    builder: FeatureBuilder, panel: Panel, sensitivity: float, series: Ints
) -> list[Incident]:
    part = panel.take(series)
    y = part.values[:, 0]
    owner = owners(part.offsets)
    # Costs, which are mostly under 0, are judged as the sales that they mirror.
    is_cost = np.bincount(owner, np.sign(np.nan_to_num(y)), len(part)) < 0
    signs = np.where(is_cost, -1, 1)[owner]
    found = judge(signs * y, part.offsets, Explained.of(builder, part).times(signs), sensitivity)
    as_kept = (one.negated() if is_cost[one.series] else one for one in found)
    return [one._replace(series=series[one.series]) for one in as_kept]


def judge(y: Floats, offsets: Ints, explained: Explained, sensitivity: float) -> Iterator[Incident]:
    """The incidents among values `y` (rows,) of series that start at `offsets`."""
    judged = ~(not_begun(y, offsets) | explained.excused)
    judged &= ~yearly_rests(y, offsets, judged, explained.seasons)
    runs = odd_runs(y, offsets, judged, explained.seasons, sensitivity)
    for series, own_runs in runs.items():
        for _, start, stop in own_runs:
            judged[offsets[series] + start : offsets[series] + stop] = False
    ordinary = np.where(judged, y, np.nan)
    season = min(explained.seasons, default=1)
    is_closed = closed_hours(ordinary, offsets, explained.places, season)
    smooth, expected, ticks = _expectation(ordinary, is_closed, offsets, explained)
    known = np.flatnonzero(~np.isnan(ordinary))
    firsts = np.searchsorted(known, offsets)
    counts = np.diff(firsts)
    longest = max(_LONGEST, _LONGEST_SEASONS * season)
    for block in equally_long(np.where(counts >= FEWEST_VALUES, counts, 0)):
        rows = known[firsts[block, None] + np.arange(counts[block[0]])]
        levels = Levels.of(y[rows], expected.at(rows), explained.places[rows], season, ticks[block])
        factors = expected.factors[rows] / smooth.factors[rows]
        plain = levels.plain(smooth.at(rows).level_of(y[rows]), factors, is_closed[rows])
        alarms = raise_alarms(levels, plain, is_closed[rows], sensitivity)
        for k, series in enumerate(block.tolist()):
            if k in alarms or series in runs:
                own = slice(offsets[series], offsets[series + 1])
                track = Track(levels.values[k], levels.units[k], rows[k] - own.start)
                doubts = explained.doubts[own]
                noise = levels.noise[k, 0]
                one = Series(series, y[own], expected.at(own), doubts, track, noise, season)
                yield from describe(one, alarms.get(k, []), runs.get(series, []), longest)


def _expectation(
    y: Floats, is_closed: Mask, offsets: Ints, explained: Explained
) -> tuple[Seasonal, Seasonal, Floats]:
    """The effects and growth; those and the seasons; and each series' rounding (series, 1)."""
    bare = explained.effects.level_of(y)
    lengths = np.diff(offsets)
    growth, factors, amounts = np.empty((3, len(y)))
    ticks = np.zeros((len(lengths), 1))
    for block in equally_long(lengths):
        rows = offsets[block, None] + np.arange(lengths[block[0]])
        ticks[block] = rounding(y[rows])
        growth[rows] = compound_growth(bare[rows])
        flat = bare[rows] / growth[rows]
        found = seasonal(flat, is_closed[rows], explained.places[rows], explained.seasons)
        factors[rows], amounts[rows] = found
    smooth = Seasonal(growth, np.zeros(len(y))).within(explained.effects)
    return smooth, Seasonal(factors, amounts).within(smooth), ticks
