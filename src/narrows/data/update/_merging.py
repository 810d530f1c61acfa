"""Placed rows laid over a stored panel. New values win; blanks do only if they are to erase."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import Rows
from narrows.data.panel import Covariate, Panel
from narrows.data.time import Timeline
from narrows.data.update._naming import places_among, spelled_like
from narrows.data.update._placing import Placed
from narrows.errors import InputError
from narrows.ragged import Ints, offsets_of, owners, spans

# Only a mistyped time adds more empty steps than this.
_MOST_EMPTY_STEPS = 200_000_000


class _MergedRows(NamedTuple):
    """Where the stored and the new rows lie among the `size` rows of both."""

    old: Ints
    new: Ints
    size: int


def with_series(stored: Panel, ids: pd.Index, timeline: Timeline) -> Panel:
    """The panel, and after it a blank row for each of some new series."""
    count = len(ids)
    rows = np.append(np.arange(len(stored.values)), np.full(count, -1))
    pad = pd.api.extensions.take
    old = stored.timeline
    return replace(
        stored,
        values=pad(stored.values, rows, allow_fill=True),
        offsets=offsets_of(np.append(stored.lengths, np.ones(count, np.int64))),
        ids=stored.ids.append(spelled_like(stored.ids, ids)),
        timeline=replace(
            old,
            origins=np.append(old.origins, timeline.origins),
            shifts=np.append(old.shifts, timeline.shifts),
            anchors=np.append(old.anchors, timeline.anchors),
        ),
        covariates={name: pad(c, rows, allow_fill=True) for name, c in stored.covariates.items()},
        times=None if stored.times is None else np.append(stored.times, timeline.origins),
    )


def merged_static(old: pd.DataFrame, new: pd.DataFrame, places: Ints, count: int) -> pd.DataFrame:
    """The stored static columns for `count` series, with what is given for those at `places`."""
    columns = {}
    for name, column in old.items():
        if name in new and new[name].notna().any():
            given = new[name].set_axis(places).dropna()
            labels = spelled_like(pd.Index(column.dropna()), pd.Index(given))
            column = pd.concat(
                [column.drop(given.index, errors="ignore"), pd.Series(labels, given.index)]
            )
        columns[name] = column.reindex(range(count))
    return pd.DataFrame(columns, index=pd.RangeIndex(count))


def merged(stored: Panel, rows: Rows, placed: Placed, sums_events: bool, erases: bool) -> Panel:
    """Both as one panel. Series of events all go on to the last time, and are 0 without a row."""
    firsts = np.zeros(len(stored), np.int64)
    stops = stored.lengths.copy()
    np.minimum.at(firsts, placed.series, placed.positions)
    np.maximum.at(stops, placed.series, placed.positions + 1)
    if sums_events:
        stops += _steps_behind(stored, stops)
    offsets = offsets_of(stops - firsts)
    if offsets[-1] - len(stored.values) - len(placed.rows) > _MOST_EMPTY_STEPS:
        far = placed.rows[np.abs(placed.positions).argmax()]
        raise InputError(
            f"The time {rows.clock.show(rows.times[far])} of {rows.name(far)} lies too far from "
            "the history to go on from it. Correct it, or fit a new model."
        )
    position_zero = offsets[:-1] - firsts
    at = _MergedRows(
        old=spans(position_zero, stored.lengths),
        new=position_zero[placed.series] + placed.positions,
        size=offsets[-1],
    )
    values = _overlay(stored.values[:, 0], rows.values[placed.rows, 0], at)
    if erases:
        values[at.new] = rows.values[placed.rows, 0]
    if sums_events:
        has_no_row = np.ones(at.size, bool)
        has_no_row[at.old[~_before_first_value(stored, placed)]] = False
        has_no_row[at.new] = False
        values[has_no_row] = 0
    times = None
    if stored.times is not None:
        series = owners(offsets)
        times = stored.raw_times(series, np.arange(at.size) - position_zero[series])
        times[at.new] = rows.times[placed.rows]
    return replace(
        stored,
        values=values[:, None],
        offsets=offsets,
        timeline=stored.timeline.cut(np.arange(len(stored)), firsts),
        covariates={
            name: _overlay_covariate(name, column, rows.covariates[name][placed.rows], at)
            for name, column in stored.covariates.items()
        },
        times=times,
    )


def _steps_behind(stored: Panel, stops: Ints) -> Ints:
    """The whole steps from each series' end to the last end of any."""
    line = stored.timeline
    ends = line.clock.count(line.step.unit, stored.raw_times(np.arange(len(stored)), stops - 1))
    return ((ends.max() - ends) // line.stride).astype(np.int64)


def _before_first_value(stored: Panel, placed: Placed) -> NDArray[np.bool_]:
    """The stored blanks that lined a series up with others, and that a late row now precedes."""
    padding = np.zeros(len(stored.values), bool)
    begins_blank = np.isnan(stored.values[stored.offsets[:-1], 0])
    earliest = pd.Series(placed.positions).groupby(placed.series).min()
    earliest = earliest[begins_blank[earliest.index]]
    seen = np.append(np.flatnonzero(~np.isnan(stored.values[:, 0])), len(padding))
    offsets = stored.offsets[earliest.index]
    stops = np.minimum(seen[np.searchsorted(seen, offsets)], stored.offsets[earliest.index + 1])
    starts = offsets + np.maximum(earliest.to_numpy(), 0)
    padding[spans(starts, np.maximum(stops - starts, 0))] = True
    return padding


def _overlay(old: NDArray, new: NDArray, at: _MergedRows) -> NDArray:
    given = ~np.isnan(new)
    both = np.full(at.size, np.nan)
    both[at.old] = old
    both[at.new[given]] = new[given]
    return both


def _overlay_covariate(name: str, old: Covariate, new: Covariate, at: _MergedRows) -> Covariate:
    if isinstance(old, pd.Categorical):
        return _overlay_categories(old, pd.Categorical(new), at)
    numbers = pd.to_numeric(np.asarray(new), errors="coerce").astype(np.float64)
    if (is_text := np.isnan(numbers) & pd.notna(new)).any():
        raise InputError(
            f"Column {name!r} holds {new[is_text.argmax()]!r}, where the history has numbers. "
            "Correct it or blank it."
        )
    return _overlay(old, numbers, at)


def _overlay_categories(
    old: pd.Categorical, new: pd.Categorical, at: _MergedRows
) -> pd.Categorical:
    places = places_among(old.categories, new.categories)
    is_unknown = places < 0
    places[is_unknown] = len(old.categories) + np.arange(is_unknown.sum())
    unknown = spelled_like(old.categories, new.categories[is_unknown])
    categories = old.categories.astype(object).append(unknown.astype(object))
    # A blank's own code is -1, which picks the NaN.
    new_codes = np.append(places, np.nan)[new.codes]
    codes = _overlay(np.where(old.codes < 0, np.nan, old.codes), new_codes, at)
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), categories)
