"""A season that changes its shape at once.

A season that evolves is averaged over several cycles. Around a sudden change it fits neither shape,
which looks like a brief stretch of loud noise. That stretch is one change of dynamics.
"""

import numpy as np

from narrows.mapping.segmentation.levels import EVOLVING_CYCLES, LevelSearch, Track, bridged

# Each shape is the mean of this many cycles.
_CYCLES = 4
# The shapes differ if their distance is this many times what the noise gives, in variance.
_DISTINCT = 6.0


def join_transitions(levels: LevelSearch, fixed: dict[int, float]) -> dict[int, float]:
    """Put one cut in place of each such stretch. Returns the `fixed` cuts with the new ones."""
    tracks = [t for t in levels.tracks if t.width == 1 and t.channel.pattern is not None]
    at = 1
    while tracks and at < len(levels.bounds) - 2:
        before, first, stop, after = levels.bounds[at - 1 : at + 3]
        cuts = [_change_of_shape(track, before, first, stop, after) for track in tracks]
        if cut := max(cuts):
            evidence = max(levels.evidence(before, first, stop), fixed.get(first, 0.0))
            fixed = {place: fixed[place] for place in fixed.keys() - {first, stop}} | {
                cut: evidence
            }
            levels.bounds[at : at + 2] = [cut]
        at += 1
    return fixed


def _change_of_shape(track: Track, before: int, first: int, stop: int, after: int) -> int:
    """The step between `first` and `stop` at which one shape gives way to another, or 0."""
    channel = track.channel
    period = min(channel.periods)
    span = _CYCLES * period
    if stop - first > (EVOLVING_CYCLES + 1) * period or min(first - before, after - stop) < span:
        return 0
    y = bridged(channel.scale.forward(channel.values))
    old = y[first - span : first].reshape(-1, period)
    new = np.roll(y[stop : stop + span].reshape(-1, period), stop - first, axis=1)
    noise = (old.var(axis=0, ddof=1).mean() + new.var(axis=0, ddof=1).mean()) / _CYCLES
    if np.var(old.mean(axis=0) - new.mean(axis=0)) <= _DISTINCT * noise:
        return 0
    if abs(y[first:stop].mean() - (old.mean() + new.mean()) / 2) > old.std() + new.std():
        return 0  # The stretch has a level of its own.
    by_old, by_new = (
        y[first:stop] - np.resize(one.mean(axis=0), stop - first) for one in (old, new)
    )
    return first + int(np.argmin(np.r_[0, np.cumsum(by_old**2 - by_new**2)]))
