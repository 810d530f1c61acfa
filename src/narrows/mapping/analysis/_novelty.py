"""How far a series lies from those that a map was trained on, and how rare such a distance is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis._neighbors import NO_POSITION, Overlap, nearest
from narrows.mapping.features import Summary

# A series is explained by this many neighbours, and its isolation is measured to the nearest few.
_NEIGHBORS, _MEASURED = 3, 2
# A group of less than this share of the series cannot vouch for itself, if it is far from the rest.
_LARGEST_ODD_GROUP, _LEAST_WIDE_RANK, _WIDE_SERIES = 0.06, 5, 400
# For a typical series the distance that leaves such a group is scaled to this share of the other.
_WIDE_SHARE = 0.95
# Encodings are about 1 apart, and distances smaller than this are rounding.
_LEAST_DISTANCE = 1e-3
# Fitted series this many deviations above the median are no guide to how healthy ones score.
_GROSS = 5
# The tail is fitted to a quarter of the scores, or to this many.
_TAIL_SCORES = 10
#: Fitted series are tried with these shares of their length kept, and of their values lost.
KEPT_SHARES, LOST_SHARES = (0.75, 0.45, 0.2), (0.01, 0.05, 0.25)


class Isolation(NamedTuple):
    """Measures the distance from a series to the reference, the series that a map was trained on.

    That is the mean distance to the nearest few, or if greater the scaled distance at which a wide
    share of the reference is reached. The second keeps a handful of like faults from hiding.

    Attributes
    ----------
    encodings, overlap
        Of the reference, in order of position.
    wide
        The rows that stand for the whole reference in the second distance.
    gain
        The scale that makes the two distances nearly agree for a typical series.
    """

    encodings: NDArray
    overlap: Overlap
    wide: NDArray
    gain: float

    @classmethod
    def fit(cls, encodings: NDArray, overlap: Overlap) -> "Isolation":
        if len(overlap.disjoint()) <= _NEIGHBORS:  # Windows that overlap are then all there is.
            overlap = overlap._replace(exclusion=1)
        # Even steps along a sorted list give each group its share, whatever order the rows are in.
        order = np.argsort(encodings @ np.cos(np.arange(encodings.shape[1]) ** 2))
        steps = np.linspace(0, len(order) - 1, min(len(order), _WIDE_SERIES)).astype(int)
        self = cls(encodings, overlap, order[steps], 1.0)
        near, wide, _ = self._distances(encodings[self.wide], overlap.positions[self.wide])
        return self._replace(gain=float(_WIDE_SHARE * np.median(near) / np.median(wide)))

    def __call__(self, encodings: NDArray, own: NDArray) -> tuple[NDArray, NDArray]:
        """The log of each series' isolation, and the rows of its neighbours.

        `own` is the position of each in the reference, or `NO_POSITION`.
        """
        near, wide, rows = self._distances(encodings, own)
        return np.log(np.maximum(near, self.gain * wide)), rows

    def _distances(self, encodings: NDArray, own: NDArray) -> tuple[NDArray, NDArray, NDArray]:
        positions, exclusion = self.overlap
        rows, distances = nearest(encodings, self.encodings, _NEIGHBORS, positions, own, exclusion)
        found = np.isfinite(distances)
        measured = found & (np.arange(_NEIGHBORS) < _MEASURED)
        near = distances.sum(axis=1, where=measured) / np.maximum(measured.sum(axis=1), 1)
        some = self.encodings[self.wide]
        squares = np.einsum("ij,ij->i", some, some) - 2 * (encodings @ some.T)
        fitted = np.flatnonzero(own != NO_POSITION)
        barred = np.abs(own[fitted, None] - positions[self.wide]) < exclusion
        squares[fitted] = np.where(barred, np.inf, squares[fitted])
        rank = min(max(round(_LARGEST_ODD_GROUP * len(some)), _LEAST_WIDE_RANK), len(some) - 1)
        at = np.argpartition(squares, rank, axis=1)[:, rank]
        reached = np.isfinite(squares[np.arange(len(at)), at])
        wide = np.where(reached, np.linalg.norm(encodings - some[at], axis=1), near)
        rows = np.where(found, rows, np.maximum(rows[:, :1], 0))
        return near + _LEAST_DISTANCE, wide + _LEAST_DISTANCE, rows


class Allowance(NamedTuple):
    """How much more isolated healthy series seem, in logs, for being short or gappy.

    Attributes
    ----------
    short, gappy
        For each of `KEPT_SHARES` and `LOST_SHARES`, as measured on fitted series.
    present, gap_rate
        The fewest values and the most gaps that are usual among those, which get no allowance.
    """

    short: NDArray
    gappy: NDArray
    present: float
    gap_rate: float

    def __call__(self, summary: Summary) -> NDArray:
        rate, lost = np.maximum(summary.gap_rate - self.gap_rate, 0), np.array(LOST_SHARES)
        # The values that single gaps take are allowed for with those gaps.
        kept = summary.present / (1 - rate) / self.present
        short = np.interp(-np.log(kept), -np.log([1, *KEPT_SHARES]), [0, *self.short])
        # Past the shortest that was tried, noise grows as the root of the shortfall.
        short += 0.5 * np.log(np.maximum(KEPT_SHARES[-1] / kept, 1))
        gappy = np.interp(rate, [0, *lost * (1 - lost)], [0, *self.gappy])
        return 0.5 * np.log(np.exp(2 * short) + np.exp(2 * gappy) - 1)


def rise(before: NDArray, after: NDArray) -> float:
    """How far the top third of some scores has risen, since that is where alerts are decided."""
    top = max(len(before) // 3, 1)
    return max(float(np.mean(np.sort(after)[-top:] - np.sort(before)[-top:])), 0.0)


class Tail(NamedTuple):
    """The chance that a healthy series scores less, from the scores of the fitted ones.

    Of n scores, a new one passes the largest with chance 1 / (n + 1). Beyond that the excess is
    taken to be exponential, with a mean that is known only from the top few.

    Attributes
    ----------
    knots
        The scores, increasing.
    excess, used
        The mean excess of the top scores, and how many they are.
    """

    knots: NDArray
    excess: float
    used: int

    @classmethod
    def fit(cls, scores: NDArray) -> "Tail":
        middle, high = np.quantile(scores, [0.5, 0.84])
        scores = np.sort(scores[scores <= middle + _GROSS * (high - middle)])
        # A slight slope through equal scores keeps rounding from deciding between them.
        knots = scores + np.linspace(1e-3, 2e-3, len(scores))
        used = max(min(len(knots) // 4, _TAIL_SCORES), 1)
        top = knots[-used - 1 :]
        return cls(knots, float(np.sum(top - top[0])) / used + 1e-3, used)

    def percentile(self, scores: NDArray) -> NDArray:
        count, knots = len(self.knots), self.knots
        below = np.interp(scores, knots, np.arange(count)) + np.exp(
            np.minimum(scores - knots[0], 0)
        )
        beyond = (
            1 - (1 + np.maximum(scores - knots[-1], 0) / (self.used * self.excess)) ** -self.used
        )
        return 100 * (below + beyond) / (count + 1)

    def limit(self, chance: float) -> float:
        """The score that a healthy series passes with this chance."""
        count, knots = len(self.knots), self.knots
        inside = np.interp((1 - chance) * (count + 1) - 1, np.arange(count), knots)
        stretch = min(chance * (count + 1), 1) ** (-1 / self.used) - 1
        return float(inside + self.used * self.excess * stretch)
