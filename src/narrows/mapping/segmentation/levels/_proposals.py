"""Each channel's tracks, and the cuts that they propose by themselves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._channel import Channel
from narrows.mapping.segmentation.levels._cycles import COMMON_SEASONS, find_cycle
from narrows.mapping.segmentation.levels._partition import partition_cost
from narrows.mapping.segmentation.levels._seasons import OUTVOTING_CYCLES, unrepeated_moves
from narrows.mapping.segmentation.levels._track import Track, threes

# With fewer cycles than this, a season is measured again once the largest steps are known:
_FEW_CYCLES = 12
# those with this share of the largest's gain, which their echoes in other cycles do not reach.
_ABOVE_ECHOES = 0.5
# That is repeated so many times at most, until the steps move by less than this share.
_SEASON_ROUNDS = 4
_SETTLED = 0.02
# After this many cuts, a cycle that would explain them is sought this much more keenly.
_MANY_CUTS = 12
_KEENER = 2.0
# Blocks of several channels propose a cut on this share of the evidence, as others may add to it.
_SHARED = 0.5
# What it costs to leave a value out, in twice the log likelihood.
_OUTLIER_COST = 16.0

Reading = tuple[list[Track], list[int]]


def propose(values: NDArray, calendar: Sequence[int], needed: float) -> Reading:
    """For `values` (steps, channels), with the seasons that the `calendar` suggests."""
    channels = [Channel.of(column.copy(), calendar) for column in values.T]
    cycles = sorted(channel.cycle for channel in channels if channel.cycle > 1)
    if len(channels) > 1 and 2 * len(cycles) >= len(channels):
        # The channels of one machine or one body move to the same beat.
        channels = [channel.with_cycle(cycles[(len(cycles) - 1) // 2]) for channel in channels]
        needed *= _SHARED
    found = [_proposed(one, number, calendar, needed) for number, one in enumerate(channels)]
    return [t for tracks, _ in found for t in tracks], [cut for _, cuts in found for cut in cuts]


def _proposed(channel: Channel, number: int, calendar: Sequence[int], needed: float) -> Reading:
    """Search one channel, and search again if its cuts show that its season was misread."""
    tracks, cuts = _searched(channel, number, needed)
    if tracks[0].width > 1:
        return tracks, cuts
    cycle = max(set(channel.periods) - {*calendar, *COMMON_SEASONS}, default=1)
    if not channel.periods and len(cuts) >= _MANY_CUTS:
        cycle = find_cycle(channel.y, _KEENER)
    # Cuts that fall within one cycle of each other only follow its odd shapes.
    if np.count_nonzero(np.diff(cuts) <= cycle) >= 2:
        return _searched(channel.with_cycle(cycle), number, needed)
    longest = max(channel.periods, default=0)
    if len(channel.y) >= _FEW_CYCLES * longest:
        return tracks, cuts
    readings = [_settled((tracks, cuts), calendar, needed)]
    if len(channel.y) < OUTVOTING_CYCLES * longest and longest in calendar:
        readings += _other_readings(channel, number, calendar, needed)
    return min(readings, key=lambda reading: _cost(reading, needed))


def _searched(channel: Channel, number: int, needed: float) -> Reading:
    tracks = Track.all_of(channel, number)
    return tracks, [cut for track in tracks for cut in track.search(0, len(track), needed)]


def _settled(reading: Reading, calendar: Sequence[int], needed: float) -> Reading:
    """With the season measured again, beneath the largest steps."""
    tracks, cuts = reading
    shifts = np.zeros(len(tracks[0]))
    for _ in range(_SEASON_ROUNDS):
        earlier = shifts
        shifts = _largest_steps(tracks[0], cuts)
        if np.abs(shifts - earlier).max() <= _SETTLED * np.ptp(shifts):
            break
        channel = Channel.of(tracks[0].channel.values, calendar, shifts)
        tracks, cuts = _searched(channel, tracks[0].number, needed)
    return tracks, cuts


def _other_readings(
    channel: Channel, number: int, calendar: Sequence[int], needed: float
) -> list[Reading]:
    """Without the longest season, and with it beneath the changes that then show.

    In two cycles, one change is much like a trend plus a season in the shape of a saw's tooth.
    """
    longest = max(channel.periods)
    shorter = [period for period in calendar if period < longest]
    bare = Channel.of(channel.values, shorter, scale=channel.scale)
    tracks, cuts = _searched(bare, number, needed)
    if tracks[0].width > 1:
        return []
    readings = [(tracks, cuts)]
    for shifts in (_largest_steps(tracks[0], cuts), unrepeated_moves(bare.y, longest)):
        if shifts.any():
            readings.append(_searched(Channel.of(channel.values, calendar, shifts), number, needed))
    return readings


def _cost(reading: Reading, needed: float) -> float:
    """Minus twice the log of its likelihood, with penalties for its cuts, seasons and outliers."""
    (track, *_), cuts = reading
    if track.width > 1:
        return np.inf
    channel = track.channel
    cost = partition_cost(channel.y, np.array([0, *cuts, len(track)]), track.model_at(1), needed)
    known = np.count_nonzero(~np.isnan(channel.y))
    odd = np.count_nonzero(~np.isnan(channel.values)) - known
    parameters = (1 - channel.freedom) * known
    return cost * (1 + odd / known) + _OUTLIER_COST * odd + np.log(known) * parameters


def _largest_steps(track: Track, cuts: list[int]) -> NDArray:
    """Their sum so far, at each step."""
    found = [track.contrast(*three) for three in threes([0, *cuts, len(track)])]
    least = _ABOVE_ECHOES * max((one.mean_gain for one in found), default=0)
    steps = np.zeros(len(track))
    steps[cuts] = [one.step if one.mean_gain >= least else 0 for one in found]
    return steps.cumsum()
