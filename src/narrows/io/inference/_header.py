"""Finding the header and the first row of data among the first rows of a sheet of text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import narrows.io.names as _names
from narrows.errors import InputError
from narrows.io.cells import Kind, kind_of_cell, kind_of_cells
from narrows.io.options import EmptyError

Row = Sequence[str]
_TYPED = ("number", "date")


def find_header(rows: Sequence[Row]) -> tuple[Row | None, int]:
    """Return the header, if there is one, and the position of the first row of data.

    The later rows show what each column holds. The data starts where rows begin to agree with
    that, and the header is the wordiest full row above: titles, comments and units are skipped.
    """
    used = [at for at, row in enumerate(rows) if "".join(row).strip()]
    if not used:
        raise EmptyError("it is empty.")
    body = [rows[at] for at in used[len(used) // 2 :][-30:]]
    kinds = [kind_of_cells(cells) for cells in zip_longest(*body, fillvalue="")]
    if not any(kind in _TYPED for kind in kinds):
        return rows[used[0]], used[0] + 1
    width = sum(kind != "blank" for kind in kinds)
    full = (at for at in used if _filled(rows[at]) >= width and _is_data(rows[at], kinds))
    first = next(full, used[-1] + 1)
    data = {at for at in used if at < first and _fits(rows[at], kinds)}
    above = {at: _uncommented(rows[at], width) for at in used if at < first and at not in data}
    heads = [at for at, row in above.items() if _could_head(row, width)]
    if not heads and first == used[0] and _are_serial_numbers(rows[first], body):
        return rows[first], first + 1
    if not heads:
        return None, min(data, default=first)
    header = max(heads, key=lambda at: (_count(above[at], "text"), at))
    below = (at for at in used if at > header)
    start = next((at for at in below if at in data or not _is_units(rows[at])), first)
    return above[header], min(start, first)


def name_columns(header: Row | None, width: int) -> list[str]:
    """Return a distinct name for each column, making one up where the header has none."""
    cells = [*(header or ()), *[""] * width][:width]
    names = [cell if cell.strip() else f"column {at + 1}" for at, cell in enumerate(cells)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} columns are named {name!r}. Give each a name of its own.")
    return names


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _count(row: Row, *kinds: str) -> int:
    return sum(kind_of_cell(cell) in kinds for cell in row)


def _are_serial_numbers(row: Row, body: Sequence[Row]) -> bool:
    """Whether a first row names sensors: whole numbers, longer than any of the decimals below."""
    wholes = re.findall(r"(\d+)[.,]\d", " ".join(" ".join(cells) for cells in body))
    if len(set(row)) < max(2, len(row)) or not wholes or not all(map(str.isdigit, row)):
        return False
    return min(map(len, row)) > max(map(len, wholes)) + 1


def _is_units(row: Row) -> bool:
    """Whether a row below the header is more header, and not a series that has only a name."""
    return not _count(row, *_TYPED) and not (row[0].strip() and _filled(row) == 1 < len(row))


def _fits(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row is data. A damaged one counts, so that it is refused by name and not lost."""
    return _is_data(row, kinds) or (not row[0].startswith("# ") and _is_damaged(row, kinds))


def _is_data(row: Row, kinds: Sequence[Kind]) -> bool:
    pairs = [(kind_of_cell(cell), kind) for cell, kind in zip(row, kinds, strict=False)]
    typed = [(seen, kind) for seen, kind in pairs if kind in _TYPED]
    if row[0].startswith("# ") or not typed:
        return False
    if any(seen not in (kind, "blank") for seen, kind in typed):
        return False
    if all(seen == "blank" for seen, _ in typed):
        return len(kinds) == 1
    # Headers can be numbers too: years, or the positions that pandas writes.
    first, *rest = (cell.strip() for cell in row)
    if _names.matching([first], *_names.ID, *_names.TIME) and kinds[0] == "text":
        return len(first) == 1
    rest = list(filter(None, rest))
    counted = _names.are_numbered(rest) or (not first and rest in (["0"], ["0", "1"]))
    return not (counted and (first in ("", "0") or (kinds[0] == "text" and len(rest[0]) == 4)))


def _uncommented(row: Row, width: int) -> Row:
    """Return a comment's words if they name the columns, and none if it is only a remark."""
    if not row[0].startswith("#") or (row[0] == "#" and len(row) == width):
        return row
    words = list(row[1:]) if row[0] == "#" else [row[0].lstrip("# "), *row[1:]]
    named = _names.matching(words, *_names.TIME, *_names.VALUE, *_names.BRIGHTNESS)
    return words if named and _filled(words) == width else []


def _could_head(row: Row, width: int) -> bool:
    """Whether a row is full, but for the corner above an index."""
    return bool(row) and _filled(row) >= max(1, width - (not row[0].strip()))


def _is_damaged(row: Row, kinds: Sequence[Kind]) -> bool:
    """Whether a row is data with a bad cell, and not names of which some are numbers."""
    typed = [(cell, kind) for cell, kind in zip(row, kinds, strict=False) if kind in _TYPED]
    good = [cell for cell, kind in typed if kind_of_cell(cell) == kind]
    bad = [cell for cell, kind in typed if kind_of_cell(cell) not in (kind, "blank")]
    if not bad or len(good) < len(bad) or _names.matching(bad, *_names.TIME):
        return False
    return re.search(r"[\d#]", "".join(bad)) is not None or "." in "".join(good)
