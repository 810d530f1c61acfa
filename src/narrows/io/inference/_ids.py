"""Which columns name a series.

First come the columns without which a time would occur twice in one series. A column that would
only cut those series further is an id if its name or the order of the rows says so.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import of_kind
from narrows.io.inference._columns import Columns
from narrows.io.inference.time import part_in
from narrows.io.options import listing
from narrows.io.table import Table
from narrows.ragged import Ints


class _Groups:
    """Counts the groups into which some columns divide the rows."""

    def __init__(self, frame: pd.DataFrame, extra: dict[str, pd.Series | Ints]) -> None:
        self.columns, self.rows = {**dict(frame.items()), **extra}, len(frame)
        self.known: dict[frozenset[str], Ints] = {frozenset(): np.zeros(len(frame), np.int64)}

    def codes(self, columns: Iterable[str]) -> Ints:
        key = frozenset(columns)
        if key not in self.known:
            *rest, last = sorted(key)
            cells = self.columns[last]
            if rest:
                cells = self.codes(rest) * self.count([last]) + self.codes([last])
            self.known[key] = pd.factorize(cells, use_na_sentinel=False)[0]
        return self.known[key]

    def count(self, columns: Iterable[str]) -> int:
        return int(self.codes(columns).max()) + 1


_TIME, _FILE = " time", " file"
# Numbers with no telling name are looked at in this many first columns.
_LEADING = 6


def find_ids(columns: Columns, time: pd.Series | None) -> list[str]:
    """Return the columns that together name a series, or nothing if no column does."""
    frame, free, options = columns.frame, columns.free, columns.options
    if found := names.matching(free, names.ID[0]):
        return found[:1]
    keys = {*frame.columns[:_LEADING], *of_kind(free, "text"), *filter(names.id_rank, free)}
    keys |= columns.table.folders
    choices = [n for n in free if n in keys and _could_be_id(frame[n], free[n], columns.table)]
    # A label or a covariate names series only where nothing else tells them apart.
    kept = [name for name in options.keep if columns.kinds[name] == "text" or names.id_rank(name)]
    if not choices + kept:
        return []
    if len(choices) == 1 and not kept:  # With a sure name, and no serial number, spare the search.
        rank, head = names.id_rank(choices[0]), frame[choices[0]].iloc[:20_000]
        sure = rank == 3 or (free[choices[0]] == "text" and rank > (head.nunique() == 1))
        if sure and head.nunique() < len(head) / 2 and (rank > 1 or time is not None):
            return choices
    files = columns.files
    groups = _Groups(frame[choices + kept], {_FILE: files, _TIME: files if time is None else time})
    if time is None:
        named = names.ids_among(choices)
        if options.target_col != ():  # A table of labels has a row for each id.
            named = [name for name in named if free[name] == "text" or not _is_serial(groups, name)]
        varying = [name for name in choices if free[name] == "text" and groups.count([name]) > 1]
        return names.matching(named, *names.ID)[:1] or named or varying[:1]
    choices = [
        name for name in choices if groups.count([_TIME]) == 1 or not _is_serial(groups, name)
    ]
    key = _needed(groups, choices + kept, kept)
    sparse = groups.count([*key, _TIME]) < max(
        groups.rows, 0.2 * groups.count(key) * groups.count([_TIME])
    )
    if len(key) > 1 and sparse and (options.agg or groups.rows < 3 * groups.count(key)):
        raise InputError(
            f"a series could be any of {listing(key)}, or all of them. Say which with id_col=, "
            "and how to combine its rows with agg=."
        )
    for name in sorted(choices, key=names.id_rank, reverse=True):
        cuts = groups.count([*key, name]) > groups.count(key)
        if cuts and _names_series(
            groups, name, key, free[name] == "text", name in columns.table.folders
        ):
            key.append(name)
    fixed = [n for n in choices if groups.count([*key, n]) == groups.count(key)]
    telling = [n for n in fixed if groups.count([n]) > 1 or names.id_rank(n) > (free[n] == "text")]
    whole = [name for name in telling if groups.count([name]) == groups.count(key)]
    # One column names each series if one can, and else all that are constant within it.
    parts = [name for name in frame.columns if name in telling + key]
    return (names.matching(whole, *names.ID) or whole)[:1] or parts


def _could_be_id(column: pd.Series, kind: str, table: Table) -> bool:
    """Text can name series, and so can whole numbers that are named or written as codes."""
    name = str(column.name)
    if kind not in ("text", "number") or names.is_called(
        name, names.LABEL, names.BAND, names.WEEKDAY
    ):
        return False
    if kind == "text" or name in table.folders:
        return part_in(column, "text" if kind == "text" else "number") is None
    if not names.id_rank(name) and name not in table.untyped:
        return False
    code, share = (
        (r"\d+(?:\.0|\D+)?", 0.5) if names.id_rank(name) else (r"0\d{2,}|\d+[A-Za-z]+", 0.2)
    )
    cells = [
        str(cell).strip() for cell in pa.array(column.array[:40]).to_pylist() if cell is not None
    ]
    return sum(bool(re.fullmatch(code, cell)) for cell in cells) > share * len(cells)


def _is_serial(groups: _Groups, name: str) -> bool:
    """Whether a column numbers rows, as that of an order or a receipt does."""
    count = groups.count([name])
    return count == groups.rows > 1 or count > groups.rows / 2 >= 10


def _needed(groups: _Groups, choices: list[str], kept: list[str]) -> list[str]:
    """Drop, the least likely first, every column that tells no two rows of one time apart."""
    key, distinct = choices, groups.count([*choices, _TIME])
    order = sorted(choices, key=lambda n: (n not in kept, names.id_rank(n), -groups.count([n])))
    for name in order:
        if groups.count([*(rest := [other for other in key if other != name]), _TIME]) == distinct:
            key = rest
    return list(key)


def _names_series(
    groups: _Groups, name: str, key: list[str], is_text: bool, is_folder: bool
) -> bool:
    """Whether a column that changes within the series of `key` names series after all."""
    rank, cut, surest = names.id_rank(name), [*key, name], max(map(names.id_rank, key), default=0)
    # One shop that moves to another region, or gets a new name, is still one series.
    if surest == 3 or (rank < 3 and groups.count(cut) < 1.5 * groups.count(key)):
        return False
    if rank == 3 or (rank and (is_text or is_folder)):
        return True
    series, times = groups.codes(key), pd.factorize(groups.columns[_TIME], sort=True)[0]

    def in_blocks(order: Ints) -> bool:
        return np.count_nonzero(np.diff(groups.codes(cut)[order])) + 1 == groups.count(cut)

    grouped = in_blocks(order := np.argsort(series, kind="stable"))
    if groups.count([name, _FILE]) == groups.count([_FILE]) > 1:
        if not (key or is_folder):
            return True
        if not in_blocks(np.lexsort((times, series))):  # It comes and goes, as a promotion does.
            return False
    else:
        rising = np.diff(times[order])[np.diff(series[order]) == 0] > 0
        if rising.all() or not rising.any():
            return False
        if grouped or key or not is_text:
            return grouped
    raise InputError(
        f"{name!r} could name series, or only describe rows. Say which with id_col= or keep=."
    )
