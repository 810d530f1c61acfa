"""`narrows.segment`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from narrows.compute import in_threads, serial_blas
from narrows.data import Panel, Schema, offsets_of, owners, to_panel
from narrows.mapping._points import check_channels
from narrows.mapping.features import Spans
from narrows.mapping.segmentation import find_regimes
from narrows.options import JOBS, check

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from narrows.view import TimelineView

# Gaps of this many steps or more are cut out, and shorter ones are bridged.
_LONG_GAP = 4
# A channel with fewer values than this share of the fullest one's is left out.
_LEAST_PRESENT = 0.5


def segment(
    data: Any,
    *,
    id_col: str = "unique_id",
    time_col: str = "ds",
    target_col: str | Sequence[str] = "y",
    freq: str | float | None = None,
    step: str | float | None = None,
    resample: str | float | None = None,
    agg: str | None = None,
    timezone: str | None = None,
    n_jobs: int | None = None,
    ax: "Axes | None" = None,
) -> Any:
    """Cut each recording into regimes: stretches of one level, variance and kind of movement.

    There is no window or count to give, and each recording is cut by itself.

    Parameters
    ----------
    data
        Whatever `SeriesMap.fit` takes.
    id_col, time_col, target_col, freq, step, resample, agg, timezone, n_jobs
        As for `SeriesMap`.
    ax
        Matplotlib axes in which to draw the regimes as a coloured timeline.

    Returns
    -------
    frame
        The id, the times of each segment's first and last step (``start``, ``end``), and its
        ``regime``. Regimes count from 0 in each recording, and keep their number on returning.

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal(3_000)
    >>> segment(noise * np.repeat([1, 3, 1], 1_000))["regime"].tolist()
    [0, 1, 0]
    """
    schema = Schema(
        id_col, time_col, target_col, freq, step, resample, agg, timezone, rates_="match"
    )
    found = Segments.of(to_panel(data, schema), check("n_jobs", n_jobs, JOBS))
    if ax is not None:
        found.view().plot(ax)
    return found.panel.native(found.table())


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
        start, end = (self.panel.stamps(self.series, at) for at in (self.firsts, self.lasts))
        return self.panel.table(self.series, {"start": start, "end": end, "regime": self.regimes})

    def view(self, title: str = "") -> "TimelineView":
        from narrows.view import TimelineView

        return TimelineView(title, *self)


def _cut(values: NDArray, each: Any = map) -> tuple[NDArray, NDArray]:
    """The first position and the regime of each segment of one recording."""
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
    y, long = np.empty((len(values), 0), np.float32), np.zeros(len(values), bool)
    columns = []
    for channel in channels:
        batch = Spans.whole(values[:, channel : channel + 1]).batch(standardize=True)
        if batch.spread.any():
            columns.append(batch.y[0].astype(np.float32))
            if present[channel] < len(values):
                long |= scipy.ndimage.binary_opening(missing[:, channel], np.ones(_LONG_GAP))
    y = np.column_stack([y, *columns])
    return (y[~long] if long.any() else y), np.flatnonzero(long)
