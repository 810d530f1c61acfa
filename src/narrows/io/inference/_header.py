"""Finding the header among the first rows of a sheet of text.

The later rows show what each column holds. The data starts where rows begin to agree with that.
Of the rows above, one or two name the columns, and the others are reported as skipped.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise, zip_longest
from statistics import median, median_high

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import TEXT, Kind, kind_of_cells
from narrows.io.escape import unescape
from narrows.io.inference._row_kinds import (
    TYPED,
    Likeness,
    Row,
    could_be_header,
    count_filled,
    count_of,
    is_comment,
    is_data,
    is_numeric_header,
    is_units,
    names_columns,
    names_time,
    over_numbers,
    uncommented,
)
from narrows.io.options import SEVERAL_TABLES, SHOWN_CHARACTERS, EmptyError, listing
from narrows.io.table import OVERFLOW, Report

#: The header is looked for in this many first rows.
HEAD_ROWS = 1000
# One in so many rows is looked at that the head would give this many.
_SAMPLED_ROWS = 60
# A row may have thousands of cells. It is searched for a number or a time in this many,
_TYPED_CELLS = 50
# and for a number in this many.
_NUMBER_CELLS = 200
# So many rows of times and numbers above the header are a table, and no preamble.
_FEWEST_TABLE_ROWS = 3
# In a table of text alone, the header is among this many first full rows.
_PREAMBLE_ROWS = 10


def find_header(rows: Sequence[Row], report: Report) -> tuple[tuple[str, ...] | None, int]:
    """Return the header, if there is one, and the position of the first row of data."""
    used = [at for at, row in enumerate(rows) if "".join(row).strip()]
    if not used:
        raise EmptyError("it is empty.")
    header: Row | None
    if body := _body([rows[at] for at in used]):
        header, taken, start = _above_data(rows, used, body)
    else:  # A table of text alone, such as one of labels, has only its names to go by.
        taken = [_header_of_text(rows, used)]
        header = rows[taken[0]]
        start = next((at for at in used if at > taken[0]), len(rows))
    if start >= len(rows):
        raise EmptyError("it has a header but no rows of numbers.")
    skipped = [rows[at] for at in used if at < start and at not in taken]
    dated = [row for row in skipped if count_of(row[:2], "time") and count_of(row, "number")]
    if header and len(dated) >= _FEWEST_TABLE_ROWS:
        raise InputError(f"{listing(header, 3)} starts another table. {SEVERAL_TABLES}")
    if shown := [" ".join(filter(None, row))[:SHOWN_CHARACTERS] for row in skipped]:
        report.notes.append(f"Skipped above the data: {listing(shown, 3)}")
    return None if header is None else tuple(header), start


def _header_of_text(rows: Sequence[Row], used: list[int]) -> int:
    """The first row that names a column of labels, or else the first that is as full as most."""
    usual = median_high(count_filled(rows[at]) for at in used)
    full = [at for at in used if count_filled(rows[at]) >= usual]
    named = (at for at in full[:_PREAMBLE_ROWS] if names.matching(rows[at], names.LABEL))
    return next(named, full[0])


def _body(rows: list[Row]) -> list[Row]:
    """Late rows that hold numbers or times, and are about as long as any such.

    The first third of all, and the first quarter of those left, may still be a preamble.
    """
    late = rows[len(rows) // 3 :: len(rows) // _SAMPLED_ROWS + 1]
    typed = [row for row in late if not is_comment(row) and count_of(row[:_TYPED_CELLS], *TYPED)]
    typed = [row for row in typed if count_of(row[:_NUMBER_CELLS], "number")] or typed
    longest = max(map(count_filled, typed), default=0)
    # A row of data may be mostly blank, but then it still has its separators.
    typed = [row for row in typed if 2 * count_filled(row) > longest or len(row) >= longest > 2]
    worded = [row for row in late if count_of(row[:_TYPED_CELLS], "text") >= max(longest, 2)]
    # Among rows of words, a few with a lone number only have an id such as 007.
    if len(worded) > len(typed) and all(count_of(row, *TYPED) == 1 for row in typed):
        return []
    return typed[len(typed) // 4 :]


def _above_data(
    rows: Sequence[Row], used: list[int], body: list[Row]
) -> tuple[Row | None, list[int], int]:
    """Return the header, the rows that it is made of, and the first row of data."""
    kinds = [kind_of_cells(cells) for cells in zip_longest(*body, fillvalue="")]
    width = sum(kind != "blank" for kind in kinds)
    above, data = _sort_rows(rows, used, kinds, width, median(map(count_filled, body)))
    heads = [at for at, row in above.items() if could_be_header(row, width)]
    if not heads:
        return None, [], min(data, default=len(rows))
    # A header adjoins the last row that could be one, and has no number below it, unless it says
    # where the time is.
    heads = [at for at in heads if set(range(at, heads[-1])) <= set(used)]
    last_typed = max((at for at in heads if count_of(rows[at], *TYPED)), default=0)
    heads = [at for at in heads if at >= last_typed or names_time(rows[at], kinds)]
    # Among equals the first wins, since units follow names. In a narrow table a title comes first.
    if width <= 2:
        heads.reverse()
    chosen = max(heads, key=lambda at: Likeness.of(above[at], kinds))
    header, taken = _with_levels(above, chosen, kinds)
    below = (at for at in used if at > max(taken))
    start = next((at for at in below if at in data or not is_units(rows[at])), len(rows))
    return header, taken, start


def _sort_rows(
    rows: Sequence[Row], used: list[int], kinds: list[Kind], width: int, typical_filled: float
) -> tuple[dict[int, Row], list[int]]:
    """The rows that are no data, and those that may be, down to the first that surely is."""
    above: dict[int, Row] = {}
    data: list[int] = []
    for at, following in pairwise([*used, used[-1]]):
        row = rows[at]
        named = any(names_columns(earlier, kinds) for earlier in above.values())
        if not named and is_numeric_header(row, rows[following] if at < following else (), kinds):
            above[at] = row
        elif not is_data(row, kinds):
            above[at] = uncommented(row, width)
        else:
            data.append(at)
            # A short row may be a line such as "Rows,120", and a damaged one about the station.
            whole = count_filled(row) >= typical_filled and is_data(row, kinds, whole=True)
            if whole and (len(row) >= width or is_data(rows[following], kinds)):
                break
    return above, data


def _with_levels(above: dict[int, Row], at: int, kinds: Sequence[Kind]) -> tuple[Row, list[int]]:
    """Join a header to the rows beside it while its names repeat or lack, as ``Close/AAA``."""
    header = list(above[at])
    taken = [at]
    last = max(above)
    # Below several levels, pandas gives the name of the index a row of its own.
    indexed = last > at and count_filled(above[last]) == 1 and names_time(above[last], kinds)
    numbers = [column for column, kind in enumerate(kinds[: len(header)]) if kind == "number"]
    values = [column for column in numbers if column > 0 or header[0]]  # An index has no name.
    for other in (at - 1, at + 1, at - 2, at + 2):
        distinct = {header[column].strip() for column in values} - {""}
        needs_level = indexed or len(distinct) < len(values)
        adjoins = other + 1 in taken or other - 1 in taken
        if needs_level and adjoins and over_numbers(above.get(other, ()), kinds):
            joined = _joined([above[row] for row in sorted([*taken, other])], kinds)
            if indexed or len(set(joined)) > len(set(header)):
                header = joined
                taken.append(other)
    if indexed:
        header = [new.strip() or old for new, old in zip_longest(above[last], header, fillvalue="")]
        taken.append(last)
    return header, taken


def _joined(levels: list[Row], kinds: Sequence[Kind]) -> list[str]:
    """The names of all levels as one. A column that holds no numbers keeps its lowest name."""
    *upper, lowest = ([cell.strip() for cell in row] for row in levels)
    # An upper name is written once, or merged, over all its columns.
    padded = (row + [""] * (len(lowest) - len(row)) for row in upper)
    spread = [list(accumulate(row, _own_or_left)) for row in padded]
    full = ["/".join(filter(None, parts)) for parts in zip_longest(*spread, lowest, fillvalue="")]
    are_keys = (kind != "number" for kind in kinds)
    columns = zip_longest(full, lowest, are_keys, fillvalue="")
    return [own if is_key and own else name for name, own, is_key in columns]


def _own_or_left(left: str, cell: str) -> str:
    return cell or left


def named_table(cells: pa.Table, header: Row | None) -> pa.Table:
    """Name the columns, and drop those that have neither a name nor a cell."""
    given = list(unescape(pd.Series(header or [], dtype=TEXT)))
    if header and cells.num_columns == len(given) + 1 and _counts_rows(cells[0]):
        given.insert(0, "")  # R writes no name above the names of rows.
    blank = pa.nulls(len(cells), pa.large_string())
    columns = [*cells.columns, *[blank] * (len(given) - cells.num_columns)]
    named = given + [""] * (len(columns) - len(given))
    used = [at for at, column in enumerate(columns) if named[at] or column.null_count < len(cells)]
    if header is None and used:  # An empty column is a step at which every series is missing.
        used = list(range(used[0], used[-1] + 1))
    elif beyond := [at for at in used if at >= len(given)]:
        used = [at for at in used if at <= beyond[0]]
        named[beyond[0]] = OVERFLOW
        columns[beyond[0]] = pc.coalesce(*(columns[at] for at in beyond))
    labels = [named[at] or f"column {at + 1}" for at in used]
    for name, count in Counter(labels).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each a name of its own.")
    return pa.table([columns[at] for at in used], labels)


def _counts_rows(column: pa.ChunkedArray) -> bool:
    return column[:3].to_pylist() == ["1", "2", "3"]
