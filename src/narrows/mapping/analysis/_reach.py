"""Which series are like some labelled class at all, and so may be given a label."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis._neighbors import NO_POSITION, Overlap
from narrows.mapping.analysis._novelty import Isolation, ScoreDistribution
from narrows.mapping.linalg import TINY

# The share of the series of known classes that are to be left without a label.
_LEFT_BLANK = 0.005
# A series joins the reference if it is no more isolated from it than all but this share are.
_NOT_JOINED = 0.05
# The reference grows at most this many times.
_ROUNDS = 30
# A class with fewer labels than this starts with as many neighbours of each.
_SEEDS = 8
# A series also joins it if it is no farther than this share of the labelled are from each other,
_JOINING_QUANTILE = 0.9
# and is within reach if it is no farther than this share are from their own class.
_CLASS_QUANTILE = 0.5
# Each feature's unit is its spread among this many neighbours,
_PEERS = 3
# raised by this share of the mean one, so that none is magnified much,
_SHARED_SPREAD = 0.1
# and by this over the count of series, since a few say little of their spread.
_SMALL_SAMPLE_SPREAD = 10


class Reach(NamedTuple):
    """A series is like a class if its isolation from the reference is within the `limit`.

    The reference is the labelled series, and those that a chain of near neighbours joins to them.
    So a kind of which none is labelled gets no label, however many of it there are.

    Attributes
    ----------
    units : (features,)
        Encodings are divided by these. A departure then counts most where neighbours agree.
    """

    units: NDArray
    isolation: Isolation
    limit: float

    @classmethod
    def fit(
        cls, encodings: NDArray, overlap: Overlap, classes: NDArray, owners: NDArray
    ) -> "Reach":
        """The series are in order of position. The rest is as `Classifier.fit` takes it."""
        neighbors, _ = overlap.neighbors(encodings, _SEEDS)
        units = _units(encodings, neighbors)
        x = encodings / units
        usual = ScoreDistribution.fit(Isolation.of(x, overlap)(x, overlap.positions)[0])
        among_labels, within_classes = _spreads_of_labelled(x, classes, owners)

        # A few labelled series span no plane, so they start with their neighbours.
        joined = classes >= 0
        scarce = joined & (np.bincount(classes[joined])[classes] < _SEEDS)
        joined[neighbors[scarce]] = True
        joining = max(usual.limit(_NOT_JOINED), among_labels)
        for _ in range(_ROUNDS):
            rest = np.flatnonzero(~joined)
            near = rest[_scores(_reference(x[joined]), x[rest]) <= joining]
            if not len(near):
                break
            joined[near] = True
        return cls(units, _reference(x[joined]), max(usual.limit(_LEFT_BLANK), within_classes))

    def __call__(self, encodings: NDArray, allowance: NDArray | float = 0.0) -> NDArray:
        """Whether each series is within reach, with an `allowance` for being short or gappy."""
        return _scores(self.isolation, encodings / self.units) - allowance <= self.limit


def _reference(x: NDArray) -> Isolation:
    return Isolation.of(x, Overlap.none(len(x)))


def _scores(reference: Isolation, x: NDArray) -> NDArray:
    return reference(x, np.full(len(x), NO_POSITION))[0] if len(x) else np.empty(0)


def _units(encodings: NDArray, neighbors: NDArray) -> NDArray:
    """About 1 on average, so that distances keep their size."""
    spread = np.std(encodings - encodings[neighbors[:, :_PEERS]].mean(axis=1), axis=0) + TINY
    units = spread / spread.mean() + _SHARED_SPREAD + _SMALL_SAMPLE_SPREAD / len(encodings)
    return (units / units.mean()).astype(np.float32)


def _spreads_of_labelled(x: NDArray, classes: NDArray, owners: NDArray) -> tuple[float, float]:
    """How isolated labelled series are from each other: all, and those nearest their own class.

    Where each machine's recordings are nearly alike, only this shows how far machines differ.
    """
    rows = np.flatnonzero(classes >= 0)
    rows = rows[np.argsort(owners[rows], kind="stable")]
    labelled = _reference(x[rows])._replace(overlap=Overlap(owners[rows], 1))
    scores, neighbors = labelled(x[rows], owners[rows])
    at_home = scores[classes[rows[neighbors[:, 0]]] == classes[rows]]
    within_classes = np.quantile(at_home, _CLASS_QUANTILE) if len(at_home) else -np.inf
    return float(np.quantile(scores, _JOINING_QUANTILE)), float(within_classes)
