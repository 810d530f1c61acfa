"""Cutting by dynamics: propose cuts, keep those that hold, and match the parts."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation.dynamics._drift import has_drifted, without_drift
from narrows.mapping.segmentation.dynamics._indicators import Indicators
from narrows.mapping.segmentation.dynamics._search import Search
from narrows.mapping.segmentation.dynamics._time_scale import TimeScale, find_time_scale
from narrows.mapping.segmentation.dynamics._two_sample import CELLS_PER_SCALE

# A recording of fewer values is one regime.
_LEAST_STEPS = 64
# A cut needs evidence of this times the cube root of the recording's length in scales. Long
# recordings need more, or every slow drift within a regime would count.
_EVIDENCE_GAIN = 1.25
# The least and the most that a cut needs.
_EVIDENCE_RANGE = (3.8, 8.0)
# Without a cycle, chance resemblances are commoner, and the least is this.
_LEAST_WITHOUT_CYCLE = 4.6
# A thread counts the features of this many cells at a time.
_CELLS_TOGETHER = 1_024

Mapper = Callable[[Callable, list], Iterable]


class Dynamics(NamedTuple):
    """A recording's segments, and its time scale in steps.

    Attributes
    ----------
    firsts, regimes : (segments,)
        Regimes are numbered by first appearance.
    evidence : (segments - 1,)
        For each cut; 1 just suffices by default.
    """

    firsts: NDArray
    regimes: NDArray
    evidence: NDArray
    scale: float


def find_dynamics(y: NDArray, sensitivity: float, each: Mapper = map) -> Dynamics:
    """Cut `y` (steps, channels), which is standardised and has no gaps.

    `each` is like `map`, and may use threads.
    """
    if len(y) < _LEAST_STEPS or not y.shape[1]:
        return Dynamics(np.zeros(1, int), np.zeros(1, int), np.zeros(0), 1.0)
    scale = find_time_scale(y)
    if not scale.drifts:
        found = _dynamics_at(scale, y, sensitivity, each)
        if len(found.firsts) == 1 or not has_drifted(y, found.firsts, scale.steps):
            return found
    y = without_drift(y, scale.steps)
    return _dynamics_at(find_time_scale(y), y, sensitivity, each)


def _dynamics_at(scale: TimeScale, y: NDArray, sensitivity: float, each: Mapper) -> Dynamics:
    indicators = Indicators.fit(y, scale.steps)
    scales = len(y) / scale.widened(len(y)).steps
    edges = np.linspace(0, len(y), round(scales * CELLS_PER_SCALE) + 1).round().astype(int)
    cells = _cell_means(indicators, y, edges, each)

    needed = float(np.clip(_EVIDENCE_GAIN * scales ** (1 / 3), *_EVIDENCE_RANGE))
    if not scale.cycles:
        needed = max(needed, _LEAST_WITHOUT_CYCLE)
    search = Search(cells, needed / sensitivity)
    bounds, evidence = search.confirmed(search.proposed(0, len(cells)))
    regimes = search.regimes(bounds)
    changes = np.flatnonzero(np.diff(regimes)) + 1
    bounds = bounds[[0, *changes, -1]]
    regimes = regimes[[0, *changes]]

    def exact(before: int, cut: int, after: int) -> int:
        """The step at which the features cross from one side's mean to the other's."""
        direction, middle, reach = search.boundary(before, cut, after)
        low = max(cut - reach, (before + cut) // 2 + 1)
        high = min(cut + reach, (cut + after) // 2)
        steps = np.arange(edges[low], edges[high])
        scores = indicators.projected(y, steps, direction) - middle
        return steps[0] + np.argmax(np.r_[0, np.cumsum(scores, dtype=float)])

    cuts = [exact(*bounds[at : at + 3]) for at in range(len(bounds) - 2)]
    steps = len(y) / scales
    return Dynamics(np.array([0, *cuts]), regimes, evidence[changes - 1] / needed, steps)


def _cell_means(indicators: Indicators, y: NDArray, edges: NDArray, each: Mapper) -> NDArray:
    """The mean of each feature over one time scale around each cell; (cells, features).

    A mean over one whole scale does not depend on the phase at which it starts.
    """
    firsts = range(0, len(edges) - 1, _CELLS_TOGETHER)
    parts = [edges[first : first + _CELLS_TOGETHER + 1] for first in firsts]
    cells = np.vstack(list(each(lambda part: indicators.counts(y, part), parts)))
    scipy.ndimage.uniform_filter1d(cells, CELLS_PER_SCALE, axis=0, output=cells)
    steps = scipy.ndimage.uniform_filter1d(np.diff(edges).astype(np.float32), CELLS_PER_SCALE)
    cells /= steps[:, None]
    return cells
