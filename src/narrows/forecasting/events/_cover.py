"""The steps that events cover, and which of those say nothing of ordinary times."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from narrows.data import Panel, offsets_of, owners, spans
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.events._runs import Runs
from narrows.forecasting.events._steps import (
    DAY,
    Stretches,
    dates_of,
    datings,
    ends_of,
    has_whole_days,
)
from narrows.forecasting.events._table import EventTable

# Where events touch over this share of a series' values, only steps mostly within one are lost.
_MOST_LOST = 0.5
# An occurrence is fresh until as many steps have followed it as it had, within these limits.
_FRESH_STEPS = (3, 14)
# One that is going on sets the level itself once it has lasted this many steps, and two seasons.
_SETTLED_STEPS = 14


@dataclass(frozen=True)
class Cover:
    """The events of a table on the steps of a panel, and on its next `h`.

    `acting` are the events that have an effect.
    """

    table: EventTable
    acting: tuple[int, ...]
    panel: Panel
    h: int
    season: int

    def columns(self, dated_by_end: bool) -> Floats:
        """How much of each acting event's full effect each step gets, as (steps, acting)."""
        x = np.zeros((self._offsets[-1], len(self.acting)))
        if dated_by_end not in self._runs:
            return x
        runs = self._runs[dated_by_end]
        runs = runs.only(np.isin(runs.events, self.acting))
        steps, covered, lengths = self._overlaps(runs, dated_by_end)
        events = runs.events.repeat(runs.stops - runs.starts)
        full = np.minimum(np.array(self.table.full_lengths)[events], lengths)
        shares = covered / np.where(full > 0, full, lengths)
        np.add.at(x, (steps, pd.Index(self.acting).get_indexer(events)), shares)
        return np.minimum(x, 1)

    def in_any(self) -> Mask:
        """Whether each of the panel's values lies in an event."""
        return self._shares(lambda runs: np.ones(len(runs.rows), bool)) > 0

    def without_effect(self) -> Mask:
        """Whether each value lies in an event that has no effect to account for it."""
        return self._lost(self._shares(lambda runs: ~np.isin(runs.events, self.acting)))

    def unrecorded(self) -> Mask:
        """Whether each value lies in an occurrence that has no effect, and nothing but zeros."""
        y = np.zeros(self._offsets[-1])
        y[self._past_steps] = np.nan_to_num(self.panel.values[:, 0])
        before = np.append(0, np.cumsum(y != 0))

        def is_empty(runs: Runs) -> Mask:
            return ~np.isin(runs.events, self.acting) & (before[runs.stops] == before[runs.starts])

        return self._lost(self._shares(is_empty))

    def misleading(self) -> Mask:
        """Whether each value is to be kept out of the baseline.

        Those of an event that is planned again for their series stay in, less its effect: it may
        fall on the same place in every season. But occurrences differ in size, so a fresh one,
        which would set the level, does not.
        """
        return self._lost(self._shares(lambda runs: ~self._is_planned(runs) | self._is_fresh(runs)))

    def met(self) -> pd.DataFrame:
        """Each ``event`` and ``series`` of which an occurrence has covered a value."""
        seen = np.zeros(self._offsets[-1], bool)
        seen[self._past_steps] = ~np.isnan(self.panel.values[:, 0])
        before = np.append(0, seen.cumsum())
        runs = next(iter(self._runs.values()))
        return _distinct(runs.only(before[runs.stops] > before[runs.starts]))

    def coming(self) -> pd.DataFrame:
        """Each ``event`` and ``series`` of which an occurrence covers one of the next `h` steps."""
        runs = next(iter(self._runs.values()))
        return _distinct(runs.only(runs.stops > np.maximum(runs.starts, self._ends[runs.series])))

    def running(self) -> Ints:
        """The events with a blank end that are taken to last through the future of some series."""
        runs = next(iter(self._runs.values()))
        return np.unique(runs.events[runs.running])

    def occurrences(self) -> pd.DataFrame:
        """The ``series`` and ``name`` of each, with the positions of its ``first`` and ``last``."""
        runs = next(iter(self._runs.values()))
        runs = runs.only(runs.stops > runs.starts)
        starts = self._offsets[runs.series]
        columns = {
            "series": runs.series,
            "name": np.array(self.table.names, object)[runs.events],
            "first": runs.starts - starts,
            "last": runs.stops - 1 - starts,
        }
        return pd.DataFrame(columns)

    def _lost(self, shares: Floats) -> Mask:
        """The values that events with these `shares` of them take. No series loses them all."""
        series = owners(self.panel.offsets)
        seen = ~np.isnan(self.panel.values[:, 0])
        counts = np.bincount(series, seen, len(self.panel)).clip(1)

        def share_of_series(lost: Mask) -> Floats:
            return (np.bincount(series, lost & seen, len(self.panel)) / counts)[series]

        lost = shares > 0
        lost &= (share_of_series(lost) <= _MOST_LOST) | (shares > 0.5)
        return lost & (share_of_series(lost) < 1)

    def _shares(self, chooses: Callable[[Runs], Mask]) -> Floats:
        """The largest share of each value's step that one of the chosen runs covers."""
        shares = np.zeros(self._offsets[-1])
        for dated_by_end, runs in self._runs.items():
            steps, covered, lengths = self._overlaps(runs.only(chooses(runs)), dated_by_end)
            np.maximum.at(shares, steps, covered / lengths)
        return shares[self._past_steps]

    def _overlaps(self, runs: Runs, dated_by_end: bool) -> tuple[Ints, Floats, Floats]:
        """Each step of the runs, the time of it that is covered, and its length."""
        counts = runs.stops - runs.starts
        steps = spans(runs.starts, counts)
        starts, stops = (edge[steps] for edge in self._steps[dated_by_end])
        lengths = stops - starts
        if not has_whole_days(self.panel):
            return steps, lengths, lengths
        own = self.table.rows[["start", "stop"]].to_numpy()[runs.rows.repeat(counts)]
        covered = np.minimum(stops, own[:, 1]) - np.maximum(starts, own[:, 0])
        is_past_blank_end = covered <= 0
        is_whole = is_past_blank_end | self._names_steps(runs).repeat(counts)
        return steps, np.where(is_whole, lengths, covered), lengths

    def _names_steps(self, runs: Runs) -> Mask:
        """Whether each run's row gives weeks or months by their dates in the data, and not days."""
        if self.panel.schema.resample is not None:
            return np.zeros(len(runs.rows), bool)
        starts, stops = self.table.rows[["start", "stop"]].to_numpy()[runs.rows].T
        last = len(self._dates) - 1
        starts_at_date = starts == self._dates[runs.starts.clip(max=last)]
        ends_at_date = stops - DAY == self._dates[(runs.stops - 1).clip(0, last)]
        return starts_at_date & ends_at_date

    def _goes_on(self, runs: Runs) -> Mask:
        """Whether each run's row lasts beyond its series' end."""
        stops = self.table.rows["stop"].to_numpy()[runs.rows]
        return runs.running | (stops > ends_of(self.panel)[runs.series])

    def _is_planned(self, runs: Runs) -> Mask:
        keys = runs.events * len(self.panel) + runs.series
        return np.isin(keys, keys[self._goes_on(runs) & np.isin(runs.events, self.acting)])

    def _is_fresh(self, runs: Runs) -> Mask:
        ends = self._ends[runs.series]
        lengths = np.minimum(runs.stops, ends) - runs.starts
        is_settled = self._goes_on(runs) & (lengths >= max(_SETTLED_STEPS, 2 * self.season))
        return (ends - runs.stops < lengths.clip(*_FRESH_STEPS)) & ~is_settled

    @cached_property
    def _offsets(self) -> Ints:
        return offsets_of(self.panel.lengths + self.h)

    @cached_property
    def _ends(self) -> Ints:
        """The step after each series' last."""
        return self._offsets[:-1] + self.panel.lengths

    @cached_property
    def _past_steps(self) -> Ints:
        return spans(self._offsets[:-1], self.panel.lengths)

    @cached_property
    def _rows(self) -> tuple[Ints, Ints]:
        """The series and the position of each step."""
        series = owners(self._offsets)
        return series, np.arange(len(series)) - self._offsets[series]

    @cached_property
    def _dates(self) -> Floats:
        return dates_of(self.panel, *self._rows)

    @cached_property
    def _steps(self) -> dict[bool, Stretches]:
        """For each way in which the steps may be dated."""
        return {one: Stretches.of(self.panel, *self._rows, one) for one in datings(self.panel)}

    @cached_property
    def _runs(self) -> dict[bool, Runs]:
        found = {}
        for dated_by_end, steps in self._steps.items():
            runs = Runs.of(self.table, self.panel, self._offsets, steps)
            found[dated_by_end] = runs.extended(
                self.table, self.acting, self.panel, self._offsets, self.season
            )
        return found


def _distinct(runs: Runs) -> pd.DataFrame:
    return pd.DataFrame({"event": runs.events, "series": runs.series}).drop_duplicates()
