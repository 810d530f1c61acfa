"""Returns: the rare negative values of a series of sales, which say nothing of the next sale."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints

# Negative values are rare up to this share of a series.
_RARE = 0.05
# A single one is rare among this many values.
_FEWEST_VALUES = 8
# They are seasonal if over this share of the values a season from one are negative too.
_MOSTLY_RECURRING = 0.5
# This lesser share is enough once there are more such pairs than chance would give.
_OFTEN_RECURRING = 0.25
_PAIRS_BEYOND_CHANCE = 4
# They keep a schedule, as monthly payments do, if this share of at least so many gaps between them
# are within this share of the median gap.
_MOSTLY_EVEN = 0.75
_FEWEST_GAPS = 4
_EVEN = 0.12
# A slow seller has at least this share of zeros.
_SLOW_SELLER_ZEROS = 0.03
# A sudden drop is of more than this many median steps.
_SUDDEN_STEPS = 4
# It is also this many times any fall just before it, which it would otherwise continue.
_STEEPER = 2


def without_returns(y: Floats, offsets: Ints, seasons: Collection[int]) -> Floats:
    """`y`, blank at the negative values of each series in which those are returns.

    They are if they are rare, recur neither at one of the `seasons` nor on a schedule, and either
    are outnumbered by the zeros of a slow seller or are mostly lone drops.
    """
    series = owners(offsets)
    negatives = np.bincount(series, y < 0, len(offsets) - 1)
    counts = np.bincount(series, ~np.isnan(y), len(offsets) - 1)
    most = np.where(counts < _FEWEST_VALUES, 0, np.maximum(_RARE * counts, 1))
    y = y.copy()
    for one in np.flatnonzero((negatives > 0) & (negatives <= most)):
        own = y[offsets[one] : offsets[one + 1]]
        if _are_returns(own, seasons):
            own[own < 0] = np.nan
    return y


def _are_returns(y: Floats, seasons: Collection[int]) -> bool:
    if any(_recur(y, season) for season in seasons if season > 1) or _keep_a_schedule(y):
        return False
    y = y[~np.isnan(y)]
    zeros = np.count_nonzero(y == 0)
    if zeros > np.count_nonzero(y < 0) and zeros >= _SLOW_SELLER_ZEROS * len(y):
        return True
    is_lone = _are_lone_drops(y)
    return bool(is_lone.sum() > len(is_lone) / 2)


def _recur(y: Floats, season: int) -> bool:
    """Whether negative values tend to have another one a season before or after."""
    earlier = y[:-season]
    later = y[season:]
    partners = np.concatenate([later[earlier < 0], earlier[later < 0]])
    known = np.count_nonzero(~np.isnan(partners))
    pairs = np.count_nonzero((earlier < 0) & (later < 0))
    share = _OFTEN_RECURRING if pairs >= _PAIRS_BEYOND_CHANCE else _MOSTLY_RECURRING
    return bool(np.count_nonzero(partners < 0) > share * known)


def _keep_a_schedule(y: Floats) -> bool:
    """Whether the negative values come at even gaps, or are two such runs that alternate."""
    rows = np.flatnonzero(y < 0)
    for runs in (1, 2):
        gaps = rows[runs:] - rows[:-runs]
        if len(gaps) >= _FEWEST_GAPS * runs and np.median(gaps) > runs:
            is_even = abs(gaps / np.median(gaps) - 1) <= _EVEN
            if is_even.mean() >= _MOSTLY_EVEN:
                return True
    return False


def _are_lone_drops(y: Floats) -> NDArray[np.bool_]:
    """For each negative value, whether it lies beside a sale, and far below that or all sales."""
    drops = np.flatnonzero(y < 0)
    sales = np.where(y < 0, np.nan, y)
    padded = np.pad(sales, 2, constant_values=np.nan)
    two_before, before, after = (padded[2 + drops + step] for step in (-2, -1, 1))
    depths = np.fmin(before, after) - y[drops]
    usual_step = np.median(abs(np.diff(y[y >= 0])))
    fall_before = np.nan_to_num(two_before - before)
    is_sudden = depths > np.maximum(_SUDDEN_STEPS * usual_step, _STEEPER * fall_before)
    lowest, quartile = np.nanquantile(sales, [0, 0.25])
    is_far_below = lowest - y[drops] > quartile - lowest
    return ~np.isnan(depths) & (is_sudden | is_far_below)
