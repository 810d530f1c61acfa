"""Novelty, and how far a series' behaviour, amplitude and level lie from the fitted ones'."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis._novelty import Isolation, ScoreDistribution
from narrows.mapping.analysis._score_bias import ScoreBias
from narrows.mapping.analysis._sizes import (
    FLAT,
    LEAST_FACTOR,
    LEAST_SHIFT,
    SIZE_QUANTILE,
    GivenOthers,
    limit_factor,
)
from narrows.mapping.series import Summary

# The share of healthy series that become alerts by their encoding.
_FALSE_ALERTS = 0.01
# A channel that is flat in this share of the reference is not dead for being so.
_OFTEN_FLAT = 0.1


class Verdicts(NamedTuple):
    """A row for each series. A severity above 1 is an alert.

    Attributes
    ----------
    behaviour : (series,)
        The severity of the encoding.
    bias : (series,)
        What was taken off its score, for being short or gappy.
    flat : (series,)
        A channel that is flat and usually is not, or -1.
    sizes, given_others, expected : (series, 2 × channels)
        For each amplitude and then each level: its severity among the fitted series; its severity
        given the series' other channels; and the value that those suggest.
    """

    behaviour: NDArray
    bias: NDArray
    flat: NDArray
    sizes: NDArray
    given_others: NDArray
    expected: NDArray

    @classmethod
    def blank(cls, count: int, channels: int) -> "Verdicts":
        behaviour, bias = np.zeros((2, count))
        return cls(behaviour, bias, np.full(count, -1), *np.zeros((3, count, 2 * channels)))


@dataclass(frozen=True)
class Monitor:
    """Judges series against the reference, the series that a map was trained on.

    Attributes
    ----------
    summary
        Of the reference.
    sized
        Whether amplitude and level mean anything. Folding leaves neither in a light curve's values.
    by_channels
        Whether channels are judged by each other. A map from a format 2 file keeps its severities.
    sound
        Which of the reference have no gross fault. Only those show how healthy series score.
    """

    isolation: Isolation
    bias: ScoreBias
    summary: Summary
    sized: bool
    by_channels: bool
    sound: NDArray

    def judge(self, encodings: NDArray, summary: Summary, own: NDArray) -> tuple[NDArray, Verdicts]:
        """Novelty and verdicts. `encodings` and `own` are as `Isolation` takes them."""
        scores, neighbors = self.isolation(encodings, own)
        verdicts = Verdicts.blank(*summary.level.shape)
        verdicts.bias[:] = self.bias(summary)
        scores = scores - verdicts.bias
        middle, limit = self._scale
        verdicts.behaviour[:] = (np.exp(scores) - middle) / (limit - middle)

        leeway = np.exp(-verdicts.bias)[:, None]
        if self.sized:
            verdicts.sizes[:] = leeway * self._size_severities(self._sizes(summary), neighbors)
        if self._given_others is not None:
            severities, verdicts.expected[:] = self._given_others(summary, neighbors)
            verdicts.given_others[:] = leeway * severities
        dead = (summary.spread == 0) & self._usually_varies
        verdicts.flat[:] = np.where(dead.any(axis=1), dead.argmax(axis=1), -1)
        return self._healthy_scores.percentile(scores), verdicts

    def allow_for_length(
        self, novelty: NDArray, verdicts: Verdicts, pieces: NDArray, rows: NDArray
    ) -> None:
        """Lower `novelty` and `verdicts` so that no series is odder than its pieces show.

        `pieces` is the `Verdicts.behaviour` of each, and `rows`, in order, its series. The oddest
        of many pieces has a higher limit, and a typical one the usual.
        """
        healthy = self._healthy_scores
        middle, limit = self._scale
        series, firsts = np.unique(rows, return_index=True)
        distances = np.split(middle + pieces * (limit - middle), firsts[1:])
        shown = [
            max(np.median(some), some.max() * limit / self._limit(len(some))) for some in distances
        ]
        whole = middle + verdicts.behaviour[series] * (limit - middle)
        eased = np.minimum(whole, shown)
        verdicts.bias[series] += np.log(whole / eased)
        verdicts.behaviour[series] = (eased - middle) / (limit - middle)
        novelty[series] = healthy.percentile(np.log(eased))

    def _limit(self, tries: int) -> float:
        """The distance that few healthy series pass in any of so many tries."""
        return float(np.exp(self._healthy_scores.limit(_FALSE_ALERTS / tries)))

    @cached_property
    def _scale(self) -> tuple[float, float]:
        """The distances at which behaviour has a severity of 0, and of 1."""
        return float(np.exp(np.median(self._healthy_scores.knots))), self._limit(1)

    @cached_property
    def _healthy_scores(self) -> ScoreDistribution:
        scores, _ = self.isolation(self.isolation.encodings, self.isolation.overlap.positions)
        scores -= self.bias(self.summary)
        return ScoreDistribution.fit(scores[self.sound] if self.sound.sum() > 1 else scores)

    @cached_property
    def _given_others(self) -> GivenOthers | None:
        return GivenOthers.fit(self.summary, self._usual[1]) if self.by_channels else None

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
        return np.hstack([np.log(np.maximum(amplitude, FLAT)), np.arcsinh(shift)])

    @cached_property
    def _size_limits(self) -> tuple[NDArray, NDArray]:
        """The reference's sizes, and limits from a Student's t fitted to them."""
        sizes = self._sizes(self.summary)
        count, columns = sizes.shape
        limits = limit_factor(count, columns) * np.quantile(np.abs(sizes), SIZE_QUANTILE, axis=0)
        least = np.repeat([np.log(LEAST_FACTOR), np.arcsinh(LEAST_SHIFT)], columns // 2)
        return sizes, np.maximum(limits, least)

    def _size_severities(self, sizes: NDArray, neighbors: NDArray) -> NDArray:
        """A size is odd only if it is far from the usual, and from that of the series' own kind."""
        reference, limits = self._size_limits
        own_kind = np.median(reference[neighbors], axis=1)
        return np.minimum(np.abs(sizes), np.abs(sizes - own_kind)) / limits
