"""How far a series lies from those that a map was trained on, and how rare such a distance is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.mapping.analysis._neighbors import Overlap, closest
from narrows.mapping.features import Summary

# A series is measured from the plane through this many neighbours, starting between the first few.
_NEIGHBORS, _CLOSEST = 8, 2
# The cost of moving along that plane, beside 1 for moving off it.
_RIDGE = 0.03
# A group of less than this share of the series cannot vouch for itself, if it is far from the rest.
_LARGEST_ODD_GROUP, _LEAST_PASSED_OVER = 0.06, 2
# Past such a group, the plane is through this many of at most so many series.
_BEYOND, _WIDE_SERIES = 32, 400
# For a typical series the distance from that plane is scaled to this share of the other.
_WIDE_SHARE = 0.72
_CELLS = 2**18
# Encodings are about 1 apart, and distances smaller than this are rounding.
_LEAST_DISTANCE = 1e-3
# Fitted series this many deviations above the median are no guide to how healthy ones score.
_GROSS = 5
# The tail is fitted to a quarter of the scores, or to this many.
_TAIL_SCORES = 10
#: Fitted series are tried with these shares of their length kept, and with gaps of two kinds: a
#: share of their values lost at random, and a share lost in some number of outages.
KEPT_SHARES = (0.75, 0.45, 0.2)
GAPS = ((0.01, 0), (0.05, 0), (0.25, 0)), ((0.02, 1), (0.09, 3), (0.3, 8))


class Isolation(NamedTuple):
    """Measures the distance from a series to the reference, the series that a map was trained on.

    It is taken from the plane through the nearest few (Vincent and Bengio 2001), so that the ways
    in which healthy series differ from each other count for little.

    Attributes
    ----------
    encodings, overlap
        Of the reference, in order of position.
    floors
        For each of those, the least isolation of a series that is nearest to it.
    """

    encodings: NDArray
    overlap: Overlap
    floors: NDArray

    @classmethod
    def of(cls, encodings: NDArray, overlap: Overlap) -> "Isolation":
        if len(overlap.disjoint()) <= _CLOSEST + 1:  # Windows that overlap are then all there is.
            overlap = overlap._replace(exclusion=1)
        return cls(encodings, overlap, np.full(len(encodings), -np.inf))

    def wary_of_groups(self) -> "Isolation":
        """With floors that keep a handful of like faults from hiding each other.

        A floor is the scaled distance that is left when a series' nearest few are passed over.
        """
        x, (positions, exclusion) = self.encodings, self.overlap
        # Even steps along a sorted list give each group its share, whatever order the rows are in.
        order = np.argsort(x @ np.cos(np.arange(x.shape[1]) ** 2))
        wide = np.sort(order[np.linspace(0, len(x) - 1, min(len(x), _WIDE_SERIES)).astype(int)])
        passed = max(round(_LARGEST_ODD_GROUP * len(wide)), _LEAST_PASSED_OVER)
        rows = closest(x, x[wide], passed + _BEYOND, positions[wide], positions, exclusion)
        if not (rows := rows[:, passed : len(wide) - 1]).size or (rows[:, 0] < 0).any():
            return self
        floors = _from_planes(x, x[wide], rows, _BEYOND)
        usual = np.median(self(x[wide], positions[wide])[0])
        return self._replace(floors=floors - np.median(floors) + usual + np.log(_WIDE_SHARE))

    def __call__(self, encodings: NDArray, own: NDArray) -> tuple[NDArray, NDArray]:
        """The log of each series' isolation, and the rows of its three nearest neighbours.

        `own` is the position of each in the reference, or `NO_POSITION`.
        """
        positions, exclusion = self.overlap
        rows = closest(encodings, self.encodings, _NEIGHBORS, positions, own, exclusion)
        rows = np.where(rows < 0, rows[:, :1], rows)
        scores = _from_planes(encodings, self.encodings, rows, _CLOSEST)
        return np.maximum(scores, self.floors[rows[:, 0]]), rows[:, :3]


def _from_planes(queries: NDArray, points: NDArray, rows: NDArray, first: int) -> NDArray:
    """The log distance of each query from the plane through its `rows` of `points`.

    Moving along the plane, from the mean of the `first` few of those, has a small cost too.
    """
    rows, k = np.where(rows < 0, rows[:, :1], rows), rows.shape[1]
    start, centring = (np.arange(k) < first) / min(first, k), np.eye(k) - 1 / k
    squares = np.empty(len(queries))
    for part in chunks(np.full(len(queries), k * points.shape[1]), _CELLS):
        offsets = points.take(rows[part], axis=0)
        offsets -= queries[part, None]
        gram = (offsets @ offsets.swapaxes(1, 2)).astype(np.float64)
        plane, along = centring @ gram @ centring, gram @ start @ centring
        spread = np.trace(plane, axis1=1, axis2=2) / k + _LEAST_DISTANCE**2
        plane += _RIDGE * spread[:, None, None] * np.eye(k)
        saved = np.sum(along * np.linalg.solve(plane, along[..., None])[..., 0], axis=1)
        squares[part] = gram @ start @ start - saved
    return np.log(np.sqrt(np.maximum(squares, 0)) + _LEAST_DISTANCE)


class Allowance(NamedTuple):
    """How much more isolated healthy series seem, in logs, for being short or gappy.

    Attributes
    ----------
    short : (3,)
        For each of `KEPT_SHARES`, as measured on fitted series.
    gappy, tried : (2, 3)
        The same for each of `GAPS`, and what each added to its column of `Summary.gaps`.
    present, gaps
        The fewest values and the most gaps that are usual among those, which get no allowance.
    """

    short: NDArray
    gappy: NDArray
    tried: NDArray
    present: float
    gaps: NDArray

    def __call__(self, summary: Summary) -> NDArray:
        rates = np.maximum(summary.gaps - self.gaps, 0)
        # The values that single gaps take are allowed for with those gaps.
        kept = summary.present / (1 - rates[:, 0]) / self.present
        short = np.interp(-np.log(kept), -np.log([1, *KEPT_SHARES]), [0, *self.short])
        # Past the shortest that was tried, noise grows as the root of the shortfall.
        short += 0.5 * np.log(np.maximum(KEPT_SHARES[-1] / kept, 1))
        kinds = zip(rates.T, self.tried, self.gappy, strict=True)
        gappy = np.max([np.interp(rate, [0, *at], [0, *by]) for rate, at, by in kinds], axis=0)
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
        # The deviation is taken from both sides, since faults widen the upper one.
        low, middle, high = np.quantile(scores, [0.16, 0.5, 0.84])
        scores = np.sort(scores[scores <= middle + _GROSS * (high - low) / 2])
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
