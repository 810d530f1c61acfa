"""New steps at which no series has a row, or hardly any, where the history always had some.

They come of a mistyped date or a missed export. In a model of events they would be stored as 0.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from narrows.data.grid import Rows
from narrows.data.panel import Panel
from narrows.data.time import Step
from narrows.errors import InputError, NarrowsWarning
from narrows.ragged import Ints

# A history shows what is usual with this many steps, and this many cycles of the calendar.
_FEWEST_STEPS = 14
_FEWEST_CYCLES = 2
# What is usual is taken from this many of the last cycles, and at least this many steps.
_RECENT_CYCLES = 8
_RECENT_STEPS = 112
# A step is surely busy if this many events are expected: e^-14 is about one in a million.
SURE_EVENTS = 14
# A pause is like earlier ones, such as holidays, unless it is this many times the longest.
OVER_LONGEST = 2
# The rows after a pause are strays if they are at most this share of the usual number.
_STRAY_SHARE = 0.5
# With no pause before them, it takes this share, and this many deviations under the usual number.
THIN_SHARE = 0.25
_THIN_DEVIATIONS = 5
# Strays at the end of a whole history lie on at most this many steps.
_MOST_STRAY_STEPS = 3


def usual_steps(step: Step, span: int) -> tuple[int, int] | None:
    """The cycle of a history of `span` steps, and how many of its last steps show what is usual."""
    if span < _FEWEST_STEPS:
        return None
    # Holidays move within the year, so days go by the week alone.
    cycles = step.seasons()[: 1 if step.kind == "day" else None]
    cycle = max((n for n in cycles if _FEWEST_CYCLES * n <= span), default=1)
    return cycle, min(span, max(_RECENT_CYCLES * cycle, _RECENT_STEPS))


@dataclass(frozen=True)
class _Usual:
    """The mean and the variance (phases,) of an amount at each phase of a cycle of the calendar."""

    mean: NDArray[np.float64]
    variance: NDArray[np.float64]

    @classmethod
    def of(cls, ticks: Ints, amounts: NDArray, end: int, cycle: int, span: int) -> Self:
        """From the sum of `amounts` at each of the last `span` ticks up to `end`."""
        start = end + 1 - span // cycle * cycle
        is_recent = ticks >= start
        sums = np.bincount(ticks[is_recent] - start, amounts[is_recent], end + 1 - start)
        by_phase = np.roll(sums.reshape(-1, cycle), start % cycle, axis=1)
        mean = by_phase.mean(axis=0)
        variance = by_phase.var(axis=0, ddof=1)
        # A few cycles may agree by chance, so no phase is taken for steadier than all together.
        dispersion = variance.sum() / mean.sum() if mean.any() else 0
        return cls(mean, np.maximum(variance, dispersion * mean))

    def busy_steps(self, starts: Ints, stops: Ints) -> NDArray[np.float64]:
        """How many surely busy steps each stretch of ticks amounts to.

        A sum over random events has at least mean² / variance of them.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            events = np.nan_to_num(self.mean**2 / self.variance)
        running = np.append(0, np.cumsum(np.minimum(events, SURE_EVENTS)))

        def before(ticks: Ints) -> NDArray[np.float64]:
            cycles, phases = np.divmod(ticks, len(self.mean))
            return cycles * running[-1] + running[phases]

        return np.round((before(stops) - before(starts)) / SURE_EVENTS, 3)


@dataclass(frozen=True)
class _Activity:
    """The `ticks` at which a history has any value, how many series do, and how much they hold."""

    ticks: Ints
    counts: _Usual
    amounts: _Usual

    @classmethod
    def of(cls, stored: Panel, end: int, sums_events: bool) -> Self | None:
        values = stored.values[:, 0]
        series, positions = stored.rows()
        is_active = np.nan_to_num(values) != 0 if sums_events else ~np.isnan(values)
        series = series[is_active]
        ticks = stored.ticks[series] + positions[is_active]
        if (usual := usual_steps(stored.step, end + 1 - ticks.min(initial=end))) is None:
            return None
        counts = amounts = _Usual.of(ticks, np.ones(len(ticks)), end, *usual)
        if sums_events:  # Each series counts alike, whatever its unit.
            sizes = np.abs(values[is_active])
            means = np.bincount(series, sizes)[series] / np.bincount(series)[series]
            amounts = _Usual.of(ticks, sizes / means, end, *usual)
        return cls(np.unique(ticks), counts, amounts)

    def longest_pause(self) -> float:
        return self.amounts.busy_steps(self.ticks[:-1] + 1, self.ticks[1:]).max(initial=0)


