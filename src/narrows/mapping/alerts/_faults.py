"""Gross faults, which anyone would see in a plot: blanks, zeros, stuck values, spikes, shifts.

An encoding shows these too, but a few fitted series that have them make them look ordinary there.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures import Catalog, quantiles
from narrows.mapping.series import MOSTLY

#: For each kind of measure: no usual value counts as less than this many times the measure's floor.
KINDS = {"missing": 1, "zeros": 2, "stuck": 2, "spikes": 1.5, "dips": 1.5, "swing": 1}
# A series that never did these is faulty when it does, however many others do them.
_OWN_KINDS = ("zeros", "stuck", "swing")
# These grow with a series' length, by at most this power.
_GROWTH = {"swing": 1, "spikes": 0.5, "dips": 0.5, "stuck": 0.5}
# These are shares of a series. In part of a cycle, a fault takes this many times a whole one's.
_SHARES = ("missing", "zeros")
_CROWDED = 1.5
# Series with more than this quantile of the fitted ones may be faulty, and set no limit.
_HEALTHY = 0.94
# A fault takes this many times that,
_FACTOR = 3
# and lies this many times as far above the median, by ratio: the tail may be a long one.
_TAIL_REACH = 2
# Blanks are no fault up to this share, even where the fitted series have none.
_FEW_BLANKS = 0.25


class Faults(NamedTuple):
    """The limits of some `columns` of a catalog's table, and those for series with a past.

    Attributes
    ----------
    kinds
        That of each column.
    highs
        The most that healthy fitted series have.
    ceilings
        What no habit excuses.
    """

    columns: NDArray
    kinds: NDArray
    limits: NDArray
    own_limits: NDArray
    highs: NDArray
    ceilings: NDArray

    @classmethod
    def fit(cls, catalog: Catalog) -> "Faults":
        measures = catalog.measures
        columns = np.flatnonzero([measure.kind in KINDS for measure in measures])
        kinds = np.array([measures[at].kind for at in columns], str)
        least = np.array([KINDS[measures[at].kind] * measures[at].floor for at in columns])
        usual, highs = quantiles(catalog.reference_table[:, columns], [0.5, _HEALTHY])
        median, high = np.fmax([usual, highs], least)
        limits = np.maximum(_FACTOR * high, median * (high / median) ** _TAIL_REACH)
        is_missing = kinds == "missing"
        limits = np.where(is_missing, np.maximum(limits, _FEW_BLANKS), limits)
        # Blanks are a fault once they are most of a series, and half of what is usually left.
        ceilings = np.where(is_missing, np.fmax(MOSTLY, (1 + highs) / 2), np.inf)
        own_limits = np.minimum(limits, _FACTOR * np.fmax(least, 2 * usual))
        own_limits = np.where(np.isin(kinds, _OWN_KINDS), own_limits, limits)
        return cls(columns, kinds, limits, own_limits, highs, ceilings)

    def __call__(self, table: NDArray) -> NDArray:
        """Severities, (series, columns), of series that are compared with the fitted ones alone."""
        return np.nan_to_num(table[:, self.columns] / np.minimum(self.limits, self.ceilings))

    def given(self, table: NDArray, past: NDArray, longer: NDArray, covered: NDArray) -> NDArray:
        """Likewise, where what a series also did in its own `past` is its habit.

        Each series is `longer` by a factor than what it is compared with, and has `covered` a share
        of the longest cycle that matters.
        """
        habits = past[:, self.columns]
        limits = np.where(np.isnan(habits), self.limits, self.own_limits)
        limits = np.fmax(limits, _FACTOR * habits)
        limits = np.minimum(limits, self.ceilings)
        usual = np.where(np.isnan(habits), self.highs, habits)
        # A longer series has had more time for its trend, and for its extremes.
        growth = np.array([_GROWTH.get(kind, 0) for kind in self.kinds])
        grown = _FACTOR * usual * np.maximum(longer, 1)[:, None] ** growth
        limits = np.where(growth > 0, np.fmax(limits, grown), limits)
        # Part of a cycle may hold all of that cycle's zeros and blanks.
        crowded = np.fmax(limits, _CROWDED * usual / covered[:, None])
        is_partial = (covered < 1)[:, None]
        limits = np.where(is_partial & np.isin(self.kinds, _SHARES), crowded, limits)
        limits = np.where(is_partial & (self.kinds == "swing"), np.inf, limits)
        return np.nan_to_num(table[:, self.columns] / limits)
