"""Where a backtest cuts each series into its past and its future."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, NarrowsWarning, Panel
from narrows.forecasting._arrays import Ints
from narrows.progress import track


class Cutoff(NamedTuple):
    """For each series, how many of its rows are known, and the raw time at which it is cut."""

    known: Ints
    times: NDArray


def cutoffs(
    panel: Panel, h: int, n_windows: int, step_size: int, together: bool
) -> Iterator[Cutoff]:
    """Yield the cutoffs, the earliest first. The last is `h` steps before the end.

    That is each series' own end, or if they are cut `together`, the end of the last to end.
    """
    held_out = h + (n_windows - 1) * step_size
    ends = panel.raw_times(np.arange(len(panel)), panel.lengths - 1)
    latest = int(np.lexsort((panel.lengths, ends))[-1])
    longest = panel.lengths[latest] if together else panel.lengths.max()
    if held_out >= longest:
        raise InputError(
            f"{n_windows} window(s) of {h} steps hold out {held_out} steps, leaving nothing of "
            f"{longest} to fit on. Ask for fewer windows or a shorter horizon."
        )
    if together:
        _warn_of_unscored(panel, latest, ends, held_out)
    for back in track(range(held_out, h - 1, -step_size), "Backtesting"):
        yield _cut_together(panel, back, latest) if together else _cut_each(panel, back)


def _cut_each(panel: Panel, back: int) -> Cutoff:
    """Cut each series `back` steps before its own end."""
    known = np.maximum(panel.lengths - back, 0)
    return Cutoff(known, panel.raw_times(np.arange(len(panel)), known - 1))


def _cut_together(panel: Panel, back: int, latest: int) -> Cutoff:
    """Cut every series `back` steps before the end of the series `latest`."""
    time = panel.raw_times(latest, panel.lengths[latest] - back - 1)
    series, positions = panel.rows()
    is_past = panel.raw_times(series, positions) <= time
    return Cutoff(np.bincount(series[is_past], minlength=len(panel)), np.repeat(time, len(panel)))


def _warn_of_unscored(panel: Panel, latest: int, ends: NDArray, held_out: int) -> None:
    """Say so if one late series, perhaps by a mistyped date, puts the cutoffs past most others."""
    ended = ends <= panel.raw_times(latest, panel.lengths[latest] - held_out - 1)
    if ended.mean() > 0.5:
        show = panel.timeline.clock.show
        warnings.warn(
            f"Series {panel.ids.tolist()[latest]!r} runs to {show(ends[latest])}, but "
            f"{ended.sum():,} of {len(panel):,} series end by {show(ends[ended].max())}, before "
            "the first cutoff, and are not scored. Check that time, or leave that series out.",
            NarrowsWarning,
            stacklevel=5,
        )
