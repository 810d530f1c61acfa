"""What is measured in a collection, and in which units. A fit settles it once."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import Step
from narrows.mapping.features import CYCLES
from narrows.mapping.measures._period import shared_period
from narrows.mapping.points import Points

_MINUTE, _HOUR, _DAY, _YEAR = 60, 3_600, 86_400, 31_556_952
# From a step of so many seconds on, durations are given in this unit, which has so many seconds.
_CLOCK_UNITS = ((_DAY, "days", _DAY), (300, "hours", _HOUR), (30, "minutes", _MINUTE))
# A trend is given over the longest of these that the series last.
_TREND_SPANS = {"a year": _YEAR, "a week": 7 * _DAY, "a day": _DAY, "an hour": _HOUR}
_TREND_SPANS |= {"a minute": _MINUTE, "a second": 1}
# The seconds in one unit of each kind of step that has no fixed length.
_MEAN_SECONDS = {"business": 1.4 * _DAY, "half-month": _YEAR / 24, "month": _YEAR / 12}
#: A series that lasts this share of a cycle has a profile over it.
WHOLE_CYCLE = 0.95
# The longest step, in days, at which each cycle has a profile.
_LONGEST_STEP = {"day": 0.25, "week": 1.4, "year": 92}
# Bands are about a third of an octave wide. These edges avoid 5, 7, 12, 24, 50, 52 and 60.
_EDGES = (1.1, 1.4, 1.8, 2.2, 2.8, 3.6, 4.5, 5.6, 7.5, 9)
#: The slowest band holds at least this many cycles of a series.
FEWEST_CYCLES = 2.5
# A band is at least this many frequencies wide, as the series resolve them.
_NARROWEST_BAND = 1.5
# A series is cut into at most this many parts, and into cycles only if it has so many.
_PARTS, _FEWEST_PARTS = 24, 4
# A shared period is sought in this many steps.
_SEARCHED_STEPS = 5_000
# Correlations are taken between this many channels.
_CORRELATED = 12
# Values are amounts, of which percentages make sense, if this share of series is never negative.
_NEARLY_ALL = 0.9
# That is judged on this many series, and allows dips below zero of this share of the mean.
_LOOKED_AT, _NOISE_BELOW_ZERO = 200, 0.25


class Season(NamedTuple):
    """A cycle's length in steps, and the bins of its profile."""

    steps: float
    bins: int


