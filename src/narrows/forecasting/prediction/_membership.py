"""When each series of a lined-up panel counts towards its totals.

A blank is a value that is missing, unless the series had not begun, has ended, or is in a part of
the week or year in which it never has values. Then it is a 0.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from narrows.data import NarrowsWarning, Panel, Step
from narrows.forecasting._arrays import Floats, Ints, Mask

# A series that has ended has been blank for more than this many steps.
_LATE_STEPS = 6
# It has also been blank for more than this many times its longest earlier gap.
_LATE_GAPS = 3
# And for more than a cycle of the calendar, if that is no longer than this.
_LATE_CYCLE = pd.Timedelta(days=31)
# A series is off season at a phase that was blank in every cycle, of at least this many.
_LEAST_CYCLES = 2
# Its blanks must also recur so well that gaps at random would have no more than this chance to.
_CHANCE = 0.005


@dataclass(frozen=True)
class Membership:
    """The life of each series.

    Attributes
    ----------
    firsts, lasts : (series,)
        The positions of its first and its last value. With no value, the first is past the end.
    ended : (series,)
        Whether it has been blank for too long to be merely late.
    off_seasons : list of (series, phases)
        For each cycle of the calendar, the phases at which it never has a value.
    """

    firsts: Ints
    lasts: Ints
    ended: Mask
    off_seasons: list[Mask]

    @classmethod
    def of(cls, panel: Panel) -> Self:
        seen = ~np.isnan(panel.values.reshape(len(panel), -1))
        positions = np.arange(seen.shape[1])
        firsts, lasts = first_and_last(seen)
        # A time at which no series has a value says nothing of who is still there.
        due = (positions >= firsts[:, None]) & seen.any(axis=0)
        off_seasons, due = _off_seasons(seen, due, panel.step)
        missed, longest_gap = _runs_of_blanks(seen, due)
        ended = missed > np.maximum(_LATE_GAPS * longest_gap, _most_late(panel))
        return cls(firsts, lasts, ended, off_seasons)

    @classmethod
    def of_each(cls, seen: Mask, step: Step) -> Self:
        """From which values (series, steps) each series has, without regard to the others."""
        firsts, lasts = first_and_last(seen)
        off_seasons, _ = _off_seasons(seen, np.arange(seen.shape[1]) >= firsts[:, None], step)
        return cls(firsts, lasts, np.zeros(len(seen), bool), off_seasons)

    def absent(self, positions: Ints) -> Mask:
        """Whether each series (series, positions) has ended by then, or is off season."""
        absent = self.ended[:, None] & (positions > self.lasts[:, None])
        for off_season in self.off_seasons:
            absent |= off_season[:, positions % off_season.shape[1]]
        return absent

    @property
    def steady(self) -> Mask:
        """Which series have not ended, and are never off season."""
        steady = ~self.ended
        for off_season in self.off_seasons:
            steady &= ~off_season.any(axis=1)
        return steady

    def warn_of_ended(self, ids: pd.Index) -> None:
        if self.ended.any():
            warnings.warn(
                f"{self.ended.sum():,} series, such as {ids[self.ended].tolist()[0]!r}, ended long "
                "before the others. They are forecast as 0, and add nothing to the totals.",
                NarrowsWarning,
                stacklevel=5,
            )


def first_and_last(marks: Mask) -> tuple[Ints, Ints]:
    """Where each row of `marks` (series, steps) has its first and its last; else steps and −1."""
    steps = marks.shape[1]
    has_any = marks.any(axis=1)
    firsts = np.where(has_any, marks.argmax(axis=1), steps)
    lasts = np.where(has_any, steps - 1 - marks[:, ::-1].argmax(axis=1), -1)
    return firsts, lasts


def _off_seasons(seen: Mask, due: Mask, step: Step) -> tuple[list[Mask], Mask]:
    """The off season in each cycle of the calendar, and the values that are then still due."""
    found = []
    for period in step.seasons():
        found.append(_off_season(seen, due, period))
        due = due & ~found[-1][:, np.arange(seen.shape[1]) % period]
    return found, due


def _off_season(seen: Mask, due: Mask, period: int) -> Mask:
    """The phases (series, period) at which a value was `due` in several cycles, and never came."""
    never = (_by_phase(due, period) >= _LEAST_CYCLES) & (_by_phase(seen, period) == 0)
    series = np.flatnonzero(never.any(axis=1))
    if len(series):
        never[series] &= _chance_of_recurring(seen[series], due[series], period)[:, None] < _CHANCE
    return never


def _by_phase(marks: Mask, period: int) -> Ints:
    """How many `marks` (series, steps) fall on each phase."""
    whole_cycles = np.pad(marks, ((0, 0), (0, -marks.shape[1] % period)))
    return whole_cycles.reshape(len(marks), -1, period).sum(axis=1)


def _chance_of_recurring(seen: Mask, due: Mask, period: int) -> Floats:
    """Fisher's exact test of whether a blank makes one a `period` later more likely."""
    from scipy.stats import hypergeom  # It is slow to import, and few panels get here.

    pairs = due[:, :-period] & due[:, period:]
    earlier = pairs & ~seen[:, :-period]
    later = pairs & ~seen[:, period:]
    both = (earlier & later).sum(axis=1)
    return hypergeom.sf(both - 1, pairs.sum(axis=1), earlier.sum(axis=1), later.sum(axis=1))


def _runs_of_blanks(seen: Mask, due: Mask) -> tuple[Ints, Ints]:
    """The `due` values that each series has missed since its last, and in its longest gap."""
    missed = np.cumsum(due & ~seen, axis=1)
    missed_by_last_value = np.maximum.accumulate(np.where(seen, missed, 0), axis=1)
    longest_gap = np.diff(missed_by_last_value, axis=1).max(axis=1, initial=0)
    return missed[:, -1] - missed_by_last_value[:, -1], longest_gap


def _most_late(panel: Panel) -> int:
    """The steps by which any series may be late."""
    for cycle in panel.step.seasons()[:1]:
        start, end = panel.stamps(0, [0, cycle])
        if end - start <= _LATE_CYCLE:
            return max(cycle, _LATE_STEPS)
    return _LATE_STEPS
