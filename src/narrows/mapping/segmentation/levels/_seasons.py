"""The season of a sequence, measured so that its changes of level do not leak into it."""

import numpy as np
import scipy
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._robust import bridged, clipped

# A harmonic is kept if it has this many times the power that noise would give it.
_HARMONIC_EVIDENCE = 4.0
# That noise is averaged over this many harmonics.
_HARMONICS_POOLED = 5
# A value's part in the profile is limited to this many median deviations from its phase's median.
_LIMIT = 4.0
# A season's size follows the level only on this many standard errors.
_GROWTH_EVIDENCE = 4.0
# A season in proportion to the level has at most this spread, in units of that level.
_WIDEST_SEASON = 2.0
# Its shape is then measured again, if this many cycles show it.
_FEWEST_SHOWN = 2
#: In fewer cycles than this, the others cannot outvote one that has a step.
OUTVOTING_CYCLES = 3
# A move is then a jump if it differs from its season's by this many times the median.
_JUMP = 6.0
# A gradual move is measured between the means of two spans, each this share of a season.
_SPAN = 1 / 12
# It is not repeated if it differs by this many times the median, and lasts while it does by this.
_UNREPEATED = 5.0
_STILL_MOVING = 1.5
# A season is known only if this share of its phases have more than one value.
_LEAST_REPEATED = 0.5
#: A season that evolves is averaged over this many cycles.
EVOLVING_CYCLES = 7


def fit_season(y: NDArray, period: int, shifts: NDArray | float = 0.0) -> tuple[NDArray, int]:
    """The season at each step, and the number of parameters that it took.

    `shifts` is the part of the level that is already known.
    """
    if np.mean(np.sum(~np.isnan(_folded(y, period)), axis=0) > 1) < _LEAST_REPEATED:
        return np.zeros(len(y)), 0
    if len(y) < OUTVOTING_CYCLES * period and not np.any(shifts):
        shifts = _unrepeated_jumps(bridged(y), period)
    profile, parameters = _profile(y - shifts - _cycle_means(bridged(y - shifts), period), period)
    season = np.resize(profile, len(y))
    if not parameters:
        return season, 0
    level = shifts + _level(y - shifts - season, period)
    growth = season * (level - level.mean())
    left = np.nan_to_num(y - season - level)
    size = growth @ growth + 1e-12
    is_faint = left @ growth < _GROWTH_EVIDENCE * np.sqrt(size * left.var())
    if is_faint or (left @ growth) * season.std() > _WIDEST_SEASON * size:
        return season, parameters
    gain = np.ones(len(y))
    for _ in range(2):
        design = np.column_stack([season, season * level]) * ~np.isnan(y)[:, None]
        weights = np.linalg.lstsq(design, np.nan_to_num(y - level))[0]
        # A season that grew as the level fell would hide a step near an end.
        gain = np.maximum(weights[0] + weights[1] * level, 0) if weights[1] > 0 else gain
        level = shifts + _level(y - shifts - gain * season, period)
        # Where the season has all but gone, it says nothing of its shape.
        shown = np.where(gain > gain.mean() / 3, gain, np.nan)
        if np.count_nonzero(~np.isnan(shown)) >= _FEWEST_SHOWN * period:
            season = np.resize(_profile((y - level) / shown, period)[0], len(y))
    return gain * season, parameters


def evolving_season(y: NDArray, period: int) -> NDArray:
    """What the cycles nearby have in common, at each step."""
    if np.count_nonzero(~np.isnan(y)) < 2 * period:
        return np.zeros(len(y))
    errors = clipped(np.nan_to_num(y - _level(y, period)))
    cycles = _folded(errors, period)
    # The last cycle may be incomplete.
    sums, counts = (
        scipy.ndimage.uniform_filter1d(one, EVOLVING_CYCLES, axis=0, mode="mirror")
        for one in (np.nan_to_num(cycles), np.isfinite(cycles).astype(float))
    )
    shared = sums / counts
    return (shared - shared.mean(axis=1, keepdims=True)).ravel()[: len(y)]


