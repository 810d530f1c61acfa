"""Run the bank along each series, and keep its levels and its one-step errors.

error = y − forecast,   level ← level + trend + gain × clip(error) / factor
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Ints, Singles, inlined, lean_kernel
from narrows.forecasting.candidates.kernels._arithmetic import ONE, TINY, ZERO, trailing_mean
from narrows.forecasting.candidates.kernels._bank import (
    LEVELS,
    N_LEVELS,
    N_SMOOTHERS,
    Bank,
    Terms,
    move_levels,
    profile_share,
    read_profiles,
    seasonal_effect,
    weigh,
)
from narrows.forecasting.candidates.kernels._profiles import (
    DETRENDED,
    GAIN,
    LONG_GAIN,
    N_PROFILES,
    PROFILES,
    RATIO,
    ROBUST,
)

_WATCHED_NAMES = (
    ("last", "none"),
    ("medium", "none"),
    ("still", "none_robust"),
    ("quick_slope", "none"),
    ("damped_slope", "none"),
    ("last", "slow_ratio"),
    ("slow", "slow_ratio"),
    ("medium", "long"),
    ("slow", "last_cycle"),
    ("slow", "last_long_cycle"),
)
#: The level and the profile of each smoother whose one-step error is kept for every step.
WATCHED = [(list(LEVELS).index(j), list(PROFILES).index(q)) for j, q in _WATCHED_NAMES]
#: The tracks that follow those: the weighted bank's one-step error, and its estimate of the season.
ERROR = len(WATCHED)
SEASON = ERROR + 1
N_TRACKS = SEASON + 1

_WATCHED = np.array([level * N_PROFILES + profile for level, profile in WATCHED])
# An average of whole cycles carries its own level, so the stillest smoother leaves it as it is.
_GAINS = np.array(
    [
        level.gain if profile.detrended or name != "still" else 0
        for name, level in LEVELS.items()
        for profile in PROFILES.values()
    ],
    np.float32,
)
# A robust level moves by at most this many mean absolute errors, once it is this many steps old.
_CLIP = 2
_CLIP_AGE = 6
_NO_CLIP = 1e6
_CLIPS = np.tile(np.where(ROBUST > 0, _CLIP, _NO_CLIP), N_LEVELS).astype(np.float32)
# A level that starts again with its profile counts as having seen up to this many values.
_RESTART_AGE = 3
# The mean errors remember this many seasons, and at least this many steps.
_MEMORY_CYCLES = 2
_MEMORY_STEPS = 24
# The smoothers are weighed at each of this many first steps, and from then on this often.
_EARLY_STEPS = 64
_WEIGH_EVERY = 4
# The weights are the errors to the power −(2 ^ this).
_SQUARINGS = 3
# A level learns less from a step whose factor is below this share of the usual one.
_LEAST_FACTOR = 0.35
# Where the factor is a past value, the usual one counts as no less than the new value over this.
_MOST_RISE = 300
# Values lie within 201 of zero, so only a smoother that has run away gets here.
_HIGHEST = np.float32(1e3)


class _Room(NamedTuple):
    """Scratch arrays (smoothers,), of which `mean_errors` and `weights` last from step to step.

    Attributes
    ----------
    factor, addend
        The terms of each smoother's profile.
    inverse
        1 / factor, but limited: it turns an error into a change of level.
    profile_inverse : (profiles,)
        The same for each profile.
    """

    factor: Singles
    addend: Singles
    inverse: Singles
    errors: Singles
    mean_errors: Singles
    weights: Singles
    profile_inverse: Singles


def smooth(bank: Bank, offsets: Ints, rows: Ints, errors: Singles, tracks: Singles) -> None:
    """Fill `bank.levels`, `tracks` (rows, tracks), and `errors` (origins, smoothers).

    `errors` are the mean absolute one-step errors at `rows` (origins,), which are in rising order.
    """
    room = _Room(
        factor=np.zeros(N_SMOOTHERS, np.float32),
        addend=np.zeros(N_SMOOTHERS, np.float32),
        inverse=np.zeros(N_SMOOTHERS, np.float32),
        errors=np.zeros(N_SMOOTHERS, np.float32),
        mean_errors=np.zeros(N_SMOOTHERS, np.float32),
        weights=np.zeros(N_SMOOTHERS, np.float32),
        profile_inverse=np.zeros(N_PROFILES, np.float32),
    )
    _smooth(bank, offsets, rows, errors, tracks, Terms.zeros(), room)


@lean_kernel
def _smooth(
    bank: Bank,
    offsets: Ints,
    rows: Ints,
    errors: Singles,
    tracks: Singles,
    terms: Terms,
    room: _Room,
) -> None:
    origin = 0
    for i in range(len(offsets) - 1):
        first = offsets[i]
        for k in range(N_SMOOTHERS):
            bank.levels[first, k] = bank.y[first]
            room.mean_errors[k] = 0
        for row in range(first, offsets[i + 1]):
            t = row - first
            if t > 0:
                if t < _EARLY_STEPS or t % _WEIGH_EVERY == 0:
                    weigh(room.mean_errors, 0.0, _SQUARINGS, room.weights)
                tracks[row, SEASON] = _predict(bank, first, t, terms, room)
                _correct(bank, first, t, room, tracks[row])
                if t + 1 == bank.season or t + 1 == bank.long_season:
                    _restart(bank, first, t)
            while origin < len(rows) and rows[origin] == row:
                for k in range(N_SMOOTHERS):
                    errors[origin, k] = room.mean_errors[k]
                origin += 1


@inlined
def _predict(bank: Bank, first: int, t: int, terms: Terms, room: _Room) -> np.floating:
    """Move the levels on to t, put the profiles' terms in `room`, and return the season at t."""
    row = first + t
    read_profiles(bank, first, t - 1, 1, terms)
    size = abs(np.float32(bank.y[row]))
    usual = np.float32(abs(trailing_mean(bank.sums[first:], t - 1, bank.season)))
    total = effect = np.float32(TINY)
    for q in range(N_PROFILES):
        # A ratio that follows no trend has past values for its factors.
        usual_factor = max(usual, size / _MOST_RISE) if RATIO[q] > terms.trended[q] else ONE
        least_factor = np.float32(_LEAST_FACTOR * usual_factor + 1e-20)
        room.profile_inverse[q] = ONE / max(terms.factor[q], least_factor)
        share = profile_share(room.weights, q)
        total += share
        effect += share * seasonal_effect(terms, q, usual)
    for j in range(np.uint64(N_LEVELS)):
        for p in range(np.uint64(len(terms.factor))):
            k = j * np.uint64(N_PROFILES) + p
            room.factor[k] = terms.factor[p]
            room.addend[k] = terms.addend[p]
            room.inverse[k] = room.profile_inverse[p]
    # With neutral terms, a forecast is the level alone.
    for q in range(N_PROFILES):
        terms.factor[q] = 1
        terms.addend[q] = 0
    move_levels(bank, row - 1, 1, terms, bank.levels[row])
    return effect / total


