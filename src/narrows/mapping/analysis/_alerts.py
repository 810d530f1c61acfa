"""Novelty, severity and the reason for an alert."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from narrows.mapping.analysis._novelty import Allowance, Isolation, Tail
from narrows.mapping.analysis._wording import Wording
from narrows.mapping.features import Summary

# The shares of healthy series that become alerts by their encoding, and by amplitude or level.
_FALSE_ALERTS, _FALSE_SIZE_ALERTS = 0.01, 0.0005
# However closely the fitted series agree, an alert takes this factor in amplitude, or a shift in
# level of this many times the amplitude.
_LEAST_FACTOR, _LEAST_SHIFT = 1.5, 1.0
# An amplitude below this share of the usual one is none at all.
_FLAT = 1e-9
#: The severity of a sensor that is stuck or silent, whose distance from the others has no measure.
DEAD_SEVERITY = 100.0


class Alerts(NamedTuple):
    """A value for each series. `reason` is empty unless `severity` is above 1."""

    novelty: NDArray
    severity: NDArray
    reason: NDArray


@dataclass(frozen=True)
class Monitor:
    """Judges series against the reference, the series that a map was trained on.

    Attributes
    ----------
    summary
        Of the reference.
    sized
        Whether amplitude and level mean anything. Folding leaves neither in a light curve's values.
    """

    isolation: Isolation
    allowance: Allowance
    summary: Summary
    sized: bool

    def judge(self, encodings: NDArray, summary: Summary, own: NDArray, wording: Wording) -> Alerts:
        """`own` is the position of each series in the reference, or `NO_POSITION`."""
        scores, neighbors = self.isolation(encodings, own)
        allowed = self.allowance(summary)
        tail, spread = self.calibration
        middle, limit = np.exp([np.median(tail.knots), tail.limit(_FALSE_ALERTS)])
        odd = (np.exp(scores - allowed) - middle) / (limit - middle)
        sizes = self._sizes(summary)
        off = self._size_severities(sizes, neighbors) * np.exp(-allowed)[:, None] * self.sized
        dead = (summary.spread == 0) & self._alive
        worst = np.maximum(np.maximum(odd, off.max(axis=1)), DEAD_SEVERITY * dead.any(axis=1))

        reason, rows = np.full(len(scores), "", dtype=object), np.flatnonzero(worst > 1)
        moves = encodings[rows] - self.isolation.encodings[neighbors[rows]].mean(axis=1)
        for row, behaviour in zip(rows, wording.differences(moves / spread), strict=True):
            column = int(off[row].argmax())
            found = [(off[row, column], wording.size(column, sizes[row])), (odd[row], behaviour)]
            causes = [text for severity, text in sorted(found, reverse=True) if severity > 1]
            reason[row] = wording.dead(dead[row].argmax()) if dead[row].any() else "; ".join(causes)
        # Below 1 the scale bends, so that severity stays positive and keeps its order.
        severity = np.where(worst > 1, worst, np.exp(np.minimum(worst, 1) - 1))
        return Alerts(tail.percentile(scores - allowed), severity, reason)

    @cached_property
    def calibration(self) -> tuple[Tail, NDArray]:
        """How the reference itself scores, and how far each feature lies from the neighbours'."""
        encodings = self.isolation.encodings
        scores, neighbors = self.isolation(encodings, self.isolation.overlap.positions)
        spread = np.abs(encodings - encodings[neighbors].mean(axis=1)).mean(axis=0)
        tail = Tail.fit(scores - self.allowance(self.summary))
        return tail, 1.25 * (spread + 0.2 * spread.mean()) + 1e-6  # As a standard deviation.

    @cached_property
    def _usual(self) -> tuple[NDArray, NDArray]:
        level, spread = np.median([self.summary.level, self.summary.spread], axis=1)
        return level, np.where(spread > 0, spread, self.summary.spread.max(axis=0) + 1e-150)

    @cached_property
    def _alive(self) -> NDArray:
        """The channels that are not often flat in the reference."""
        return np.mean(self.summary.spread == 0, axis=0) < 0.1

    def _sizes(self, summary: Summary) -> NDArray:
        """Each channel's log amplitude, then each one's level, about the usual; (series, 2 × C)."""
        level, spread = self._usual
        with np.errstate(over="ignore"):
            ratios = np.hstack([summary.spread, summary.level - level]) / np.tile(spread, 2)
        amplitude, shift = np.split(ratios.clip(-1e300, 1e300), 2, axis=1)
        return np.hstack([np.log(np.maximum(amplitude, _FLAT)), np.arcsinh(shift)])

    @cached_property
    def _size_limits(self) -> tuple[NDArray, NDArray]:
        """The reference's sizes, and limits from a Student's t fitted to their 90th percentile."""
        sizes = self._sizes(self.summary)
        freedom = min(len(sizes) / 2, 30)
        reach = stdtrit(freedom, 1 - _FALSE_SIZE_ALERTS / sizes.shape[1]) / 1.645
        least = np.repeat([np.log(_LEAST_FACTOR), np.arcsinh(_LEAST_SHIFT)], sizes.shape[1] // 2)
        return sizes, np.maximum(reach * np.quantile(np.abs(sizes), 0.9, axis=0), least)

    def _size_severities(self, sizes: NDArray, neighbors: NDArray) -> NDArray:
        """A size is odd only if it is far from the usual, and from that of the series' own kind."""
        reference, limits = self._size_limits
        own_kind = np.median(reference[neighbors], axis=1)
        return np.minimum(np.abs(sizes), np.abs(sizes - own_kind)) / limits
