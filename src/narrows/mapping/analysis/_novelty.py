"""How far a series lies from those that a map was trained on, and how rare such a distance is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.compute import chunks
from narrows.mapping.analysis._neighbors import Overlap, closest
from narrows.mapping.linalg import content_order, evenly

# A series is measured from the plane through this many neighbours,
_NEIGHBORS = 8
# starting at the mean of this many of them.
_ANCHORS = 2
# The cost of moving along that plane, beside 1 for moving off it.
_RIDGE = 0.03
# This many of the neighbours stand for a series' own kind when an alert is explained.
_PEERS = 3
# Against masking, each fitted series is also measured with this share of the nearest left out,
_LEFT_OUT_SHARE = 0.06
# or at least this many,
_LEAST_LEFT_OUT = 2
# from the plane through the next so many,
_FAR_NEIGHBORS = 32
# among at most this many series.
_FAR_SERIES = 400
# For a typical series, that distance is scaled to this share of its usual one.
_FAR_SHARE = 0.72
# The neighbours' encodings are held this many numbers at a time.
_CELLS = 2**18
# Encodings are about 1 apart, and distances smaller than this are rounding.
_LEAST_DISTANCE = 1e-3

# A normal distribution's quantiles one deviation below its mean, at it, and one above.
_ONE_DEVIATION = (0.16, 0.5, 0.84)
# Fitted series this many deviations above the median are no guide to how healthy ones score.
_OUTLYING = 5
# The tail is fitted to a quarter of the scores, or to this many.
_TAIL_SCORES = 10
# Scores closer than this are as good as equal.
_RESOLUTION = 1e-3


class Isolation(NamedTuple):
    """Measures the distance from a series to the reference, the series that a map was trained on.

    It is taken from the plane through the nearest few (Vincent and Bengio 2001), so that the ways
    in which healthy series differ from each other count for little.

    Attributes
    ----------
    encodings : (reference, features)
        In order of position.
    overlap
        Where they lie in their recordings.
    floors : (reference,)
        For each of those, the least score of a series that is nearest to it.
    """

    encodings: NDArray
    overlap: Overlap
    floors: NDArray

    @classmethod
    def of(cls, encodings: NDArray, overlap: Overlap) -> "Isolation":
        if len(overlap.disjoint()) <= _ANCHORS + 1:  # Windows that overlap are then all there is.
            overlap = overlap._replace(exclusion=1)
        return cls(encodings, overlap, np.full(len(encodings), -np.inf))

    def robust_to_masking(self) -> "Isolation":
        """With floors that keep a handful of like faults in the reference from hiding each other.

        A floor is the scaled distance that is left when a series' nearest few are left out.
        """
        positions, exclusion = self.overlap
        # Even steps along a sorted list give each group its share, whatever order the rows are in.
        chosen = np.sort(evenly(content_order(self.encodings), _FAR_SERIES))
        some = self.encodings[chosen]
        left_out = max(round(_LEFT_OUT_SHARE * len(some)), _LEAST_LEFT_OUT)
        k = left_out + _FAR_NEIGHBORS
        rows = closest(self.encodings, some, k, positions[chosen], positions, exclusion)
        rows = rows[:, left_out : len(some) - 1]
        if not rows.size or (rows[:, 0] < 0).any():
            return self
        floors = _from_planes(self.encodings, some, rows, _FAR_NEIGHBORS)
        usual = np.median(self(some, positions[chosen])[0])
        return self._replace(floors=floors - np.median(floors) + usual + np.log(_FAR_SHARE))

    def __call__(self, encodings: NDArray, own: NDArray) -> tuple[NDArray, NDArray]:
        """Each series' score, which is the log of its distance, and the rows of its nearest few.

        `encodings` is (series, features). `own` is the position of each in the reference, or
        `NO_POSITION`.
        """
        positions, exclusion = self.overlap
        rows = closest(encodings, self.encodings, _NEIGHBORS, positions, own, exclusion)
        rows = np.where(rows < 0, rows[:, :1], rows)
        scores = _from_planes(encodings, self.encodings, rows, _ANCHORS)
        return np.maximum(scores, self.floors[rows[:, 0]]), rows[:, :_PEERS]


def _from_planes(queries: NDArray, points: NDArray, rows: NDArray, anchors: int) -> NDArray:
    """The log distance of each query from the plane through its `rows` (queries, k) of `points`.

    Moving along the plane, from the mean of the first `anchors` of those, has a small cost too.
    """
    rows = np.where(rows < 0, rows[:, :1], rows)
    k = rows.shape[1]
    start = np.where(np.arange(k) < anchors, 1 / min(anchors, k), 0)
    centring = np.eye(k) - 1 / k
    squares = np.empty(len(queries))
    for part in chunks(np.full(len(queries), k * points.shape[1]), _CELLS):
        offsets = points.take(rows[part], axis=0)
        offsets -= queries[part, None]
        gram = (offsets @ offsets.swapaxes(1, 2)).astype(np.float64)
        plane = centring @ gram @ centring
        along = gram @ start @ centring
        spread = np.trace(plane, axis1=1, axis2=2) / k + _LEAST_DISTANCE**2
        plane += _RIDGE * spread[:, None, None] * np.eye(k)
        saved = np.sum(along * np.linalg.solve(plane, along[..., None])[..., 0], axis=1)
        squares[part] = gram @ start @ start - saved
    return np.log(np.sqrt(np.maximum(squares, 0)) + _LEAST_DISTANCE)


class ScoreDistribution(NamedTuple):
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
    def fit(cls, scores: NDArray) -> "ScoreDistribution":
        # The deviation is taken from both sides, since faults widen the upper one.
        low, middle, high = np.quantile(scores, _ONE_DEVIATION)
        scores = np.sort(scores[scores <= middle + _OUTLYING * (high - low) / 2])
        # A slight slope through equal scores keeps rounding from deciding between them.
        knots = scores + np.linspace(_RESOLUTION, 2 * _RESOLUTION, len(scores))
        used = max(min(len(knots) // 4, _TAIL_SCORES), 1)
        top = knots[-used - 1 :]
        return cls(knots, float(np.sum(top - top[0])) / used + _RESOLUTION, used)

    def percentile(self, scores: NDArray) -> NDArray:
        """From a rank that goes on falling below the first knot, and rising past the last."""
        count = len(self.knots)
        between = np.interp(scores, self.knots, np.arange(count))
        below = np.exp(np.minimum(scores - self.knots[0], 0))
        excess = np.maximum(scores - self.knots[-1], 0)
        beyond = 1 - (1 + excess / (self.used * self.excess)) ** -self.used
        return 100 * (between + below + beyond) / (count + 1)

    def limit(self, chance: float) -> float:
        """The score that a healthy series passes with this chance."""
        count = len(self.knots)
        between = np.interp((1 - chance) * (count + 1) - 1, np.arange(count), self.knots)
        beyond = min(chance * (count + 1), 1) ** (-1 / self.used) - 1
        return float(between + self.used * self.excess * beyond)
