"""Delimited text and workbooks, read into a frame of strings."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import lzma
import mmap
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, time
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from narrows.errors import InputError
from narrows.io.cells import TEXT, as_frame, find_decimal, kind_of_cell
from narrows.io.escape import unescape
from narrows.io.inference import Row, find_header, name_columns
from narrows.io.options import (
    MAX_BYTES,
    MAX_CELLS,
    MAX_COLUMNS,
    EmptyError,
    Options,
    check_size,
    listing,
)

Text = bytes | mmap.mmap
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "cp932", "cp949", "gb18030")
_HEAD_ROWS = 1000
_HEAD_BYTES = 2**18


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/", n)]
        if len(names) != 1:
            raise InputError(f"it holds {len(names)} files. Unpack it and read the folder.")
        return archive.open(names[0])


COMPRESSED: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
    ".zip": _open_zip,
}


def load_text(path: Path, encoding: str | None) -> Text:
    """Return a file's text as UTF-8."""
    check_size(size := path.stat().st_size, MAX_BYTES, "bytes")
    raw: Text
    if opener := COMPRESSED.get(path.suffix.lower()):
        with opener(path) as file, io.BytesIO() as unpacked:
            while block := file.read(2**24):
                check_size(unpacked.tell() + unpacked.write(block), MAX_BYTES, "bytes")
            raw = unpacked.getvalue()
    else:
        with path.open("rb") as file:
            raw = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size else file.read()
    if not encoding and np.frombuffer(raw, np.uint8).max(initial=0) < 128 and all(raw[:1000]):
        return raw
    import chardet

    raw = bytes(raw)
    guess = partial(chardet.detect, max_bytes=len(raw), include_encodings=_ENCODINGS)
    found = encoding or guess(raw)["encoding"]
    if found is None:
        raise InputError("it is not text, and its extension names no other format that is read.")
    try:
        return raw.decode(found).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{error}. Name the file's encoding with encoding=.") from None


def read_text(path: Path, options: Options) -> tuple[pd.DataFrame, Options]:
    """Read delimited text, and settle its decimal mark."""
    raw = load_text(path, options.encoding)
    lines = _first_lines(raw)
    delimiter = _find_delimiter(lines, options)
    if delimiter == " ":
        raw = bytes(raw).replace(b"\t", b" ")
        lines = _first_lines(raw)
    reader = _split(lines, delimiter)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    header, start = find_header(rows)
    if start >= len(rows):
        raise EmptyError("it has a header but no rows of numbers.")
    if header is None and delimiter == "," and options.decimal is None:
        _refuse_split_decimals(rows[start:])
    offset = sum(len(line.encode()) for line in lines[: ends[start - 1] if start else 0])
    padded = delimiter == " " or f"{delimiter} " in lines[ends[start] - 1]
    frame = _parse(raw, offset, delimiter, len(rows[start]), padded)
    if frame.shape[1] == 1:
        frame = frame[~frame.iloc[:, 0].str.isspace()]
    decimal = options.decimal or find_decimal(chain(*rows[start:]), delimiter)
    return _named(frame, header), replace(options, decimal=decimal, typed_as_text=True)


def _lines(text: pa.Buffer) -> IO[str]:
    return io.TextIOWrapper(pa.BufferReader(text), "utf-8", newline="")


