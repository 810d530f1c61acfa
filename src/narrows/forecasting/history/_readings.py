"""A history as each origin would read it: with the values that were odd by then replaced.

The past is also brought to the present scale, where that has changed many times over. Newest
values that are still in doubt stay as they were recorded. Such an origin gets a second reading
too, which is the same history up to the last value before them.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.history._runs import Batch, Runs, batches
from narrows.forecasting.history.excursions import NEVER, Excursions, find_excursions

# Once a series has resumed, its halt is filled in for this many cycles, or steps if those are more.
# By then the smoothers have recovered by themselves, and the halt may be an off season.
_RESUMED_CYCLES = 5
_RESUMED_STEPS = 35


class Reading(NamedTuple):
    """Stretches end to end, each of which starts and ends with a value.

    Attributes
    ----------
    values : (rows,)
    excess : (rows,)
        What was recorded less `values`. It is 0 except where a value was odd.
    expected : (rows,)
        What was expected of a value that an excursion moved; else NaN.
    offsets : (stretches + 1,)
    origins : (origins,)
        Rows, in rising order.
    before_doubt : (origins,)
        The row of the last value before those that are in doubt at each origin; −1 if none is.
    windows : (origins,)
        Each origin's place among those that were asked for.
    """

    values: Floats
    excess: Floats
    expected: Floats
    offsets: Ints
    origins: Ints
    before_doubt: Ints
    windows: Ints

    @classmethod
    def as_recorded(cls, run: Runs) -> Self:
        """The reading in which no value is odd or in doubt."""
        return cls(
            values=run.values,
            excess=np.zeros(len(run.values)),
            expected=np.full(len(run.values), np.nan),
            offsets=run.offsets,
            origins=run.origins,
            before_doubt=np.full(len(run.origins), -1),
            windows=run.windows,
        )


def readings(run: Runs, season: int, long_season: int, lookback: int) -> Iterator[Reading]:
    """The readings of a run's origins. Origins share one until a verdict changes their past."""
    found = find_excursions(run.values, run.offsets, season, long_season)
    rows = np.arange(len(run.values))
    is_seen = ~np.isnan(run.values)
    last_seen = np.maximum.accumulate(np.where(is_seen, rows, 0))
    since = found.doubted_since[run.origins]
    before_doubt = np.where(since >= 0, last_seen[np.maximum(since - 1, 0)], -1)

    first_rows = run.offsets[owners(run.offsets)[run.origins]]
    filled_steps = max(_RESUMED_CYCLES * season, _RESUMED_STEPS)
    differs = (np.diff(first_rows) != 0) | _verdict_changes(found, run.origins, filled_steps)
    edges = np.concatenate([[0], 1 + np.flatnonzero(differs), [len(run.origins)]])
    starts = last_seen[np.maximum(run.origins + 1 - lookback, first_rows)[edges[:-1]]]
    for batch in batches(starts, run.origins, edges):
        was_odd = found.odd_from[batch.rows] <= batch.ends
        is_odd = was_odd & (batch.ends < found.odd_until[batch.rows])
        since_resuming = batch.ends - found.resumed_from[batch.rows]
        is_filled = (since_resuming >= 0) & (since_resuming < filled_steps)
        is_filled &= ~np.isnan(found.unhalted[batch.rows])
        is_odd |= is_filled
        factors = _later_factors(found, batch)
        recorded = factors * run.values[batch.rows]
        usual = np.where(is_filled, found.unhalted[batch.rows], found.usual[batch.rows])
        expected = factors * usual
        before = before_doubt[batch.origins]
        yield Reading(
            values=np.where(is_odd, expected, recorded),
            excess=np.where(is_odd, recorded - expected, 0),
            expected=expected,
            offsets=batch.offsets,
            origins=run.origins[batch.origins] + batch.moves,
            before_doubt=np.where(before >= 0, before + batch.moves, -1),
            windows=run.windows[batch.origins],
        )


def _later_factors(found: Excursions, batch: Batch) -> Floats:
    """For each row, the product of the changes of scale after it that its stretch knows of."""
    factors = np.ones(len(batch.rows))
    stretches = owners(batch.offsets)
    is_known = found.rescaled_from[batch.rows] <= batch.ends
    for change in np.flatnonzero(is_known & (batch.ends < found.resumed_from[batch.rows])):
        factors[batch.offsets[stretches[change]] : change] *= found.factors[batch.rows[change]]
    return factors


def _verdict_changes(found: Excursions, origins: Ints, filled_steps: int) -> NDArray[np.bool_]:
    """For each origin but the last, whether the next knows otherwise of a row up to it."""
    earliest = np.full(len(found.usual) + 1, NEVER)
    for times in (found.odd_from, found.odd_until):
        rows = np.flatnonzero(times != NEVER)
        np.minimum.at(earliest, times[rows], rows)
    resumed = found.resumed_from[found.resumed_from != NEVER]
    earliest[resumed] = 0
    earliest[np.minimum(resumed + filled_steps, len(found.usual))] = 0
    earliest[found.rescaled_from[found.rescaled_from != NEVER]] = 0
    changed = np.minimum.reduceat(earliest, origins + 1)[:-1]
    return (changed <= origins[:-1]) & (np.diff(origins) > 0)
