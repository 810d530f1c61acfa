"""The size of a step, measured on the values as they were given."""

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels import Contrast, Track, bridged

#: A level that wanders is measured over this many values on each side, or this many cycles.
NEAR = 8
_NEAR_CYCLES = 4
# Odd values are spikes, and are left out of a mean, up to this share of a segment.
_MOST_SPIKES = 0.05
# A segment is level unless the means of this many parts vary this many times as much as is due.
_PARTS = 4
_UNEVEN = 4.0


def levels_at(track: Track, found: Contrast, three: tuple[int, int, int]) -> tuple[float, float]:
    """The mean at the cut without the change and with it, in the data's units; or the variance."""
    if track.of_variance:
        return _fitted(track, found, three)
    before, cut, after = three
    channel = track.channel
    if track.width > 1:
        sides = _cycles(channel.values[before:after], cut - before, track.width)
        if all(map(_is_level, sides)):
            return _mean(sides[0]), _mean(sides[1])
        return _fitted(track, found, three)
    period = min(channel.periods, default=1)
    y = _without_spikes(track, three) - _longer_seasons(track, three)
    time = np.arange(before, after) - cut
    trend = time * np.where(time < 0, *found.slopes)
    sides = _cycles(channel.scale.inverse(y - trend), cut - before, period)
    if not sides[0].size:
        return _fitted(track, found, three)
    # Noise that is far from normal can pass for a slope, or for a level that wanders.
    for means in (_cycles(channel.scale.inverse(y), cut - before, period), sides):
        if all(map(_is_level, means)):
            return _mean(means[0]), _mean(means[1])
    if not track.model_at(cut).noise.wanders:
        return _mean(sides[0]), _mean(sides[1])
    shapes = [_shape(side) for side in _cycles(y - trend, cut - before, period)]
    return _fitted(track, found, three, (shapes[0], shapes[1]))


def _fitted(
    track: Track,
    found: Contrast,
    three: tuple[int, int, int],
    shapes: tuple[NDArray | float, NDArray | float] = (0.0, 0.0),
) -> tuple[float, float]:
    """By the fitted step. `shapes` holds the shortest season on each side, on the scale."""
    channel = track.channel
    inverse = np.exp if track.of_variance else channel.scale.inverse
    y, cut = track.around(*three)
    errors = y - found.lines(len(y), cut)
    level = found.level
    if track.width == 1 and len(channel.periods) > 1:
        level += _seasons(track)[three[1] : three[2]].mean()
    before, after = (side[~np.isnan(side)] for side in (errors[:cut], errors[cut:]))
    if track.model_at(three[1]).noise.wanders:
        near = np.r_[before[-NEAR:], after[:NEAR]].mean(keepdims=True)
        before, after = (near + shape for shape in shapes)
    return inverse(level + before).mean(), inverse(level + found.step + after).mean()


def _without_spikes(track: Track, three: tuple[int, int, int]) -> NDArray:
    """Both segments, on the scale. Where most values are 0, the others are no spikes."""
    channel = track.channel
    sides = []
    for side in (slice(*three[:2]), slice(*three[1:])):
        values = channel.values[side]
        is_odd = np.isnan(channel.y[side]) & ~np.isnan(values)
        are_spikes = is_odd.sum() <= max(_MOST_SPIKES * len(values), 1) and np.nanmedian(values)
        sides.append(np.where(is_odd, np.nan, values) if are_spikes else values)
    return channel.scale.forward(np.concatenate(sides))


def _seasons(track: Track) -> NDArray:
    """Those that were taken off, apart from the shortest."""
    channel = track.channel
    seasons = bridged(channel.scale.forward(channel.values) - channel.y)
    return scipy.ndimage.uniform_filter1d(seasons, min(channel.periods))


def _longer_seasons(track: Track, three: tuple[int, int, int]) -> NDArray | float:
    """About their mean after the cut, as a change is a share of what would then have been."""
    if len(track.channel.periods) < 2:
        return 0.0
    seasons = _seasons(track)
    return seasons[three[0] : three[2]] - seasons[three[1] : three[2]].mean()


def _cycles(y: NDArray, cut: int, period: int) -> list[NDArray]:
    """Each side as (cycles from the cut outwards, phases), at the phases that both sides have."""
    padding = (-cut % period, (cut - len(y)) % period)
    cycles = np.pad(y, padding, constant_values=np.nan).reshape(-1, period)
    before, after = np.split(cycles, [(cut + padding[0]) // period])
    is_shared = ~np.isnan(before).all(axis=0) & ~np.isnan(after).all(axis=0)
    sides = [before[::-1, is_shared], after[:, is_shared]]
    return [side[~np.isnan(side).all(axis=1)] for side in sides]


def _mean(cycles: NDArray) -> float:
    return float(np.nanmean(cycles, axis=0).mean())


def _shape(cycles: NDArray) -> NDArray:
    """The mean of the nearest cycles, about its own mean."""
    near = cycles[:_NEAR_CYCLES]
    shape = np.nanmean(near[:, ~np.isnan(near).all(axis=0)], axis=0)
    return shape - shape.mean()


def _is_level(cycles: NDArray) -> bool:
    """Whether the means of its parts differ by no more than neighbouring cycles suggest."""
    if len(cycles) < 2 * _PARTS:
        return False
    means = np.nanmean(cycles - np.nanmean(cycles, axis=0), axis=1)
    between = sum(len(part) * part.mean() ** 2 for part in np.array_split(means, _PARTS))
    return bool(between / (_PARTS - 1) <= _UNEVEN * np.mean(np.diff(means) ** 2) / 2)