def _first_lines(raw: Text) -> list[str]:
    lines, size = [], 0
    for line in islice(_lines(pa.py_buffer(raw)), _HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > _HEAD_BYTES and len(lines) > 10:
            break
    return lines or [""]


def _split(lines: Sequence[str], delimiter: str) -> Any:
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _find_delimiter(lines: Sequence[str], options: Options) -> str:
    """Pick the mark that splits most lines. Blanks count last, and never inside a date."""
    lines = [line for line in lines if line.strip() and not line.startswith("# ")][:200]
    commas = options.decimal != "," or any('"' in line for line in lines)
    bare = [re.sub(r'"[^"]*"', "q", line).strip(" \r\n") for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in "\t;|" + "," * commas}
    best = max(counts, key=counts.__getitem__)
    if best == "\t" and 2 * sum(map(_has_numbers_between_tabs, bare)) >= len(bare):
        return " "
    if 2 * counts[best] >= len(bare):
        return best
    words = [line for line in bare if " " in line and kind_of_cell(line) != "date"]
    return " " if 2 * len(words) > len(bare) else "," if commas else ";"


def _has_numbers_between_tabs(line: str) -> bool:
    """Whether blanks, too, set the numbers of a line apart."""
    crowded = (cell.split() for cell in line.split("\t") if kind_of_cell(cell) == "text")
    return any(words[1:] and "text" not in map(kind_of_cell, words) for words in crowded)


def _refuse_split_decimals(rows: Sequence[Row]) -> None:
    """Refuse lines such as ``12,5``, unless the first numbers are clearly times."""
    lines = [",".join(row).strip() for row in rows if row]
    if any("," in line for line in lines) and all(re.fullmatch(r"-?\d+(,\d+)?", n) for n in lines):
        firsts = [int(line.partition(",")[0]) for line in lines]
        if firsts != sorted(set(firsts)):
            raise InputError(
                f"{lines[0]!r} could be one number with a decimal comma, or two columns. "
                "Give the decimal mark with decimal=',' or decimal='.'."
            )


def _parse(raw: Text, offset: int, delimiter: str, width: int, padded: bool) -> pd.DataFrame:
    """Split text into strings: with Arrow if its rows are regular, else with pandas."""
    check_size(width, MAX_COLUMNS, "columns")
    text, quoted = pa.py_buffer(raw)[offset:], raw.find(b'"', offset) >= 0
    names = [str(at) for at in range(width)]
    if not padded:
        try:
            table = pyarrow.csv.read_csv(
                text,
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**22, 2000 * width)),
                pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=quoted),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
            return as_frame(table)
        except pa.ArrowInvalid:
            pass
    widths = list(map(len, csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)))
    check_size(max(widths), MAX_COLUMNS, "columns")
    check_size(len(widths) * max(widths))
    return pd.read_csv(
        pa.BufferReader(text),
        sep=delimiter,
        names=range(max(widths)),
        dtype=TEXT,
        keep_default_na=False,
        na_values=[""],
        skipinitialspace=True,
    )


def _named(frame: pd.DataFrame, header: Row | None) -> pd.DataFrame:
    """Name the columns, and drop those that have neither a name nor a cell."""
    wider = frame.shape[1] > len(header or ())
    if header and wider and (extra := frame.iloc[:, len(header) :].notna().any(axis=1)).any():
        raise InputError(
            f"data row {extra.argmax() + 1} has more cells than the header's {len(header)} "
            f"({listing(header)}). Name every column, and quote cells that hold the separator."
        )
    if frame.shape[1] < len(header or ()):
        frame = frame.reindex(columns=[*frame.columns, *range(frame.shape[1], len(header or ()))])
    cells = list(unescape(pd.Series(header or [], dtype=TEXT)))
    frame.columns = name_columns(cells, frame.shape[1])
    used = [at for at, name in enumerate(frame) if name in cells or frame[name].count()]
    if len(used) == frame.shape[1]:
        return frame
    # With no header, an empty column between others is a step at which every series is missing.
    return frame.iloc[:, used if header or not used else slice(used[0], used[-1] + 1)]


def read_workbook(path: Path, options: Options) -> tuple[pd.DataFrame, Options]:
    """Read the one sheet of a workbook that holds numbers, or the sheet that the caller names."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_workbook(path)
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            if options.sheet not in (None, *names):
                raise InputError(f"it has no sheet {options.sheet!r}, only {listing(names)}.")
            sheets = {
                n: book.get_sheet_by_name(n, load_merged_cells=False).to_python()
                for n in names
                if options.sheet in (None, n)
            }
    except CalamineError as error:
        raise InputError(f"it cannot be read as a workbook ({error}).") from None
    filled = [n for n, rows in sheets.items() if sum(float in map(type, row) for row in rows) > 2]
    if len(filled) > 1:
        raise InputError(f"the sheets {listing(filled)} all hold numbers. Pick one with sheet=.")
    cells = sheets[filled[0]] if filled else max(sheets.values(), key=len)
    typed = (cell for row in cells[:_HEAD_ROWS] for cell in row if isinstance(cell, str))
    decimal = options.decimal or find_decimal(typed) or "."
    rows = [[_cell_text(cell, decimal) for cell in row] for row in cells]
    header, start = find_header(rows[:_HEAD_ROWS])
    frame = pd.DataFrame(rows[start:], dtype=TEXT).replace("", None)
    return _named(frame, header), replace(options, decimal=decimal, typed_as_text=True)


def _check_workbook(path: Path) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away could exhaust memory."""
    with zipfile.ZipFile(path) as book:
        check_size(sum(part.file_size for part in book.infolist()), MAX_BYTES, "bytes")
        for name in book.namelist():
            with book.open(name) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((c - ord("@")) * 26**k for k, c in enumerate(corner[1][::-1]))
                unit = f"cells, out to {corner[1].decode()}{corner[2].decode()} in {name},"
                check_size(width * int(corner[2]), MAX_CELLS, unit)


def _cell_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)
