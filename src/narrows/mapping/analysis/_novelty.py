"""How far a series lies from those that a map was trained on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis._neighbors import nearest

_NOVELTY_NEIGHBORS = 5


class NoveltyReference(NamedTuple):
    """The series against which novelty is judged.

    Attributes
    ----------
    encodings : (series, features)
    positions : (series,)
        As `nearest` takes them.
    exclusion
        As `nearest` takes it.
    scores : (series,)
        Their own isolation, sorted.
    """

    encodings: NDArray
    positions: NDArray
    exclusion: int
    scores: NDArray

    @classmethod
    def fit(cls, encodings: NDArray, positions: NDArray, exclusion: int) -> "NoveltyReference":
        self = cls(encodings, positions, exclusion, np.empty(0))
        return self._replace(scores=np.sort(self.isolation(encodings, positions)))

    def isolation(self, encodings: NDArray, own: NDArray) -> NDArray:
        """The mean distance to the nearest few of the reference."""
        _, distances = nearest(
            encodings, self.encodings, _NOVELTY_NEIGHBORS, self.positions, own, self.exclusion
        )
        found = np.isfinite(distances)
        return distances.sum(axis=1, where=found) / np.maximum(found.sum(axis=1), 1)

    def novelty(self, encodings: NDArray, own: NDArray) -> NDArray:
        """The percentage of the reference that is less isolated.

        Past the most isolated it goes on rising toward 100, so strangers can still be ranked.
        """
        isolation, count = self.isolation(encodings, own), len(self.scores)
        # A slight slope through equal scores keeps rounding from deciding between them.
        knots = np.append(0, self.scores + np.linspace(1e-4, 2e-4, count))
        beyond = 1 - knots[-1] / np.maximum(isolation, knots[-1])
        return 100 * (np.interp(isolation, knots, np.arange(count + 1)) + beyond) / (count + 1)
