"""Cutting one recording into regimes: propose cuts, keep those that hold, and match the parts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation._drift import has_drifted, without_drift
from narrows.mapping.segmentation._indicators import Indicators
from narrows.mapping.segmentation._time_scale import TimeScale, find_time_scale
from narrows.mapping.segmentation._two_sample import CELLS_PER_SCALE, SHORTEST, Stretch

#: A recording of fewer values is one regime.
LEAST_STEPS = 64
# A cut needs this much evidence, or a multiple of a power of the recording's length in scales.
# Long recordings need more, or every slow drift within a regime would count, up to a limit.
_LEAST_EVIDENCE, _EVIDENCE_GAIN, _EVIDENCE_POWER, _MOST_EVIDENCE = 3.8, 1.25, 1 / 3, 8.0
# A cut is proposed on this share of that, since other changes nearby may blur it.
_PROPOSED = 0.7
# A stretch of more cells is searched in two halves, which overlap by this many each way.
_SEARCHED_CELLS, _OVERLAP = 400 * CELLS_PER_SCALE, 40 * CELLS_PER_SCALE
# Of two parts that are compared, neither is taken longer than this many times the other.
_IMBALANCE = 10
# A part is compared with this many earlier regimes, those whose means are nearest.
_CANDIDATES = 3
_CELLS_TOGETHER = 1_024
_BLURRED = CELLS_PER_SCALE
_SHORTEST_CELLS = SHORTEST * CELLS_PER_SCALE

Mapper = Callable[[Callable, list], Iterable]


def find_regimes(y: NDArray, each: Mapper = map) -> tuple[NDArray, NDArray]:
    """The first step of each segment, and its regime, numbered by first appearance.

    Parameters
    ----------
    y : (steps, channels)
        Standardised, with no gaps.
    each
        Like `map`; it may use threads.
    """
    if len(y) < LEAST_STEPS or not y.shape[1]:
        return np.zeros(1, int), np.zeros(1, int)
    scale = find_time_scale(y)
    if not scale.wanders:
        firsts, regimes = _regimes_at(scale, y, each)
        if len(firsts) == 1 or not has_drifted(y, firsts, scale.steps):
            return firsts, regimes
    y = without_drift(y, scale.steps)
    return _regimes_at(find_time_scale(y), y, each)


def _regimes_at(scale: TimeScale, y: NDArray, each: Mapper) -> tuple[NDArray, NDArray]:
    indicators, scale = Indicators.fit(y, scale.steps), scale.widened(len(y))
    scales = len(y) / scale.steps
    edges = np.linspace(0, len(y), round(scales * CELLS_PER_SCALE) + 1).round().astype(int)
    parts = [
        edges[at : at + _CELLS_TOGETHER + 1] for at in range(0, len(edges) - 1, _CELLS_TOGETHER)
    ]
    cells = np.vstack(list(each(lambda part: indicators.counts(y, part), parts)))
    # A mean over one whole scale does not depend on the phase at which it starts.
    scipy.ndimage.uniform_filter1d(cells, CELLS_PER_SCALE, axis=0, output=cells)
    cells /= scipy.ndimage.uniform_filter1d(np.diff(edges).astype(np.float32), CELLS_PER_SCALE)[
        :, None
    ]
    search = _Search(cells, _needed(scales))
    bounds = search.confirmed(search.proposed(0, len(cells)))
    regimes = search.regimes(bounds)
    changes = np.flatnonzero(np.diff(regimes)) + 1
    bounds, regimes = bounds[[0, *changes, -1]], regimes[[0, *changes]]

    def exact(before: int, cut: int, after: int) -> int:
        """The step at which the features cross from one side's mean to the other's."""
        direction, middle, doubt = search.boundary(before, cut, after)
        low, high = max(cut - doubt, (before + cut) // 2 + 1), min(cut + doubt, (cut + after) // 2)
        steps = np.arange(edges[low], edges[high])
        scores = indicators.projected(y, steps, direction) - middle
        return steps[0] + np.argmax(np.r_[0, np.cumsum(scores, dtype=float)])

    cuts = [exact(*bounds[at : at + 3]) for at in range(len(bounds) - 2)]
    return np.array([0, *cuts]), regimes


def _needed(scales: float) -> float:
    return float(np.clip(_EVIDENCE_GAIN * scales**_EVIDENCE_POWER, _LEAST_EVIDENCE, _MOST_EVIDENCE))


@dataclass(frozen=True)
class _Search:
    """`cells` holds the features over time, and `needed` is the evidence that a cut takes."""

    cells: NDArray
    needed: float

    def proposed(self, first: int, stop: int) -> list[int]:
        """Cuts by binary segmentation, in which the odd part may also lie in the middle."""
        if stop - first > _SEARCHED_CELLS:
            middle = (first + stop) // 2
            cuts = self.proposed(first, middle + _OVERLAP) + self.proposed(middle - _OVERLAP, stop)
            # Only a change too faint for either half is sought in the whole.
            return cuts or self._scan(first, stop)
        cuts = self._scan(first, stop)
        parts = pairwise([first, *cuts, stop] if cuts else [])
        return cuts + [cut for part in parts for cut in self.proposed(*part)]

    def confirmed(self, cuts: list[int]) -> NDArray:
        """Drop the weakest cut until each holds between its neighbours; with both ends."""
        bounds, test = sorted({0, *cuts, len(self.cells)}), cache(self._test)
        evidence = [test(*bounds[at : at + 3])[0] for at in range(len(bounds) - 2)]
        while evidence and min(evidence) < self.needed:
            weakest = int(np.argmin(evidence))
            del evidence[weakest], bounds[weakest + 1]
            for at in range(max(weakest - 1, 0), min(weakest + 1, len(evidence))):
                evidence[at] = test(*bounds[at : at + 3])[0]
        for at in range(len(evidence)):
            bounds[at + 1] = test(*bounds[at : at + 3])[1]
        return np.array(bounds)

    def regimes(self, bounds: NDArray) -> NDArray:
        """Each part joins the earlier regime whose longest part it cannot be told from."""
        parts = [self.cells[a:b] for a, b in pairwise(bounds)]
        means = np.array([part.mean(axis=0) for part in parts])
        regimes, longest = np.zeros(len(parts), int), [0]
        for at, part in enumerate(parts[1:], 1):
            nearest = np.argsort(np.linalg.norm(means[longest] - means[at], axis=1))[:_CANDIDATES]
            alike = (r for r in nearest if _unlikeness(parts[longest[r]], part) < self.needed)
            regime = regimes[at] = next(alike, len(longest))
            if regime == len(longest):
                longest.append(at)
            elif len(part) > len(parts[longest[regime]]):
                longest[regime] = at
        return regimes

    def boundary(self, before: int, cut: int, after: int) -> tuple[NDArray, float, int]:
        """A direction that is higher before the cut, its value there, and the doubt in cells."""
        first, stop = _balanced(before, cut, after)
        stretch = Stretch.of(self.cells[first:stop])
        direction = stretch.direction(0, int(np.searchsorted(stretch.edges, cut - first)))
        sides = self.cells[first:cut].mean(axis=0) + self.cells[cut:stop].mean(axis=0)
        return direction, sides @ direction / 2, CELLS_PER_SCALE + 2 * stretch.edges[1]

    def _scan(self, first: int, stop: int) -> list[int]:
        stretch = Stretch.of(self.cells[first:stop])
        part = stretch.best_part(from_start=False)
        if part is None or stretch.evidence(*part) < _PROPOSED * self.needed:
            return []
        return [first + int(stretch.edges[group]) for group in part if group]

    def _test(self, before: int, cut: int, after: int) -> tuple[float, int]:
        """The evidence for one cut between two others, and its best place."""
        # The cells beside those others see something of what lies beyond them.
        before += _BLURRED * (before > 0)
        after -= _BLURRED * (after < len(self.cells))
        if min(cut - before, after - cut) < _SHORTEST_CELLS - 1:
            return 0.0, cut
        first, stop = _balanced(before, cut, after)
        stretch = Stretch.of(self.cells[first:stop])
        if (part := stretch.best_part(from_start=True)) is None:
            return 0.0, cut
        return stretch.evidence(*part), first + int(stretch.edges[part[1]])


def _balanced(before: int, cut: int, after: int) -> tuple[int, int]:
    most = _IMBALANCE * min(cut - before, after - cut)
    return max(before, cut - most), min(after, cut + most)


def _unlikeness(one: NDArray, other: NDArray) -> float:
    """The evidence that two parts differ. Their ends, which their neighbours blur, are left out."""
    most = min(_IMBALANCE * min(len(one), len(other)), 4 * _SEARCHED_CELLS)
    one, other = (
        part[
            (spare := max((len(part) - most) // 2, min(_BLURRED, len(part) // 8))) : len(part)
            - spare
        ]
        for part in (one, other)
    )
    stretch = Stretch.of(np.vstack([one, other]))
    return stretch.evidence(0, int(np.searchsorted(stretch.edges, len(one))))
