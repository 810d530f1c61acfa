"""The segments of a panel's recordings, each of which is cut by itself."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from narrows.compute import in_threads, serial_blas
from narrows.data import Panel, offsets_of, owners
from narrows.mapping.points import check_channels
from narrows.mapping.segmentation._regimes import Mapper, find_regimes
from narrows.mapping.series import Spans

if TYPE_CHECKING:
    from narrows.view import TimelineView

# Gaps of this many steps or more are cut out, and shorter ones are bridged.
_LONG_GAP = 4
# A channel with fewer values than this share of the fullest one's is left out.
_LEAST_PRESENT = 0.5


class Segments(NamedTuple):
    """The segments of a panel: the series of each, its first and last position, and its regime."""

    panel: Panel
    series: NDArray
    firsts: NDArray
    lasts: NDArray
    regimes: NDArray

    @classmethod
    def of(cls, panel: Panel, n_jobs: int | None = None) -> "Segments":
        check_channels(panel)
        recordings = np.split(panel.values, panel.offsets[1:-1])
        threads = partial(in_threads, n_jobs=n_jobs, title="Segmenting")
        # Threads share the recordings, unless one holds most of the values: then they share that.
        if 2 * panel.lengths.max() > len(panel.values):
            with serial_blas():
                found = [_cut(values, threads) for values in recordings]
        else:
            found = list(threads(_cut, recordings))
        series = owners(offsets_of(np.array([len(firsts) for firsts, _ in found])))
        firsts, regimes = map(np.concatenate, zip(*found, strict=True))
        following = np.roll(firsts, -1)
        lasts = np.maximum(np.where(following > 0, following, panel.lengths[series]) - 1, 0)
        return cls(panel, series, firsts, lasts, regimes)

    def table(self) -> pd.DataFrame:
        start = self.panel.stamps(self.series, self.firsts)
        end = self.panel.stamps(self.series, self.lasts)
        return self.panel.table(self.series, {"start": start, "end": end, "regime": self.regimes})

    def view(self, title: str = "") -> "TimelineView":
        from narrows.view import TimelineView

        return TimelineView(title, *self)


def _cut(values: NDArray, each: Mapper = map) -> tuple[NDArray, NDArray]:
    """The first position and the regime of each segment of one recording (steps, channels)."""
    y, dropped = _closed_up(values)
    firsts, regimes = find_regimes(y, each)
    # A position counts the steps that were cut out before it.
    firsts[1:] += np.searchsorted(dropped - np.arange(len(dropped)), firsts[1:], side="right")
    return firsts, regimes


def _closed_up(values: NDArray) -> tuple[NDArray, NDArray]:
    """The channels that vary, standardised and without gaps, and the positions cut out."""
    missing = np.isnan(values)
    present = len(values) - missing.sum(axis=0)
    channels = np.flatnonzero(present > _LEAST_PRESENT * present.max())
    in_long_gap = np.zeros(len(values), bool)
    columns = [np.empty((len(values), 0), np.float32)]
    for channel in channels:
        batch = Spans.whole(values[:, channel : channel + 1]).batch(standardize=True)
        if batch.spread.any():
            columns.append(batch.y[0].astype(np.float32))
            if present[channel] < len(values):
                in_long_gap |= scipy.ndimage.binary_opening(missing[:, channel], np.ones(_LONG_GAP))
    y = np.column_stack(columns)
    return (y[~in_long_gap] if in_long_gap.any() else y), np.flatnonzero(in_long_gap)
