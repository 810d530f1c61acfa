"""The words of an alert."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.alerts._faults import KINDS
from narrows.mapping.measures import RULES, Comparison, Usual

UNLIKE_FITTED = "unlike the fitted series, though no single measure stands out"
_UNLIKE_PAST = "unlike its own past, though no single measure stands out"
_EXPECTED = "expected from the other channels"
# A cluster needs this many members for a series to be compared with it.
_SMALLEST_CLUSTER = 8
# One side of a difference holds half of those that pass a drift, which makes it this much wider.
_DRIFT_PER_TAIL = 1.28


class Causes(NamedTuple):
    """Severities of some series, by what they were compared with.

    Attributes
    ----------
    usual, past, channels : (series, measures)
        Of each measure: against the fitted series, its own past, and the other channels.
    behaviour, past_behaviour : (series,)
        Of the encoding.
    """

    usual: NDArray
    past: NDArray
    channels: NDArray
    behaviour: NDArray
    past_behaviour: NDArray


@dataclass(frozen=True)
class Reasons:
    """`labels` holds the cluster of each of the catalog's reference series."""

    comparison: Comparison
    labels: NDArray
    drift: Mapping[str, float]
    _of_clusters: dict[int, Usual] = field(default_factory=dict)

    def __call__(
        self, table: NDArray, causes: Causes, past: NDArray, expected: NDArray, clusters: NDArray
    ) -> list[str]:
        """A reason for each row of `table`, from the comparison in which it is furthest out.

        `past` and `expected` are tables like it, with NaN where there is nothing to compare.
        """
        by_usual = np.maximum(causes.usual.max(axis=1, initial=0), causes.behaviour)
        by_past = np.maximum(causes.past.max(axis=1, initial=0), causes.past_behaviour)
        by_channels = causes.channels.max(axis=1, initial=0)
        is_faulty = causes.usual[:, self._is_fault].max(axis=1, initial=0) > 1
        before = Usual("before", past, *self._drift_either_way)
        against_usual = self.comparison.of_series(table, self._usual)
        against_past = self.comparison.of_series(table, before)
        reasons = []
        for row, values in enumerate(table):
            if by_past[row] > by_usual[row] and not is_faulty[row] and by_past[row] > 1:
                text = self._say(against_past[row], causes.past[row], values, past[row], "before")
                reasons.append(text or _UNLIKE_PAST)
                continue
            text = ""
            if by_usual[row] > 1:
                scores = against_usual[row]
                text = self._say(scores, causes.usual[row], values, self._usual.values, "usual")
            if not text and by_channels[row] > 1:
                text = self._given_others(causes.channels[row], values, expected[row])
            reasons.append(text or self._in_cluster(values, int(clusters[row])) or UNLIKE_FITTED)
        return reasons

    def _say(
        self, scores: NDArray, severities: NDArray, ours: NDArray, theirs: NDArray, who: str
    ) -> str:
        """The most telling measures, led by the cause if a measure is past its limit."""
        past_limit = (severities > 1) & (np.abs(ours - theirs) > 0)
        if past_limit.any():
            scores = self._with_cause_first(scores, np.where(past_limit, severities, 0))
        clauses = self.comparison.clauses(scores, ours, theirs, who, ours)
        return "; ".join(text for _, text in clauses)

    def _with_cause_first(self, scores: NDArray, severities: NDArray) -> NDArray:
        measures = self.comparison.catalog.measures
        if len(faults := np.flatnonzero(severities * self._is_fault)):
            # A gross fault bends all other measures, and some other faults follow from it.
            following = {topic for at in faults for topic in measures[at].covers}
            is_cause = [measure.topic not in following for measure in measures]
            return np.minimum(severities, 1) * self._is_fault * is_cause * (1 + scores)
        cause = np.lexsort((severities, scores, severities > 0))[-1]
        if scores.any() and measures[cause].topic in measures[scores.argmax()].covers:
            return scores
        return np.where(np.arange(len(scores)) == cause, 1.01 * scores.max() or 1, scores)

    def _given_others(self, severities: NDArray, ours: NDArray, expected: NDArray) -> str:
        """A fault in one channel makes the others look odd too. The least usual one comes first."""
        usual = self._usual
        odd = np.flatnonzero(severities > max(1, RULES.beside_first * severities.max()))
        change = self.comparison.logs(ours[odd], odd) - self.comparison.logs(usual.values[odd], odd)
        unusual = np.abs(change) / (usual.below[odd] + usual.above[odd] + 1e-9)
        odd = odd[np.argsort(-severities[odd] * (1 + unusual))][: RULES.clauses - 1]
        measures = self.comparison.catalog.measures
        return "; ".join(measures[at].clause(ours[at], expected[at], _EXPECTED) for at in odd)

    def _in_cluster(self, values: NDArray, cluster: int) -> str:
        """A series may be ordinary among all kinds, and yet unlike its own."""
        inside = self.labels == cluster
        if inside.all() or inside.sum() < _SMALLEST_CLUSTER:
            return ""
        if cluster not in self._of_clusters:
            members = self.comparison.catalog.reference_table[inside]
            self._of_clusters[cluster] = self.comparison.usual(members, f"cluster {cluster} has")
        usual = self._of_clusters[cluster]
        scores = self.comparison.of_series(values, usual)
        return self._say(scores, np.zeros_like(scores), values, usual.values, usual.who)

    @cached_property
    def _is_fault(self) -> NDArray:
        return np.array([m.kind in KINDS for m in self.comparison.catalog.measures], bool)

    @cached_property
    def _usual(self) -> Usual:
        return self.comparison.usual(self.comparison.catalog.reference_table, "usual")

    @cached_property
    def _drift_either_way(self) -> tuple[NDArray, NDArray]:
        """Where halves are too short to show a measure's drift, series differ as others do."""
        names = self.comparison.catalog.positions
        drift = np.array([self.drift.get(name, np.nan) for name in names]) / _DRIFT_PER_TAIL
        drift = np.where(np.isnan(drift), self._usual.below + self._usual.above, drift)
        return drift, drift
