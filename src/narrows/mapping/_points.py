"""The points of a map, a series or a window each, and the tables that describe them."""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel, offsets_of, owners, spans
from narrows.mapping._folded import Traits, period_columns
from narrows.mapping.analysis import Overlap
from narrows.mapping.features import EMPTY, OK, SHORT, STATUSES, Spans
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
    min_steps: int

    @classmethod
    def of(cls, panel: Panel, options: MapOptions, traits: Traits, min_pairs: int) -> "Points":
        check_channels(panel)
        series, starts, lengths = np.arange(len(panel)), np.zeros(len(panel), int), panel.lengths
        if window := options.window:
            series, starts = _windows(lengths, window, options.stride or window // 2)
            lengths = np.minimum(lengths[series], window)
        firsts = panel.offsets[series] + starts
        clock = partial(_local_days, panel) if panel.dated else None
        spans = Spans(panel.values, firsts, lengths, traits.columns(panel)[series], clock)
        spans, status_codes, signatures = spans.screen(options.washout, min_pairs)
        if window:
            status_codes[(lengths < window) & (status_codes == OK)] = SHORT
        return cls(
            panel,
            series,
            starts,
            window,
            spans,
            status_codes,
            signatures,
            options.washout + min_pairs + 1,
        )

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

    @property
    def overlap(self) -> Overlap:
        return Overlap(self.positions, self.window or 1)

    def bounds(self) -> dict[str, Any]:
        """The columns ``start`` and ``end``: the times of each window's first and last step."""
        if self.window is None:
            return {}
        lengths = np.clip(self.source.lengths[self.series], 1, self.window)
        return {
            "start": self.source.stamps(self.series, self.starts),
            "end": self.source.stamps(self.series, self.starts + lengths - 1),
        }

    @property
    def channels(self) -> list[str]:
        """What the user calls each channel."""
        names, count = self.source.schema.targets, self.source.values.shape[1]
        if len(names) != count:
            return [f"channel {channel}" for channel in range(count)]
        return [self.source.quantity] if self.source.quantity else list(map(str, names))

    def silent_channels(self) -> NDArray:
        """For each point that is unusable for it, the first channel with no values; else -1."""
        silent = np.where(self.status_codes == EMPTY, 0, -1)
        if self.source.values.shape[1] > 1:
            for row in np.flatnonzero(self.status_codes == SHORT):
                values = self.spans.values[self.spans.starts[row] :][: self.spans.lengths[row]]
                if (blank := np.isnan(values).all(axis=0)).any():
                    silent[row] = blank.argmax()
        return silent

    def explain_unusable(self) -> str:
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
        what, need = "windows" if self.window else "series", self.window or self.min_steps
        return (
            f"{len(unusable):,} of {len(self):,} {what} cannot be mapped: {reasons}. A series "
            f"needs {need:,} steps or more, not all equal."
        )

    def warn(self, stacklevel: int) -> None:
        if len(self.usable) < len(self):
            advice = " Their coordinates are NaN, and locate() gives the status of each."
            warnings.warn(self.explain_unusable() + advice, NarrowsWarning, stacklevel=stacklevel)


def check_channels(panel: Panel) -> None:
    if panel.values.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"The series have {panel.values.shape[1]:,} channels, and the map takes at most "
            f"{MAX_CHANNELS}. An array is read as (series, channels, steps)."
        )


def _local_days(panel: Panel, starts: NDArray, lengths: NDArray) -> NDArray:
    """For the rows of some spans, days since 1970 on the local clock."""
    series = np.searchsorted(panel.offsets, starts, side="right") - 1
    raw = panel.raw_times(
        np.repeat(series, lengths), spans(starts - panel.offsets[series], lengths)
    )
    clock = panel.timeline.clock
    return clock.wall(raw) / clock.day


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
    novelty, severity, reason, cluster : (points,)
        The last three are None for a map from a format 1 file, which has no such answers.
    matches : (points,)
        The fitted point that this one is, by its contents, or -1.
    """

    points: Points
    z: NDArray
    encodings: NDArray
    novelty: NDArray
    matches: NDArray
    severity: NDArray | None = None
    reason: NDArray | None = None
    cluster: NDArray | None = None

    @property
    def status(self) -> NDArray:
        return self.points.status

    @property
    def judgements(self) -> list[NDArray]:
        columns = self.novelty, self.severity, self.reason, self.cluster
        return [column for column in columns if column is not None]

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
        if self.reason is not None:
            columns |= {"cluster": self.cluster, "severity": self.severity, "reason": self.reason}
        return self.points.source.frame(self.points.series, columns)
