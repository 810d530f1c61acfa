"""Which stored series new rows belong to, however their ids are spelled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from narrows.data.panel import Panel
from narrows.data.update._reading import NewRows
from narrows.errors import InputError
from narrows.io.names import FILE
from narrows.io.options import listing
from narrows.ragged import Ints

# A whole number with a point after it, as an id or as one part of a compound id.
_POINT_ZERO = r"(^|/)(-?\d+)\.0+(?=/|$)"
# What a spreadsheet or a typist adds to an id or takes from it: spaces, and leading zeros.
_PADDING = r"\s+|(?<![\w.])0+(?=\d)"
# This many ids whose parts are in another order are no chance.
_FEWEST_SWAPPED = 3


def places_among(known: pd.Index, given: pd.Index) -> Ints:
    """Where each of `given` is among the distinct `known`, or -1. So 7, "7" and 7.0 are one."""
    places = known.astype(str).get_indexer(given.astype(str))
    unmatched = places < 0
    if unmatched.any():
        by_spelling = pd.Series(np.arange(len(known)), plainly(known))
        by_spelling = by_spelling[~by_spelling.index.duplicated()]
        places[unmatched] = by_spelling.reindex(plainly(given[unmatched]), fill_value=-1)
    return places


def spelled_like(known: pd.Index, given: pd.Index) -> pd.Index:
    """Labels in the type of the `known` ones, where that changes only their spelling."""
    plain = plainly(given)
    if known.dtype.kind in "iu" and plain.str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
        return plain.astype(np.int64)
    if pd.api.types.is_string_dtype(known) and given.dtype.kind in "iuf":
        return plain.astype(known.dtype)
    return given


def plainly(labels: pd.Index) -> pd.Index:
    """Labels as text, in which 7.0 is 7."""
    text = labels.astype(str)
    if not text.str.contains(".0", regex=False).any():
        return text
    return text.astype(object).str.replace(_POINT_ZERO, r"\1\2", regex=True)


def named(new: NewRows, stored: Panel) -> NewRows:
    """The rows under the ids that they would have had among the history's.

    In one night's file a column of ids may have one value, and a reader then passes it over.
    """
    ids = _from_usual_columns(new, stored)
    if ids is None and not new.has_ids:
        ids = _of_lone_series(new, stored)
    if ids is None:
        return new
    return replace(new, rows=replace(new.rows, ids=ids), has_ids=True)


def _id_columns(reading: dict | None) -> list[str]:
    return [] if reading is None else reading["id_col"] or []


def _from_usual_columns(new: NewRows, stored: Panel) -> pd.Index | None:
    usual = _id_columns(stored.reading) or list(stored.id_parts)
    taken = _id_columns(new.facts.reading)
    if new.facts.layout != "long" or not set(taken) < set(usual):
        return None
    if (places_among(stored.ids, new.rows.ids) >= 0).any():
        return None
    columns = new.rows.static
    if len(taken) == 1:
        columns = columns.assign(**{taken[0]: new.rows.ids})
    if not set(usual) <= set(columns):
        return None
    first, *rest = (columns[name].astype(str) for name in usual)
    return pd.Index(first.str.cat(rest, sep="/") if rest else first).rename(None)


def _of_lone_series(new: NewRows, stored: Panel) -> pd.Index | None:
    """The stored series that the file's name, its header or a column names; or the only one."""
    names = new.rows.ids.tolist()
    if stored.reading is None:  # Any column of words may then have held the ids.
        names += [cell for cell in new.rows.static.iloc[0] if isinstance(cell, str)]
    if stored.reading is None or stored.reading["layout"] == "wide":
        names.append(str(new.facts.value))
    places = places_among(stored.ids, pd.Index(names))
    if (places >= 0).any():
        return stored.ids[places[places >= 0][:1]]
    earlier, now = ((one or {}).get("lone_ids", {}) for one in (stored.reading, new.facts.reading))
    is_another = any(now.get(column, cell) != cell for column, cell in earlier.items())
    return stored.ids if len(stored) == 1 and not is_another else None


def refuse_doubtful_ids(new: NewRows, stored: Panel, places: Ints) -> None:
    """Refuse new series that are more likely stored ones under another name."""
    if (places >= 0).all():
        return
    remedy = "If they are new series, say so with accept='ids'."
    unknown = new.rows.ids[places < 0]
    taken = _id_columns(new.facts.reading)
    are_read = stored.reading is not None and new.facts.reading is not None
    named_otherwise = FILE in taken or (are_read and taken != _id_columns(stored.reading))
    if (places < 0).all() and (named_otherwise or not new.has_ids):
        raise InputError(
            f"The new rows do not say which stored series they belong to: they would be called "
            f"{listing(unknown.tolist(), 3)}, and the model has {listing(stored.ids.tolist(), 3)}. "
            f"Give them those ids, in a column that id_col= names. {remedy}"
        )
    absent = stored.ids.delete(places[places >= 0])
    absent_roughly = roughly(absent)
    unknown_roughly = roughly(unknown)
    if (alike := unknown_roughly.isin(absent_roughly)).any():
        twin = absent[absent_roughly == unknown_roughly[alike][0]]
        raise InputError(
            f"The new rows have the id {unknown[alike].tolist()[0]!r} and lack the stored "
            f"{twin.tolist()[0]!r}. Spell their ids as the history does. {remedy}"
        )
    if twins := _with_swapped_parts(unknown, absent, stored.ids, len(places)):
        raise InputError(
            f"The new rows have the id {twins[0]!r} and lack the stored {twins[1]!r}. Check "
            f"whether their columns of ids are swapped. {remedy}"
        )


def _with_swapped_parts(
    unknown: pd.Index, absent: pd.Index, stored: pd.Index, count: int
) -> tuple[str, str] | None:
    """An unknown id that has an absent one's parts in another order, and that one.

    Shop 1's item 2 may well be new on a night when shop 2's item 1 has no row. So it takes parts
    that were never in those places, or most of the `count` ids.
    """
    by_parts = {tuple(sorted(name.split("/"))): name for name in plainly(absent) if "/" in name}
    found = [(name, by_parts.get(tuple(sorted(name.split("/"))))) for name in plainly(unknown)]
    twins = [(name, twin) for name, twin in found if twin is not None]
    if not twins:
        return None
    if len(twins) >= _FEWEST_SWAPPED and 2 * len(twins) > count:
        return twins[0]
    usual = {part for name in plainly(stored) for part in enumerate(name.split("/"))}
    strange = (pair for pair in twins if len(set(enumerate(pair[0].split("/"))) - usual) > 1)
    return next(strange, None)


def roughly(ids: pd.Index) -> pd.Index:
    """Ids as text without case, spaces or leading zeros."""
    return plainly(ids).astype(object).str.replace(_PADDING, "", regex=True).str.casefold()
