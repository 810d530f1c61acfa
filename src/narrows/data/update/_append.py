"""The course of an update. Nothing here changes the stored panel."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.data.grid import Rows, binned
from narrows.data.panel import Panel
from narrows.data.update._absences import check_absences
from narrows.data.update._doubts import refuse_coarser, refuse_jumps, refuse_last_year
from narrows.data.update._merging import merged, merged_static, with_series
from narrows.data.update._naming import named, places_among, refuse_doubtful_ids
from narrows.data.update._pauses import check_pauses
from narrows.data.update._placing import Placed, place, stored_at, timeline_of_new_series
from narrows.data.update._reading import NewRows
from narrows.data.update._values import (
    check_scale,
    refuse_new_totals,
    refuse_other_column,
    refuse_other_sign,
    refuse_parts,
)
from narrows.data.update._zeros import refuse_erasure, refuse_padding
from narrows.errors import InputError
from narrows.ragged import Ints, offsets_of, spans

#: The doubts that a user may overrule.
ACCEPTABLE = ("gaps", "ids", "scale", "column", "corrections", "blanks")
#: These hold only for a whole night's rows that are to be forecast from. "pauses" is a part of
#: "gaps". A batch of the series, or a search for faults, accepts them.
NIGHTLY_DOUBTS = ("pauses", "corrections")

Margins = list[float] | None


class Continued(NamedTuple):
    """The series of some new rows, each after its stored past, and the time of its first row."""

    panel: Panel
    starts: pd.Index


def append(
    stored: Panel, new: NewRows, margins: Margins, accept: Collection[str], lookback: int
) -> Panel:
    """The stored series with the new rows laid over them, and then any new series.

    Parameters
    ----------
    margins
        The most time that a whole bin leaves before its first row, and after its last.
    accept
        Those of `ACCEPTABLE` that the user vouches for.
    lookback
        The steps that the model keeps.
    """
    if "column" not in accept:
        refuse_other_column(new, stored)
    new = _on_the_stored_clock(named(new, stored), stored)
    places = places_among(stored.ids, new.rows.ids)
    if "ids" not in accept:
        refuse_doubtful_ids(new, stored, places)
        refuse_new_totals(new.rows, places)
    if "gaps" not in accept:
        refuse_jumps(stored, new.rows, lookback)
    rows = _at_the_stored_step(new, margins)
    history = stored
    stored, places = _with_new_series(history, rows, places)
    placed = _placed(stored, rows, places, new, accept)
    _refuse_numbered_rows(new, stored, places)
    if (erased := _filled_zeros(new, stored, rows, placed)).any():
        row = placed.rows[erased.argmax()]
        raise InputError(
            f"A 0 would replace the value of {rows.name(row)} at "
            f"{rows.clock.show(rows.times[row])}, but agg= also puts 0 where a file has no row. "
            "Give update the file's path, or its rows as they are."
        )
    if "gaps" not in accept:
        refuse_last_year(stored, rows, placed)
    _check_night(history, stored, rows, placed, new, accept)
    if "scale" not in accept:
        check_scale(stored, rows, placed, refuses=True)
        refuse_other_sign(stored, rows, placed)
    return merged(stored, rows, placed, new.schema.sums_events, "blanks" in accept)


def follow(
    stored: Panel, new: NewRows, margins: Margins, accept: Collection[str], together: bool
) -> Continued | None:
    """Like `append`, for a result that is not kept: of the new rows' series, and up to their end.

    Totals and joint forecasts need every series, so with `together` the others come too. It is None
    if none of the new rows' series is stored.
    """
    new = named(new, stored)
    places = places_among(stored.ids, new.rows.ids)
    if (places < 0).all():
        return None
    if "column" not in accept:
        refuse_other_column(new, stored)
    new = _on_the_stored_clock(new, stored)
    if "gaps" not in accept:
        refuse_jumps(stored, new.rows, lookback=None)
    history = stored
    stored = history if together else history.take(np.unique(places[places >= 0]))
    rows = _at_the_stored_step(new, margins)
    stored, places = _with_new_series(stored, rows, places_among(stored.ids, rows.ids))
    placed = _placed(stored, rows, places, new, accept)
    is_given = ~_filled_zeros(new, stored, rows, placed)
    placed = Placed(*(part[is_given] for part in placed))
    _check_night(history, stored, rows, placed, new, accept)
    if "scale" not in accept:
        check_scale(stored, rows, placed, refuses=False)
    whole = merged(stored, rows, placed, new.schema.sums_events, "blanks" in accept)
    ticks = pd.Series(stored.ticks[placed.series] + placed.positions).groupby(placed.series)
    series = np.arange(len(whole)) if together else pd.unique(places)
    # A series with no row, or only blanks at closed times, has only its stored past.
    ends = pd.Series(whole.ticks + whole.lengths - 1)
    firsts = ticks.min().combine_first(ends + 1).to_numpy(np.int64) - whole.ticks
    lasts = ticks.max().combine_first(ends).to_numpy(np.int64)
    end_together = together or new.schema.sums_events
    stops = (lasts[places].max() if end_together else lasts) + 1 - whole.ticks
    return Continued(whole.cut(series, 0, stops[series]), whole.stamps(series, firsts[series]))


def _on_the_stored_clock(new: NewRows, stored: Panel) -> NewRows:
    rows = new.rows
    times = stored.raw_from(rows.clock, rows.times, "the new rows")
    clock = rows.clock if rows.clock.numeric else stored.timeline.clock
    return replace(new, rows=replace(rows, times=times, clock=clock))


def _at_the_stored_step(new: NewRows, limits: Margins) -> Rows:
    """The rows, in bins if the model has them. A part of a bin would be stored as all of it."""
    schema = new.schema
    rows = new.rows
    margins = new.bin_margins
    if schema.resample is not None and not new.is_binned:
        pooled = rows.pooled() if schema.sums_events else None
        rows, _, margins = binned(rows, schema.resample, schema.agg or "mean", pooled)
    if margins is None or limits is None:
        return rows
    ends = (("start", rows.times.min(), margins[0, 0]), ("end", rows.times.max(), margins[-1, 1]))
    for (verb, time, margin), limit in zip(ends, limits, strict=True):
        if margin > limit:
            raise InputError(
                f"The new rows {verb} partway through the bin {rows.clock.show(time)}, and the "
                "model stores only whole bins. Give all the rows of that bin together. If these "
                "are all, give the bins on either side too."
            )
    return rows


def _with_new_series(stored: Panel, rows: Rows, places: Ints) -> tuple[Panel, Ints]:
    """The panel with a series for each of the rows', and where each of those is."""
    added = np.flatnonzero(places < 0)
    places = places.copy()
    places[added] = len(stored) + np.arange(len(added))
    if len(added):
        lengths = np.diff(rows.offsets)[added]
        own = rows.select(spans(rows.offsets[added], lengths), offsets_of(lengths))
        own = replace(own, ids=rows.ids[added])
        stored = with_series(stored, own.ids, timeline_of_new_series(stored, own))
    once = ~pd.Index(places).duplicated()
    static = merged_static(stored.static, rows.static[once], places[once], len(stored))
    return replace(stored, static=static), places


