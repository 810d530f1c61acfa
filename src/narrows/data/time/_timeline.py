"""When each value of each series falls."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from narrows.data.time._clock import Clock
from narrows.data.time._step import CALENDAR_KINDS, Step
from narrows.ragged import Ints

#: A time from another table may miss a grid by this share of a step, as rounded ones do.
OFF_GRID = 0.1


@dataclass(frozen=True)
class Timeline:
    """An even grid of times for each series.

    Attributes
    ----------
    origins : (series,)
        A raw time on each series' grid.
    shifts : (series,)
        Steps from the origin to the series' first row.
    anchors : (series,)
        The day of the month on which a monthly series falls.
    """

    step: Step
    clock: Clock
    origins: NDArray
    shifts: Ints
    anchors: Ints

    @classmethod
    def starting(
        cls, step: Step, clock: Clock, origins: NDArray, anchors: Ints | None = None
    ) -> "Timeline":
        shifts = np.zeros(len(origins), dtype=np.int64)
        anchors = np.ones_like(shifts) if anchors is None else anchors
        return cls(step, clock, origins, shifts, anchors)

    @property
    def stride(self) -> float:
        return self.clock.stride(self.step)

    @property
    def ticks(self) -> Ints:
        """Each series' first row, in steps since time zero."""
        counts = self.clock.count(self.step.unit, self.origins)
        if counts.dtype.kind == "f":
            return np.rint(counts / self.stride).astype(np.int64) + self.shifts
        return (counts // self.stride).astype(np.int64) + self.shifts

    def raw(self, series: Ints, positions: Ints) -> NDArray:
        """The raw time of each position, counted from its series' first row."""
        clock = self.clock
        kind = self.step.unit
        steps = self.shifts[series] + positions
        moved = steps * self.stride
        if self.step.kind not in CALENDAR_KINDS or not clock.dated:
            clock.check_range(np.max(self.origins[series] + steps * float(self.stride), initial=0))
            return self.origins[series] + moved
        counts = clock.count(kind, self.origins)[series] + moved.astype(np.int64)
        time_of_day = clock.wall(self.origins) % clock.day
        return clock.stamp(kind, counts, self.anchors[series], time_of_day[series])

    def cut(self, series: Ints, starts: Ints) -> "Timeline":
        return replace(
            self,
            origins=self.origins[series],
            shifts=self.shifts[series] + starts,
            anchors=self.anchors[series],
        )
