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
# Series with more than this quantile of the fitted ones may be faulty, and set no limit.
_HEALTHY = 0.94
# A fault takes this many times that,
_FACTOR = 3
# and lies this many times as far above the median, by ratio: the tail may be a long one.
_TAIL_REACH = 2


class Faults(NamedTuple):
    """The limits of some `columns` of a catalog's table, and those for series with a past."""

    columns: NDArray
    limits: NDArray
    own_limits: NDArray
    is_missing: NDArray

    @classmethod
    def fit(cls, catalog: Catalog) -> "Faults":
        measures = catalog.measures
        columns = np.flatnonzero([measure.kind in KINDS for measure in measures])
        least = np.array([KINDS[measures[at].kind] * measures[at].floor for at in columns])
        found = quantiles(catalog.reference_table[:, columns], [0.5, _HEALTHY])
        median, high = np.fmax(found, least)
        limits = np.maximum(_FACTOR * high, median * (high / median) ** _TAIL_REACH)
        # Blanks are allowed for until they are most of a series, and half of what is usually left.
        is_missing = np.array([measures[at].kind == "missing" for at in columns], bool)
        limits = np.where(is_missing, np.fmax(MOSTLY, (1 + found[1]) / 2), limits)
        is_own = np.array([measures[at].kind in _OWN_KINDS for at in columns], bool)
        own_limits = np.minimum(limits, _FACTOR * np.fmax(least, 2 * found[0]))
        return cls(columns, limits, np.where(is_own, own_limits, limits), is_missing)

    def __call__(self, table: NDArray, past: NDArray | None = None) -> NDArray:
        """Severities, (series, columns). What a series also did in its own `past` is its habit."""
        limits = self.limits
        if past is not None:
            habits = past[:, self.columns]
            limits = np.where(np.isnan(habits), limits, self.own_limits)
            limits = np.fmax(limits, np.where(self.is_missing, 0, _FACTOR * habits))
        return np.nan_to_num(table[:, self.columns] / limits)
