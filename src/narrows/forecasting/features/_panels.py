"""What the forecaster does to whole panels: trims them, lines them up, and labels their series."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.compute import chunks, in_threads
from narrows.data import InputError, NarrowsWarning, Panel, offsets_of, spans
from narrows.forecasting._arrays import Ints
from narrows.forecasting.features._interface import FeatureBuilder

MOST_JOINT_VALUES = 200_000_000
# So many steps in which no series has a row cost little, however short the series are.
_LONGEST_FREE_GAP = 10_000
# The values that one thread checks at a time.
_VALUES_AT_ONCE = 500_000

_NOTES = {
    "empty": "{} no value",
    "short": "{} too few values for the network, and get exponential smoothing",
    "simple": "{} too little for a network to learn from, and get exponential smoothing",
}


class DoubtWarning(NarrowsWarning):
    """Some series end in values that may be errors."""


def observed(panel: Panel) -> Ints:
    """How many values of each series are not blank."""
    blanks = np.flatnonzero(np.isnan(panel.values[:, 0]))
    return panel.lengths - np.diff(np.searchsorted(blanks, panel.offsets))


def recent(
    panel: Panel, builder: FeatureBuilder, series: Ints | None = None, together: bool = False
) -> Panel:
    """All that a forecast depends on. Lined-up series stay so if `together`, or if joint."""
    series = np.arange(len(panel)) if series is None else series
    first = builder.first_needed(panel, series)
    return panel.cut(
        series, first.min() if together or builder.joint else first, panel.lengths[series]
    )


def lined_up(panel: Panel) -> Panel:
    """The panel padded with blanks, so that all its series start and end together."""
    ticks = panel.ticks
    filled = panel.lengths > 0
    start = ticks[filled].min() if filled.any() else 0
    span = int((ticks + panel.lengths - start)[filled].max(initial=0))
    if (panel.lengths == span).all():
        return panel
    _refuse_eras(panel)
    if span * len(panel) > MOST_JOINT_VALUES:
        raise InputError(
            f"joint=True and hierarchy= line the series up in time, and {len(panel):,} series × "
            f"{span:,} steps is past the limit of {MOST_JOINT_VALUES:,} values. Give series that "
            "cover the same period, or leave those off."
        )
    return padded(panel, ticks - start, np.full(len(panel), span))


def padded(panel: Panel, before: Ints, lengths: Ints) -> Panel:
    """Each series with so many blanks `before` it, and enough after it to have these `lengths`."""
    offsets = offsets_of(lengths)
    rows = np.full(offsets[-1], -1)
    rows[spans(offsets[:-1] + before, panel.lengths)] = np.arange(len(panel.values))
    pad = pd.api.extensions.take
    return replace(
        panel,
        values=pad(panel.values, rows, allow_fill=True),
        offsets=offsets,
        timeline=panel.timeline.cut(np.arange(len(panel)), -before),
        covariates={name: pad(c, rows, allow_fill=True) for name, c in panel.covariates.items()},
        times=None,
    )


def _refuse_eras(panel: Panel) -> None:
    """Refuse series that lie so far apart that most steps between them would be padding."""
    filled = np.flatnonzero(panel.lengths > 0)
    order = filled[np.argsort(panel.ticks[filled], kind="stable")]
    starts = panel.ticks[order]
    stops = np.maximum.accumulate(starts + panel.lengths[order])
    gaps = starts[1:] - stops[:-1]
    if gaps.max(initial=0) <= max(_LONGEST_FREE_GAP, (stops[-1] - starts[0]) / 2):
        return
    before = int(gaps.argmax()) + 1
    stray = order[[before - 1 if 2 * before <= len(order) else before]]
    raise InputError(
        f"Series {panel.ids[stray].tolist()[0]!r} starts at {panel.stamps(stray, 0)[0]}, "
        f"{gaps.max():,} steps from most others, and totals and joint forecasts line the series "
        "up in time. Correct its dates, or leave it out."
    )


def unpadded(panel: Panel) -> Panel:
    """A lined-up panel without the blanks at each series' ends. An empty one keeps its last row."""
    seen = ~np.isnan(panel.values.reshape(len(panel), -1))
    seen[~seen.any(axis=1), -1] = True
    stops = panel.lengths - seen[:, ::-1].argmax(axis=1)
    return panel.cut(np.arange(len(panel)), seen.argmax(axis=1), stops)


def statuses(
    panel: Panel, builder: FeatureBuilder, has_network: bool, n_jobs: int | None
) -> NDArray[np.str_]:
    """How each series is forecast."""

    def is_doubtful(part: slice) -> NDArray[np.bool_]:
        return builder.doubtful_steps(recent(panel, builder, np.arange(len(panel))[part])) > 0

    parts = chunks(np.minimum(panel.lengths, builder.lookback), _VALUES_AT_ONCE)
    doubtful = np.concatenate(list(in_threads(is_doubtful, parts, n_jobs, "Checking")))
    status = fallbacks(panel, builder, has_network)
    return np.where(doubtful & (status == "ok"), "doubtful", status)


def fallbacks(panel: Panel, builder: FeatureBuilder, has_network: bool) -> NDArray[np.str_]:
    """The statuses but "doubtful", which takes far longer to find."""
    history = recent(panel, builder)
    counts = observed(history)
    filled = history.lengths > 0
    constant = np.zeros(len(history), bool)
    if filled.any():
        y = history.values[:, 0]
        starts = history.offsets[:-1][filled]
        constant[filled] = np.fmin.reduceat(y, starts) == np.fmax.reduceat(y, starts)
    cases = {
        "empty": counts == 0,
        "short": counts < builder.min_history,
        "constant": constant,
    }
    return np.select(list(cases.values()), list(cases), "ok" if has_network else "simple")


def warn_of_doubts(panel: Panel, builder: FeatureBuilder, status: NDArray[np.str_]) -> None:
    """One warning for all the series whose newest values are in doubt, which names the first."""
    doubtful = np.flatnonzero(status == "doubtful")
    if not len(doubtful):
        return
    first = recent(panel, builder, doubtful[:1])
    position = first.lengths - builder.doubtful_steps(first)
    time = first.timeline.clock.show(first.raw_times(np.zeros(1, np.int64), position)[0])
    others = len(doubtful) - 1
    warnings.warn(
        f"Series {first.ids.tolist()[0]!r} is {first.values[position[0], 0]:,.10g} at {time}, far "
        "from its usual course. The forecast allows both that this is an error and that it will "
        "last. Correct or blank the value if it is wrong or incomplete. In an update, a blank "
        "needs accept='blanks'."
        + (f" {others:,} more series end in such values. See status(df)." if others else ""),
        DoubtWarning,
        stacklevel=4,
    )


def warn_of(status: NDArray[np.str_], kinds: tuple[str, ...], where: str) -> None:
    """One warning for all the series whose status is among `kinds`."""
    counts = {kind: int((status == kind).sum()) for kind in kinds}
    parts = [_NOTES[kind].format(f"{n:,} have") for kind, n in counts.items() if n]
    if parts:
        warnings.warn(
            f"{sum(counts.values()):,} of {len(status):,} series get a simple forecast: "
            f"{'; '.join(parts)}. See {where}.",
            NarrowsWarning,
            stacklevel=4,
        )
