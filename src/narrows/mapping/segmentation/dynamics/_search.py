"""The search for cuts among a recording's cells, and for the parts that are of one regime."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation.dynamics._two_sample import (
    CELLS_PER_SCALE,
    SHORTEST,
    TwoSampleTest,
)

# A cut is proposed on this share of the evidence that it needs, since changes nearby may blur it.
_PROPOSED = 0.7
# A stretch of more cells is searched in two halves,
_SEARCHED_CELLS = 400 * CELLS_PER_SCALE
# which overlap by this many each way.
_OVERLAP = 40 * CELLS_PER_SCALE
# Of two parts that are compared, neither is taken longer than this many times the other,
_IMBALANCE = 10
# nor, in matching regimes, longer than this many cells.
_COMPARED_CELLS = 4 * _SEARCHED_CELLS
# A part is compared with this many earlier regimes, those whose means are nearest.
_CANDIDATES = 3
# This many cells beside a cut see something of what lies beyond it.
_BLURRED = CELLS_PER_SCALE
# A short part gives up at most one cell in this many for that, at either end.
_CELLS_PER_TRIMMED = 8
_SHORTEST_CELLS = SHORTEST * CELLS_PER_SCALE


@dataclass(frozen=True)
class Search:
    """`cells` is (cells, features), in time order. `needed` is the evidence that a cut takes."""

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

    def confirmed(self, cuts: list[int]) -> tuple[NDArray, NDArray]:
        """Drop the weakest cut until each holds between its neighbours.

        Returns the cuts with both ends, and the evidence for each cut.
        """
        bounds = sorted({0, *cuts, len(self.cells)})
        test = cache(self._test)
        evidence = [test(*bounds[at : at + 3])[0] for at in range(len(bounds) - 2)]
        while evidence and min(evidence) < self.needed:
            weakest = int(np.argmin(evidence))
            del evidence[weakest], bounds[weakest + 1]
            for at in range(max(weakest - 1, 0), min(weakest + 1, len(evidence))):
                evidence[at] = test(*bounds[at : at + 3])[0]
        for at in range(len(evidence)):
            bounds[at + 1] = test(*bounds[at : at + 3])[1]
        return np.array(bounds), np.array(evidence)

    def regimes(self, bounds: NDArray) -> NDArray:
        """Each part joins the earlier regime whose longest part it cannot be told from."""
        parts = [self.cells[a:b] for a, b in pairwise(bounds)]
        means = np.array([part.mean(axis=0) for part in parts])
        regimes = np.zeros(len(parts), int)
        longest = [0]  # For each regime, its longest part.
        for at, part in enumerate(parts[1:], 1):
            nearest = np.argsort(np.linalg.norm(means[longest] - means[at], axis=1))[:_CANDIDATES]
            alike = (
                r for r in nearest if _evidence_of_difference(parts[longest[r]], part) < self.needed
            )
            regime = next(alike, len(longest))
            regimes[at] = regime
            if regime == len(longest):
                longest.append(at)
            elif len(part) > len(parts[longest[regime]]):
                longest[regime] = at
        return regimes

    def boundary(self, before: int, cut: int, after: int) -> tuple[NDArray, float, int]:
        """A direction that is higher before the cut, its value there, and the cells to search."""
        first, stop = _balanced(before, cut, after)
        test = TwoSampleTest.of(self.cells[first:stop])
        direction = test.direction(0, int(np.searchsorted(test.edges, cut - first)))
        sides = self.cells[first:cut].mean(axis=0) + self.cells[cut:stop].mean(axis=0)
        return direction, sides @ direction / 2, CELLS_PER_SCALE + 2 * test.edges[1]

    def _scan(self, first: int, stop: int) -> list[int]:
        test = TwoSampleTest.of(self.cells[first:stop])
        part = test.best_part(from_start=False)
        if part is None or test.evidence(*part) < _PROPOSED * self.needed:
            return []
        return [first + int(test.edges[group]) for group in part if group]

    def _test(self, before: int, cut: int, after: int) -> tuple[float, int]:
        """The evidence for one cut between two others, and its best place."""
        if before > 0:
            before += _BLURRED
        if after < len(self.cells):
            after -= _BLURRED
        if min(cut - before, after - cut) < _SHORTEST_CELLS - 1:
            return 0.0, cut
        first, stop = _balanced(before, cut, after)
        test = TwoSampleTest.of(self.cells[first:stop])
        part = test.best_part(from_start=True)
        if part is None or test.is_gradual(part[1]):
            return 0.0, cut
        return test.evidence(*part), first + int(test.edges[part[1]])


def _balanced(before: int, cut: int, after: int) -> tuple[int, int]:
    most = _IMBALANCE * min(cut - before, after - cut)
    return max(before, cut - most), min(after, cut + most)


def _evidence_of_difference(one: NDArray, other: NDArray) -> float:
    """Between two parts, each (cells, features)."""
    most = min(_IMBALANCE * min(len(one), len(other)), _COMPARED_CELLS)
    one = _middle(one, most)
    test = TwoSampleTest.of(np.vstack([one, _middle(other, most)]))
    return test.evidence(0, int(np.searchsorted(test.edges, len(one))))


def _middle(part: NDArray, most: int) -> NDArray:
    """About `most` cells at most, and not those at the ends, which the parts beside it blur."""
    trimmed = max((len(part) - most) // 2, min(_BLURRED, len(part) // _CELLS_PER_TRIMMED))
    return part[trimmed : len(part) - trimmed]
