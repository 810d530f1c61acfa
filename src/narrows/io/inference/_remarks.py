"""Rows and series that are no data: empty rows, footers, repeated headers and totals."""

import re

import numpy as np
import pandas as pd

from narrows.io import names
from narrows.io.cells import Kinds, kind_of_cell, of_kind, refuse
from narrows.io.inference._columns import Columns
from narrows.io.inference.time import part_in
from narrows.io.options import EmptyError, listing
from narrows.io.table import OVERFLOW

# With no times to go by, a footer is looked for in this many rows at the end of each file.
_FOOTER_ROWS, _END_ROWS = 50, 50_000
_PROSE = re.compile(
    r"(?i)^(?:[*#©†(\[]|[\W_]+$|\w[).] |source|notes?\b|end\b)|\w: |\w:$|(?:\S+ ){4}"
)


def drop_remarks(columns: Columns, first_row: int) -> None:
    """Drop the rows, from `first_row` on, that have no time and are not values that lost theirs."""
    frame, kinds, table = columns.frame, columns.kinds, columns.table
    numbers = of_kind(kinds, "number")
    timed = of_kind(kinds, "time") or names.matching(numbers, *names.TIME, *names.PARTS.values())
    if frame.iloc[:, 0].hasnans:  # With no time or id, empty rows between others are missing steps.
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
            or not (sparse or column.hasnans)
        ):
            return
        if kind == "number" and not (names.is_called(name, *names.TIME) or part_in(column, kind)):
            return
        if column.isna().mean() < 1 / 3:
            break
        sparse.append(name)
    if sparse and sparse != list(columns.kinds):
        columns.report.notes.append(f"Filled the blanks of {listing(sparse)} from above")
        columns.frame = frame.assign(**{name: frame[name].ffill() for name in sparse})


def drop_totals(long: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Drop the series that are called a total or an average, and are that of the others."""
    if (totals := columns.options.totals) is None:
        # In a large table a total comes first, last, or with the others at each time.
        ends = pd.concat([long["unique_id"][:_END_ROWS], long["unique_id"][-_END_ROWS:]])
        called = filter(re.compile(names.TOTAL).search, map(str, ends.unique().tolist()))
        totals = tuple(name for name in called if _sums_up(long, name))
        columns.settle(totals=totals)
        if totals:
            columns.report.warnings.append(f"Skipped what only sums up others: {listing(totals)}")
    return (
        long[~long["unique_id"].astype(str).isin(totals)].reset_index(drop=True) if totals else long
    )


def _sums_up(long: pd.DataFrame, name: str) -> bool:
    others = pd.Index(long["unique_id"].unique()).astype(str)
    others = others[~others.str.contains(names.TOTAL)]
    # North/Total sums up the series of North, and Total/tea those of tea.
    words = set(re.findall(r"\w+", re.sub(names.TOTAL, "", name)))
    members = others[[words <= set(re.findall(r"\w+", other)) for other in others]]
    key, channel = long["unique_id"].astype(str), long.attrs["narrows"]["channels"][0]
    parts = long[key.isin(members if len(members) else others)].groupby("ds")[channel]
    own = long[key == name].groupby("ds")[channel].first().dropna()
    sums, counts = parts.sum().reindex(own.index), parts.count().reindex(own.index)
    rounded = (own % 1 == 0).all() and own.abs().median() > 10 * counts.max()
    slack = 0.005 * own.abs() + rounded * counts / 2
    return any(((own - whole).abs() <= slack).mean() >= 0.8 for whole in (sums, sums / counts))
