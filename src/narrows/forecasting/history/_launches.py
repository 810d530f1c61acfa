"""Zeros before a launch, which say nothing of what a product sells now that it exists."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints

# A launch is believed after this many sales, if a steady rate would put them all so late with less
# than this probability.
_FEWEST_SALES = 3
_CHANCE = 0.005
# The first zeros must also outlast every later run of zeros this many times.
_LONGER = 2
# They were an off-season if over this share of their steps were 0 again one cycle later.
_OFF_SEASON_SHARE = 0.5


class ZeroCounts(NamedTuple):
    """Running counts over series that lie end to end.

    Attributes
    ----------
    zeros, sales : (rows + 1,)
        How many values before each row are 0, and how many are not.
    longest : (rows,)
        The longest run of zeros between its series' first sale and each row.
    """

    zeros: Ints
    sales: Ints
    longest: Ints

    @classmethod
    def of(cls, values: Floats, offsets: Ints) -> Self:
        is_sale = abs(values) > 0
        zeros = np.concatenate([[0], np.cumsum(values == 0)])
        sales = np.concatenate([[0], np.cumsum(is_sale)])
        firsts = offsets[owners(offsets)]
        last_sale = np.maximum.accumulate(np.where(is_sale, np.arange(len(values)), -1))
        runs = np.where(last_sale >= firsts, zeros[1:] - zeros[last_sale + 1], 0)
        # No run is as long as its series, so adding the first row keeps the series apart.
        return cls(zeros, sales, np.maximum.accumulate(runs + firsts) - firsts)


def launch_rows(counts: ZeroCounts, firsts: Ints, origins: Ints, cycle: int) -> Ints:
    """For each origin, the row of the first sale if that was a launch; else the one in `firsts`.

    `cycle` is the longest season. An origin knows only the values up to it.
    """
    launches = np.searchsorted(counts.sales, counts.sales[firsts], side="right") - 1
    launches = np.minimum(launches, origins + 1)
    before = counts.zeros[launches] - counts.zeros[firsts]
    later = counts.zeros[origins + 1] - counts.zeros[launches]
    sales = counts.sales[origins + 1] - counts.sales[launches]
    log_chance = _log_ways(sales, later) - _log_ways(sales, later + before)
    is_launch = (sales >= _FEWEST_SALES) & (log_chance < np.log(_CHANCE))
    is_launch &= before > _LONGER * counts.longest[origins]
    is_launch &= ~_was_off_season(counts, firsts, launches, origins, cycle)
    return np.where(is_launch, launches, firsts)


def _log_ways(sales: Ints, zeros: Ints) -> Floats:
    """The logarithm of the number of orders in which they can come."""
    return gammaln(sales + zeros + 1) - gammaln(sales + 1) - gammaln(zeros + 1)


def _was_off_season(
    counts: ZeroCounts, firsts: Ints, launches: Ints, origins: Ints, cycle: int
) -> NDArray[np.bool_]:
    start = np.minimum(firsts + cycle, origins + 1)
    stop = np.minimum(launches + cycle, origins + 1)
    zeros_again = counts.zeros[stop] - counts.zeros[start]
    return (launches - firsts < cycle) & (zeros_again > _OFF_SEASON_SHARE * (stop - start))