@dataclass(frozen=True)
class _NewSteps:
    """The `ticks` after a history's `end` that have rows, with the first and the count of those."""

    rows: Rows
    end: int
    ticks: Ints
    firsts: Ints
    counts: Ints

    @property
    def previous(self) -> Ints:
        return np.append(self.end, self.ticks[:-1])

    def are_few(self, usual: _Usual, share: float) -> NDArray[np.bool_]:
        """Whether from each step on, the rows are few for the history and for the file."""
        most_before = np.append(0, np.maximum.accumulate(self.counts)[:-1])
        most_after = np.maximum.accumulate(self.counts[::-1])[::-1]
        return most_after <= share * np.minimum(
            most_before, usual.mean[self.ticks % len(usual.mean)]
        )

    def name(self, step: int | np.integer) -> str:
        row = self.firsts[step]
        return f"{self.rows.clock.show(self.rows.times[row])} of {self.rows.name(row)}"


def check_pauses(
    stored: Panel, end: int, rows: Rows, chosen: Ints, ticks: Ints, sums_events: bool
) -> None:
    """Refuse stray rows after the rest, and a pause that would be stored as zeros.

    `ticks` are those of the `chosen` rows. `stored` is the whole history, without the new series,
    and `end` its last tick.
    """
    is_later = ticks > end
    later, firsts, counts = np.unique(ticks[is_later], return_index=True, return_counts=True)
    if not len(later) or later[-1] == end + 1:
        return
    if (activity := _Activity.of(stored, end, sums_events)) is None:
        return
    steps = _NewSteps(rows, end, later, chosen[is_later][firsts], counts)
    missed = activity.amounts.busy_steps(steps.previous + 1, later)
    _refuse_strays(steps, activity.counts, missed >= 1, sums_events)
    if sums_events and missed.max() >= 1:
        _report_pause(steps, missed, activity.longest_pause())


def refuse_stray_end(panel: Panel) -> None:
    """The same doubt for a whole history of events, which a stray last row ends in zeros."""
    if not panel.schema.sums_events or panel.schema.freq is not None or not panel.shares_times:
        return
    series, positions = (part[np.nan_to_num(panel.values[:, 0]) != 0] for part in panel.rows())
    ticks = panel.ticks[series] + positions
    active, firsts, counts = np.unique(ticks, return_index=True, return_counts=True)
    gaps = np.diff(active[-_MOST_STRAY_STEPS - 1 :])
    if gaps.max(initial=0) <= 1:
        return
    at = len(active) - len(gaps) + gaps.argmax()
    end = active[at - 1]
    before = panel.cut(np.arange(len(panel)), 0, end + 1 - panel.ticks)
    if (activity := _Activity.of(before, end, sums_events=True)) is None:
        return
    missed = activity.amounts.busy_steps(end + 1, active[at])
    usual = activity.counts.mean[active[at:] % len(activity.counts.mean)]
    is_odd = missed >= max(1, OVER_LONGEST * activity.longest_pause())
    if is_odd and counts[at:].max() <= _STRAY_SHARE * usual.max():
        row = firsts[at]
        time = panel.timeline.clock.show(panel.raw_times(series[row], positions[row])[0])
        raise InputError(
            f"The time {time} of series {panel.ids.tolist()[series[row]]!r} lies after the rows of "
            "most series. They would be 0 until then. Correct or remove that row. If it is right, "
            "state the step with freq=."
        )


def _refuse_strays(
    steps: _NewSteps, usual: _Usual, follows_pause: NDArray[np.bool_], sums_events: bool
) -> None:
    is_stray = follows_pause & steps.are_few(usual, _STRAY_SHARE)
    if sums_events:
        phases = steps.ticks % len(usual.mean)
        lowest = usual.mean - _THIN_DEVIATIONS * np.sqrt(usual.variance)
        is_stray |= steps.are_few(usual, THIN_SHARE) & (steps.counts < lowest[phases])
    if is_stray.any():
        outcome = "They would be 0 until then" if sums_events else "Totals would start from there"
        raise InputError(
            f"The time {steps.name(is_stray.argmax())} lies after the rows of most series. "
            f"{outcome}. Correct or remove that row. If it is right, say so with accept='gaps'."
        )


def _report_pause(steps: _NewSteps, missed: NDArray[np.float64], longest: float) -> None:
    at = missed.argmax()
    count = steps.ticks[at] - steps.previous[at] - 1
    found = (
        f"No series has a row in the {count:,} step{'' if count == 1 else 's'} before "
        f"{steps.name(at)}, and under agg= no row means 0."
    )
    if missed[at] >= OVER_LONGEST * longest:
        raise InputError(
            f"{found} The history has no such pause. Give the missing rows too, or correct that "
            "time. If 0 is right, say so with accept='gaps'."
        )
    warnings.warn(f"{found} If rows are missing, give them.", NarrowsWarning, stacklevel=7)
