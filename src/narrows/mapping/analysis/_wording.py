"""Differences between encodings, in plain words."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import Step
from narrows.mapping.features import FREQUENCIES, TIMING_BINS

# For each kind of feature: the words for less and for more, and how telling each is. A steady tone
# also lowers burstiness, and any gain in one band is a loss in the others.
_WORDS = {
    "loudness": (("less power {}", 0.7), ("more power {}", 1.0)),
    "burstiness": (("steadier {}", 0.5), ("bursts {}", 1.2)),
    "correlation": (("moves less with {}", 1.5), ("moves more with {}", 1.5)),
    "level": (("lower level", 1.0), ("higher level", 1.0)),
    "spread": (("lower amplitude", 1.0), ("higher amplitude", 1.0)),
} | dict.fromkeys(TIMING_BINS, (("lower {}", 0.9), ("higher {}", 1.0)))
# The traits of folded light curves. A colour is a band's magnitude less the star's mean one.
_PACE = "shorter period or timescale", "longer period or timescale"
_TRAITS = {
    "pace": _PACE,
    "short_pace": _PACE,
    "amplitude": ("lower amplitude", "higher amplitude"),
    "asymmetry": ("mostly bright, with dips", "mostly faint, with peaks"),
    "walk": ("wanders less", "wanders more"),
    "sinusoid": ("less like a sine wave", "more like a sine wave"),
    "alternation": ("each cycle is like the last", "cycles differ in turn"),
    "overtone_cos": ("sharper peaks", "sharper dips"),
    "overtone_sin": ("quicker to brighten", "slower to brighten"),
    "color": ("relatively bright in {}", "relatively faint in {}"),
}
# Readouts and patterns have no words of their own, nor has a folded curve's spectrum, whose steps
# are not times. They are named last.
_WORDLESS = (("a different waveform", 0.25),) * 2
_UNITS = ((86_400, "days"), (3_600, "hours"), (60, "minutes"), (1, "seconds"))
# A difference is worth naming if it is at least this share as telling as the most telling one.
_WORTH_NAMING = 0.5
# This many of the slowest resonators also hear any drift, so their bands have no lower end.
_OPEN_BANDS = 2


class _Column(NamedTuple):
    """The parts of a feature's name. A trait has no channel."""

    kind: str
    channel: str
    label: str


@dataclass(frozen=True)
class Wording:
    """Words for the columns of an encoding.

    Attributes
    ----------
    features, traits
        Their names.
    channels
        What the user calls each.
    """

    features: Sequence[str]
    traits: Sequence[str]
    channels: Sequence[str]
    step: Step

    def differences(self, deviations: NDArray) -> list[str]:
        """The most telling difference in each row of `deviations` (series, features)."""
        return [self._phrase(int(at)) for at in self._evidence(deviations).argmax(axis=1)]

    def contrast(self, deviations: NDArray, most: int) -> str:
        """The few most telling differences of one row, no two of a kind."""
        evidence = self._evidence(deviations[None])[0]
        phrases: dict[tuple, str] = {}
        for at in np.argsort(-evidence)[: np.sum(evidence >= _WORTH_NAMING * evidence.max())]:
            more, column = divmod(int(at), len(self._columns))
            kind, channel, _ = self._columns[column]
            group = (self._words(kind), channel, more)
            phrases.setdefault(group, self._phrase(int(at)))
        return "; ".join(list(dict.fromkeys(phrases.values()))[:most])

    def size(self, column: int, sizes: NDArray) -> str:
        """`sizes` is each channel's log amplitude, then the asinh of each one's shift in level."""
        name = self.channels[column % len(self.channels)]
        value = sizes[column]
        if column < len(self.channels):
            return f"{name}: amplitude {_figure(np.exp(value))} times the usual"
        return f"{name}: level {'above' if value > 0 else 'below'} the usual"

    def dead(self, channel: int, silent: bool = False) -> str:
        return f"{self.channels[channel]}: dead sensor, {'no values' if silent else 'no variation'}"

    @cached_property
    def _columns(self) -> list[_Column]:
        columns = [_Column(*name.split("/")) for name in self.features]
        for name in self.traits:
            kind, _, band = name.partition("/")
            columns.append(_Column(kind, "", band))
        return columns

    def _words(self, kind: str) -> tuple[tuple[str, float], ...]:
        if not self.traits:
            return _WORDS.get(kind, _WORDLESS)
        return tuple((words, 1.0) for words in _TRAITS.get(kind, ())) or _WORDLESS

    @cached_property
    def _weights(self) -> NDArray:
        words = [self._words(kind) for kind, _, _ in self._columns]
        return np.array([[weight for _, weight in pair] for pair in words]).T.ravel()

    def _evidence(self, deviations: NDArray) -> NDArray:
        """For less of each column, then for more."""
        return np.hstack([-deviations, deviations]) * self._weights

    def _phrase(self, at: int) -> str:
        more, column = divmod(at, len(self._columns))
        kind, channel, label = self._columns[column]
        words = self._words(kind)[more][0]
        words = words.format(self._where(kind, label)) if "{}" in words else words
        return words if self.traits else f"{self.channels[int(channel)]}: {words}"

    def _where(self, kind: str, label: str) -> str:
        match kind:
            case "loudness" | "burstiness":
                return self._band(int(label))
            case "correlation":
                return self.channels[int(label.partition(".")[2])]
            case "shape":
                return f"around {(int(label) + 0.5) / TIMING_BINS[kind]:.0%} of the way through"
            case "day":
                return f"around {int(label):02d}:00"
            case "week":
                return f"on {calendar.day_name[int(label)]}s"
            case "year":
                return f"in {calendar.month_name[int(label) + 1]}"
        return label

    def _band(self, resonator: int) -> str:
        """From the frequency of the resonator below to that of the one above."""
        above = min(resonator + 1, len(FREQUENCIES) - 1)
        edges = FREQUENCIES[[above] if resonator < _OPEN_BANDS else [resonator - 1, above]]
        seconds = (self.step.nanoseconds or 0) / 1e9
        if 0 < seconds < 1:
            return f"at {_range(edges / seconds, 'under')} Hz"
        if self.step.kind == "number" and self.step.size != 1:
            return f"at frequencies of {_range(edges / self.step.size, 'under')}"
        step: float = 1
        unit = "steps"
        if seconds:
            # The largest unit of which the shortest period has two.
            length, unit = next(one for one in _UNITS if seconds / edges[-1] >= 2 * one[0])
            step = seconds / length
        elif self.step.kind == "month":
            step = self.step.size
            unit = "months"
        return f"at periods of {_range(step / edges[::-1], 'over')} {unit}"


def _range(ends: NDArray, beyond: str) -> str:
    return " to ".join(map(_figure, ends)) if len(ends) > 1 else f"{beyond} {_figure(ends[0])}"


def _figure(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"
