"""New rows laid over a stored panel."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.panel._panel import Covariate, Panel
from narrows.errors import InputError
from narrows.ragged import Ints, offsets_of, spans

# A new time may miss the stored series' grid by this share of a step.
_OFF_GRID = 0.25
_MOST_ROWS = 500_000_000


def append(old: Panel, new: Panel) -> tuple[Panel, Ints]:
    """Both panels as one, and where each of `new`'s series is in it. New values win; blanks do not.

    Series keep their order, and unknown ones follow.
    """
    new = _on_the_same_clock(old, new)
    places = old.ids.astype(str).get_indexer(new.ids.astype(str))
    known, added = np.flatnonzero(places >= 0), np.flatnonzero(places < 0)
    places[added] = len(old) + np.arange(len(added))
    # Positions count from each stored series' first row, and from each unknown one's.
    starts = np.zeros(len(new), np.int64)
    starts[known] = _positions(old, places[known], new, known)
    firsts, stops = np.zeros(len(old) + len(added), np.int64), np.append(old.lengths, 0 * added)
    firsts[places], stops[places] = (
        np.minimum(starts, 0),
        np.maximum(stops[places], starts + new.lengths),
    )
    offsets = offsets_of(stops - firsts)
    if offsets[-1] > _MOST_ROWS:
        far = places.tolist().index((stops - firsts).argmax())
        raise InputError(
            f"Series {new.ids.tolist()[far]!r} has new rows at {new.stamps(far, 0)[0]}, far "
            "from its history. Check that time."
        )
    zeros = offsets[:-1] - firsts
    rows = spans(zeros[: len(old)], old.lengths), spans(zeros[places] + starts, new.lengths)
    ours, theirs = old.timeline, new.timeline.cut(added, 0 * added)
    timeline = replace(
        ours,
        origins=np.append(ours.origins, theirs.origins),
        shifts=np.append(ours.shifts, theirs.shifts),
        anchors=np.append(ours.anchors, theirs.anchors),
    )
    merged = replace(
        old,
        values=_overlay(old.values[:, 0], new.values[:, 0], rows, offsets[-1])[:, None],
        offsets=offsets,
        ids=old.ids.append(new.ids[added]) if len(added) else old.ids,
        timeline=timeline.cut(np.arange(len(firsts)), firsts),
        static=new.static.set_axis(places).combine_first(old.static).reset_index(drop=True)
        if new.static.size or len(added)
        else old.static,
        covariates={
            k: _overlay(c, new.covariates[k], rows, offsets[-1]) for k, c in old.covariates.items()
        },
        times=None,
    )
    if old.times is not None or new.times is not None:
        times = merged.raw_times(*merged.rows())
        times[rows[0]], times[rows[1]] = old.raw_times(*old.rows()), new.raw_times(*new.rows())
        merged = replace(merged, times=times)
    return merged, places


def _on_the_same_clock(old: Panel, new: Panel) -> Panel:
    def converted(raw: NDArray) -> NDArray:
        return old.raw_from(new, raw, "the new rows").astype(old.timeline.origins.dtype)

    clock, origins = old.timeline.clock, converted(new.timeline.origins)
    timeline = replace(new.timeline, step=old.step, clock=clock, origins=origins)
    return replace(
        new, timeline=timeline, times=None if new.times is None else converted(new.times)
    )


def _positions(old: Panel, series: Ints, new: Panel, own: Ints) -> Ints:
    """Where the first row of each of `new`'s `own` series lies in its stored `series`."""
    clock, unit, last = old.timeline.clock, old.step.unit, old.lengths[series] - 1
    apart = clock.count(unit, new.raw_times(own, 0)) - clock.count(
        unit, old.raw_times(series, last)
    )
    steps = apart / old.timeline.stride
    if (
        off := np.abs(steps - np.rint(steps)) > (_OFF_GRID if old.times is not None else 0.1)
    ).any():
        i = off.argmax()
        raise InputError(
            f"Series {new.ids.tolist()[own[i]]!r} has a new row at {new.stamps(own[i], 0)[0]}, "
            f"which lies between the stored steps: they are {old.step} apart, and end at "
            f"{old.stamps(series[i], last[i])[0]}."
        )
    return last + np.rint(steps).astype(np.int64)


def _overlay(old: Covariate, new: Covariate, rows: tuple[Ints, Ints], size: int) -> Covariate:
    text = isinstance(old, pd.Categorical) or isinstance(new, pd.Categorical)
    if text:
        old, new = pd.Categorical(old), pd.Categorical(new)
        categories = old.categories.astype(object).union(new.categories.astype(object), sort=False)
        old, new = (
            np.append(categories.get_indexer(c.categories), np.nan)[c.codes] for c in (old, new)
        )
    merged, given = np.full(size, np.nan), ~np.isnan(new)
    merged[rows[0]], merged[rows[1][given]] = old, new[given]
    return (
        pd.Categorical.from_codes(np.nan_to_num(merged, nan=-1).astype(int), categories)
        if text
        else merged
    )
