"""Delimited text, as tables of strings."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from narrows.errors import InputError
from narrows.io.cells import TEXT, kind_of_cell
from narrows.io.formats._bytes import Text
from narrows.io.inference import HEAD_ROWS, find_header, named_table
from narrows.io.options import MAX_COLUMNS, ReadOptions, check_size
from narrows.io.table import Report, Style, Table

# The head of a file ends after this many bytes, where its rows are long,
_HEAD_BYTES = 2**18
# so long as it has more than this many lines.
_FEWEST_LINES = 10
# The separator shows in this many of the head's last lines, which are past any preamble.
_LAST_LINES = 200
# Commas also stand in prose and in numbers, so a rarer mark wins if it is in this share as many.
_NEARLY_AS_COMMON = 0.7
# Arrow parses blocks of this many bytes,
_BLOCK_BYTES = 2**22
# or this many for each column, since a block has to hold a whole row and is slow if it holds few.
_BLOCK_BYTES_PER_COLUMN = 2_000
# Files that are parsed together have this line between them, which no program writes.
_NEXT_FILE = "\x1e\x1c"
_NUMBERS = re.compile(rb"[-+.:/\deE]+")


@dataclass(frozen=True)
class Dialect:
    """How a file of text is laid out.

    Attributes
    ----------
    head
        The bytes above the first row of data.
    first_line
        That row with its numbers blanked out, by which files with no header are seen to be alike.
    """

    separator: str
    padded: bool
    header: tuple[str, ...] | None
    width: int
    head: bytes
    first_line: bytes

    def fits(self, raw: Text) -> bool:
        """Whether another file begins just as this one, so that it needs no second look."""
        return raw[: len(self.head)] == self.head if self.head else _shape(raw) == self.first_line

    def parses_as(self, other: "Dialect") -> bool:
        same = ("separator", "padded", "header", "width")
        return all(getattr(self, name) == getattr(other, name) for name in same)


def _shape(raw: Text) -> bytes:
    return _NUMBERS.sub(b"0", raw[: raw.find(b"\n")])


def find_dialect(raw: Text, options: ReadOptions, report: Report) -> Dialect:
    lines = []
    size = 0
    for line in islice(_lines(raw), HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > _HEAD_BYTES and len(lines) > _FEWEST_LINES:
            break
    separator = _find_separator(lines, options)
    bare = [line.replace("\t", " ").strip() for line in lines] if separator == " " else lines
    reader = csv.reader(bare, delimiter=separator, skipinitialspace=True)
    rows = []
    ends = [0]  # The lines before each row. A quoted cell may span several.
    for row in reader:
        rows.append(row)
        ends.append(reader.line_num)
    header, start = find_header(rows, report)
    if header is None and separator == "," and options.decimal is None:
        _refuse_split_decimals(rows[start:])
    padded = separator == " " or f"{separator} " in re.sub('"[^"]*"', "", lines[ends[start]])
    head = "".join(lines[: ends[start]]).encode()
    return Dialect(separator, padded, header, len(rows[start]), head, _shape(raw))


def _lines(text: Text | pa.Buffer) -> IO[str]:
    return io.TextIOWrapper(pa.BufferReader(text), "utf-8", newline="")


def _find_separator(lines: Sequence[str], options: ReadOptions) -> str:
    """Pick the mark that splits most lines. Blanks count last, and never inside a date."""
    text = "".join(line for line in lines if not line.startswith("# "))
    # Decimal commas can stand between commas only in quotes.
    may_be_comma = options.decimal != "," or '"' in text
    unquoted = re.sub(r'(?<!\w)"(?:[^"]|"")*"', "q", text)
    bare = re.split(r" *[\r\n]+ *", unquoted.strip(" "))[-_LAST_LINES:]
    bare = [line for line in bare if re.search(r"[\d,;|\t]", line)] or bare
    marks = "\t;|," if may_be_comma else "\t;|"
    counts = {mark: sum(mark in line for line in bare) for mark in marks}
    common = [mark for mark in marks if counts[mark] >= _NEARLY_AS_COMMON * max(counts.values())]
    best = next((mark for mark in common if not _is_in_cells(mark, bare)), common[-1])
    if best == "\t" and 2 * sum(map(_has_numbers_between_tabs, bare)) >= len(bare):
        return " "
    if 2 * counts[best] >= len(bare):
        return best
    spaced = [line for line in bare if " " in line and not _is_one_cell(line)]
    if 2 * len(spaced) > len(bare):
        return " "
    return "," if may_be_comma else ";"  # There is one column, which the mark must leave whole.


def _is_in_cells(mark: str, lines: list[str]) -> bool:
    """Whether a mark first shows in a line that commas split as they do the line above."""
    at = next((at for at, line in enumerate(lines) if mark in line), 0)
    return at > 0 and lines[at].count(",") == lines[at - 1].count(",") > 0


def _is_one_cell(line: str) -> bool:
    """Whether a line with blanks in it is a time, and not a time and then a number."""
    before, _, last = line.rpartition(" ")
    return kind_of_cell(line) == "time" and not (
        kind_of_cell(last) == "number" and kind_of_cell(before) == "time"
    )


def _has_numbers_between_tabs(line: str) -> bool:
    """Whether blanks, too, set the numbers of a line apart."""
    crowded = (cell.split() for cell in line.split("\t") if not _is_one_cell(cell.strip()))
    return any(
        words[1:]
        and kind_of_cell(" ".join(words)) != "number"
        and {"number", "time"} >= set(map(kind_of_cell, words))
        for words in crowded
    )


def _refuse_split_decimals(rows: Sequence[Sequence[str]]) -> None:
    """Refuse lines such as ``12,5``, unless the first numbers are clearly times."""
    lines = [",".join(row).strip() for row in rows if row]
    all_numbers = all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines)
    if all_numbers and any("," in line for line in lines):
        firsts = [int(line.partition(",")[0]) for line in lines]
        if firsts != sorted(set(firsts)):
            raise InputError(
                f"{lines[0]!r} could be one number with a decimal comma, or two columns. "
                "Give the decimal mark with decimal=',' or decimal='.'."
            )


def parse_text(files: Sequence[tuple[Text, Dialect]], names: list[str]) -> Table:
    """Parse the rows of data of one file, or in a single pass those of several that are alike."""
    raw, dialect = files[0]
    between = f"\n{_NEXT_FILE}{dialect.separator * (dialect.width - 1)}\n".encode()
    if len(files) == 1:
        cells = _split(raw, len(dialect.head), dialect)
    else:
        cells = _split(between.join(text[len(own.head) :] for text, own in files), 0, dialect)
    if cells.num_columns == 1:
        cells = cells.filter(pc.invert(pc.ascii_is_space(cells[0]).fill_null(False)))
    lengths = [len(cells)]
    if len(files) > 1:
        marks = pc.equal(cells[0], _NEXT_FILE).fill_null(False)
        lengths = (np.diff(np.flatnonzero(marks), prepend=-1, append=len(cells)) - 1).tolist()
        if len(lengths) != len(files):
            raise InputError("a quote is never closed in this file, or in one of the next.")
        cells = cells.filter(pc.invert(marks))
    cells = named_table(cells, dialect.header)
    style = Style(separator=dialect.separator)
    return Table(cells, names, lengths, frozenset(cells.column_names), style=style)


def _split(raw: Text, start: int, dialect: Dialect) -> pa.Table:
    """Split text into strings: with Arrow if its rows are regular, else with pandas."""
    check_size(dialect.width, MAX_COLUMNS, "columns")
    names = [str(at) for at in range(dialect.width)]
    separator = dialect.separator
    text = pa.py_buffer(raw)[start:]
    if not dialect.padded:
        quoted = raw.find(b'"', start) >= 0
        block_size = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * dialect.width)
        try:
            return pyarrow.csv.read_csv(
                text,
                pyarrow.csv.ReadOptions(column_names=names, block_size=block_size),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            pass
    if separator == " ":
        text = pa.py_buffer(bytes(text).replace(b"\t", b" "))
    widths = list(map(len, csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)))
    width = max([1, *widths])
    check_size(width, MAX_COLUMNS, "columns")
    check_size(len(widths) * width)
    frame = pd.read_csv(
        pa.BufferReader(text),
        sep=separator,
        names=list(map(str, range(width))),
        dtype=TEXT,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
    )
    return pa.table({name: pa.array(column, pa.large_string()) for name, column in frame.items()})
