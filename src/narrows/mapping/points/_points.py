"""The points of a map, a series or a window each."""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel, offsets_of, owners, spans
from narrows.mapping.analysis import Overlap
from narrows.mapping.options import MapOptions
from narrows.mapping.points._traits import Traits
from narrows.mapping.series import EMPTY, MOSTLY, OK, SHORT, STATUSES, Spans

# These limits bound the memory of one call.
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
        window = options.window
        if window:
            series, starts = _windows(panel.lengths, window, options.window_stride)
            lengths = np.minimum(panel.lengths[series], window)
        else:
            series = np.arange(len(panel))
            starts = np.zeros(len(panel), int)
            lengths = panel.lengths
        firsts = panel.offsets[series] + starts
        clock = partial(_local_days, panel) if panel.dated else None
        spans = Spans(panel.values, firsts, lengths, traits.columns(panel)[series], clock)
        spans, status_codes, signatures = spans.screen(options.washout, min_pairs)
        if window:
            status_codes[(lengths < window) & (status_codes == OK)] = SHORT
        min_steps = options.washout + min_pairs + 1
        return cls(panel, series, starts, window, spans, status_codes, signatures, min_steps)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def usable(self) -> NDArray:
        """The positions of the points that can be placed."""
        return np.flatnonzero(self.status_codes == OK)

    @property
    def status(self) -> NDArray:
        is_sparse = (self.status_codes == OK) & (self.missing > MOSTLY)
        return np.where(is_sparse, "mostly missing", STATUSES[self.status_codes])

    @cached_property
    def due(self) -> NDArray:
        """The steps that each point should have. Blanks that end an array's row are padding."""
        if self.window is None and not self.source.named:
            return self.spans.lengths
        return np.minimum(self.source.lengths[self.series], self.window or np.iinfo(int).max)

    @cached_property
    def missing(self) -> NDArray:
        """The share of those steps that has no value, in the channel that lacks most."""
        spans = self.spans
        present = spans.lengths
        for channel in spans.values.T:
            blanks = np.flatnonzero(np.isnan(channel))
            before, by_end = blanks.searchsorted([spans.starts, spans.starts + spans.lengths])
            present = np.minimum(present, spans.lengths - (by_end - before))
        return 1 - present / np.maximum(self.due, 1)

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
        names = self.source.schema.targets
        count = self.spans.n_channels
        if len(names) != count:
            return [f"channel {channel}" for channel in range(count)]
        return [self.source.quantity] if self.source.quantity else list(map(str, names))

    def silent_channels(self) -> NDArray:
        """For each point that is unusable for it, the first channel with no values; else -1."""
        silent = np.where(self.status_codes == EMPTY, 0, -1)
        if self.spans.n_channels > 1:
            for row in np.flatnonzero(self.status_codes == SHORT):
                values = self.spans.values[self.spans.starts[row] :][: self.spans.lengths[row]]
                blank = np.isnan(values).all(axis=0)
                if blank.any():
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
        what = "windows" if self.window else "series"
        need = self.window or self.min_steps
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
