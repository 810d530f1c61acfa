"""Which columns name a series.

First come the columns without which a time would occur twice in one series. A column that would
only cut those series further is an id if its name or the order of the rows says so.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import Kinds, of_kind
from narrows.io.inference._columns import Columns
from narrows.io.inference.time import part_in
from narrows.io.names import IdRank, id_rank
from narrows.io.options import listing
from narrows.io.table import Table
from narrows.ragged import Ints

# Names that no column has, since a header's are trimmed.
_TIME = " time"
_FILE = " file"
# Numbers with no telling name are looked at in this many first columns.
_LEADING = 6
# Whether a lone id repeats shows in this many rows.
_FIRST_ROWS = 20_000
# Whether numbers are codes shows in this many cells.
_FIRST_CELLS = 40
# Under an id's name, numbers are codes if most are whole, perhaps with letters after them.
_WHOLE_CODE = r"\d+(?:\.0|\D+)?"
# Under any other name they have to be written as no amount is, as 007 or 12A,
_WRITTEN_CODE = r"0\d{2,}|\d+[A-Za-z]+"
# in over this share of the cells. Only the lower codes of a range have leading zeros.
_WRITTEN_SHARE = 0.2
# Series that fill less than this share of all their times may be the attributes of events.
_SPARSE = 0.2
# They are taken for that if they also have fewer rows each than this.
_FEWEST_ROWS = 3
# From this many rows on, a column numbers them even if some numbers repeat.
_SERIAL_ROWS = 20
# A column that names series multiplies their count at least by this. Less is a few that changed.
_LEAST_GROWTH = 1.5


class _Groups:
    """Counts the groups into which some columns divide the rows."""

    def __init__(self, frame: pd.DataFrame, extra: dict[str, pd.Series | Ints]) -> None:
        self.columns = {**dict(frame.items()), **extra}
        self.rows = len(frame)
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

    def splits(self, key: list[str], name: str) -> bool:
        """Whether a column changes within any of the groups of `key`."""
        return self.count([*key, name]) > self.count(key)


def find_ids(columns: Columns, time: pd.Series | None) -> list[str]:
    """Return the columns that together name a series, or nothing if no column does."""
    frame = columns.frame
    free = columns.free
    options = columns.options
    if found := names.matching(free, names.OUR_ID):
        return found[:1]
    choices = _candidates(columns)
    # A label or a covariate names series only where nothing else tells them apart.
    kept = [name for name in options.keep if columns.kinds[name] == "text" or id_rank(name)]
    if not choices and not kept:
        return []
    if len(choices) == 1 and not kept and _is_plainly_id(frame[choices[0]], free, time is not None):
        return choices
    if 0 < (has_value := columns.has_value()).mean() < 1:  # A note in a log names no series.
        columns = replace(columns, frame=frame[has_value])
        frame = columns.frame
        time = None if time is None else time[has_value]
    files = columns.files
    groups = _Groups(frame[choices + kept], {_FILE: files, _TIME: files if time is None else time})
    if time is None:
        return _ids_without_time(groups, choices, free, has_values=options.target_col != ())
    if groups.count([_TIME]) > 1:  # At a single time, every id has a single row.
        choices = [name for name in choices if not _is_serial(groups, name)]
    key = _needed(groups, choices + kept, kept)
    _refuse_events(groups, key, combines=bool(options.agg))
    for name in sorted(choices, key=id_rank, reverse=True):
        if groups.splits(key, name) and _names_series(groups, name, key, columns):
            key.append(name)
    # One column names each series if one can, and else all that are constant within it.
    fixed = [name for name in choices if not groups.splits(key, name)]
    telling = [name for name in fixed if groups.count([name]) > 1 or _names_lone_series(name, free)]
    whole = [name for name in telling if groups.count([name]) == groups.count(key)]
    parts = [name for name in frame.columns if name in telling + key]
    return (names.matching(whole, *names.ID) or whole)[:1] or parts


def _candidates(columns: Columns) -> list[str]:
    frame = columns.frame
    free = columns.free
    likely = {*frame.columns[:_LEADING], *of_kind(free, "text"), *filter(id_rank, free)}
    likely |= columns.table.folders
    return [
        name
        for name, kind in free.items()
        if name in likely and _could_be_id(frame[name], kind, columns.table)
    ]


def _could_be_id(column: pd.Series, kind: str, table: Table) -> bool:
    """Text can name series, and so can whole numbers that are named or written as codes."""
    name = str(column.name)
    has_other_role = names.is_called(name, names.LABEL, names.BAND, names.WEEKDAY)
    if has_other_role or kind not in ("text", "number"):
        return False
    if kind == "text" or name in table.folders:
        return part_in(column, "text" if kind == "text" else "number") is None
    if id_rank(name):
        return _mostly_like(column, _WHOLE_CODE, 0.5)
    return name in table.untyped and _mostly_like(column, _WRITTEN_CODE, _WRITTEN_SHARE)


def _mostly_like(column: pd.Series, pattern: str, share: float) -> bool:
    first = pa.array(column.array[:_FIRST_CELLS]).to_pylist()
    cells = [str(cell).strip() for cell in first if cell is not None]
    return sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > share * len(cells)


def _is_plainly_id(column: pd.Series, free: Kinds, has_time: bool) -> bool:
    """Whether a column has a sure name and is no serial number, which spares the search."""
    name = str(column.name)
    rank = id_rank(name)
    head = column.iloc[:_FIRST_ROWS]
    distinct = head.nunique()
    least = IdRank.LIKELY if distinct == 1 else IdRank.GROUP
    sure = rank == IdRank.SURE or (free[name] == "text" and rank >= least)
    return sure and distinct < len(head) / 2 and (has_time or rank >= IdRank.LIKELY)


def _names_lone_series(name: str, free: Kinds) -> bool:
    """Whether a column with one value is still an id. A lone region in words only describes."""
    return id_rank(name) >= (IdRank.LIKELY if free[name] == "text" else IdRank.GROUP)


def _ids_without_time(
    groups: _Groups, choices: list[str], free: Kinds, has_values: bool
) -> list[str]:
    named = names.ids_among(choices)
    if has_values:  # Otherwise it is a table of labels, with a row for each id.
        named = [name for name in named if free[name] == "text" or not _is_serial(groups, name)]
    varying = [name for name in choices if free[name] == "text" and groups.count([name]) > 1]
    return names.matching(named, *names.ID)[:1] or named or varying[:1]


def _is_serial(groups: _Groups, name: str) -> bool:
    """Whether a column numbers rows, as that of an order or a receipt does."""
    count = groups.count([name])
    all_differ = count == groups.rows and groups.rows > 1
    return all_differ or (groups.rows >= _SERIAL_ROWS and 2 * count > groups.rows)


def _needed(groups: _Groups, choices: list[str], kept: list[str]) -> list[str]:
    """Drop, the least likely first, every column that tells no two rows of one time apart."""

    def likelihood(name: str) -> tuple[bool, int, int]:
        return name not in kept, id_rank(name), -groups.count([name])

    key = list(choices)
    distinct = groups.count([*choices, _TIME])
    for name in sorted(choices, key=likelihood):
        rest = [other for other in key if other != name]
        if groups.count([*rest, _TIME]) == distinct:
            key = rest
    return key


def _refuse_events(groups: _Groups, key: list[str], combines: bool) -> None:
    """Refuse to guess which of several attributes of events, such as sales, make a series."""
    if len(key) < 2:
        return
    series = groups.count(key)
    filled = groups.count([*key, _TIME])
    has_repeats = filled < groups.rows
    is_sparse = filled < _SPARSE * series * groups.count([_TIME])
    if (has_repeats or is_sparse) and (combines or groups.rows < _FEWEST_ROWS * series):
        raise InputError(
            f"a series could be any of {listing(key)}, or all of them. Say which with id_col=, "
            "and how to combine its rows with agg=."
        )


def _names_series(groups: _Groups, name: str, key: list[str], columns: Columns) -> bool:
    """Whether a column that changes within the series of `key` names series after all."""
    rank = id_rank(name)
    finer = [*key, name]
    is_text = columns.kinds[name] == "text"
    is_folder = name in columns.table.folders
    # One shop that moves to another region, or gets a new name, is still one series.
    if IdRank.SURE in map(id_rank, key):
        return False
    if rank == IdRank.SURE:
        return True
    if groups.count(finer) < _LEAST_GROWTH * groups.count(key):
        return False
    if rank and (is_text or is_folder):
        return True
    series = groups.codes(key)
    times, _ = pd.factorize(groups.columns[_TIME], sort=True)

    def in_blocks(order: Ints) -> bool:
        return np.count_nonzero(np.diff(groups.codes(finer)[order])) + 1 == groups.count(finer)

    if groups.count([_FILE]) > 1 and not groups.splits([_FILE], name):
        if not (key or is_folder):
            return True
        if not in_blocks(np.lexsort((times, series))):  # It comes and goes, as a promotion does.
            return False
    else:
        # A column that names series is what the rows were sorted by, before the time.
        order = np.argsort(series, kind="stable")
        rising = np.diff(times[order])[np.diff(series[order]) == 0] > 0
        if rising.all() or not rising.any():
            return False
        if in_blocks(order):
            return True
        if key or not is_text:
            return False
    raise InputError(
        f"{name!r} could name series, or only describe rows. Say which with id_col= or keep=."
    )