@inlined
def _correct(bank: Bank, first: int, t: int, room: _Room, track: Singles) -> None:
    """Take in the value at t, and write the errors to `track`. A blank has `seen` 0: no effect."""
    season = bank.season
    level = bank.levels[first + t]
    value = np.float32(bank.y[first + t])
    seen = np.float32(bank.seen[first + t])
    # Each level is a plain mean at first, and starts again when its profile does.
    no_profile = t < season or season == 1
    steps = t if no_profile else t - season + 1
    age = steps + (1 if no_profile else min(season, _RESTART_AGE))
    least_gain = np.float32(1 / age)
    error_gain = np.float32(seen / min(steps, max(_MEMORY_CYCLES * season, _MEMORY_STEPS)))
    slack = np.float32(_NO_CLIP if age < _CLIP_AGE else 0.0)
    pooled = ZERO
    for k in range(N_SMOOTHERS):
        error = value - level[k] * room.factor[k] - room.addend[k]
        room.errors[k] = error
        room.mean_errors[k] += error_gain * (abs(error) - room.mean_errors[k])
        pooled += room.weights[k] * error
        limit = (_CLIPS[k] + slack) * room.mean_errors[k]
        gain = seen * max(_GAINS[k], least_gain) if _GAINS[k] > 0 or no_profile else ZERO
        moved = level[k] + gain * min(max(error, -limit), limit) * room.inverse[k]
        level[k] = min(moved, _HIGHEST)
    for i, k in enumerate(_WATCHED):
        track[i] = seen * room.errors[k]
    track[ERROR] = seen * pooled


@inlined
def _restart(bank: Bank, first: int, t: int) -> None:
    """A first cycle ends at t. Start again the levels of the profiles that it brings into use."""
    is_main = t + 1 == bank.season
    mean = trailing_mean(bank.sums[first:], t, t + 1)
    for k in range(N_SMOOTHERS):
        q = k % N_PROFILES
        if GAIN[q] if is_main else LONG_GAIN[q]:
            # Where the profile holds the level, this one is neutral: 1 for a ratio, else 0.
            bank.levels[first + t, k] = mean if DETRENDED[q] else RATIO[q]
