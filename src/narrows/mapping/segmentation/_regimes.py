"""Numbering a recording's segments, so that a regime that comes back keeps its number."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation._movements import Movements
from narrows.mapping.segmentation.levels import LevelSearch, Track, threes, whiten

# Two measures differ if they are this many standard errors apart, and the difference matters:
_ERRORS = 3.5
# in level, by this share of the noise, or of the largest step between the two;
_SHARE_OF_NOISE = 0.5
_SHARE_OF_STEP = 0.15
# in slope, by this share of the steeper; in variance, by this factor, or this one over cycles.
_SHARE_OF_SLOPE = 0.25
_VARIANCE_FACTOR = 1.6
_CYCLE_VARIANCE_FACTOR = 2.7
# The means of cycles must differ by this share of the whole channel's standard deviation.
_SHARE_OF_CYCLE = 0.4
# A track takes part if some cut gains this share of what a cut needs.
_CHANGES = 0.5


def number_regimes(levels: LevelSearch, movements: Movements) -> list[int]:
    """Each segment joins the earlier regime that it cannot be told from, if there is one.

    A regime is judged by its longest segment.
    """
    segments = list(pairwise(levels.bounds))
    if len(segments) < 3:
        return list(range(len(segments)))
    groups = _groups(levels)
    lengths = np.diff(levels.bounds)
    regimes = [0]
    longest = [0]
    for at in range(1, len(segments)):
        distances = np.zeros(len(longest))
        distances[regimes[-1]] = np.inf
        for group in groups:
            squares = np.nan_to_num([one.distances(np.array(longest), at) for one in group]) ** 2
            distances = np.maximum(distances, np.sqrt(squares.mean(axis=0)))
        near = [r for r in np.argsort(distances).tolist() if distances[r] < 1]
        alike = (r for r in near if movements.are_alike(segments[longest[r]], segments[at]))
        regime = next(alike, len(longest))
        regimes.append(regime)
        if regime == len(longest):
            longest.append(at)
        elif lengths[at] > lengths[longest[regime]]:
            longest[regime] = at
    return regimes


def _groups(levels: LevelSearch) -> list[list["_Measures"]]:
    """The measures of the tracks that change, in groups of which each must agree."""
    contrasts = zip(*(levels.contrasts(*three) for three in threes(levels.bounds)), strict=True)
    least = _CHANGES * levels.needed
    measures = []
    for track, found in zip(levels.tracks, contrasts, strict=True):
        if max(one.gain for one in found) > least:
            steps = [(c.step, c.step_error) if c.mean_gain > least else (0, 0) for c in found]
            measures.append(_Measures(track, levels.bounds, np.array([(0, 0), *steps], float)))
    # One activity varies much from time to time in any one channel, so blocks are judged together.
    groups = [[one] for one in measures if one.track.width == 1]
    blocks = [one for one in measures if one.track.width > 1]
    groups += [[one for one in blocks if one.track.of_variance == kind] for kind in (False, True)]
    return [group for group in groups if group]


class _Measures:
    """Each segment of one track. `steps` holds the step into each, and its standard error."""

    def __init__(self, track: Track, bounds: list[int], steps: NDArray) -> None:
        self.track = track
        fits = np.array([_fit(track, first, stop) for first, stop in pairwise(bounds)])
        self.level, self.level_error, self.slope, self.slope_error, self.variance, self.count = (
            fits.T
        )
        wanders = np.array(
            [track.models[track.noise[first]].noise.wanders for first in bounds[:-1]]
        )
        self.is_flat = ~wanders & ~(np.abs(self.slope) > _ERRORS * self.slope_error)
        self.steps = np.abs(steps[:, 0])
        self.height = steps[:, 0].cumsum()
        self.height_variance = np.cumsum(steps[:, 1] ** 2)

    def distances(self, earlier: NDArray, at: int) -> NDArray:
        """How far segment `at` is from each `earlier` one, where 1 is just different."""

        def apart(measure: NDArray, error: NDArray, least: NDArray | float) -> NDArray:
            return np.abs(measure[earlier] - measure[at]) / (
                np.fmax(_ERRORS * error, least) + 1e-12
            )

        def both(errors: NDArray) -> NDArray:
            return np.hypot(errors[earlier], errors[at])

        least = _SHARE_OF_NOISE * np.sqrt(np.minimum(self.variance[earlier], self.variance[at]))
        if self.track.of_variance:
            least = np.maximum(least, np.log(_CYCLE_VARIANCE_FACTOR))
        elif self.track.channel.cycle > 1:
            least = np.maximum(least, _SHARE_OF_CYCLE)
        by_level = apart(self.level, both(self.level_error), least)
        # On a trend, a regime is back when its slope is, and the steps since then cancel.
        largest = np.maximum.accumulate(self.steps[at:0:-1])[at - 1 - earlier]
        error = np.sqrt(self.height_variance[at] - self.height_variance[earlier])
        by_steps = apart(self.height, error, np.maximum(least, _SHARE_OF_STEP * largest))
        steeper = np.maximum(np.abs(self.slope[earlier]), abs(self.slope[at]))
        by_slope = apart(self.slope, both(self.slope_error), _SHARE_OF_SLOPE * steeper)
        are_flat = self.is_flat[earlier] & self.is_flat[at]
        distances = np.where(are_flat, by_level, np.fmax(by_steps, by_slope))
        if self.track.width > 1:
            return np.fmin(distances, by_level)
        error = both(np.sqrt(3 / self.count))  # A little more than normal noise has.
        return np.fmax(distances, apart(np.log(self.variance), error, np.log(_VARIANCE_FACTOR)))


def _fit(track: Track, first: int, stop: int) -> tuple[float, ...]:
    """The level and the slope, each with its standard error; the noise's variance; the count."""
    y = track.sequence(first, stop)
    count = np.count_nonzero(~np.isnan(y))
    if count < 3:
        return (np.nan,) * 6
    model = track.models[track.noise[first]]
    errors, one, time, _ = whiten(y, model.noise).T
    level = (errors @ one) / (one @ one)
    time = time - one * (time @ one) / (one @ one)
    slope = (errors @ time) / (time @ time)
    variance = np.sum((errors - level * one - slope * time) ** 2) / (count - 2) + model.floor
    level_error, slope_error = np.sqrt(variance / np.array([one @ one, time @ time]))
    return level, level_error, slope, slope_error, variance, float(count)
