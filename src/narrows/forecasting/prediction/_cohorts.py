"""Totals that have the same members throughout their past and their future.

A total as it was recorded steps up when a shop opens and down when one closes, and a forecast of
it says nothing of the shops that there are now. So the series are grouped into cohorts, which have
histories of about one length, and each total is split into a subtotal for each cohort.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.prediction._membership import first_and_last

# The youngest series of a cohort has at least this share of the history of its oldest.
_LEAST_AGE = 0.75
# A series that lacks more than this share of its values is in no cohort.
_MOST_MISSING = 0.25
# Zeros at the start or the end of a series mean that it was shut, if their chance is below this.
_CHANCE = 1e-3
# A subtotal has a value where at least this share of its members have one.
_QUORUM = 0.5


class Subtotals(NamedTuple):
    """Sums of two or more series of one cohort.

    Attributes
    ----------
    sums : (subtotals, series)
        Which series each holds.
    totals, starts : (subtotals,)
        The total of which it is a part, and the position by which all its members had begun.
    """

    sums: sparse.csr_array
    totals: Ints
    starts: Ints

    @classmethod
    def of(cls, sums: sparse.csr_array, y: Floats, present: Mask) -> Self:
        """Split the totals `sums` (totals, series), given the past `y` (series, steps).

        Only series that are `present` throughout the future take part.
        """
        starts, cohorts = _cohorts(y, present)
        totals, series = sums.nonzero()
        members = np.column_stack([totals, cohorts[series], series])[cohorts[series] >= 0]
        keys, subtotals = np.unique(members[:, :2], axis=0, return_inverse=True)
        series = members[:, 2]
        shape = len(keys), len(y)
        split = sparse.csr_array((np.ones(len(series)), (subtotals, series)), shape)
        latest_starts = np.zeros(len(keys), np.int64)
        np.maximum.at(latest_starts, subtotals, starts[series])
        several = np.flatnonzero(split.sum(axis=1) > 1)
        return cls(split[several], keys[several, 0], latest_starts[several])

    def history(self, y: Floats, season: int) -> Floats:
        """The past (subtotals, steps), in which a member's gaps are filled from its own values."""
        seen = ~np.isnan(y)
        filled = np.nan_to_num(y)
        for series in np.flatnonzero(seen.any(axis=1) & ~seen.all(axis=1)):
            filled[series] = without_blanks(y[series], season)
        quorate = self.sums @ seen.astype(float) >= _QUORUM * self.sums.sum(axis=1)[:, None]
        begun = np.arange(y.shape[1]) >= self.starts[:, None]
        return np.where(quorate & begun, self.sums @ filled, np.nan)


def _cohorts(y: Floats, present: Mask) -> tuple[Ints, Ints]:
    """Where each series begins, and its cohort; −1 if it is in none.

    Series that are late by different numbers of steps are in different cohorts.
    """
    seen = ~np.isnan(y)
    steps = y.shape[1]
    starts, lasts = first_and_last(seen)
    first_sales, last_sales = first_and_last(seen & (y != 0))
    counts = seen.sum(axis=1)
    sales = (seen & (y != 0)).sum(axis=1)
    zeros_before = (seen & (np.arange(steps) < first_sales[:, None])).sum(axis=1)
    zeros_after = (seen & (np.arange(steps) > last_sales[:, None])).sum(axis=1)
    starts = np.where(_was_shut(zeros_before, sales, counts), first_sales, starts)
    is_shut = _was_shut(zeros_after, sales, counts)

    times_before = np.append(0, np.cumsum(seen.any(axis=0)))
    due = times_before[lasts + 1] - times_before[starts]
    given = (seen & (np.arange(steps) >= starts[:, None])).sum(axis=1)
    waiting = present & ~is_shut & (given > 0) & (given >= (1 - _MOST_MISSING) * due)

    ages = lasts + 1 - starts
    cohorts = np.full(len(y), -1)
    while waiting.any():
        oldest = np.where(waiting, ages, 0).argmax()
        alike = waiting & (lasts == lasts[oldest]) & (ages >= _LEAST_AGE * ages[oldest])
        cohorts[alike] = cohorts.max() + 1
        waiting &= ~alike
    return starts, cohorts


def _was_shut(zeros: Ints, sales: Ints, counts: Ints) -> Mask:
    """Whether a run of `zeros` at one end is too long for `sales` spread over `counts` values.

    By chance, all the sales avoid it with probability C(counts − zeros, sales) / C(counts, sales).
    """
    others = counts - zeros
    ways = gammaln(others + 1) - gammaln(others - sales + 1)
    all_ways = gammaln(counts + 1) - gammaln(counts - sales + 1)
    return ways - all_ways < np.log(_CHANCE)


def without_blanks(y: Floats, season: int) -> Floats:
    """One series, whose blanks follow a line between its neighbours and its mean season."""
    positions = np.arange(len(y))
    phases = positions % season
    seen = ~np.isnan(y)
    sums = np.bincount(phases[seen], y[seen] - y[seen].mean(), season)
    profile = sums / np.bincount(phases[seen], minlength=season).clip(1)
    levels = np.interp(positions, positions[seen], (y - profile[phases])[seen])
    # Neither a negative value nor a new record comes of a blank.
    guesses = np.clip(levels + profile[phases], y[seen].min(), y[seen].max())
    return np.where(seen, y, guesses)
