"""Joining what the encodings and the measurements say of some points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.mapping.alerts._coverage import Coverage
from narrows.mapping.alerts._faults import KINDS, Faults
from narrows.mapping.alerts._past import OwnPast
from narrows.mapping.alerts._reasons import Causes, Reasons
from narrows.mapping.analysis import Verdicts
from narrows.mapping.measures import WHOLE_CYCLE, Catalog, Comparison, Measurements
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
        return self._faults(self.comparison.catalog.reference_table).max(axis=1, initial=0) <= 1

    def assess(
        self, placed: Placement, now: Measurements, verdicts: Verdicts, with_past: bool
    ) -> None:
        """Fill in `placed.severity` and `reason`. Judging `with_past` needs its encodings."""
        severity, reason = cast(NDArray, placed.severity), cast(NDArray, placed.reason)
        past = self.own_past.namesakes(placed, now) if with_past else np.full(len(now), -1)
        points = placed.points
        usable = points.usable
        lengths = points.spans.lengths
        lacking = np.zeros(len(now))
        lacking[usable] = self._coverage.lacking(lengths[usable], past[usable])
        is_partial = lacking > 0
        covered = np.divide(points.due, lacking, out=np.ones(len(now)), where=is_partial).clip(
            max=1
        )
        level_before = self._level_before(placed, now, past, is_partial)
        changed_sizes, changed_behaviour = self._changes(placed, now, past, level_before, verdicts)
        # Part of a cycle has another amplitude and behaviour than the whole, and another level.
        channels = points.spans.n_channels
        changed_sizes[is_partial, :channels] = 0
        is_whole = ~is_partial

        catalog = self.comparison.catalog
        for part in chunks(np.full(len(usable), 1 + len(catalog.measures)), _CELLS):
            rows = usable[part]
            some = now.take(rows)
            table = catalog.table(some)
            before = np.full_like(table, np.nan)
            if (has_past := past[rows] >= 0).any():
                before[has_past] = catalog.table(self.fitted.take(past[rows][has_past]))
                before[:, catalog.size_columns[channels:]] = level_before[rows]
            causes = Causes(
                self._by_measure(np.where(is_whole[rows, None], verdicts.sizes[rows], 0)),
                self._by_measure(changed_sizes[rows]),
                self._by_measure(np.where(is_whole[rows, None], verdicts.given_others[rows], 0)),
                np.where(is_whole[rows], verdicts.behaviour[rows], 0),
                np.where(is_whole[rows], changed_behaviour[rows], 0),
            )
            if len(rows) and len(self._faults.columns):
                longer = lengths[rows] / self._lengths_before(past[rows])
                faults = self._faults.given(table, before, longer, covered[rows])
                causes.usual[:, self._faults.columns] = faults
                self._excuse_peaks(causes.usual, some, past[rows], is_partial[rows])
            worst = np.column_stack(causes).max(axis=1)
            # Below 1 the scale bends, so that severity stays positive and keeps its order.
            severity[rows] = np.where(worst > 1, worst, np.exp(np.minimum(worst, 1) - 1))
            if len(odd := np.flatnonzero(worst > 1)):
                expected = self._by_measure(verdicts.expected[rows[odd]])
                clusters = cast(NDArray, placed.cluster)[rows[odd]]
                of_odd = Causes(*(cause[odd] for cause in causes))
                fair = self._comparable(table[odd], lengths[rows[odd]], is_partial[rows[odd]])
                reason[rows[odd]] = self._reasons(fair, of_odd, before[odd], expected, clusters)

        # Where blanks have cut a series short, an alert says enough.
        is_blank = (covered >= WHOLE_CYCLE) & (severity > 1)
        told = np.flatnonzero(is_partial & ~is_blank & ~placed.fitted)
        self._coverage.warn(points, told, lacking[told])

    def excuse_closed(self, placed: Placement) -> None:
        """A known series that is 0 while it usually is, as on a day of rest, is no dead sensor."""
        points = placed.points
        rows = np.flatnonzero(points.status_codes == CONSTANT)
        past = self.own_past.candidates(points.source.ids[points.series[rows]])[:, 0]
        known = past >= 0
        if known.any():
            rows = rows[known]
            rows = rows[self._coverage.is_usually_idle(points.spans.take(rows), past[known])]
            cast(NDArray, placed.severity)[rows] = np.nan
            cast(NDArray, placed.reason)[rows] = ""

    def _comparable(self, table: NDArray, lengths: NDArray, is_partial: NDArray) -> NDArray:
        """With NaN for the measures that differ for a series' length alone."""
        kinds = [measure.kind for measure in self.comparison.catalog.measures]
        usual = self.fitted.plan.length
        is_unlike = np.minimum(lengths, usual) < WHOLE_CYCLE * np.maximum(lengths, usual)
        unfair = np.outer(is_unlike, np.isin(kinds, ["part"]))
        unfair |= np.outer(is_partial, ~np.isin(kinds, ["level", *KINDS]))
        return np.where(unfair, np.nan, table)

    def _level_before(
        self, placed: Placement, now: Measurements, past: NDArray, is_partial: NDArray
    ) -> NDArray:
        """The level of each point's past at like times, (points, channels); NaN if it has none."""
        before = np.full((len(now), placed.points.spans.n_channels), np.nan)
        if len(known := np.flatnonzero(past >= 0)):
            before[known] = self.fitted.arrays["level"][past[known]]
        if len(rows := known[is_partial[known]]):
            spans = placed.points.spans.take(rows)
            before[rows] = self._coverage.level_before(spans, now.arrays["level"][rows], past[rows])
        return before

    def _changes(
        self,
        placed: Placement,
        now: Measurements,
        past: NDArray,
        level_before: NDArray,
        verdicts: Verdicts,
    ) -> tuple[NDArray, NDArray]:
        """The severities of each point's sizes, and of its behaviour, against its past."""
        sizes = np.zeros_like(verdicts.sizes)
        behaviour = np.zeros(len(now))
        if len(known := np.flatnonzero(past >= 0)):
            sizes[known] = self.own_past.of_sizes(now.take(known), past[known], level_before[known])
            moved = self.own_past.of_behaviour(placed.encodings[known], past[known])
            # Short and gappy series have noisier encodings, which stray further.
            behaviour[known] = np.exp(-verdicts.bias[known]) * moved
        return sizes, behaviour

    def _lengths_before(self, past: NDArray) -> NDArray:
        """The steps of each `past`, or at -1 of a usual fitted series."""
        return np.where(past >= 0, self.fitted.arrays["steps"][past, 0], self.fitted.plan.length)

    def _excuse_peaks(
        self, severities: NDArray, now: Measurements, past: NDArray, is_partial: NDArray
    ) -> None:
        """A short series may have a narrow normal range, beside which its usual peaks are spikes.

        So a spike or dip must also outdo the series' past. Part of a cycle needs one to be judged.
        """
        before = self.fitted.take(past)
        is_shorter = now.arrays["steps"] < WHOLE_CYCLE * before.arrays["steps"]
        with np.errstate(all="ignore"):
            outdone = np.nan_to_num(_peaks(now) / _peaks(before))
        most = np.where((past >= 0)[:, None] & (is_shorter | is_partial[:, None]), outdone, np.inf)
        most[is_partial & (past < 0)] = 0
        positions = self.comparison.catalog.positions
        for kind in ("spikes", "dips"):
            columns = [positions[f"{kind}/{channel}"] for channel in range(most.shape[1])]
            severities[:, columns] = np.minimum(severities[:, columns], most)

    def _by_measure(self, of_sizes: NDArray) -> NDArray:
        """From a column for each amplitude and then each level, to one for each measure."""
        catalog = self.comparison.catalog
        table = np.zeros((len(of_sizes), len(catalog.measures)))
        if self.fitted.plan.bands is None:
            table[:, catalog.size_columns] = of_sizes
        return table

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self.fitted, self.index.sample)

    @cached_property
    def _faults(self) -> Faults:
        return Faults.fit(self.comparison.catalog)

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons(self.comparison, self.labels[self.index.sample], self.drift)


def _peaks(of: Measurements) -> NDArray:
    """A bound on how far any value lies from the mean: the 4-norm of the deviations."""
    return of.arrays["amplitude"] * (of.arrays["spikiness"] * of.arrays["count"]) ** 0.25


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
