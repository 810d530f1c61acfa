"""Rows that are no data: empty rows, footers, subtotals and repeated headers."""

import re

import numpy as np
import pandas as pd

from narrows.io import names
from narrows.io.cells import TEXT, CellError, Kinds, has_blanks, kind_of_cell, of_kind, refuse
from narrows.io.inference._columns import Columns
from narrows.io.inference.time import longer_periods, part_in
from narrows.io.options import SEVERAL_TABLES, SHOWN_CHARACTERS, EmptyError, listing
from narrows.io.table import OVERFLOW

# With no times to go by, a footer is looked for in this many rows at the end of each file.
_FOOTER_ROWS = 50
# Bare numbers up to this many rows below the last time are a total, perhaps under an empty row.
_TOTAL_WITHIN = 2
# Blocks of merged cells have at least two rows each, so over this share of the column is blank.
_MERGED_BLANKS = 1 / 3
# A report with subtotals for years or quarters has at most this many distinct times.
_MOST_PERIODS = 5_000
_PARTS = ("half", "quarter", "month")
# In place of such a part, the US Bureau of Labor Statistics writes the number after the last.
_WHOLE_YEAR = "(?i)(?:M13|Q0?5|S03|annual(?: average)?|year|total)"
# A footnote's mark, a rule of dashes, "a) ...", "Source", "Key: ...", or five words.
_PROSE = re.compile(
    r"(?i)^(?:[*#©†(\[]|[\W_]+$|\w[).] |source|notes?\b|end\b)|\w: |\w:$|(?:\S+ ){4}"
)


def drop_remarks(columns: Columns, first_row: int) -> None:
    """Drop the rows, from `first_row` on, that have no time and are not values that lost theirs."""
    frame = columns.frame
    kinds = columns.kinds
    numbers = of_kind(kinds, "number")
    times = of_kind(kinds, "time") or names.matching(numbers, *names.TIME_OR_PART)
    if has_blanks(frame.iloc[:, 0]):
        filled = frame.drop(columns=list(columns.table.folders)).notna().any(axis=1)
        if not (times or columns.options.time_col or of_kind(kinds, "text")):
            # With no time or id, empty rows between others are missing steps.
            filled = filled[::-1].cummax()[::-1]
        frame = frame[filled]
    anchor = (times or numbers or [""])[0]
    if anchor in columns.table.untyped:
        rows = frame.loc[first_row:] if first_row else frame
        if remarks := _find_remarks(rows, columns, anchor, is_time=bool(times)):
            frame = frame.drop(list(remarks))
            shown = listing(list(remarks.values()), 3)
            columns.report.warnings.append(f"Skipped rows that are no data: {shown}")
    frame = _without_whole_years(frame, columns)
    if OVERFLOW in frame and (extra := frame[OVERFLOW].notna()).any():
        remedy = "Name every column, and quote cells that hold the separator."
        refuse(frame[OVERFLOW], extra, f"is more than the header has names for. {remedy}")
    if frame.empty:
        raise EmptyError("it has no rows of data.")
    columns.frame = frame.drop(columns=OVERFLOW) if OVERFLOW in frame else frame


