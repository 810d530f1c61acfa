"""The run of steps that each row of the table covers in each of its series."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from narrows.data import Panel, owners
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.events._steps import Stretches
from narrows.forecasting.events._table import EventTable

# The usual values are the means of this many seasons before an event, or of this many steps.
_SEASONS = 4
_LEAST_STEPS = 28
# An event with a blank end is over once this many steps, or a season of them, have been ordinary.
_CALM = 3
# One that has raised the values goes on, unless the last ones give this log-likelihood against it.
_BACK = 3


class Runs(NamedTuple):
    """Each field is (runs,). Steps are numbered through all series, past and future.

    Attributes
    ----------
    rows, events, series
        The row of the table, its event, and the series.
    starts, stops
        The first step, and the one after the last. They are equal where no step is covered.
    running
        Whether a row with a blank end is taken to last through the future.
    """

    rows: Ints
    events: Ints
    series: Ints
    starts: Ints
    stops: Ints
    running: Mask

    @classmethod
    def of(cls, table: EventTable, panel: Panel, offsets: Ints, steps: Stretches) -> Self:
        """`offsets` (series + 1,) are those of the series among the `steps`."""
        rows, series = table.pairs(panel)
        own = table.rows.iloc[rows]
        starts = _search(steps.stops, offsets, series, own["start"].to_numpy(), "right")
        stops = _search(steps.starts, offsets, series, own["stop"].to_numpy(), "left")
        stops = np.maximum(stops, starts)
        return cls(rows, own["event"].to_numpy(), series, starts, stops, np.zeros(len(rows), bool))

    def only(self, kept: Mask) -> Self:
        return self._replace(**{name: field[kept] for name, field in self._asdict().items()})

    def extended(
        self, table: EventTable, acting: tuple[int, ...], panel: Panel, offsets: Ints, season: int
    ) -> Self:
        """A blank end may mean one day, or that the event goes on. The series' values say which.

        An `acting` event that still raises the last values runs on. One that lowers them does not:
        it may be a stock-out, and a forecast of no sales would prolong it.
        """
        ends = (offsets[:-1] + panel.lengths)[self.series]
        has_begun = (self.starts < ends) & (self.stops > self.starts)
        by_event = pd.Series(np.where(has_begun, self.starts, -1)).groupby(
            [self.events, self.series]
        )
        is_open = has_begun & (self.starts == by_event.transform("max")).to_numpy()
        is_open &= np.array(table.open_ended)[self.rows]
        is_acting = np.isin(self.events, acting)
        has_lasted = np.isin(self.events, table.lasting())
        stops = self.stops.copy()
        running = self.running.copy()
        for run in np.flatnonzero(is_open & (self.stops <= ends)):
            series = self.series[run]
            y = panel.values[panel.offsets[series] : panel.offsets[series + 1], 0]
            start = self.starts[run] - offsets[series]
            stop = stops[run] - offsets[series]
            further, is_raised = _further_steps(y, start, stop, season)
            if is_acting[run] and not has_lasted[run] and further < _CALM:
                continue  # It is one day long, as the others were.
            running[run] = is_acting[run] and is_raised
            stops[run] = offsets[series + 1] if running[run] else stops[run] + further
        return self._replace(stops=stops, running=running)


def _search(times: Floats, offsets: Ints, series: Ints, wanted: Floats, side: Any) -> Ints:
    """`np.searchsorted` of each wanted time among the times of its own series."""
    ranks, distinct = pd.factorize(times, sort=True)
    width = len(distinct) + 1
    # The wall clock goes back in autumn.
    keys = np.maximum.accumulate(owners(offsets) * width + ranks)
    return np.searchsorted(keys, series * width + np.searchsorted(distinct, wanted, side))


def _further_steps(y: Floats, start: int, stop: int, season: int) -> tuple[int, bool]:
    """How long after `stop` the values stay nearer to those since `start` than to the usual ones.

    This is a cumulative sum test. An event may begin late in its first day, so the shift that
    it looks for is the larger of that day's and the next one's. The second result is whether
    the last values are still raised.
    """
    cycles = max(_SEASONS, -(-_LEAST_STEPS // season))
    before = np.append(np.full(cycles * season, np.nan), y[:start])[-cycles * season :]
    usual = _mean(before.reshape(cycles, season))
    known, later = np.split(y[start:] - np.resize(usual, len(y) - start), [stop - start])
    shift = max(np.nan_to_num([_mean(known), _mean(later[: len(known)])]), key=abs)
    if shift == 0:
        return 0, False
    evidence = np.append(0, np.nancumsum(later / shift - 0.5))
    fall = np.maximum.accumulate(evidence) - evidence
    is_over = fall > max(_CALM, season) / 2
    further = int(evidence[: is_over.argmax() if is_over.any() else None].argmax())
    variance = _mean((before - np.resize(usual, len(before))) ** 2) * cycles / (cycles - 1)
    is_back = is_over.any() or fall[-1] * shift**2 > _BACK * variance
    return further, bool(shift > 0 and not is_back)


def _mean(values: Floats) -> Floats:
    """Along the first axis, of the values that are not blank; NaN if none is."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    return np.nansum(values, axis=0) / np.where(counts > 0, counts, np.nan)
