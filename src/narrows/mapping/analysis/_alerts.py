"""Novelty, severity and the reason for an alert."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from narrows.mapping.analysis._novelty import Isolation, ScoreDistribution
from narrows.mapping.analysis._score_bias import ScoreBias
from narrows.mapping.analysis._wording import Wording
from narrows.mapping.series import Summary

# The share of healthy series that become alerts by their encoding.
_FALSE_ALERTS = 0.01
# The share that do by their size, which is their amplitude or level.
_FALSE_SIZE_ALERTS = 0.0005
# However closely the fitted series agree, an alert takes this factor in amplitude,
_LEAST_FACTOR = 1.5
# or a shift in level of this many times the amplitude.
_LEAST_SHIFT = 1.0
# The spread of sizes is read from this quantile of their distance from the usual,
_SIZE_QUANTILE = 0.9
# which for a normal distribution is this many deviations.
_SIZE_DEVIATIONS = 1.645
# Sizes follow a Student's t with at most this many degrees of freedom.
_MOST_FREEDOM = 30
# An amplitude below this share of the usual one is none at all.
_FLAT = 1e-9
# A channel that is flat in this share of the reference is not dead for being so.
_OFTEN_FLAT = 0.1
# A normal distribution's standard deviation over its mean absolute one.
_DEVIATIONS_PER_MEAN = 1.25
# A feature's spread is raised by this share of the mean one, so that none is magnified much.
_SHARED_SPREAD = 0.2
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
    bias: ScoreBias
    summary: Summary
    sized: bool

    def judge(self, encodings: NDArray, summary: Summary, own: NDArray, wording: Wording) -> Alerts:
        """`encodings` is (series, features), and `own` is as `Isolation` takes it."""
        scores, neighbors = self.isolation(encodings, own)
        bias = self.bias(summary)
        scores = scores - bias
        healthy, feature_deviations = self._calibration
        middle, limit = np.exp([np.median(healthy.knots), healthy.limit(_FALSE_ALERTS)])
        of_behaviour = (np.exp(scores) - middle) / (limit - middle)

        sizes = self._sizes(summary)
        of_sizes = np.zeros_like(sizes)
        if self.sized:
            of_sizes = self._size_severities(sizes, neighbors) * np.exp(-bias)[:, None]
        dead = (summary.spread == 0) & self._usually_varies
        of_death = np.where(dead.any(axis=1), DEAD_SEVERITY, 0)
        worst = np.max([of_behaviour, of_sizes.max(axis=1), of_death], axis=0)

        reason = np.full(len(scores), "", dtype=object)
        alerts = np.flatnonzero(worst > 1)
        moves = encodings[alerts] - self.isolation.encodings[neighbors[alerts]].mean(axis=1)
        behaviours = wording.differences(moves / feature_deviations)
        for row, behaviour in zip(alerts, behaviours, strict=True):
            if dead[row].any():
                reason[row] = wording.dead(dead[row].argmax())
                continue
            column = int(of_sizes[row].argmax())
            size = wording.size(column, sizes[row])
            causes = sorted([(of_sizes[row, column], size), (of_behaviour[row], behaviour)])
            reason[row] = "; ".join(text for severity, text in reversed(causes) if severity > 1)

        # Below 1 the scale bends, so that severity stays positive and keeps its order.
        severity = np.where(worst > 1, worst, np.exp(np.minimum(worst, 1) - 1))
        return Alerts(healthy.percentile(scores), severity, reason)

    @cached_property
    def _calibration(self) -> tuple[ScoreDistribution, NDArray]:
        """How the reference itself scores, and each feature's deviation from the neighbours'."""
        encodings = self.isolation.encodings
        scores, neighbors = self.isolation(encodings, self.isolation.overlap.positions)
        spread = np.abs(encodings - encodings[neighbors].mean(axis=1)).mean(axis=0)
        deviations = _DEVIATIONS_PER_MEAN * (spread + _SHARED_SPREAD * spread.mean()) + 1e-6
        return ScoreDistribution.fit(scores - self.bias(self.summary)), deviations

    @cached_property
    def _usual(self) -> tuple[NDArray, NDArray]:
        """Each channel's usual level, and its usual spread, which is never 0."""
        level, spread = np.median([self.summary.level, self.summary.spread], axis=1)
        return level, np.where(spread > 0, spread, self.summary.spread.max(axis=0) + 1e-150)

    @cached_property
    def _usually_varies(self) -> NDArray:
        return np.mean(self.summary.spread == 0, axis=0) < _OFTEN_FLAT

    def _sizes(self, summary: Summary) -> NDArray:
        """Each channel's log amplitude, then its level, about the usual; (series, 2 × channels)."""
        level, spread = self._usual
        with np.errstate(over="ignore"):
            ratios = np.hstack([summary.spread, summary.level - level]) / np.tile(spread, 2)
        amplitude, shift = np.split(ratios.clip(-1e300, 1e300), 2, axis=1)
        return np.hstack([np.log(np.maximum(amplitude, _FLAT)), np.arcsinh(shift)])

    @cached_property
    def _size_limits(self) -> tuple[NDArray, NDArray]:
        """The reference's sizes, and limits from a Student's t fitted to them."""
        sizes = self._sizes(self.summary)
        count, columns = sizes.shape
        freedom = min(count / 2, _MOST_FREEDOM)
        reach = stdtrit(freedom, 1 - _FALSE_SIZE_ALERTS / columns) / _SIZE_DEVIATIONS
        limits = reach * np.quantile(np.abs(sizes), _SIZE_QUANTILE, axis=0)
        least = np.repeat([np.log(_LEAST_FACTOR), np.arcsinh(_LEAST_SHIFT)], columns // 2)
        return sizes, np.maximum(limits, least)

    def _size_severities(self, sizes: NDArray, neighbors: NDArray) -> NDArray:
        """A size is odd only if it is far from the usual, and from that of the series' own kind."""
        reference, limits = self._size_limits
        own_kind = np.median(reference[neighbors], axis=1)
        return np.minimum(np.abs(sizes), np.abs(sizes - own_kind)) / limits
