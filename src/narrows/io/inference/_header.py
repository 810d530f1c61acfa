"""Finding the header among the first rows of a sheet of text.

The later rows show what each column holds. The data starts where rows begin to agree with that.
Of the rows above, one or two name the columns, and the others are reported as skipped.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise, zip_longest
from statistics import median

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from narrows.errors import InputError
from narrows.io import names
from narrows.io.cells import PERIOD, TEXT, Kind, kind_of_cell, kind_of_cells
from narrows.io.escape import unescape
from narrows.io.options import EmptyError, listing
from narrows.io.table import OVERFLOW, Report

Row = Sequence[str]
HEAD_ROWS = 1000
_TYPED = ("number", "time")
_UNITS = re.compile(
    r"[(\[].*[)\]]|.*(?:[%°/$€£]|\bper\b|yyyy|hh:mm|\bdeg).*|units?|utc|[km]?(?:[gmsvaw]|wh|pa|hz)",
    re.IGNORECASE,
)
_TIMES = (*names.TIME, *names.PARTS.values())
_KNOWN = (*_TIMES, *names.ID, *names.VALUE, *names.BRIGHTNESS)


def find_header(rows: Sequence[Row], report: Report) -> tuple[tuple[str, ...] | None, int]:
    """Return the header, if there is one, and the position of the first row of data."""
    used = [at for at, row in enumerate(rows) if "".join(row).strip()]
    if not used:
        raise EmptyError("it is empty.")
    body = _body([rows[at] for at in used])
    kinds = [kind_of_cells(cells) for cells in zip_longest(*body, fillvalue="")]
    if body:
        header, taken, start = _above_data(rows, used, kinds, body)
    else:
        header, taken, start = rows[used[0]], used[:1], (*used, len(rows))[1]
    if start >= len(rows):
        raise EmptyError("it has a header but no rows of numbers.")
    skipped = [rows[at] for at in used if at < start and at not in taken]
    if shown := [" ".join(filter(None, row))[:60] for row in skipped]:
        report.notes.append(f"Skipped above the data: {listing(shown, 3)}")
    return None if header is None else tuple(header), start


def _body(rows: list[Row]) -> list[Row]:
    """Late rows that hold numbers or times, and are about as long as any such."""
    spread = rows[len(rows) // 3 :: len(rows) // 60 + 1]
    typed = [row for row in spread if not _is_comment(row) and _count(row[:50], *_TYPED)]
    typed = [row for row in typed if _count(row[:200], "number")] or typed
    longest = max(map(_filled, typed), default=0)
    typed = [row for row in typed if 2 * _filled(row) > longest or len(row) >= longest > 2]
    return typed[len(typed) // 4 :]


def _above_data(
    rows: Sequence[Row], used: list[int], kinds: list[Kind], body: list[Row]
) -> tuple[Row | None, list[int], int]:
    """Return the header, the rows that it is made of, and the first row of data."""
    width, typical = sum(kind != "blank" for kind in kinds), median(map(_filled, body))
    above: dict[int, Row] = {}
    data: list[int] = []
    for at, following in pairwise([*used, used[-1]]):
        named = any(_names_columns(row, kinds) for row in above.values())
        if not named and _is_axis(rows[at], rows[following] if at < following else (), kinds):
            above[at] = rows[at]
        elif not _is_data(rows[at], kinds):
            above[at] = _uncommented(rows[at], width)
        else:
            data.append(at)
            # A short row may be a line such as "Rows,120", and a damaged one about the station.
            whole = _filled(rows[at]) >= typical and _is_data(rows[at], kinds, whole=True)
            if whole and (len(rows[at]) >= width or _is_data(rows[following], kinds)):
                break
    heads = [at for at, row in above.items() if _could_head(row, width)]
    if not heads:
        return None, [], min(data, default=len(rows))
    # A header adjoins the last row that could be one, and has no number below it, unless it says
    # where the time is.
    heads = [at for at in heads if set(range(at, heads[-1])) <= set(used)]
    typed = max((at for at in heads if _count(rows[at], *_TYPED)), default=0)
    heads = [at for at in heads if at >= typed or _names_time(rows[at], kinds)]
    chosen = max(heads, key=lambda at: (*_likeness(above[at], kinds), at if width < 3 else -at))
    header, taken = _with_levels(above, chosen, kinds)
    below = (at for at in used if at > max(taken))
    start = next((at for at in below if at in data or not _is_units(rows[at])), len(rows))
    return header, taken, start


def _names_time(row: Row, kinds: Sequence[Kind]) -> bool:
    over = [cell for cell, kind in zip(row, kinds, strict=False) if kind == "time"] or row[:1]
    return bool(names.matching(over, *_TIMES)) and not _count(row, "time")


def _filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def _count(row: Row, *kinds: str) -> int:
    return sum(kind_of_cell(cell) in kinds for cell in row)


def _over_numbers(row: Row, kinds: Sequence[Kind]) -> list[str]:
    return [
        c.strip() for c, kind in zip(row, kinds, strict=False) if kind == "number" and c.strip()
    ]


def _is_comment(row: Row) -> bool:
    return row[0].startswith("# ") or (row[0] == "#" and kind_of_cells(row[1:]) == "text")


def _is_data(row: Row, kinds: Sequence[Kind], whole: bool = False) -> bool:
    """Whether a row is data. A damaged one counts, so that it is refused by name and not lost."""
    typed = [(cell, kind) for cell, kind in zip(row, kinds, strict=False) if kind in _TYPED]
    good = [cell for cell, kind in typed if kind_of_cell(cell) == kind]
    bad = [cell for cell, kind in typed if kind_of_cell(cell) not in (kind, "blank")]
    if _is_comment(row) or len(good) < len(bad) or names.matching(bad, *_KNOWN):
        return False
    if bad:  # Some names are numbers, but they have no decimals.
        return not whole and (re.search(r"[\d#]", "".join(bad)) is not None or "." in "".join(good))
    return bool(good) or (len(kinds) == 1 and row[0].lower() != "x")


def _is_axis(row: Row, following: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row of numbers is a header: of years or other periods, positions, or sensors."""
    cells, corner = _over_numbers(row, kinds), row[0].strip()
    if _are_periods(cells, least=3 if kinds[0] == "number" else 2):
        return names.id_rank(corner) > 0 or not _are_periods(_over_numbers(following, kinds), 2)
    if not cells or len(set(cells)) < len(cells) or not all(map(str.isdigit, cells)):
        return False
    if kinds[0] == "text" and len(corner) > 1 and names.id_rank(corner):
        return True
    first = int(cells[0])
    if first <= 1 and list(map(int, cells)) == list(range(first, first + len(cells))):
        return not corner or len(cells) >= (3 if corner == "0" else 6)
    wholes = re.findall(r"(\d+)[.,]\d", " ".join(following))
    longer = bool(wholes) and min(map(len, cells)) > max(map(len, wholes)) + 1
    return longer and len(cells) == len(row) > 1