def _placed(
    stored: Panel, rows: Rows, places: Ints, new: NewRows, accept: Collection[str]
) -> Placed:
    placed = place(stored, rows, places)
    if "gaps" not in accept and not new.schema.sums_events:
        refuse_coarser(stored, rows, placed)
    return placed


def _check_night(
    history: Panel, stored: Panel, rows: Rows, placed: Placed, new: NewRows, accept: Collection[str]
) -> None:
    """Raise the `NIGHTLY_DOUBTS`. The rows are placed in `stored`, which has any new series."""
    sums_events = new.schema.sums_events
    if "corrections" not in accept:
        refuse_erasure(stored, rows, placed)
        if sums_events:
            refuse_parts(stored, rows, placed)
    if "gaps" in accept or "pauses" in accept:
        return
    if history.times is not None or not history.shares_times:
        return
    end = int((history.ticks + history.lengths).max()) - 1
    values = rows.values[placed.rows, 0]
    # A reader that has summed the rows has also put 0 where there were none.
    is_filled = (values == 0) & (new.facts.agg is not None)
    is_given = ~is_filled if sums_events else ~np.isnan(values)
    given = Placed(*(part[is_given] for part in placed))
    ticks = stored.ticks[given.series] + given.positions
    refuse_padding(stored, end, rows, given)
    check_pauses(history, end, rows, given.rows, ticks, sums_events)
    if sums_events:
        check_absences(stored, end, rows, given)


def _filled_zeros(new: NewRows, stored: Panel, rows: Rows, placed: Placed) -> np.ndarray:
    """The placed zeros that would erase a value, and that may only stand for having no row."""
    if new.facts.agg is None or not new.schema.sums_events:
        return np.zeros(len(placed.rows), bool)
    return (rows.values[placed.rows, 0] == 0) & (np.nan_to_num(stored_at(stored, placed)) != 0)


def _refuse_numbered_rows(new: NewRows, stored: Panel, places: Ints) -> None:
    """A file with no times is numbered from 0, so it has to hold its series whole."""
    rows = new.rows
    if new.facts.layout is None or new.facts.time is not None or not rows.clock.numeric:
        return
    ends = stored.raw_times(places, stored.lengths[places] - 1)
    if ((rows.times[rows.offsets[:-1]] == 0) & (rows.times[rows.offsets[1:] - 1] < ends)).any():
        raise InputError(
            "The new rows have no times, so they would be laid over the start of the history. "
            "Give them a column of times, or give each series whole."
        )
