"""Joining what the encodings and the measurements say of some points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.mapping.alerts._faults import Faults
from narrows.mapping.alerts._past import OwnPast
from narrows.mapping.alerts._reasons import Causes, Reasons
from narrows.mapping.analysis import Verdicts
from narrows.mapping.measures import Catalog, Comparison, Measurements
from narrows.mapping.points import Placement, PointIndex
from narrows.mapping.series import CONSTANT, MOSTLY, SHORT

#: The severity of a sensor that is stuck or silent, whose distance from the others has no measure.
DEAD_SEVERITY = 100.0
# Tables of measures are held this many numbers at a time.
_CELLS = 2**20
# Clusters are described from the training series, and about this many of all the fitted ones.
_DESCRIBED = 10_000


@dataclass(frozen=True)
class Assessor:
    """Gives points their severity and reason.

    Attributes
    ----------
    fitted, labels
        The measurements and the cluster of each point of `index`.
    drift
        As `measure_drift` gives it.
    """

    index: PointIndex
    fitted: Measurements
    labels: NDArray
    drift: Mapping[str, float]

    def descriptions(self) -> list[str]:
        """What sets each cluster apart from the others; empty where no measure does."""
        rows = self.index.usable
        rows = np.union1d(rows[:: 1 + len(rows) // _DESCRIBED], self.index.sample)
        table = self.comparison.catalog.table(self.fitted.take(rows))
        clauses = self.comparison.of_groups(table, self.labels[rows], self.labels.max() + 1)
        return ["; ".join(some) for some in clauses]

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(Catalog(self.fitted.take(self.index.sample)))

    @cached_property
    def own_past(self) -> OwnPast:
        return OwnPast(self.index, self.fitted, self.comparison, self.drift)

    @cached_property
    def sound(self) -> NDArray:
        """Which training series have no gross fault."""
        return (self._faults(self.comparison.catalog.reference_table) <= 1).all(axis=1)

    def assess(
        self, placed: Placement, now: Measurements, verdicts: Verdicts, with_past: bool
    ) -> None:
        """Fill in `placed.severity` and `reason`. Judging `with_past` needs its encodings."""
        severity, reason = cast(NDArray, placed.severity), cast(NDArray, placed.reason)
        past = self.own_past.namesakes(placed, now) if with_past else np.full(len(now), -1)
        changed_sizes = np.zeros_like(verdicts.sizes)
        changed_behaviour = np.zeros(len(now))
        if len(known := np.flatnonzero(past >= 0)):
            # Short and gappy series are noisier, and so stray further.
            leeway = np.exp(-verdicts.bias[known])
            sizes = self.own_past.of_sizes(now.take(known), past[known])
            behaviour = self.own_past.of_behaviour(placed.encodings[known], past[known])
            changed_sizes[known] = leeway[:, None] * sizes
            changed_behaviour[known] = leeway * behaviour

        catalog = self.comparison.catalog
        usable = placed.points.usable
        for part in chunks(np.full(len(usable), 1 + len(catalog.measures)), _CELLS):
            rows = usable[part]
            table = catalog.table(now.take(rows))
            before = np.full_like(table, np.nan)
            if (has_past := past[rows] >= 0).any():
                before[has_past] = catalog.table(self.fitted.take(past[rows][has_past]))
            causes = Causes(
                self._by_measure(verdicts.sizes[rows]),
                self._by_measure(changed_sizes[rows]),
                self._by_measure(verdicts.given_others[rows]),
                verdicts.behaviour[rows],
                changed_behaviour[rows],
            )
            causes.usual[:, self._faults.columns] = self._faults(table, before)
            worst = np.column_stack(causes).max(axis=1)
            # Below 1 the scale bends, so that severity stays positive and keeps its order.
            severity[rows] = np.where(worst > 1, worst, np.exp(np.minimum(worst, 1) - 1))
            if len(odd := np.flatnonzero(worst > 1)):
                expected = self._by_measure(verdicts.expected[rows[odd]])
                clusters = cast(NDArray, placed.cluster)[rows[odd]]
                of_odd = Causes(*(cause[odd] for cause in causes))
                reason[rows[odd]] = self._reasons(
                    table[odd], of_odd, before[odd], expected, clusters
                )

    def _by_measure(self, of_sizes: NDArray) -> NDArray:
        """From a column for each amplitude and then each level, to one for each measure."""
        catalog = self.comparison.catalog
        table = np.zeros((len(of_sizes), len(catalog.measures)))
        if self.fitted.plan.bands is None:
            table[:, catalog.size_columns] = of_sizes
        return table

    @cached_property
    def _faults(self) -> Faults:
        return Faults.fit(self.comparison.catalog)

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.comparison, self.labels[self.index.sample], self.drift)


def mark_dead_sensors(placed: Placement, flat_channels: NDArray) -> None:
    """A flat or silent channel is an alert, even where it leaves the series without a place.

    `flat_channels` (points,) is one that is flat in a placed series and usually is not, or -1.
    """
    if placed.severity is None or placed.reason is None:
        return
    points = placed.points
    channels = points.channels
    prefixes = np.array([f"{name}: " if len(channels) > 1 else "" for name in channels], object)
    flat = np.where(points.status_codes == CONSTANT, 0, flat_channels)
    silent = points.silent_channels()
    sparse = np.flatnonzero((points.status_codes == SHORT) & (points.missing > MOSTLY))
    sparse = sparse[points.due[sparse] >= 2 * points.min_steps]
    placed.severity[sparse] = DEAD_SEVERITY
    placed.reason[sparse] = [
        f"{share:.0%} of values are missing" for share in points.missing[sparse]
    ]
    for dead, words in [(flat, "no variation"), (silent, "no values")]:
        placed.severity[dead >= 0] = DEAD_SEVERITY
        placed.reason[dead >= 0] = prefixes[dead[dead >= 0]] + f"dead sensor, {words}"