def _without_whole_years(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Drop the rows whose month or quarter stands for all of the year in another column."""
    words = of_kind(columns.kinds, "text")
    parts = names.matching(words, "|".join([names.PERIOD, *map(names.PARTS.__getitem__, _PARTS)]))
    if not (parts and names.matching(columns.kinds, names.PARTS["year"])):
        return frame
    cells = frame[parts[0]].astype(TEXT).str.strip()
    are_years = cells.str.fullmatch(_WHOLE_YEAR)
    if are_years.all() or not are_years.any() or cells.isin(["M14", "Q6", "Q06"]).any():
        return frame
    shown = listing(list(cells[are_years].unique()))
    columns.report.warnings.append(f"Skipped the rows of whole years: {shown}")
    return frame[~are_years]


def _find_remarks(
    rows: pd.DataFrame, columns: Columns, anchor: str, is_time: bool
) -> dict[int, str]:
    """The text of each remark, by row. A row is sound if its `anchor` is of that column's kind."""
    table = columns.table
    codes, distinct = rows[anchor].factorize()
    may_have_subtotals = columns.kinds[anchor] == "time" and 0 < len(distinct) <= _MOST_PERIODS
    subtotals = set(distinct[longer_periods(distinct)]) if may_have_subtotals else set()
    fitting = [
        kind_of_cell(cell) == columns.kinds[anchor] and cell not in subtotals for cell in distinct
    ]
    repeats_header = (rows.iloc[:, 0] == rows.columns[0]).to_numpy()
    sound = np.array([*fitting, False])[codes] & ~repeats_header  # A blank's code is -1.
    files = table.files_of(rows.index)
    last_sound = pd.Series(rows.index.where(sound)).groupby(files).transform("max")
    below = (rows.index - last_sound).to_numpy()
    near_end = np.cumsum(table.lengths)[files] - rows.index <= _FOOTER_ROWS
    suspects = ~sound if is_time else ~sound & (near_end | repeats_header)
    remarks = {}
    for at in np.flatnonzero(suspects):
        cells = {name: str(cell) for name, cell in rows.iloc[at].dropna().items()}
        if below[at] < 0 and _starts_table(rows, int(at), anchor, columns):
            problem = f"starts another table. {SEVERAL_TABLES}"
            raise CellError(
                anchor, int(rows.index[at]), f"{listing(list(cells.values()), 3)} {problem}"
            )
        time = anchor if is_time else None
        is_subtotal = cells.get(anchor) in subtotals
        if cells and (is_subtotal or _is_remark(cells, columns.kinds, time, below[at])):
            remarks[rows.index[at]] = " ".join(cells.values())[:SHOWN_CHARACTERS]
    return remarks


def _starts_table(rows: pd.DataFrame, at: int, anchor: str, columns: Columns) -> bool:
    """Whether a row heads other data, and is not this table's header at the top of a new page."""
    row = rows.iloc[at].dropna().astype(str)
    is_header = row.iloc[:1].isin(rows.columns).any() or names.is_called(
        row.get(anchor, ""), *names.TIME
    )
    if len(row) < 2 or not is_header or set(map(kind_of_cell, row)) != {"text"}:
        return False
    if not _repeats_header(row.to_dict()):
        return True
    # Under the same names, another table starts again at the first id and time, with other values.
    file = columns.table.files_of([rows.index[at]])[0]
    first = rows.loc[sum(columns.table.lengths[:file]) :].iloc[0]
    following = rows.iloc[at + 1]
    keys = [
        name
        for name, kind in columns.kinds.items()
        if kind != "number" or name == anchor or names.id_rank(name) or names.part_called(name)
    ]
    starts_again = first[keys].equals(following[keys]) and not first.equals(following)
    return starts_again and not columns.options.agg


def _repeats_header(cells: dict[str, str]) -> bool:
    return len(cells) > 1 and all(name.endswith(cell.strip()) for name, cell in cells.items())


def _is_remark(cells: dict[str, str], kinds: Kinds, time: str | None, below: float) -> bool:
    """Judge the filled cells of a row that lies `below` rows under its file's last sound one."""
    if _repeats_header(cells):
        return not names.is_unnamed(next(iter(cells)))
    values = [
        kind_of_cell(cell)
        for name, cell in cells.items()
        if kinds.get(name) == "number" and name != time
    ]
    first = next(iter(cells.values()))
    text = " ".join(cells.values())
    if time is None:
        prose = "number" not in values and _PROSE.search(text)
        return below > 0 and bool(prose or re.fullmatch(names.TOTAL, first))
    if re.search(names.TOTAL, text) or not {"number", "text"} & set(values):
        return True
    # Below the last time come footers, other tables, and totals that have no name.
    wordy = kind_of_cell(cells.get(time, "")) == "text" and not re.search(r"\d", cells[time])
    nameless = len(values) == len(cells) and below <= _TOTAL_WITHIN
    return below > 0 and ("number" not in values or wordy or nameless or bool(_PROSE.search(first)))


def fill_down(columns: Columns) -> None:
    """Repeat what leading columns say only once for a block of rows, as merged cells do."""
    frame = columns.frame
    merged: list[str] = []
    for name, kind in columns.kinds.items():
        column = frame[name]
        if name not in columns.table.untyped or pd.isna(column.iloc[0]):
            return
        if not merged and not has_blanks(column):
            return
        if kind == "number" and not (names.is_called(name, *names.TIME) or part_in(column, kind)):
            return  # The blanks of a measurement are missing values.
        if column.isna().mean() < _MERGED_BLANKS:
            break
        merged.append(name)
    else:
        return
    # Each block starts the first full column again, and has a name of its own.
    if merged and not column.is_unique and frame[merged[0]].dropna().is_unique:
        columns.report.notes.append(f"Filled the blanks of {listing(merged)} from above")
        columns.frame = frame.assign(**{name: frame[name].ffill() for name in merged})
