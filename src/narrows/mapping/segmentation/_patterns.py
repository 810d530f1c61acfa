"""The step at which a season changes its shape, which the test of dynamics finds only roughly."""

import numpy as np

from narrows.mapping.segmentation.levels import Track, bridged

# Each shape is the mean of this many cycles,
_CYCLES = 4
# which start one cycle from the rough cut, and at least this many steps.
_LEAST_REACH = 16
# The shapes differ if their distance is this many times what the noise gives, in variance.
_DISTINCT = 4.0


def change_of_shape(track: Track, before: int, cut: int, after: int) -> int:
    """The step near `cut` at which one shape gives way to another, or 0 if there is none."""
    channel = track.channel
    if track.width > 1 or channel.pattern is None:
        return 0
    period = min(channel.periods)
    span = _CYCLES * period
    first = cut - max(period, _LEAST_REACH)
    stop = cut + max(period, _LEAST_REACH)
    if min(first - before, after - stop) < span:
        return 0
    y = bridged(channel.scale.forward(channel.values))
    old = y[first - span : first].reshape(-1, period)
    new = np.roll(y[stop : stop + span].reshape(-1, period), stop - first, axis=1)
    noise = (old.var(axis=0, ddof=1).mean() + new.var(axis=0, ddof=1).mean()) / _CYCLES
    if np.var(old.mean(axis=0) - new.mean(axis=0)) <= _DISTINCT * noise:
        return 0
    by_old, by_new = (
        y[first:stop] - np.resize(one.mean(axis=0), stop - first) for one in (old, new)
    )
    return first + int(np.argmin(np.r_[0, np.cumsum(by_old**2 - by_new**2)]))