@dataclass(frozen=True)
class Plan:
    """The choices that make the measurements of one collection comparable.

    Attributes
    ----------
    channels, amounts
        The name of each channel, and whether its values are amounts such as sales or loads.
    unit, step
        What durations are given in, and the length of a step in that.
    by_frequency
        Whether cycles are given as frequencies, and not as periods.
    trend_span, trend_steps
        What a trend is given over, in words and in steps.
    step_days, cycles
        A step in days, and the cycles of the calendar that have a profile; 0 and none if undated.
    edges
        Of the bands, rising, as periods or frequencies.
    period
        The steps of a cycle that undated series share, or 0.
    length, aligned
        The median steps in a series, and whether all are undated and have just as many.
    bands
        For folded light curves, their bands from blue to red. Otherwise None.
    """

    channels: Sequence[str]
    amounts: Sequence[bool]
    unit: str = "steps"
    step: float = 1
    by_frequency: bool = False
    trend_span: str = "a step"
    trend_steps: float = 1
    step_days: float = 0
    cycles: Sequence[str] = ()
    edges: Sequence[float] = ()
    length: int = 1
    aligned: bool = False
    bands: Sequence[str] | None = None
    period: int = 0

    @classmethod
    def of(cls, points: Points) -> "Plan":
        panel = points.source
        channels = points.channels
        if panel.schema.fold:
            bands = () if panel.curves is None else panel.curves.bands
            return cls(channels, [False] * len(channels), length=_PARTS, bands=list(bands))
        lengths = points.spans.lengths[points.usable]
        length = int(np.median(lengths)) if len(lengths) else 1
        seconds = _seconds(panel.step)
        step_days = seconds / _DAY if panel.dated else 0
        cycles = [
            name
            for name, cycle in CYCLES.items()
            if WHOLE_CYCLE * cycle.days / length <= step_days <= _LONGEST_STEP[name]
        ]
        some = _some_series(points)
        plan = cls(
            channels,
            _are_amounts(some, len(channels)),
            *_time_unit(panel.step),
            *_trend_span(seconds, length),
            step_days,
            cycles,
            length=length,
            aligned=not panel.dated and bool((lengths == length).all()),
            period=0 if panel.dated else _period(some, length),
        )
        return replace(plan, edges=plan._band_edges())

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Plan":
        return cls(**data)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def parts(self) -> int:
        """Into how many equal parts a series is cut. Each holds whole cycles, if enough can."""
        shortest = min((season.steps for season in self.seasons.values()), default=1)
        cycles = round(self.length / shortest)
        if cycles < _FEWEST_PARTS or shortest == 1:
            return min(_PARTS, self.length)
        return cycles // -(-cycles // _PARTS)

    @property
    def seasons(self) -> dict[str, Season]:
        """The cycles that have a profile, from the shortest. The `period` is called "repeat"."""
        if self.period:
            return {"repeat": Season(self.period, min(self.period, _PARTS))}
        return {n: Season(CYCLES[n].days / self.step_days, CYCLES[n].bins) for n in self.cycles}

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The channels whose correlation is taken."""
        count = min(len(self.channels), _CORRELATED)
        return [(a, b) for a in range(count) for b in range(a + 1, count)]

    def prefix(self, channel: int) -> str:
        """What a statement about a channel starts with."""
        return f"{self.channels[channel]}: " if len(self.channels) > 1 else ""

    def frequencies(self, shown: NDArray) -> NDArray:
        """In cycles a step, from periods or frequencies as they are shown."""
        return shown * self.step if self.by_frequency else self.step / shown

    def shown(self, frequencies: NDArray) -> NDArray:
        """The inverse of `frequencies`."""
        return frequencies / self.step if self.by_frequency else self.step / frequencies

    @property
    def band_limits(self) -> list[tuple[float, float]]:
        return list(pairwise(self.edges))

    def _band_edges(self) -> list[float]:
        """Round numbers, from the fastest cycle that the step allows to the slowest that shows."""
        fastest = float(f"{self.shown(np.array(0.5)):.3g}")
        decade = int(np.log10(fastest))
        shown = [
            float(f"{edge}e{power}") for power in range(decade - 9, decade + 9) for edge in _EDGES
        ]
        kept = [fastest]
        for edge in sorted(shown, reverse=self.by_frequency):
            last, cycles = self.length * self.frequencies(np.array([kept[-1], edge]))
            if cycles >= FEWEST_CYCLES and last - cycles >= max(_NARROWEST_BAND, cycles / 20):
                kept.append(edge)
        return sorted(kept)


def _seconds(step: Step) -> float:
    """The mean length of a step, or 0 if it has none on the clock."""
    if step.nanoseconds:
        return step.nanoseconds / 1e9
    return step.size * _MEAN_SECONDS.get(step.kind, 0)


def _time_unit(step: Step) -> tuple[str, float, bool]:
    """`Plan.unit`, `step` and `by_frequency`."""
    if step.kind == "month":
        return ("months", step.size, False) if step.size < 12 else ("years", step.size / 12, False)
    if step.kind == "half-month":
        return "months", step.size / 2, False
    if step.kind == "business":
        return "business days", step.size, False
    if step.kind == "number" and step.size != 1:
        return "units of time", step.size, step.size < 1
    if step.calendar is not None or not step.nanoseconds:
        return "steps", 1, False
    seconds = step.nanoseconds / 1e9
    for shortest, name, length in _CLOCK_UNITS:
        if seconds >= shortest:
            return name, seconds / length, False
    return "seconds", seconds, seconds < 1


def _trend_span(seconds: float, length: int) -> tuple[str, float]:
    for words, span in _TREND_SPANS.items():
        if seconds * length >= WHOLE_CYCLE * span:
            return words, span / seconds
    return f"over {length:,} steps", length


def _some_series(points: Points) -> list[NDArray]:
    """The values of a sample that does not depend on their order, each (steps, channels)."""
    spans = points.spans
    rows = points.usable[np.argsort(points.signatures[points.usable])]
    rows = rows[:: 1 + len(rows) // _LOOKED_AT]
    return [spans.values[spans.starts[row] :][: spans.lengths[row]] for row in rows]


def _are_amounts(series: list[NDArray], channels: int) -> list[bool]:
    verdicts = [np.nanmin(y, 0) >= -_NOISE_BELOW_ZERO * np.nanmean(y, 0) for y in series]
    return (np.mean(verdicts or [np.zeros(channels)], axis=0) >= _NEARLY_ALL).tolist()


def _period(series: list[NDArray], length: int) -> int:
    """That of the first channel."""
    steps = min(length, _SEARCHED_STEPS)
    starts = [y[:steps, 0] for y in series if len(y) >= steps]
    starts = [y for y in starts if not np.isnan(y).all()]
    return shared_period(np.array(starts)) if starts else 0
