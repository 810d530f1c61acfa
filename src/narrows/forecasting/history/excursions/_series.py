"""One series as it is being judged, and the values that its expectations start from."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, inlined, subroutine
from narrows.forecasting.history.excursions._expectation import ANCHORS

#: The row of a verdict that is never given.
NEVER = np.iinfo(np.int64).max
# Nothing is judged in a series with fewer values than this.
_FEWEST_VALUES = 5


class Series(NamedTuple):
    """One series as it is being judged.

    Attributes
    ----------
    y
        Its values, or their signed roots if `rooted`.
    kept
        The same, blank where a value is odd.
    residuals
        Each value less what the three before it led one to expect.
    departures
        The same, or 0 where the predictions disagree about as much.
    expected, unhalted
        See `Excursions.usual` and `Excursions.unhalted`.
    """

    y: Floats
    kept: Floats
    residuals: Floats
    departures: Floats
    expected: Floats
    odd_from: Ints
    odd_until: Ints
    doubted_since: Ints
    factors: Floats
    rescaled_from: Ints
    unhalted: Floats
    resumed_from: Ints
    rooted: bool
    season: int
    long_season: int
    opening: int


@inlined
def known_rows(series: Series, t: int) -> int:
    """How many rows may be read in judging row t."""
    return min(max(t + 1, series.opening), len(series.y))


@subroutine
def first_anchors(series: Series, anchors: Ints) -> bool:
    """Set `anchors` to the first values. Returns whether there are enough values to judge."""
    count = 0
    for t in range(min(len(series.y), series.opening)):
        if not np.isnan(series.y[t]):
            if count < ANCHORS:
                anchors[count] = t
            count += 1
    return count >= _FEWEST_VALUES


@inlined
def move_anchors(anchors: Ints, t: int) -> None:
    if t > anchors[ANCHORS - 1]:
        for k in range(ANCHORS - 1):
            anchors[k] = anchors[k + 1]
        anchors[ANCHORS - 1] = t


@subroutine
def anchor_before(series: Series, t: int, anchors: Ints) -> None:
    """Move the anchors to the last values before row t."""
    for row in range(anchors[ANCHORS - 1] + 1, t):
        if not np.isnan(series.kept[row]):
            move_anchors(anchors, row)
