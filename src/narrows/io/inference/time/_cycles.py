"""Parts of a time that start again under one label: hours at midnight, months in a fiscal year.

A file that lists a series in order means it to come out in order.
"""

import numpy as np
import pandas as pd

from narrows.ragged import Ints

# A step across the end of a cycle is at most this many times the longest within it.
_LONGEST_STEP = 2
# Rows are in order if at most this share of the steps go back, as when the clocks do.
_STRAY_STEPS = 0.02
# Starting a cycle elsewhere has to leave under this share of the steps that went back.
_STEPS_LEFT = 0.25


def _forward(places: pd.Series, blocks: list) -> pd.Series:
    """The steps within each block, positive if they go the way that most do."""
    steps = places.groupby(blocks, sort=False).diff()
    return -steps if (steps < 0).sum() > (steps > 0).sum() else steps


def _wraps(steps: pd.Series, cycle: float) -> pd.Series:
    """Which steps go back by so nearly a whole cycle that they are an ordinary step on."""
    return (steps < -cycle / 2) & (steps + cycle <= _LONGEST_STEP * steps.max())


def last_of_cycle(places: pd.Series, blocks: list, cycle: float) -> float | None:
    """Return the place at which blocks end, if they run on past the end of the cycle.

    That is 3 for months from April to March. `blocks` are the keys of each row's series and label.
    """
    steps = _forward(places, blocks)
    wraps = _wraps(steps, cycle)
    if not wraps.any():
        return None
    ends = places.groupby(blocks, sort=False).agg(["first", "last"])
    wrapped = wraps.groupby(blocks, sort=False).any()
    last = ends[wrapped.to_numpy()].min(axis=1).max()
    back = (_forward(places + cycle * (places <= last), blocks) < 0).sum()
    in_order = back <= _STRAY_STEPS * steps.count() and back < _STEPS_LEFT * (steps < 0).sum()
    return last if in_order else None


def past_midnight(times: pd.Series, series: Ints) -> pd.Series | None:
    """Move to the next day the times that follow midnight under the date of the day before.

    `series` are those of the first rows. None if there are no such times.
    """
    day = pd.Timedelta(days=1)
    some = times.iloc[: len(series)].reset_index(drop=True)
    dates = some.dt.normalize()
    if (some == dates).all():
        return None
    last = last_of_cycle((some - dates) / day, [series, dates], cycle=1)
    if last is None:
        return None
    return times.mask((times - times.dt.normalize()) / day <= last, times + day)


def running_on(clock: pd.Series, series: Ints, cycle: pd.Timedelta) -> pd.Series:
    """Count the times of a clock with no date on through each of its new starts."""
    places = (clock / cycle).reset_index(drop=True)
    steps = _forward(places, [series])
    wraps = _wraps(steps, 1)
    if places.max() >= 1 or ((steps < 0) & ~wraps).sum() > _STRAY_STEPS * steps.count():
        return clock
    turns = -np.sign(places.groupby(series).diff()).where(wraps, 0).groupby(series).cumsum()
    turns -= turns.groupby(series).transform("min")
    return clock + (turns * cycle).dt.as_unit(clock.dt.unit).to_numpy()
