"""Rows and series that are no data: empty rows, footers, repeated headers and totals."""

import re

import numpy as np
import pandas as pd

from narrows.io import names
from narrows.io.cells import Kinds, has_blanks, kind_of_cell, of_kind, refuse
from narrows.io.inference._columns import Columns
from narrows.io.inference.time import part_in
from narrows.io.options import EmptyError, listing
from narrows.io.table import OVERFLOW

# With no times to go by, a footer is looked for in this many rows at the end of each file.
_FOOTER_ROWS = 50
# A total's name is looked for in this many rows at either end, and its sum at this many times.
_END_ROWS, _TIMES_COMPARED = 50_000, 50
_PROSE = re.compile(
    r"(?i)^(?:[*#©†(\[]|[\W_]+$|\w[).] |source|notes?\b|end\b)|\w: |\w:$|(?:\S+ ){4}"
)


def drop_remarks(columns: Columns, first_row: int) -> None:
    """Drop the rows, from `first_row` on, that have no time and are not values that lost theirs."""
    frame, kinds, table = columns.frame, columns.kinds, columns.table
    numbers = of_kind(kinds, "number")
    timed = of_kind(kinds, "time") or names.matching(numbers, *names.TIME, *names.PARTS.values())
    if has_blanks(frame.iloc[:, 0]):
        # With no time or id, empty rows between others are missing steps.
        filled = frame.drop(columns=list(table.folders)).notna().any(axis=1)
        keyed = timed or columns.options.time_col or of_kind(kinds, "text")
        frame = frame[filled if keyed else filled[::-1].cummax()[::-1]]
    if (anchor := (timed or numbers or [""])[0]) in table.untyped:
        rows = frame.loc[first_row:] if first_row else frame
        codes, distinct = rows[anchor].factorize()
        repeated = (rows.iloc[:, 0] == frame.columns[0]).to_numpy()
        sound = (
            np.append([kind_of_cell(cell) == kinds[anchor] for cell in distinct], False)[codes]
            > repeated
        )
        files = table.files_of(rows.index)
        ends = pd.Series(rows.index.where(sound)).groupby(files).transform("max")
        below = (rows.index - ends).to_numpy()  # How far below the last sound row of its file.
        near_end = np.cumsum(table.lengths)[files] - rows.index <= _FOOTER_ROWS
        suspects, skipped = ~sound & (bool(timed) | near_end | repeated), {}
        for at in np.flatnonzero(suspects):
            cells = rows.iloc[at]
            filled = {name: str(cell) for name, cell in cells.dropna().items()}
            if filled and _is_remark(filled, kinds, anchor if timed else None, below[at]):
                skipped[rows.index[at]] = " ".join(filled.values())[:60]
        if skipped:
            frame, shown = frame.drop(list(skipped)), listing(list(skipped.values()), 3)
            columns.report.warnings.append(f"Skipped rows that are no data: {shown}")
    if OVERFLOW in frame and (extra := frame[OVERFLOW].notna()).any():
        remedy = "Name every column, and quote cells that hold the separator."
        refuse(frame[OVERFLOW], extra, f"is more than the header has names for. {remedy}")
    if frame.empty:
        raise EmptyError("it has no rows of data.")
    columns.frame = frame.drop(columns=OVERFLOW) if OVERFLOW in frame else frame


def _is_remark(cells: dict[str, str], kinds: Kinds, time: str | None, below: float) -> bool:
    values = [kind_of_cell(c) for n, c in cells.items() if kinds.get(n) == "number" and n != time]
    first, text = next(iter(cells.values())), " ".join(cells.values())
    if len(cells) > 1 and all(name.endswith(cell.strip()) for name, cell in cells.items()):
        return not names.is_unnamed(next(iter(cells)))  # The header again.
    if time is None:
        prose = "number" not in values and _PROSE.search(text)
        return below > 0 and bool(prose or re.fullmatch(names.TOTAL, first))
    if re.search(names.TOTAL, text) or not {"number", "text"} & set(values):
        return True
    # Below the last time come footers, other tables, and totals that have no name.
    wordy = kind_of_cell(cells.get(time, "")) == "text" and not re.search(r"\d", cells[time])
    nameless = len(values) == len(cells) and below <= 2
    return below > 0 and ("number" not in values or wordy or nameless or bool(_PROSE.search(first)))


def fill_down(columns: Columns) -> None:
    """Repeat what leading columns say only once for a block of rows, as merged cells do."""
    frame = columns.frame
    sparse: list[str] = []
    for name, kind in columns.kinds.items():
        column = frame[name]
        if (
            name not in columns.table.untyped
            or pd.isna(column.iloc[0])
            or not (sparse or has_blanks(column))
        ):
            return
        if kind == "number" and not (names.is_called(name, *names.TIME) or part_in(column, kind)):
            return
        if column.isna().mean() < 1 / 3:
            break
        sparse.append(name)
    # Each block starts the next column again, and has a name of its own.
    if (
        sparse
        and sparse[-1] != name
        and not column.is_unique
        and frame[sparse[0]].dropna().is_unique
    ):
        columns.report.notes.append(f"Filled the blanks of {listing(sparse)} from above")
        columns.frame = frame.assign(**{name: frame[name].ffill() for name in sparse})


def drop_totals(long: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Drop the series that are called a total or an average, and are that of the others."""
    if (totals := columns.options.totals) is None:
        columns.settle(totals=(totals := _find_totals(long)))
        if totals:
            columns.report.warnings.append(f"Skipped what only sums up others: {listing(totals)}")
    if not totals:
        return long
    return long[~long["unique_id"].astype(str).isin(totals)].reset_index(drop=True)


def _find_totals(long: pd.DataFrame) -> tuple[str, ...]:
    # In a large table a total comes first, last, or with the others at each time.
    ends = pd.concat([long["unique_id"][:_END_ROWS], long["unique_id"][-_END_ROWS:]])
    if not any(map(re.compile(names.TOTAL).search, map(str, ends.unique().tolist()))):
        return ()
    times, channel = long["ds"].unique(), long.attrs["narrows"]["channels"][0]
    some = long[long["ds"].isin(times[:: len(times) // _TIMES_COMPARED + 1])]
    wide = some.groupby(["ds", some["unique_id"].astype(str)])[channel].first().unstack()
    called = wide.columns.str.contains(names.TOTAL)
    words = wide.columns[~called].to_series().str.findall(r"\w+").explode()
    holders, totals = words.groupby(words).groups, []
    for name in wide.columns[called]:
        # North/Total sums up the series of North, and Total/tea those of tea.
        members = wide.columns[~called]
        for word in re.findall(r"\w+", re.sub(names.TOTAL, "", name)):
            members = members.intersection(holders.get(word, members))
        own = wide[name].dropna()
        sums, count = wide.loc[own.index, members].sum(axis=1), len(members)
        rounded = (own % 1 == 0).all() and own.abs().median() > 10 * count
        slack = 0.005 * own.abs() + rounded * count / 2
        wholes = [sums, wide.loc[own.index, members].mean(axis=1)][: 1 + (count > 2)]
        if own.any() and any(((own - whole).abs() <= slack).mean() >= 0.8 for whole in wholes):
            totals.append(name)
    return tuple(totals)
