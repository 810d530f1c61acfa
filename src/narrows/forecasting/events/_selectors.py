"""Which columns of a table of events say which series are meant."""

import re
import warnings
from collections import Counter
from typing import NamedTuple

import pandas as pd

from narrows.data import InputError, NarrowsWarning, Panel
from narrows.data.update import plainly, roughly
from narrows.forecasting.events._table import Selector, labels_of
from narrows.io.names import REMARK, id_rank, is_called, plain

_REMARKS = (REMARK, "descriptions?|details?|reasons?|info|memo")
# What stands for every series, unless one is so called.
_EVERY = ("all", "*", "total")
_PART_HEADER = "part {} id"


class _Naming(NamedTuple):
    """A way of naming series: by a static column, by a part of the id, or else by the id."""

    column: str | None = None
    part: int | None = None


_ID = _Naming()


def header_of(selector: Selector, id_col: str) -> str:
    """The name of a column that `selectors_of` reads as this selector."""
    if selector.part is not None:
        return _PART_HEADER.format(selector.part + 1)
    return selector.column or id_col


def selectors_of(others: pd.DataFrame, panel: Panel) -> tuple[Selector, ...]:
    """`others` are the columns of text beside the event and its times. Remarks are passed over."""
    given: dict[_Naming, pd.Series] = {}
    for name, cells in others.items():
        if (cells == "").all():
            continue
        for naming, values in _read_column(str(name), cells, panel):
            earlier = given.get(naming, values)
            if ((earlier != "") & (values != "") & (earlier != values)).any():
                raise InputError(
                    f"events= has both {earlier.name!r} and {name!r} to say which series are "
                    "meant. Keep one, with the series' ids in it."
                )
            given[naming] = earlier.where(earlier != "", values)
    return tuple(
        Selector(naming.column, tuple(values), _needs_exact_spelling(panel, naming), naming.part)
        for naming, values in given.items()
    )


def _read_column(name: str, cells: pd.Series, panel: Panel) -> list[tuple[_Naming, pd.Series]]:
    """The cells of one column, apart by how each names its series."""
    named = _naming_by_header(name, panel)
    if named is None and is_called(name, *_REMARKS):
        return []
    keys = {one: _keys(panel, one) for one in ([named] if named else _namings(panel))}
    totals = _totals(panel) if named in (None, _ID) else {}
    distinct = pd.Index(cells[cells != ""].unique())
    meanings = {
        cell: _meanings(cell, key, keys, totals)
        for cell, key in zip(distinct, roughly(distinct), strict=True)
    }
    if named is None and not _selects(name, meanings, keys, panel):
        return []
    used = Counter(one for found in meanings.values() for meant in found[:1] for one in meant)
    # A series that the data lack may come later, and is then named as the column's others are.
    usual = named or max(used, key=used.__getitem__, default=_ID)
    chosen = {
        cell: _sole(cell, found) if found else {usual: cell} for cell, found in meanings.items()
    }
    return [
        (naming, cells.map({c: meant.get(naming, "") for c, meant in chosen.items()} | {"": ""}))
        for naming in dict.fromkeys(naming for meant in chosen.values() for naming in meant)
    ]


def _parts(panel: Panel) -> list[_Naming]:
    count = int(panel.ids.astype(str).str.count("/").max()) + 1
    return [_Naming(part=k) for k in range(count)] if count > 1 and not panel.id_parts else []


def _kept_columns(panel: Panel) -> list[str]:
    return [name for name in panel.static if name in (*panel.schema.kept, *panel.id_parts)]


def _namings(panel: Panel) -> list[_Naming]:
    """Those that a saved model knows too."""
    return [_ID, *map(_Naming, _kept_columns(panel)), *_parts(panel)]


def _keys(panel: Panel, naming: _Naming) -> pd.Index:
    codes, distinct = pd.factorize(labels_of(panel, *naming), use_na_sentinel=False)
    return roughly(distinct)[codes]


