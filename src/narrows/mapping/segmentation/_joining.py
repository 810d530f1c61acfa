"""One recording's segments: its changes of level, slope and variance, joined with its dynamics'."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation._patterns import join_transitions
from narrows.mapping.segmentation._regimes import number_regimes
from narrows.mapping.segmentation._words import Wording, describe
from narrows.mapping.segmentation.dynamics import Dynamics, Mapper, find_dynamics
from narrows.mapping.segmentation.levels import LevelSearch, bridged, threes

# A channel with fewer values than this, or than this share of the fullest one's, is left out.
_FEWEST_VALUES = 8
_LEAST_PRESENT = 0.5
# For the dynamics, gaps of this many steps or more are cut out, and shorter ones are bridged.
_LONG_GAP = 4
# Cuts of the two searches are one change within this many time scales of each other.
_REACH = 2.5
# The level's cut is the more exact if it is within this many steps, or has this much evidence.
_CLOSE = 3
_CLEAR = 4.0
# If too few changes are found for `n_changes`, the search is run again this much more keenly.
_KEENER = 1.5


class Request(NamedTuple):
    """A change needs evidence of 1 / `sensitivity`. `calendar` holds the seasons to expect."""

    sensitivity: float
    n_changes: int | None
    calendar: Sequence[int]
    wording: Wording


class Found(NamedTuple):
    """For each segment: its first position, its regime, and the change that starts it, if any."""

    firsts: list[int]
    regimes: list[int]
    changes: list[str | None]
    evidence: list[float]


def find_segments(values: NDArray, request: Request, each: Mapper = map) -> Found:
    """Of one recording (steps, channels). `each` is like `map`, and may use threads."""
    used = _usable(values)
    if not used or request.n_changes == 0:
        return Found([0], [0], [None], [np.nan])
    values = values[:, used]
    levels, fixed, dynamics = _searched(values, request.calendar, request.sensitivity, each)
    if request.n_changes is not None:
        if len(levels.bounds) - 2 < request.n_changes:
            keener = _KEENER * request.sensitivity
            levels, fixed, dynamics = _searched(values, request.calendar, keener, each)
        levels.keep(request.n_changes, fixed)

    wording = request.wording.of_channels(used)
    bounds = np.array(levels.bounds)
    middles = (bounds[:-1] + bounds[1:]) // 2
    kinds = dynamics.regimes[np.searchsorted(dynamics.firsts, middles, side="right") - 1]
    cuts = threes(levels.bounds)
    return Found(
        levels.bounds[:-1],
        number_regimes(levels, kinds),
        [None, *(describe(levels, three, three[1] in fixed, wording) for three in cuts)],
        [np.nan, *(max(levels.evidence(*three), fixed.get(three[1], 0.0)) for three in cuts)],
    )


def _usable(values: NDArray) -> list[int]:
    """The channels that have enough values, and vary."""
    present = np.count_nonzero(~np.isnan(values), axis=0)
    enough = np.flatnonzero(
        (present >= _FEWEST_VALUES) & (present > _LEAST_PRESENT * present.max())
    )
    return [
        c for c in enough.tolist() if np.fmax.reduce(values[:, c]) > np.fmin.reduce(values[:, c])
    ]


def _searched(
    values: NDArray, calendar: Sequence[int], sensitivity: float, each: Mapper
) -> tuple[LevelSearch, dict[int, float], Dynamics]:
    """All the cuts, the evidence for those at which the dynamics change, and that search."""
    levels = LevelSearch(values, calendar, sensitivity)
    dynamics = _dynamics_of(levels.movements(), sensitivity, each)
    if len(dynamics.firsts) == 1:
        return levels, join_transitions(levels, {}), dynamics

    reach = _REACH * dynamics.scale
    strengths = {three[1]: levels.evidence(*three) for three in threes(levels.bounds)}
    fixed = {}
    for cut, evidence in zip(dynamics.firsts[1:].tolist(), dynamics.evidence.tolist(), strict=True):
        clear = [c for c in strengths if strengths[c] > _CLEAR or abs(c - cut) <= _CLOSE]
        fixed[_nearest(clear, cut, reach)] = evidence
    # One model of noise did not fit the whole, so some of the level's cuts may be its fault.
    levels.search_between(fixed)
    others = [cut for cut in levels.bounds[1:-1] if cut not in fixed]
    moved = {_nearest(others, cut, reach): evidence for cut, evidence in fixed.items()}
    levels.bounds = sorted({0, *others, *moved, len(values)})
    return levels, join_transitions(levels, moved), dynamics


def _nearest(places: list[int], cut: int, reach: float) -> int:
    """The nearest of `places` that is within `reach` of `cut`, or else `cut`."""
    near = [place for place in places if abs(place - cut) <= reach]
    return min(near, key=lambda place: abs(place - cut), default=cut)


def _dynamics_of(movements: list[NDArray], sensitivity: float, each: Mapper) -> Dynamics:
    """The search on some channels, which may have gaps."""
    if not movements:
        return find_dynamics(np.empty((0, 0)), sensitivity)
    is_kept = np.ones(len(movements[0]), bool)
    for channel in movements:
        if (is_missing := np.isnan(channel)).any():
            is_kept &= ~scipy.ndimage.binary_opening(is_missing, np.ones(_LONG_GAP))
    y = np.column_stack([bridged(channel) for channel in movements])
    y = ((y - y.mean(axis=0)) / (y.std(axis=0) + 1e-12)).astype(np.float32)
    found = find_dynamics(y[is_kept], sensitivity, each)
    return found._replace(firsts=np.r_[0, np.flatnonzero(is_kept)[found.firsts[1:]]])
