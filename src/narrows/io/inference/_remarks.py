"""Rows and series that are no data: footers, repeated headers and totals."""

import re

import numpy as np
import pandas as pd

from narrows.io import names
from narrows.io.cells import kind_of_cell, refuse
from narrows.io.inference._time_columns import Kinds, of_kind, part_in
from narrows.io.options import listing
from narrows.io.table import OVERFLOW, Report, Table

# With no times to go by, a footer is looked for in this many rows at the end of each file.
_FOOTER_ROWS = 50
_PROSE = re.compile(r"(?i)^(?:[*#©†(\[]|source|notes?\b|end\b)|\w: |\w:$|(?:\S+ ){4}")


def without_remarks(
    frame: pd.DataFrame, kinds: Kinds, table: Table, report: Report, first_row: int = 0
) -> pd.DataFrame:
    """Drop the rows, from `first_row` on, that have no time and are not values that lost theirs."""
    numbers = of_kind(kinds, "number")
    timed = of_kind(kinds, "time") or names.matching(numbers, *names.TIME, names.PARTS["year"])
    anchor = (timed or numbers or [""])[0]
    if anchor not in table.untyped:
        return frame
    rows = frame.iloc[first_row:]
    codes, distinct = rows[anchor].factorize()
    sound = np.array([kind_of_cell(cell) == kinds[anchor] for cell in distinct] + [False])[codes]
    sound &= (rows.iloc[:, 0] != frame.columns[0]).to_numpy()
    files = table.files_of(rows.index)
    last_sound = pd.Series(rows.index.where(sound, -1)).groupby(files).transform("max").to_numpy()
    near_end = np.cumsum(table.lengths)[files] - rows.index <= _FOOTER_ROWS
    repeated = (rows.iloc[:, 0] == frame.columns[0]).to_numpy()
    suspects = ~sound & (bool(timed) | near_end | repeated)
    skipped = {}
    for (row, *cells), last in zip(rows[suspects].itertuples(), last_sound[suspects], strict=True):
        filled = {n: str(c) for n, c in zip(frame, cells, strict=True) if not pd.isna(c)}
        if filled and _is_remark(filled, kinds, anchor if timed else None, row > last):
            skipped[row] = " ".join(filled.values())[:60]
    if skipped:
        report.warnings.append(
            f"Skipped rows that are no data: {listing(list(skipped.values()), 3)}"
        )
    return frame.drop(list(skipped)) if skipped else frame


def _is_remark(cells: dict[str, str], kinds: Kinds, time: str | None, at_end: bool) -> bool:
    values = [kind_of_cell(c) for n, c in cells.items() if kinds.get(n) == "number" and n != time]
    first, text = next(iter(cells.values())), " ".join(cells.values())
    if all(names.is_unnamed(name) or name.endswith(cell.strip()) for name, cell in cells.items()):
        return len(cells) > 1 and not all(map(names.is_unnamed, cells))
    if time is None:
        return at_end and "number" not in values and _PROSE.search(text) is not None
    if re.search(names.TOTAL, text) or not {"number", "text"} & set(values):
        return True
    # Below the last time, words where the time belongs begin a footer or another table.
    wordy = kind_of_cell(first) == "text" and not re.search(r"\d", cells.get(time, ""))
    return at_end and (
        "number" not in values or (wordy and time in cells) or bool(_PROSE.search(first))
    )


def refuse_overflow(frame: pd.DataFrame) -> pd.DataFrame:
    if OVERFLOW not in frame:
        return frame
    if (extra := frame[OVERFLOW].notna()).any():
        refuse(
            frame[OVERFLOW],
            extra,
            "is more than the header has names for. Name every column, and quote cells that hold "
            "the separator.",
        )
    return frame.drop(columns=OVERFLOW)


def filled_down(frame: pd.DataFrame, kinds: Kinds, report: Report) -> pd.DataFrame:
    """Repeat what leading columns say only once for a block of rows, as merged cells do."""
    sparse = []
    for name, column in frame.items():
        is_key = kinds[name] in ("text", "time") or part_in(column, kinds[name]) is not None
        if not is_key or pd.isna(column.iloc[0]):
            return frame
        if column.isna().mean() < 1 / 3:
            break
        sparse.append(name)
    else:
        return frame
    if not sparse:
        return frame
    report.notes.append(f"Filled the blanks of {listing(sparse)} from above")
    return frame.assign(**{name: frame[name].ffill() for name in sparse})


def find_totals(long: pd.DataFrame, channel: str) -> tuple[str, ...]:
    """Return the ids that are called a total or an average, and are that of the other series."""
    ids = pd.Index(long["unique_id"].unique()).astype(str)
    called = ids[ids.str.contains(names.TOTAL)]
    if not 0 < len(called) < len(ids):
        return ()
    key = long["unique_id"].astype(str)
    totals = []
    for name in called:
        # North/Total sums up the series North/…, and Total/tea those of tea.
        shared = [part for part in name.split("/") if not re.search(names.TOTAL, part)]
        stem = re.sub(names.TOTAL, "", name).strip(" /")
        others = ids.difference(called)
        members = others[[set(shared) <= set(other.split("/")) for other in others]]
        members = members if shared or not stem else others[others.str.contains(stem, regex=False)]
        parts = long[key.isin(members if len(members) else others)].groupby("ds")[channel]
        own = long[key == name].groupby("ds")[channel].first().dropna()
        sums, counts = parts.sum().reindex(own.index), parts.count().reindex(own.index)
        rounding = counts / 2 * (own % 1 == 0).all() * (own.abs().median() > 10 * counts.max())
        if any(
            ((own - expected).abs() <= 0.005 * own.abs() + rounding).mean() >= 0.8
            for expected in (sums, sums / counts)
        ) and counts.max() > (not shared):
            totals.append(name)
    return tuple(totals)
