"""The test of dynamics, on what the changes of level leave of a recording."""

from itertools import pairwise

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation.dynamics import Dynamics, Mapper, find_dynamics
from narrows.mapping.segmentation.levels import LevelSearch, about_line, bridged

# Gaps of this many steps or more are cut out, and shorter ones are bridged.
_LONG_GAP = 4
# The test of a whole recording sees little of a segment that has fewer time scales than this.
_BRIEF = 16
# Brief segments are tested by themselves. There are many, so they need this much more evidence.
_STRICTER = 1.25
# A segment of fewer cycles than this is not searched.
_FEWEST_CYCLES = 14
# The test takes innovations for changed too readily, unless it asks this much more of them.
_STRICTER_IF_PLAIN = 1.2
# Of two segments that are compared, one counts as at most this many times as long as the other.
_IMBALANCE = 2


class Movements:
    """`found` holds the changes of dynamics in the whole recording."""

    def __init__(self, levels: LevelSearch, each: Mapper) -> None:
        self.sensitivity = levels.sensitivity
        self.y = np.reshape(levels.movements(), (-1, levels.length)).T
        stricter = _STRICTER_IF_PLAIN if levels.is_plain else 1.0
        found = _dynamics_of(self.y, self.sensitivity / stricter, each)
        self.found = found._replace(evidence=found.evidence / stricter)
        #: The length of an irregular cycle, as of a stride, or 1. Cuts are about that far out.
        self.cycle = min(track.width for track in levels.tracks)

    def in_brief_segments(self, bounds: list[int]) -> dict[int, float]:
        """More cuts between `bounds`, each with its evidence."""
        cuts: dict[int, float] = {}
        for first, stop in pairwise(bounds):
            has_room = stop - first >= _FEWEST_CYCLES * self.cycle
            if len(bounds) > 2 and has_room and self._is_brief(stop - first):
                found = _dynamics_of(self._inside(first, stop), self.sensitivity / _STRICTER)
                places = first + self.cycle + found.firsts[1:]
                cuts.update(zip(places.tolist(), found.evidence / _STRICTER, strict=True))
        return cuts

    def are_alike(self, one: tuple[int, int], other: tuple[int, int]) -> bool:
        """Whether two segments, each given by its bounds, have the same dynamics."""
        shorter = min(stop - first for first, stop in (one, other))
        if not self._is_brief(shorter):
            places = np.searchsorted(self.found.firsts, [sum(one) // 2, sum(other) // 2], "right")
            return np.ptp(self.found.regimes[places - 1]) == 0
        parts = [self._inside(*bounds)[: _IMBALANCE * shorter] for bounds in (one, other)]
        if any(np.isnan(part).all(axis=0).any() for part in parts):
            return True
        y = np.vstack([about_line(np.apply_along_axis(bridged, 0, part)) for part in parts])
        cuts = _dynamics_of(y, 1 / _STRICTER).firsts[1:]
        return not np.any(np.abs(cuts - len(parts[0])) < shorter / 4)

    def _is_brief(self, length: int) -> bool:
        return self.cycle > 1 and length < _BRIEF * self.found.scale

    def _inside(self, first: int, stop: int) -> NDArray:
        return self.y[first + self.cycle : stop - self.cycle]


def _dynamics_of(y: NDArray, sensitivity: float, each: Mapper = map) -> Dynamics:
    """The search on `y` (steps, channels), which may have gaps."""
    channels = [channel for channel in y.T if not np.isnan(channel).all()]
    if not channels:
        return find_dynamics(np.empty((0, 0)), sensitivity)
    is_kept = np.ones(len(y), bool)
    for channel in channels:
        if (is_missing := np.isnan(channel)).any():
            is_kept &= ~scipy.ndimage.binary_opening(is_missing, np.ones(_LONG_GAP))
    y = np.column_stack([bridged(channel) for channel in channels])
    y = ((y - y.mean(axis=0)) / (y.std(axis=0) + 1e-12)).astype(np.float32)
    found = find_dynamics(y[is_kept], sensitivity, each)
    return found._replace(firsts=np.r_[0, np.flatnonzero(is_kept)[found.firsts[1:]]])
