"""Each channel's tracks, and the cuts that they propose by themselves."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._channel import Channel
from narrows.mapping.segmentation.levels._cycles import COMMON_SEASONS, find_cycle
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


def propose(
    values: NDArray, calendar: Sequence[int], needed: float
) -> tuple[list[Track], list[int]]:
    """For `values` (steps, channels), with the seasons that the `calendar` suggests."""
    channels = [Channel.of(column.copy(), calendar) for column in values.T]
    cycles = sorted(channel.cycle for channel in channels if channel.cycle > 1)
    if len(channels) > 1 and 2 * len(cycles) >= len(channels):
        # The channels of one machine or one body move to the same beat.
        channels = [channel.with_cycle(cycles[(len(cycles) - 1) // 2]) for channel in channels]
        needed *= _SHARED
    found = [_proposed(one, number, calendar, needed) for number, one in enumerate(channels)]
    return [t for tracks, _ in found for t in tracks], [cut for _, cuts in found for cut in cuts]


def _proposed(
    channel: Channel, number: int, calendar: Sequence[int], needed: float
) -> tuple[list[Track], list[int]]:
    """Search one channel, and search again if its cuts show that its season was misread."""
    length = len(channel.y)

    def searched(reading: Channel) -> tuple[list[Track], list[int]]:
        tracks = Track.all_of(reading, number)
        return tracks, [cut for track in tracks for cut in track.search(0, length, needed)]

    tracks, cuts = searched(channel)
    if not cuts or tracks[0].width > 1:
        return tracks, cuts
    cycle = max(set(channel.periods) - {*calendar, *COMMON_SEASONS}, default=1)
    if not channel.periods and len(cuts) >= _MANY_CUTS:
        cycle = find_cycle(channel.y, _KEENER)
    # Cuts that fall within one cycle of each other only follow its odd shapes.
    if np.count_nonzero(np.diff(cuts) <= cycle) >= 2:
        return searched(channel.with_cycle(cycle))
    if length >= _FEW_CYCLES * max(channel.periods, default=0):
        return tracks, cuts
    shifts = np.zeros(length)
    for _ in range(_SEASON_ROUNDS):
        earlier = shifts
        shifts = _largest_steps(tracks[0], cuts)
        if np.abs(shifts - earlier).max() <= _SETTLED * np.ptp(shifts):
            break
        tracks, cuts = searched(Channel.of(channel.values, calendar, shifts))
    return tracks, cuts


def _largest_steps(track: Track, cuts: list[int]) -> NDArray:
    """Their sum so far, at each step."""
    found = [track.contrast(*three) for three in threes([0, *cuts, len(track)])]
    least = _ABOVE_ECHOES * max((one.mean_gain for one in found), default=0)
    steps = np.zeros(len(track))
    steps[cuts] = [one.step if one.mean_gain >= least else 0 for one in found]
    return steps.cumsum()
