"""What changed at a cut, and by how much, in words and in the units of the data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation._sizes import NEAR, levels_at
from narrows.mapping.segmentation.levels import (
    Contrast,
    LevelSearch,
    Track,
    about_line,
    bridged,
    find_cycle,
)

# Beside the main difference, others are named that gain this share of what a cut needs,
_WORTH_NAMING = 0.6
# up to this many in all.
_MOST_NAMED = 3
# A change is a percentage if no value lies further below 0 than this share of the level,
_BELOW_ZERO = 0.1
# the level was at least this share of what it became, and it moved by at least this share.
_LEAST_BASE = 0.01
_LEAST_SHARE = 0.001
# Variances, amplitudes and cycles within these factors, and correlations this close, are alike.
_SAME_VARIANCE = 1.4
_SAME_AMPLITUDE = 1.3
_SAME_CYCLE = 1.1
_SAME_CORRELATION = 0.2


class Wording(NamedTuple):
    """The name of each channel, or none if there is only one, and of a step: "month"."""

    channels: Sequence[str]
    step: str

    def of_channels(self, used: list[int]) -> "Wording":
        return self._replace(channels=[self.channels[c] for c in used] if self.channels else [])


def describe(
    levels: LevelSearch, three: tuple[int, int, int], is_dynamic: bool, wording: Wording
) -> str:
    """The change at the middle one of `three` bounds."""
    named = []
    for track, found in zip(levels.tracks, levels.contrasts(*three), strict=True):
        name = f"{wording.channels[track.number]} " if wording.channels else ""
        named += [(gain, name + text) for gain, text in _phrases(track, found, three, wording.step)]
    named.sort(key=lambda one: -one[0])
    least = levels.needed
    if named and not is_dynamic:
        # A cut that had to be made may have no clear difference, and is named by its largest.
        least = min(_WORTH_NAMING * levels.needed, named[0][0])
    phrases = [text for gain, text in named[:_MOST_NAMED] if gain >= least]
    if not wording.channels:
        phrases.sort()  # Level, slope, variance.
    if is_dynamic or not phrases:
        phrases += _dynamics(levels, three, wording)
    return ", ".join(phrases) or "dynamics"


def _phrases(
    track: Track, found: Contrast, three: tuple[int, int, int], step: str
) -> Iterator[tuple[float, str]]:
    """Each difference in one track, with its gain."""
    if np.isinf(found.step_error):
        return
    y, cut = track.around(*three)
    errors = y - found.lines(len(y), cut)
    noise = track.model_at(three[1]).noise
    raw = np.split(track.channel.values[three[0] : three[2]], [three[1] - three[0]])
    is_constant = np.array([np.nanmin(side) == np.nanmax(side) for side in raw])
    levels = levels_at(track, found, three)
    if track.of_variance:
        if found.step:
            yield from _variance(found.mean_gain, np.where(is_constant, 0, levels), track, three)
        return
    if is_constant[1] and not is_constant[0] and (value := np.nanmax(raw[1])):
        yield found.gain, f"variance down 100%, stuck at {value:.6g}"
        return
    if is_constant[0] and not is_constant[1] and (value := np.nanmax(raw[0])):
        yield found.gain, f"variance up from 0, no longer stuck at {value:.6g}"
        return
    if found.step:
        before, after = np.where(is_constant, [np.nanmax(side) for side in raw], levels)
        yield found.mean_gain, f"level {_moved(before, after, min(map(np.nanmin, raw)))}"
    if found.slopes[0] != found.slopes[1] and not is_constant.all():
        slopes = np.array(found.slopes)
        if noise.slope_memory == 1:
            # Where the slope itself wanders, the fit gives only its change.
            near = bridged(errors)[max(cut - NEAR, 0) : cut + NEAR]
            slopes += (near[-1] - near[0]) / (len(near) - 1)
        yield found.mean_gain, _slope(track, np.where(is_constant, 0, slopes), step)
    if found.variance_gain and not (found.step and is_constant.any()):
        # The noise about a level that wanders is known only by its innovations.
        sides = (errors[:cut], errors[cut:])
        variances = found.variances if noise.wanders else [np.nanvar(side) for side in sides]
        yield from _variance(found.variance_gain, np.where(is_constant, 0, variances), track, three)


def _variance(
    gain: float, variances: NDArray, track: Track, three: tuple[int, int, int]
) -> Iterator[tuple[float, str]]:
    before, after = variances
    scale = track.channel.scale
    if scale.offset is not None:
        # On logarithms, noise is relative to the level.
        old, new = np.split(track.channel.y[three[0] : three[2]], [three[1] - three[0]])
        after *= np.exp(2 * scale.spread * (np.nanmean(new) - np.nanmean(old)))
    if before < 1e-9 * after:
        yield gain, "variance up from 0"
    elif max(before, after) > _SAME_VARIANCE * min(before, after):
        yield gain, f"variance {'up' if after > before else 'down'} {_percent(after / before - 1)}"


def _moved(before: float, after: float, lowest: float) -> str:
    direction = "up" if after > before else "down"
    has_base = before > _LEAST_BASE * abs(after) and lowest >= -_BELOW_ZERO * before
    if has_base and abs(after - before) > _LEAST_SHARE * before:
        return f"{direction} {_percent(max(after, 0) / before - 1)}"
    return f"{direction} {_number(abs(after - before))}"


def _slope(track: Track, slopes: NDArray, step: str) -> str:
    scale = track.channel.scale
    slopes = slopes * scale.spread / track.width
    if scale.offset is None:
        sizes = [_number(abs(slope)) for slope in slopes]
    else:
        sizes = [_percent(np.expm1(slope)) for slope in slopes]
    before, after = (
        f"{'+' if slope > 0 else '-'}{size}" if slope else "0"
        for slope, size in zip(slopes, sizes, strict=True)
    )
    return f"slope {'up' if slopes[1] > slopes[0] else 'down'} from {before} to {after} per {step}"


def _dynamics(levels: LevelSearch, three: tuple[int, int, int], wording: Wording) -> list[str]:
    """The plainest measure of movement that differs, if one does."""
    before, cut, after = three
    channels = [track.channel for track in levels.tracks if not track.of_variance]
    y = np.column_stack([bridged(one.scale.forward(one.values)) for one in channels])
    sides = [about_line(y[before:cut]), about_line(y[cut:after])]
    spreads = np.array([side.std(axis=0) for side in sides])
    names = [f"{name} " for name in wording.channels] or [""]
    for c, name in enumerate(names[:_MOST_NAMED]):
        old, new = (find_cycle(side[:, c]) for side in sides)
        if min(old, new) > 1 and max(old, new) > _SAME_CYCLE * min(old, new) + 1:
            return [f"dynamics: {name}cycle from {old} to {new} steps"]

    for c, name in enumerate(names):
        old, new = spreads[:, c]
        is_pattern = channels[c].pattern is not None and channels[c].cycle == 1
        if is_pattern and 0 < _SAME_AMPLITUDE * min(old, new) < max(old, new):
            values = bridged(channels[c].values)
            old, new = (about_line(side).std() for side in (values[before:cut], values[cut:after]))
            return [f"dynamics: {name}amplitude {_moved(old, new, 0)}"]
    return _correlations(sides, names)


def _correlations(sides: list[NDArray], names: list[str]) -> list[str]:
    """The correlation between two channels, or the autocorrelation of one, that differs most."""
    lengths = [np.linalg.norm(side, axis=0) for side in sides]
    sides = [side / np.where(n > 1e-6, n, np.inf) for side, n in zip(sides, lengths, strict=True)]
    correlations = np.array([side.T @ side for side in sides])
    for matrix, side in zip(correlations, sides, strict=True):
        np.fill_diagonal(matrix, np.sum(side[1:] * side[:-1], axis=0))
    differences = np.abs(correlations[1] - correlations[0])
    if differences.max() < _SAME_CORRELATION or not all(side.any() for side in sides):
        return []
    one, other = np.unravel_index(differences.argmax(), differences.shape)
    what = f"{names[one]}autocorrelation"
    if one != other:
        what = f"correlation of {names[one]}and {names[other]}".strip()
    old, new = correlations[:, one, other].round(2) + 0.0
    return [f"dynamics: {what} from {old:.2f} to {new:.2f}"]


def _percent(share: float) -> str:
    size = abs(100 * share)
    return f"{size:.0f}%" if size >= 9.95 else f"{size:.2g}%"


def _number(size: float) -> str:
    """To three digits, with no exponent at everyday sizes."""
    return f"{float(f'{size:.3g}'):.12g}"
