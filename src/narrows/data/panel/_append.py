"""New rows laid over a stored panel."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.panel._panel import Covariate, Panel
from narrows.data.time import OFF_GRID, Timeline
from narrows.errors import InputError
from narrows.ragged import Ints, offsets_of, spans

# Where the stored times drift, a new one may miss their grid by this share of a step.
_OFF_DRIFTING_GRID = 0.25
# Only a mistyped time makes more rows than this.
_MOST_ROWS = 500_000_000


class _MergedRows(NamedTuple):
    """Where the rows of each panel lie among the `size` rows of both."""

    old: Ints
    new: Ints
    size: int


def append(old: Panel, new: Panel) -> tuple[Panel, Ints]:
    """Both panels as one, and where each of `new`'s series is in it. New values win; blanks do not.

    Series keep their order, and unknown ones follow.
    """
    new = _on_the_same_clock(old, new)
    places = old.ids.astype(str).get_indexer(new.ids.astype(str))
    known = np.flatnonzero(places >= 0)
    added = np.flatnonzero(places < 0)
    places[added] = len(old) + np.arange(len(added))
    # Positions count from each stored series' first row, and from each unknown one's.
    starts = np.zeros(len(new), np.int64)
    starts[known] = _positions(old, places[known], new, known)
    firsts = np.zeros(len(old) + len(added), np.int64)
    firsts[places] = np.minimum(starts, 0)
    stops = np.append(old.lengths, np.zeros_like(added))
    stops[places] = np.maximum(stops[places], starts + new.lengths)
    offsets = offsets_of(stops - firsts)
    if offsets[-1] > _MOST_ROWS:
        far = places.tolist().index((stops - firsts).argmax())
        raise InputError(
            f"Series {new.ids.tolist()[far]!r} has new rows at {new.stamps(far, 0)[0]}, far "
            "from its history. Check that time."
        )
    position_zero = offsets[:-1] - firsts
    rows = _MergedRows(
        old=spans(position_zero[: len(old)], old.lengths),
        new=spans(position_zero[places] + starts, new.lengths),
        size=offsets[-1],
    )
    timeline = _joined(old.timeline, new.timeline.cut(added, np.zeros_like(added)))
    static = old.static
    if new.static.size or len(added):
        static = new.static.set_axis(places).combine_first(static).reset_index(drop=True)
    merged = replace(
        old,
        values=_overlay(old.values[:, 0], new.values[:, 0], rows)[:, None],
        offsets=offsets,
        ids=old.ids.append(new.ids[added]) if len(added) else old.ids,
        timeline=timeline.cut(np.arange(len(firsts)), firsts),
        static=static,
        covariates={
            name: _overlay(column, new.covariates[name], rows)
            for name, column in old.covariates.items()
        },
        times=None,
    )
    if old.times is not None or new.times is not None:
        times = merged.raw_times(*merged.rows())
        times[rows.old] = old.raw_times(*old.rows())
        times[rows.new] = new.raw_times(*new.rows())
        merged = replace(merged, times=times)
    return merged, places


def _joined(first: Timeline, second: Timeline) -> Timeline:
    return replace(
        first,
        origins=np.append(first.origins, second.origins),
        shifts=np.append(first.shifts, second.shifts),
        anchors=np.append(first.anchors, second.anchors),
    )


def _on_the_same_clock(old: Panel, new: Panel) -> Panel:
    def converted(raw: NDArray) -> NDArray:
        return old.raw_from(new, raw, "the new rows").astype(old.timeline.origins.dtype)

    origins = converted(new.timeline.origins)
    timeline = replace(new.timeline, step=old.step, clock=old.timeline.clock, origins=origins)
    return replace(
        new, timeline=timeline, times=None if new.times is None else converted(new.times)
    )


def _positions(old: Panel, series: Ints, new: Panel, own: Ints) -> Ints:
    """Where the first row of each of `new`'s `own` series lies in its stored `series`."""
    clock = old.timeline.clock
    last = old.lengths[series] - 1
    stored_ends = clock.count(old.step.unit, old.raw_times(series, last))
    new_starts = clock.count(old.step.unit, new.raw_times(own, 0))
    steps = (new_starts - stored_ends) / old.timeline.stride
    tolerance = OFF_GRID if old.times is None else _OFF_DRIFTING_GRID
    off = np.abs(steps - np.rint(steps)) > tolerance
    if off.any():
        i = off.argmax()
        raise InputError(
            f"Series {new.ids.tolist()[own[i]]!r} has a new row at {new.stamps(own[i], 0)[0]}, "
            f"which lies between the stored steps: they are {old.step} apart, and end at "
            f"{old.stamps(series[i], last[i])[0]}."
        )
    return last + np.rint(steps).astype(np.int64)


def _overlay(old: Covariate, new: Covariate, rows: _MergedRows) -> Covariate:
    if isinstance(old, pd.Categorical) or isinstance(new, pd.Categorical):
        return _overlay_categories(pd.Categorical(old), pd.Categorical(new), rows)
    given = ~np.isnan(new)
    merged = np.full(rows.size, np.nan)
    merged[rows.old] = old
    merged[rows.new[given]] = new[given]
    return merged


def _overlay_categories(
    old: pd.Categorical, new: pd.Categorical, rows: _MergedRows
) -> pd.Categorical:
    categories = old.categories.astype(object).union(new.categories.astype(object), sort=False)

    def codes(column: pd.Categorical) -> NDArray:
        """Places among `categories`. A blank's own code is -1, which picks the NaN."""
        return np.append(categories.get_indexer(column.categories), np.nan)[column.codes]

    merged = _overlay(codes(old), codes(new), rows)
    return pd.Categorical.from_codes(np.nan_to_num(merged, nan=-1).astype(int), categories)
