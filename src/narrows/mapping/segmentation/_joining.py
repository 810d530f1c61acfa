"""One recording's segments: its changes of level, slope and variance, joined with its dynamics'."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation._movements import Movements
from narrows.mapping.segmentation._patterns import change_of_shape
from narrows.mapping.segmentation._regimes import number_regimes
from narrows.mapping.segmentation._words import Wording, describe
from narrows.mapping.segmentation.dynamics import Dynamics, Mapper
from narrows.mapping.segmentation.levels import LevelSearch, stuck, threes

# A channel with fewer values than this, or than this share of the fullest one's, is left out.
_FEWEST_VALUES = 8
_LEAST_PRESENT = 0.5
# Cuts of the two searches are one change within this many time scales of each other.
_REACH = 2.5
# The level's cut is the more exact if it is within this many steps, or has this much evidence.
_CLOSE = 3
_CLEAR = 4.0
# A cut within this many steps of the end of a run of equal values belongs there.
_NEAR_STUCK = 6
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
    levels, fixed, movements = _searched(values, request.calendar, request.sensitivity, each)
    if request.n_changes is not None:
        if len(levels.bounds) - 2 < request.n_changes:
            keener = _KEENER * request.sensitivity
            levels, fixed, movements = _searched(values, request.calendar, keener, each)
        levels.keep(request.n_changes, fixed)

    wording = request.wording.of_channels(used)
    cuts = threes(levels.bounds)
    return Found(
        levels.bounds[:-1],
        number_regimes(levels, movements),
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
) -> tuple[LevelSearch, dict[int, float], Movements]:
    """All the cuts, the evidence for those at which the dynamics change, and that search."""
    levels = LevelSearch(values, calendar, sensitivity)
    movements = Movements(levels, each)
    fixed = _joined(levels, movements.found, each) if len(movements.found.firsts) > 1 else {}
    fixed |= movements.in_brief_segments(levels.bounds)
    # Noise that stops or starts is placed only roughly by its variance, and exactly by its ties.
    is_stuck = np.array([stuck(column, calendar) for column in values.T])
    edges = (1 + np.flatnonzero(np.diff(is_stuck).any(axis=0))).tolist()
    moved = [_nearest(edges, cut, _NEAR_STUCK) for cut in levels.bounds[1:-1]]
    levels.bounds = [0, *moved, len(values)]
    fixed = {_nearest(edges, cut, _NEAR_STUCK): evidence for cut, evidence in fixed.items()}
    levels.include(fixed)
    return levels, fixed, movements


def _joined(levels: LevelSearch, dynamics: Dynamics, each: Mapper) -> dict[int, float]:
    """Add the changes of dynamics to the bounds of `levels`, and return their evidence."""
    reach = _REACH * dynamics.scale
    strengths = {three[1]: levels.evidence(*three) for three in threes(levels.bounds)}
    fixed = {}
    reshaped = {}
    rough = threes([*dynamics.firsts.tolist(), levels.length])
    for (before, cut, after), evidence in zip(rough, dynamics.evidence.tolist(), strict=True):
        if exact := max(change_of_shape(track, before, cut, after) for track in levels.tracks):
            reshaped[exact] = evidence
        else:
            clear = [
                c
                for c in strengths
                if levels.is_plain or strengths[c] > _CLEAR or abs(c - cut) <= _CLOSE
            ]
            fixed[_nearest(clear, cut, reach)] = evidence
    if reshaped:
        levels.break_seasons(sorted(reshaped))
    # One model of noise did not fit the whole, so some of the level's cuts may be its fault.
    levels.search_between(fixed | reshaped)
    others = [cut for cut in levels.bounds[1:-1] if cut not in fixed | reshaped]
    moved = {_nearest(others, cut, reach): evidence for cut, evidence in fixed.items()}
    levels.bounds = sorted({0, *others, *moved, *reshaped, levels.length})
    if reshaped and moved:
        # A step that a new shape had misplaced left a trend behind, which passes for dynamics.
        again = Movements(levels, each).found.firsts[1:]
        moved = {cut: moved[cut] for cut in moved if np.any(np.abs(again - cut) <= 2 * reach)}
    return moved | reshaped


def _nearest(places: list[int], cut: int, reach: float) -> int:
    """The nearest of `places` that is within `reach` of `cut`, or else `cut`."""
    near = [place for place in places if abs(place - cut) <= reach]
    return min(near, key=lambda place: abs(place - cut), default=cut)
