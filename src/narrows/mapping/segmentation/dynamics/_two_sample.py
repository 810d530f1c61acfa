"""Whether a stretch of a recording holds two regimes: a kernel two-sample test, in time order."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

#: Features are averaged in cells, of which this many make one time scale.
CELLS_PER_SCALE = 4
#: The shortest regime, in time scales.
SHORTEST = 3
# A stretch is tested in at most this many groups of cells.
_GROUPS = 192
# Groups less than this many scales apart share values, so their similarity is no evidence.
_BAND = 1.5
# The ridge of the whitening, as a share of the total variance.
_RIDGE = 0.04
# Added to that ridge, for a stretch that is constant.
_LEAST_RIDGE = 1e-3
# Features are shares, and a spread below this is not worth magnifying.
_LEAST_SPREAD = 1e-4
# With the band left out, centring has no closed form, and takes this many rounds.
_CENTRING_ROUNDS = 3
# A part has at least this many groups, however many scales those span.
_FEWEST_GROUPS = 3


class TwoSampleTest(NamedTuple):
    """How alike the groups of cells in a stretch are, after whitening their features.

    Attributes
    ----------
    similarity : (groups, groups)
        Centred, and 0 where not `apart`.
    apart : (groups, groups)
        Whether two groups are too far apart to share values.
    edges : (groups + 1,)
        In cells.
    scale
        The groups in one time scale.
    inverse : (groups, groups)
    features : (groups, features)
        Their product turns a contrast between groups into a direction among the features.
    """

    similarity: NDArray
    apart: NDArray
    edges: NDArray
    scale: float
    inverse: NDArray
    features: NDArray

    @classmethod
    def of(cls, cells: NDArray) -> "TwoSampleTest":
        """From `cells` (cells, features), in time order."""
        count = min(len(cells), _GROUPS)
        edges = np.arange(count + 1) * len(cells) // count
        scale = CELLS_PER_SCALE * count / len(cells)
        x = np.add.reduceat(cells, edges[:-1]) / np.diff(edges)[:, None]
        x -= x.mean(axis=0)
        spread = x.std(axis=0)
        spread += spread.mean() + _LEAST_SPREAD
        x /= spread
        products = x @ x.T
        ridge = _RIDGE * np.trace(products) + _LEAST_RIDGE
        inverse = np.linalg.inv(products + ridge * np.eye(count))
        each = np.arange(count)
        apart = np.abs(each[:, None] - each) >= _BAND * max(scale, 1)
        # Off the diagonal, these are the products of the whitened features.
        similarity = np.where(apart, -ridge * inverse, 0)
        others = np.maximum(apart.sum(axis=1), 1)
        for _ in range(_CENTRING_ROUNDS):
            means = similarity.sum(axis=1) / others
            similarity = np.where(apart, similarity - means - means[:, None] + means.mean(), 0)
        return cls(similarity, apart, edges, scale, inverse, x / spread)

    def best_part(self, from_start: bool) -> tuple[int, int] | None:
        """The run of groups that is most unlike the rest, if there is room for one."""
        count = len(self.similarity)
        least = max(SHORTEST * self.scale, _FEWEST_GROUPS)
        sums = np.pad(self.similarity, (1, 0)).cumsum(axis=0).cumsum(axis=1)
        corners = sums.diagonal()
        stops = np.arange(count + 1)
        starts = stops[: 1 if from_start else None, None]
        sizes = stops - starts
        allowed = (sizes >= least) & ((starts == 0) | (starts >= least)) & (stops <= count - least)
        if not allowed.any():
            return None
        within = corners[starts] + corners - 2 * sums[: len(starts)]
        gains = np.where(allowed, within / np.maximum(sizes * (count - sizes), 1), -np.inf)
        start, stop = np.unravel_index(gains.argmax(), gains.shape)
        return int(start), int(stop)

    def evidence(self, start: int, stop: int) -> float:
        """How unlike the rest a run of groups is, in standard deviations of what is left over."""
        contrast = self._contrast(start, stop)
        pattern = np.where(self.apart, np.outer(contrast, contrast), 0)
        match = np.vdot(pattern, self.similarity)
        left = self.similarity - pattern * match / (np.vdot(pattern, pattern) + 1e-12)
        # Sums over the band's width count what neighbouring groups have in common.
        width = max(round(_BAND * self.scale), 1)
        noise = (scipy.ndimage.uniform_filter(left, width, mode="constant") * width)[self.apart]
        return float(match / (contrast @ contrast) / np.sqrt(2 * np.mean(noise**2) + 1e-12))

    def is_gradual(self, cut: int) -> bool:
        """Whether a steady drift explains the similarities better than a change at group `cut`."""
        ramp = np.arange(len(self.similarity)) - (len(self.similarity) - 1) / 2
        by_ramp, by_step = (
            contrast @ self.similarity @ contrast / np.sqrt(contrast**2 @ self.apart @ contrast**2)
            for contrast in (ramp, self._contrast(0, cut))
        )
        return bool(by_ramp > by_step)

    def direction(self, start: int, stop: int) -> NDArray:
        """The weights of features that best tell a run of groups from the rest."""
        return self._contrast(start, stop) @ self.inverse @ self.features

    def _contrast(self, start: int, stop: int) -> NDArray:
        inside = np.zeros(len(self.similarity))
        inside[start:stop] = 1
        return inside - inside.mean()
