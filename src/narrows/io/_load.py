"""Opening each file with the reader of its format."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import narrows.io.formats as formats
from narrows.errors import InputError
from narrows.io._blame import blaming
from narrows.io._find import format_of
from narrows.io._objects import from_frame, from_light_curve
from narrows.io.facts import LongFrame, source_of
from narrows.io.options import EmptyError, ReadOptions, check_size
from narrows.io.table import Report, Table
from narrows.progress import track

# Small files of text that are alike are parsed together, this many bytes at a time.
_TOGETHER = 2**24

Folders = dict[str, str | None]


class LoadedFiles:
    """The contents of some files, each known by the name that its series would have.

    Attributes
    ----------
    tables
        Of the formats that leave open which column is what.
    frames
        Of the formats that say so.
    empty
        The files with no rows.
    """

    def __init__(self, files: dict[str, Path], options: ReadOptions, report: Report) -> None:
        self.tables: list[Table] = []
        self.frames: dict[str, LongFrame] = {}
        self.empty: list[str] = []
        self._files = files
        self._options = options
        self._report = report
        self._rows = 0
        # The last text file's dialect, and the text files that wait to be parsed with it.
        self._dialect: formats.Dialect | None = None
        self._waiting: dict[str, tuple[formats.Text, formats.Dialect]] = {}
        self._undecoded: list[str] = []
        self._waiting_bytes = 0
        self._waiting_folders: Folders = {}
        for name, path in track(list(files.items()), "Reading"):
            partitioned = "=" in path.parent.name or len(files) == 1
            folders = formats.folder_values(path) if partitioned else {}
            if format_of(path) == "text":
                self._add_text(name, path, folders)
            else:
                self._add_other(name, path, folders)
        self._parse_waiting()

    def _add_text(self, name: str, path: Path, folders: Folders) -> None:
        previous = self._dialect
        encoding = self._options.encoding
        with blaming([path]):
            try:
                raw = formats.load_bytes(path)
                # A file that begins as the last one did is decoded later, with the others.
                is_raw = previous is not None and previous.fits(raw) and not encoding
                if not is_raw:
                    raw = formats.as_utf8(raw, encoding, self._report)
                if self._dialect is None or not (is_raw or self._dialect.fits(raw)):
                    self._dialect = formats.find_dialect(raw, self._options, self._report)
            except EmptyError:
                self.empty.append(name)
                return
        alike = is_raw or (previous is not None and self._dialect.parses_as(previous))
        has_room = self._waiting_bytes + len(raw) <= _TOGETHER
        if not (alike and has_room and folders == self._waiting_folders):
            self._parse_waiting()
        self._waiting[name] = (raw, self._dialect)
        if is_raw:
            self._undecoded.append(name)
        self._waiting_bytes += len(raw)
        self._waiting_folders = folders

    def _add_other(self, name: str, path: Path, folders: Folders) -> None:
        with blaming([path]):
            try:
                found = _read_file(path, name, self._options, self._report)
            except EmptyError:
                self.empty.append(name)
                return
            self._rows += len(found.cells if isinstance(found, Table) else found.frame)
            check_size(self._rows)
        self._parse_waiting()  # So that the tables keep the order of their files.
        if isinstance(found, LongFrame):
            self.frames[name] = found
        elif len(found.cells):
            self.tables.append(formats.with_folders(found, folders))
        else:
            self.empty.append(name)

    def _decode_waiting(self) -> None:
        if self._undecoded and not formats.are_utf8(self._waiting[n][0] for n in self._undecoded):
            for name in self._undecoded:
                raw, dialect = self._waiting[name]
                with blaming([self._files[name]]):
                    self._waiting[name] = (formats.as_utf8(raw, None, self._report), dialect)
        self._undecoded.clear()

    def _parse_waiting(self) -> None:
        if not self._waiting:
            return
        self._decode_waiting()
        names = list(self._waiting)
        with blaming([self._files[name] for name in names]):
            table = formats.parse_text(list(self._waiting.values()), names)
        self.tables.append(formats.with_folders(table, self._waiting_folders))
        self.empty += [name for name, rows in zip(names, table.lengths, strict=True) if not rows]
        self._waiting.clear()
        self._waiting_bytes = 0


def _read_file(path: Path, name: str, options: ReadOptions, report: Report) -> Table | LongFrame:
    match format_of(path):
        case "parquet":
            return formats.read_parquet(path, name)
        case "json":
            return formats.read_json(path, name, options, report)
        case "workbook":
            return formats.read_workbook(path, name, options, report)
        case "fits":
            frame, header = formats.read_fits(path, options)
            return from_light_curve(frame, header, options, name)
        case "wav":
            return _with_options(formats.read_wav(path, name), options)
        case "ts":
            return _with_options(formats.read_ts(path, options), options)
        case "tsf":
            return _with_options(formats.read_tsf(path, options), options)
        case "npy":
            array = formats.read_npy(path)
            if array.ndim > 1:
                return _with_options(formats.array_to_long(array, options), options)
            columns = {field: array[field] for field in array.dtype.names or ()}
            frame = formats.flat_frame(columns or {"y": np.array(array, float)})
            return from_frame(frame, options, name, report)
    raise InputError("this format is not read. Save the data as CSV, JSON or Parquet.")


def _with_options(long: LongFrame, options: ReadOptions) -> LongFrame:
    """Apply the options that concern columns to a format that has its own layout."""
    roles = (options.id_col, options.time_col, options.target_col)
    if not (any(roles) or options.na_values or options.timezone):
        return long
    options = replace(
        options,
        target_col=options.target_col or tuple(long.facts.channels),
        layout="long",
        na_values=options.na_values or (),
    )
    picked = from_frame(long.frame, options, "", Report())
    ids = source_of(options.id_col) or long.facts.id
    return LongFrame(picked.frame, replace(picked.facts, layout=long.facts.layout, id=ids))