def _are_periods(cells: list[str], least: int) -> bool:
    periods = [float(found[1]) for found in map(PERIOD.fullmatch, cells) if found]
    steps = [later - earlier for earlier, later in pairwise(periods)]
    if len(periods) < max(least, 0.6 * len(cells)) or not (min(steps) > 0 or max(steps) < 0):
        return False
    return median(map(abs, steps)) <= (10 if periods[0] < 10**7 else 10**4)


def _names_columns(row: Row, kinds: Sequence[Kind]) -> bool:
    cells = _over_numbers(row, kinds)
    full = len(cells) >= kinds.count("number") > 0
    return full and (len(set(cells)) == len(cells) or bool(names.matching(row, *names.TIME)))


def _uncommented(row: Row, width: int) -> Row:
    """Return a comment's words if they name the columns, and none if it is only a remark."""
    if not row[0].startswith("#") or (row[0] == "#" and _filled(row) == width):
        return row
    words = list(row[1:]) if row[0] == "#" else [row[0].lstrip("# "), *row[1:]]
    known = names.matching(words, *_KNOWN) or (row[0] != "#" and width > 2)
    if known and _filled(words) == width:
        return words
    return row if row[0] == "#" and " " in "".join(row) else []  # The # heads the rows' numbers.


def _could_head(row: Row, width: int) -> bool:
    """Whether a row is nearly full. An index may have no name, and a slip may have none."""
    if row and re.fullmatch(names.TOTAL, row[0].strip()) and _count(row, "number"):
        return False
    if width <= 2:
        return bool(row) and _filled(row) >= max(1, width - (not row[0].strip()))
    return _filled(row) >= 0.6 * width and len(row) <= 3 * width and not row[0].endswith(":")


