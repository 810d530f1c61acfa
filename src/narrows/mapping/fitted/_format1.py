"""What only maps from format 1 files need, in order to give the answers that they gave."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.analysis import nearest
from narrows.mapping.features import FeatureExtractor
from narrows.mapping.points import Points

# A series' isolation is its mean distance to this many of the reference.
_NOVELTY_NEIGHBORS = 5


def plain_readouts(extractor: FeatureExtractor, points: Points, n_jobs: int | None) -> NDArray:
    """What `encode` gave unless the metric was "balanced": equation 4, for the values alone."""
    out = np.full((len(points), *extractor.bases[0].centre.shape), np.nan)
    spans = points.spans.take(points.usable)
    found = extractor.each(lambda batch: next(extractor.readouts(batch)), spans, n_jobs, "Placing")
    if len(points.usable):
        out[points.usable] = np.concatenate(list(found), axis=1).swapaxes(0, 1)
    return out.reshape(len(points), -1)


class PlainNovelty(NamedTuple):
    """Novelty from the five nearest training series, with no correction for gaps or length.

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
    def fit(cls, encodings: NDArray, positions: NDArray, exclusion: int) -> "PlainNovelty":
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
        isolation = self.isolation(encodings, own)
        count = len(self.scores)
        # A slight slope through equal scores keeps rounding from deciding between them.
        knots = np.append(0, self.scores + np.linspace(1e-4, 2e-4, count))
        beyond = 1 - knots[-1] / np.maximum(isolation, knots[-1])
        return 100 * (np.interp(isolation, knots, np.arange(count + 1)) + beyond) / (count + 1)