def _unrepeated_jumps(y: NDArray, period: int) -> NDArray:
    """Their sum so far. Of two moves a season apart that differ far, the larger is the jump."""
    moves = np.diff(y, prepend=y[0])
    surprises = np.r_[0, moves[period + 1 :] - moves[1:-period]]
    jumps = np.zeros(len(y))
    for at in np.flatnonzero(np.abs(surprises) > _JUMP * np.median(np.abs(surprises)) + 1e-9):
        if abs(moves[at + period]) > abs(moves[at]):
            jumps[at + period] = surprises[at]
        else:
            jumps[at] = -surprises[at]
    return jumps.cumsum()


def unrepeated_moves(y: NDArray, period: int) -> NDArray:
    """The same for moves that take some steps, as a ramp does, or a jump across a gap."""
    y = bridged(y)
    span = max(round(_SPAN * period), 1)
    by_season = scipy.ndimage.uniform_filter1d(y[period:] - y[:-period], span)
    ends = np.pad(by_season, ((span + 1) // 2, span // 2), mode="edge")
    surprises = np.abs(ends[span:] - ends[:-span])
    usual = np.quantile(surprises, 0.4) + 1e-9
    runs, _ = scipy.ndimage.label(surprises > _STILL_MOVING * usual)
    smooth = scipy.ndimage.uniform_filter1d(y, span)
    moves = np.diff(smooth, prepend=smooth[0])
    differences = np.diff(by_season, prepend=by_season[0])
    unrepeated = np.zeros(len(y))
    for (run,) in scipy.ndimage.find_objects(runs):
        if surprises[run].max() > _UNREPEATED * usual:
            if abs(moves[period:][run].sum()) > abs(moves[run].sum()):
                unrepeated[period:][run] += differences[run]
            else:
                unrepeated[run] -= differences[run]
    return unrepeated.cumsum()


def _level(y: NDArray, period: int) -> NDArray:
    """The median of two cycles, which keeps the steps that a mean would blur."""
    return scipy.ndimage.median_filter(bridged(y), 2 * period + 1, mode="mirror")


def _cycle_means(y: NDArray, period: int) -> NDArray:
    """The mean of the cycle around each step, carried on to the ends along its usual slope."""
    sums = np.concatenate([[0], np.cumsum(y)])
    means = (sums[period:] - sums[:-period]) / period
    centres = np.arange(len(means)) + (period - 1) / 2
    slopes = np.sort(means[1:] - means[:-1])
    slope = slopes[len(slopes) // 2]
    steps = np.arange(len(y))
    return np.interp(steps, centres, means - slope * centres) + slope * steps


def _profile(errors: NDArray, period: int) -> tuple[NDArray, int]:
    """The harmonics of the mean cycle that stand out from the differences between cycles."""
    cycles = _folded(errors, period)
    is_known = ~np.isnan(cycles)
    counts = np.maximum(is_known.sum(axis=0), 1)
    ordered = np.sort(cycles, axis=0)
    phases = np.arange(period)
    medians = np.nan_to_num(ordered[(counts - 1) // 2, phases] + ordered[counts // 2, phases]) / 2
    left = np.where(is_known, cycles - medians, 0)
    sizes = np.sort(np.abs(left[left != 0]))
    limit = _LIMIT * sizes[len(sizes) // 2] if 2 * len(sizes) > is_known.sum() else 0.0
    left = np.clip(left, -limit, limit)
    shift = left.sum(axis=0) / counts
    harmonics = np.fft.rfft(medians + shift)
    noise = np.sum(np.abs(np.fft.rfft((left - shift) * is_known)) ** 2, axis=0)
    noise = np.maximum(noise, scipy.ndimage.uniform_filter1d(noise, _HARMONICS_POOLED))
    noise *= np.sum(1 / counts) / max(np.sum(counts - 1), 1)
    is_kept = np.abs(harmonics) ** 2 > _HARMONIC_EVIDENCE * noise + 1e-18
    is_kept[0] = False
    return np.fft.irfft(harmonics * is_kept, period), 2 * int(is_kept.sum())


def _folded(y: NDArray, period: int) -> NDArray:
    """(cycles, period), with NaN after the end."""
    return np.concatenate([y, np.full(-len(y) % period, np.nan)]).reshape(-1, period)
