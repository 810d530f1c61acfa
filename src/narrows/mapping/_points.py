"""The points of a map, a series or a window each, and the tables that describe them."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel, offsets_of, owners
from narrows.mapping._folded import Traits, period_columns
from narrows.mapping.features import MIN_PAIRS, OK, SHORT, STATUSES, Spans
from narrows.mapping.options import MapOptions

MAX_WINDOWS = 2_000_000
MAX_CHANNELS = 256


@dataclass(frozen=True)
class Points:
    """The stretches of a panel that get a place.

    Attributes
    ----------
    series, starts : (points,)
        The series that each comes from, and the position of its first step there.
    window
        Their length, or None where each is a whole series.
    spans, status_codes, signatures
        As `Spans.screen` returns them.
    """

    source: Panel
    series: NDArray
    starts: NDArray
    window: int | None
    spans: Spans
    status_codes: NDArray
    signatures: NDArray

    @classmethod
    def of(cls, panel: Panel, options: MapOptions, traits: Traits) -> "Points":
        if panel.values.shape[1] > MAX_CHANNELS:
            raise InputError(
                f"The series have {panel.values.shape[1]:,} channels, and the map takes at most "
                f"{MAX_CHANNELS}. An array is read as (series, channels, steps)."
            )
        series, starts, lengths = np.arange(len(panel)), np.zeros(len(panel), int), panel.lengths
        if window := options.window:
            series, starts = _windows(lengths, window, options.stride or window // 2)
            lengths = np.minimum(lengths[series], window)
        firsts = panel.offsets[series] + starts
        spans = Spans(panel.values, firsts, lengths, traits.columns(panel)[series])
        spans, status_codes, signatures = spans.screen(options.washout)
        if window:
            status_codes[(lengths < window) & (status_codes == OK)] = SHORT
        return cls(panel, series, starts, window, spans, status_codes, signatures)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def usable(self) -> NDArray:
        """The positions of the points that can be placed."""
        return np.flatnonzero(self.status_codes == OK)

    @property
    def status(self) -> NDArray:
        return STATUSES[self.status_codes]

    @property
    def positions(self) -> NDArray:
        """Increasing numbers, less than a window apart only for windows that overlap."""
        if self.window is None:
            return self.series
        return self.source.offsets[self.series] + self.starts

    def bounds(self) -> dict[str, Any]:
        """The columns ``start`` and ``end``: the times of each window's first and last step."""
        if self.window is None:
            return {}
        lengths = np.clip(self.source.lengths[self.series], 1, self.window)
        return {
            "start": self.source.stamps(self.series, self.starts),
            "end": self.source.stamps(self.series, self.starts + lengths - 1),
        }

    def explain_unusable(self, washout: int) -> str:
        """How many points cannot be used, and why."""
        unusable = np.flatnonzero(self.status_codes != OK)
        kinds, firsts, counts = np.unique(
            self.status_codes[unusable], return_index=True, return_counts=True
        )
        examples = self.source.ids[self.series[unusable[firsts]]].tolist()
        reasons = ", ".join(
            f"{count:,} {STATUSES[kind]} (such as {example!r})"
            for kind, count, example in zip(kinds, counts, examples, strict=True)
        )
        what, need = "windows" if self.window else "series", self.window or washout + MIN_PAIRS + 1
        return (
            f"{len(unusable):,} of {len(self):,} {what} cannot be mapped: {reasons}. A series "
            f"needs {need:,} steps or more, not all equal."
        )

    def warn(self, washout: int, stacklevel: int) -> None:
        if len(self.usable) < len(self):
            advice = " Their coordinates are NaN, and locate() gives the status of each."
            warnings.warn(
                self.explain_unusable(washout) + advice, NarrowsWarning, stacklevel=stacklevel
            )


def _windows(lengths: NDArray, window: int, stride: int) -> tuple[NDArray, NDArray]:
    """The series and start of each whole window. A series too short for one still gets a row."""
    offsets = offsets_of(np.maximum(lengths - window, 0) // stride + 1)
    if offsets[-1] > max(MAX_WINDOWS, len(lengths)):
        raise InputError(
            f"window={window} with stride={stride} gives {offsets[-1]:,} windows, and the limit "
            f"is {MAX_WINDOWS:,} at a time. Use a longer stride."
        )
    series = owners(offsets)
    return series, (np.arange(len(series)) - offsets[series]) * stride


@dataclass(frozen=True)
class Placement:
    """The result of one pass over some data, with a row for each point, NaN where unusable.

    Attributes
    ----------
    z : (points, components)
    encodings : (points, features)
        The vectors between which `neighbors` measures Euclidean distance; (points, 0) unless kept.
    novelty : (points,)
    matches : (points,)
        The fitted point that this one is, by its contents, or -1.
    """

    points: Points
    z: NDArray
    encodings: NDArray
    novelty: NDArray
    matches: NDArray

    @property
    def status(self) -> NDArray:
        return self.points.status

    @property
    def fitted(self) -> NDArray:
        return self.matches >= 0

    @property
    def starts(self) -> NDArray | None:
        """The position of each window's first step in its recording."""
        return None if self.points.window is None else self.points.starts

    @cached_property
    def panel(self) -> Panel:
        """A series for each point. Windows are copied, and keep their recording's id."""
        points = self.points
        if points.window is None:
            return points.source
        return points.source.cut(points.series, points.starts, points.starts + points.window)

    def frame(self) -> Any:
        """What `locate` returns."""
        places = {f"z{i + 1}": column for i, column in enumerate(self.z.T)}
        columns = {**self.points.bounds(), **places, "novelty": self.novelty, "status": self.status}
        columns |= period_columns(self.points.source, self.points.series)
        return self.points.source.frame(self.points.series, columns)
