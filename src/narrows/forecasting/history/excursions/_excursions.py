"""Excursions: stretches in which a series leaves its usual course abruptly.

A value starts one if it is far from what was expected, and the series does not do that often or
in most cycles. If the series then comes back, the excursion's values were odd. If it stays away
long enough, the change was real. Until one or the other, it is in doubt.

Each verdict is dated, so a forecast from a past origin knows only what was known then.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, lean_kernel
from narrows.forecasting.history.excursions._expectation import ANCHORS, PREDICTIONS
from narrows.forecasting.history.excursions._noise import find_residuals
from narrows.forecasting.history.excursions._series import NEVER, Series, first_anchors
from narrows.forecasting.history.excursions._verdicts import judge

# A series' first steps have no past to be judged by, so they are judged together: this many
# cycles, within these numbers of steps.
_OPENING_CYCLES = 4
_SHORTEST_OPENING = 32
_LONGEST_OPENING = 256
# Roots are taken, to even out the noise, unless over this share of the values have the rarer sign.
_RARE_SIGN = 0.1


class Excursions(NamedTuple):
    """What was found of each row. Rows and times count from the start of all series.

    Attributes
    ----------
    usual
        What was expected of a value that an excursion moved; else NaN.
    odd_from, odd_until
        The value counts as odd in forecasts from the first of these rows up to the second.
    doubted_since
        The first row of the excursion that is still in doubt at this row; else −1.
    factors, rescaled_from
        The factor by which the scale changed at this row, else 1; and the row from which that is
        known.
    unhalted, resumed_from
        What a value would have been without a halt, else NaN; and the row at which the halt was
        seen to have ended. From then on, no change of scale within the halt counts.
    """

    usual: Floats
    odd_from: Ints
    odd_until: Ints
    doubted_since: Ints
    factors: Floats
    rescaled_from: Ints
    unhalted: Floats
    resumed_from: Ints


def opening_steps(season: int) -> int:
    """How many first steps are judged together. Verdicts hold for origins from the last of them."""
    return min(max(_OPENING_CYCLES * season, _SHORTEST_OPENING), _LONGEST_OPENING)


def find_excursions(values: Floats, offsets: Ints, season: int, long_season: int) -> Excursions:
    """The excursions of series that lie end to end in `values` (rows,)."""
    opening = opening_steps(season)
    firsts = offsets[:-1].repeat(np.diff(offsets))
    in_opening = np.arange(len(values)) - firsts < opening
    negatives = np.add.reduceat(in_opening & (values < 0), offsets[:-1])
    positives = np.add.reduceat(in_opening & (values > 0), offsets[:-1])
    rooted = np.minimum(negatives, positives) <= _RARE_SIGN * (negatives + positives)
    is_root = rooted.repeat(np.diff(offsets))
    y = np.where(is_root, np.sign(values) * np.sqrt(abs(values)), values)
    everything = Series(
        y=y,
        kept=y.copy(),
        residuals=np.zeros(len(y)),
        departures=np.zeros(len(y)),
        expected=np.full(len(y), np.nan),
        odd_from=np.full(len(y), NEVER),
        odd_until=np.full(len(y), NEVER),
        doubted_since=np.full(len(y), -1),
        factors=np.ones(len(y)),
        rescaled_from=np.full(len(y), NEVER),
        unhalted=np.full(len(y), np.nan),
        resumed_from=np.full(len(y), NEVER),
        rooted=True,
        season=season,
        long_season=long_season,
        opening=opening,
    )
    room = np.zeros(max(PREDICTIONS, opening))
    _judge_all(everything, offsets, rooted, np.zeros(ANCHORS, np.int64), room)

    def from_start(rows: Ints, unset: int) -> Ints:
        return rows + np.where(rows == unset, 0, firsts)

    expected = everything.expected
    return Excursions(
        usual=np.where(is_root, expected * abs(expected), expected),
        odd_from=from_start(everything.odd_from, NEVER),
        odd_until=from_start(everything.odd_until, NEVER),
        doubted_since=from_start(everything.doubted_since, -1),
        factors=everything.factors,
        rescaled_from=from_start(everything.rescaled_from, NEVER),
        unhalted=everything.unhalted**2,
        resumed_from=from_start(everything.resumed_from, NEVER),
    )


@lean_kernel
def _judge_all(whole: Series, offsets: Ints, rooted: Ints, anchors: Ints, room: Floats) -> None:
    for i in range(len(offsets) - 1):
        rows = slice(offsets[i], offsets[i + 1])
        series = Series(
            whole.y[rows],
            whole.kept[rows],
            whole.residuals[rows],
            whole.departures[rows],
            whole.expected[rows],
            whole.odd_from[rows],
            whole.odd_until[rows],
            whole.doubted_since[rows],
            whole.factors[rows],
            whole.rescaled_from[rows],
            whole.unhalted[rows],
            whole.resumed_from[rows],
            rooted[i],
            whole.season,
            whole.long_season,
            whole.opening,
        )
        if first_anchors(series, anchors):
            find_residuals(series, anchors, room)
            first_anchors(series, anchors)
            judge(series, anchors, room)