def _likeness(row: Row, kinds: Sequence[Kind]) -> tuple[float, ...]:
    """How much a row looks like names, and not like units or a line about the export."""
    cells = [cell.strip() for cell in row if cell.strip()]
    words = [cell for cell in cells if not _UNITS.fullmatch(cell)]
    worded = _count(cells, "text") == len(cells) or len(kinds) > 2
    known = bool(names.matching(words, *_KNOWN)) + bool(names.matching(words, *_TIMES))
    return worded, 2 * len(words) > len(cells) or len(kinds) < 3, known, len(set(cells)), len(words)


def _with_levels(above: dict[int, Row], at: int, kinds: Sequence[Kind]) -> tuple[Row, list[int]]:
    """Join a header to the rows beside it while its names repeat or lack, as ``Close/AAA``."""
    taken, header, last = [at], list(above[at]), max(above)
    # Below several levels, pandas gives the name of the index a row of its own.
    indexed = last > at and _filled(above[last]) == 1 and _names_time(above[last], kinds)
    values = [
        k for k, kind in enumerate(kinds[: len(header)]) if kind == "number" and (k or header[0])
    ]
    for other in (at - 1, at + 1, at - 2, at + 2):
        given = {header[k].strip() for k in values} - {""}
        adjoins = other + 1 in taken or other - 1 in taken
        if (
            (indexed or len(given) < len(values))
            and adjoins
            and _over_numbers(above.get(other, ()), kinds)
        ):
            joined = _joined([above[k] for k in sorted([*taken, other])], kinds)
            if indexed or len(set(joined)) > len(set(header)):
                taken, header = [*taken, other], joined
    if indexed:
        header = [new.strip() or old for new, old in zip_longest(above[last], header, fillvalue="")]
    return header, [*taken, last] if indexed else taken


def _joined(levels: list[Row], kinds: Sequence[Kind]) -> list[str]:
    """An upper name is written once, or merged, over all its columns."""
    padded = (
        [cell.strip() for cell in row] + [""] * (len(levels[-1]) - len(row)) for row in levels
    )
    spread = [list(accumulate(row, _own_or_left)) for row in padded][:-1]
    columns = zip_longest(*spread, levels[-1], fillvalue="")
    joined = ["/".join(filter(None, map(str.strip, column))) for column in columns]
    own = [cell.strip() for cell in levels[-1]]
    keys = (kind != "number" for kind in kinds)
    return [o if key and o else j for j, o, key in zip_longest(joined, own, keys, fillvalue="")]


def _own_or_left(left: str, cell: str) -> str:
    return cell or left


def _is_units(row: Row) -> bool:
    """Whether a row below the header is more header, and not a series that has only a name."""
    named_only = len(row) > 1 and _count(row[:1], "text") and not _count(row[1:], "text")
    return names.is_called(row[0], "units?|einheit") or not (_count(row, *_TYPED) or named_only)


def named_table(cells: pa.Table, header: Row | None) -> pa.Table:
    """Name the columns, and drop those that have neither a name nor a cell."""
    given = list(unescape(pd.Series(header or [], dtype=TEXT)))
    if header and cells.num_columns == len(given) + 1 and _counts_rows(cells[0]):
        given.insert(0, "")  # R writes no name above the names of rows.
    columns = [*cells.columns, *[pa.nulls(len(cells), pa.large_string())] * len(given)]
    columns = columns[: max(cells.num_columns, len(given))]
    named = [name for name, _ in zip_longest(given, columns, fillvalue="")]
    used = [at for at, column in enumerate(columns) if named[at] or column.null_count < len(cells)]
    if header is None and used:  # An empty column is a step at which every series is missing.
        used = list(range(used[0], used[-1] + 1))
    elif beyond := [at for at in used if at >= len(given)]:
        used, named[beyond[0]] = used[: len(used) - len(beyond) + 1], OVERFLOW
        columns[beyond[0]] = pc.coalesce(*(columns[at] for at in beyond))
    labels = [named[at] or f"column {at + 1}" for at in used]
    for name, count in Counter(labels).most_common(1):
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}. Give each a name of its own.")
    return pa.table([columns[at] for at in used], labels)


def _counts_rows(column: pa.ChunkedArray) -> bool:
    return column[:3].to_pylist() == ["1", "2", "3"]