def _naming_by_header(name: str, panel: Panel) -> _Naming | None:
    if part := re.fullmatch(_PART_HEADER.format(r"([1-9]\d*)"), name):
        return _Naming(part=int(part[1]) - 1)
    for column in panel.static:
        if plain(str(column)) != plain(name):
            continue
        if column in _kept_columns(panel):
            return _Naming(column)
        labels = plainly(pd.Index(panel.static[column]))
        for naming in (_ID, *_parts(panel)):
            if labels.tolist() == plainly(labels_of(panel, *naming)).tolist():
                return naming
        raise InputError(
            f"events= picks series by {name!r}, which the model does not keep. Name that "
            "column in static_cols=, or give the series' ids."
        )
    return None


def _totals(panel: Panel) -> dict[str, dict[_Naming, str]]:
    """For each id such as ``shop=north/item=tea``, the values that the group's series share."""
    found = {}
    for grouping in [*filter(None, panel.schema.groupings), *([c] for c in _kept_columns(panel))]:
        for key in panel.static[grouping].drop_duplicates().astype(str).to_numpy():
            name = "/".join(map("{}={}".format, grouping, key))
            found[name.casefold()] = dict(zip(map(_Naming, grouping), key, strict=True))
    return found


def _meanings(
    cell: str, key: str, keys: dict[_Naming, pd.Index], totals: dict[str, dict[_Naming, str]]
) -> list[dict[_Naming, str]]:
    """Each set of series that a cell could mean, as the values that they have."""
    if _ID in keys and key in keys[_ID]:
        return [{_ID: cell}]
    if cell.casefold() in totals:
        return [totals[cell.casefold()]]
    namings = [naming for naming, known in keys.items() if key in known]
    if not namings:
        return [{}] if cell.casefold() in _EVERY else []
    first, *rest = namings
    rivals = [one for one in rest if ((keys[one] == key) != (keys[first] == key)).any()]
    return [{naming: cell} for naming in (first, *rivals)]


def _sole(cell: str, meanings: list[dict[_Naming, str]]) -> dict[_Naming, str]:
    if len(meanings) > 1:
        first, second = (
            one.column or _PART_HEADER.format((one.part or 0) + 1) for (one,) in meanings[:2]
        )
        raise InputError(
            f"In events=, {cell!r} could mean two groups of series. Put it in a column called "
            f"{first!r} or {second!r}, or give the series' ids."
        )
    return meanings[0]


def _selects(
    name: str, meanings: dict[str, list], keys: dict[_Naming, pd.Index], panel: Panel
) -> bool:
    """Whether a column names series. One that may do so is never dropped without a word."""
    in_files = (panel.reading or {}).get("id_col") or ()
    headers = {plain(str(column)) for column in (panel.schema.id_col, *in_files, *panel.static)}
    if any(id_rank(one) or plain(one) in headers for one in (name, name.removesuffix("s"))):
        return True
    if all(meanings.values()):
        return True
    words = roughly(pd.Index(re.findall(r"[^\W\d]\w*", " ".join(meanings)), dtype=object))
    labels = [*keys.values(), *(_keys(panel, _Naming(column)) for column in panel.static)]
    known = [cell for cell, found in meanings.items() if found]
    if 2 * len(known) >= len(meanings) or any(words.isin(one).any() for one in labels):
        odd = next(cell for cell, found in meanings.items() if not found)
        raise InputError(
            f"The column {name!r} of events= seems to say which series are meant, but {odd!r} is "
            "no id or group that the model keeps. Give one id or group a row. If the column is a "
            "remark, call it 'note'."
        )
    warnings.warn(
        f"The column {name!r} of events= names no series, so it is not used. If it says which "
        "series are meant, spell them as the data do. If it is a remark, call it 'note'.",
        NarrowsWarning,
        stacklevel=6,
    )
    return False


def _needs_exact_spelling(panel: Panel, naming: _Naming) -> bool:
    return roughly(labels_of(panel, *naming).dropna().unique()).has_duplicates
