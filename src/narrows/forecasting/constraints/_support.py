"""The values that a series can take, as its history shows them."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import Marginals

# Negative values up to this share are exceptions, such as returns, in a series that has none.
_RARE = 0.02
# A round number is a ceiling once so many values have come within a step of it without passing,
# and the highest value is one once the series has come back to it so many times.
_NEAR_MISSES, _VISITS = 6, 4


class Support(NamedTuple):
    """Each series' bounds, and whether it holds whole numbers only."""

    floor: Floats
    ceiling: Floats
    whole: NDArray[np.bool_]

    @classmethod
    def of(cls, y: Floats, offsets: Ints) -> Self:
        seen = ~np.isnan(y)
        y, series, count = y[seen], owners(offsets)[seen], len(offsets) - 1
        first = np.diff(series, prepend=-1) > 0
        firsts = np.flatnonzero(first)

        def reduced(ufunc: np.ufunc, empty: float, values: NDArray) -> Floats:
            found = np.full(count, empty)
            found[series[firsts]] = ufunc.reduceat(values, firsts)
            return found

        total, highest = partial(reduced, np.add, 0.0), partial(reduced, np.maximum, -np.inf)
        top = highest(y)
        whole = total(y != np.rint(y)) == 0
        steps = np.abs(np.diff(y, prepend=0)) * ~first
        step = total(steps) / np.maximum(total(~first), 1)
        at_top = y == top[series]
        visits = total(at_top & (first | (steps > 0)))
        piled = (visits >= _VISITS) & (
            total(at_top) > 2 * total(y == highest(np.where(at_top, -np.inf, y))[series])
        )
        round_ = 10 ** np.ceil(np.log10(np.where(top > 0, top, 1)) - 1e-12)
        # Small counts come near 1 or 10 by chance alone.
        near = (total(y > (round_ - step)[series]) >= _NEAR_MISSES) & (top > 10 * whole)
        ceiling = np.where(piled & (top > 0), top, np.where(near, np.maximum(round_, top), np.inf))
        return cls(np.where(total(y < 0) > 0, -np.inf, 0), ceiling, whole & (total(~first) > 0))

    def bound(self, forecasts: Marginals, series: Ints) -> Marginals:
        """`forecasts` (queries,) of `series`, held to what each can take."""
        return forecasts._replace(
            floor=self.floor[series], ceiling=self.ceiling[series], whole=self.whole[series]
        )


def without_rare_negatives(y: Floats, offsets: Ints) -> Floats:
    """`y`, blank where it is negative by exception. A late one may be a trend, and stays."""
    if not (negative := y < 0).any():
        return y
    series, count = owners(offsets), len(offsets) - 1
    late = negative & (np.arange(len(y)) >= offsets[1:][series] - 3)
    negatives, seen, zeros, lately = (
        np.bincount(series, f, count) for f in (negative, ~np.isnan(y), y == 0, late)
    )
    rare = (negatives <= _RARE * seen) & ((zeros > negatives) | (lately == 0))
    return np.where(negative & rare[series], np.nan, y)
