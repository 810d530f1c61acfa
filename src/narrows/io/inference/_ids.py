"""Which columns name a series.

First come the columns without which a time would occur twice in one series. A column that would
only cut those series further is an id if its name or the order of the rows says so.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io import names
from narrows.io.inference._time_columns import Kinds, part_in
from narrows.io.options import ReadOptions, listing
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


def find_ids(
    frame: pd.DataFrame, free: Kinds, time: pd.Series | None, table: Table, options: ReadOptions
) -> list[str]:
    """Return the columns that together name a series, or nothing if no column does."""
    if found := names.matching(free, names.ID[0]):
        return found[:1]
    choices = [name for name, kind in free.items() if _could_be_id(frame[name], kind, table)]
    # A label or a covariate names series only where nothing else tells them apart.
    kept = [name for name in options.keep if frame[name].dtype.kind == "O"]
    if (
        len(choices) == 1
        and not kept
        and names.id_rank(choices[0]) > 1 + (free[choices[0]] != "text")
    ):
        head = frame[choices[0]].iloc[:100_000]
        if head.nunique() < len(head) / 2:  # A sure name, and no serial number: spare the search.
            return choices
    if not choices and not kept:
        return []
    files = table.files_of(frame.index)
    groups = _Groups(frame[choices + kept], {_FILE: files, _TIME: files if time is None else time})
    if time is None:
        varying = [n for n in choices if free[n] == "text" and groups.count([n]) > 1]
        named = names.ids_among(choices)
        if options.target_col != ():  # A table of labels has a row for each id.
            named = [name for name in named if free[name] == "text" or not _is_serial(groups, name)]
        return names.matching(named, *names.ID)[:1] or named or varying[:1]
    choices = [n for n in choices if groups.count([_TIME]) == 1 or not _is_serial(groups, n)]
    key = _needed(groups, choices + kept, kept)
    if options.agg and len(key) > 1 and groups.count([*key, _TIME]) < groups.rows:
        raise InputError(
            f"a series could be any of {listing(key)}, or all. Say which with id_col=."
        )
    for name in sorted(choices, key=names.id_rank, reverse=True):
        cuts = groups.count([*key, name]) > groups.count(key)
        if cuts and _names_series(groups, name, key, free[name] == "text"):
            key.append(name)
    return _spelled_out(
        groups, key, [n for n in choices if n in key or free[n] == "text" or names.id_rank(n) > 1]
    )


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
    cells = column.iloc[:100].dropna().astype(str).str.strip()
    code = r"[0-9]+(?:\.0)?" if names.id_rank(name) else "0[0-9]{2,}"
    return bool(cells.str.fullmatch(code).mean() > 0.5)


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


def _names_series(groups: _Groups, name: str, key: list[str], is_text: bool) -> bool:
    """Whether a column that changes within the series of `key` names series after all."""
    rank, cut = names.id_rank(name), [*key, name]
    # One shop that moves to another region, or gets a new name, is still one series.
    if groups.count(cut) < 1.5 * groups.count(key) or 3 in map(names.id_rank, key):
        return rank == 3 and 3 not in map(names.id_rank, key)
    if rank == 3 or (rank and is_text):
        return True
    series = groups.codes(key)
    by_series = np.argsort(series, kind="stable")
    in_blocks = np.count_nonzero(np.diff(groups.codes(cut)[by_series])) + 1 == groups.count(cut)
    if in_blocks and groups.count([name, _FILE]) == groups.count([_FILE]) > 1:
        if not key:
            return True
    else:
        steps = pd.Series(groups.columns[_TIME]).groupby(series).diff().dropna()
        rising = steps > steps.iloc[0] * 0
        if rising.all() or not rising.any():
            return False
        if in_blocks or key or not is_text:
            return in_blocks
    raise InputError(
        f"{name!r} could name series, or only describe rows. Say which with id_col= or keep=."
    )


def _spelled_out(groups: _Groups, key: list[str], choices: Sequence[str]) -> list[str]:
    """Name each series by one column if one will do, else by all that are constant within it."""
    count = groups.count(key)
    fixed = [name for name in choices if groups.count([*key, name]) == count]
    fixed = [name for name in fixed if groups.count([name]) > 1 or names.id_rank(name) > 1]
    fixed += [name for name in key if name not in fixed]
    whole = [name for name in fixed if groups.count([name]) == count]
    return (names.matching(whole, *names.ID) or whole)[:1] or fixed
