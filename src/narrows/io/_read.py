"""Files as one long frame."""

import csv
import lzma
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

import narrows.io.formats as formats
from narrows.errors import InputError, NarrowsWarning
from narrows.io import names
from narrows.io._combine import combine
from narrows.io._find import common_name, format_of, series_names
from narrows.io.cells import TEXT, CellError
from narrows.io.inference import resolved, table_to_long, to_long
from narrows.io.options import EmptyError, ReadOptions, check_size, listing
from narrows.io.table import Report, Table, stack
from narrows.progress import track

_DAMAGED = (
    *(OSError, EOFError, ValueError, OverflowError, csv.Error, pa.ArrowException, struct.error),
    *(lzma.LZMAError, zipfile.BadZipFile, zlib.error),
)
# Small files of text that are alike are parsed together, this many bytes at a time.
_TOGETHER = 2**24


def read_files(files: Sequence[Path], options: ReadOptions) -> pd.DataFrame:
    """Read files as one long frame. Their tables are stacked first, and then interpreted once."""
    report, named = Report(), dict(zip(series_names(files), files, strict=True))
    tables, frames, empty = _load(named, options, report)
    with blaming(files):
        tables = stack(tables) if tables else []
    for table in tables:
        sources = [named[name] for name in table.names]
        with blaming(sources, table):
            titled = replace(table, title=common_name(sources))
            frames[table.names[0]] = table_to_long(titled, options, report)[0]
    if not frames:
        raise InputError(f"{named[empty[0]]}: it is empty, or has no rows of data.")
    long = combine(list(frames.values()), [named[name] for name in frames], list(frames))
    long = _with_empty_series(long, empty, report)
    long.attrs["narrows"]["files"] = list(map(str, named.values()))
    return reported(long, report)


def reported(long: pd.DataFrame, report: Report) -> pd.DataFrame:
    """Attach the notes to a frame, and issue the warnings."""
    notes = list(dict.fromkeys(report.notes))
    more = [f"And {len(notes) - 8:,} more such notes"] if len(notes) > 8 else []
    long.attrs["narrows"] |= {"notes": notes[:8] + more, "warnings": report.warnings}
    for text in report.warnings[:8]:
        warnings.warn(text.rstrip(".") + ".", NarrowsWarning, stacklevel=4)
    return long


@contextmanager
def blaming(files: Sequence[object], table: Table | None = None) -> Iterator[None]:
    """Name in an error the file that it is about."""
    where = files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1:,} more files"
    try:
        yield
    except EmptyError:
        raise InputError(f"{where}: it is empty, or has no rows of data.") from None
    except InputError as error:
        if isinstance(error, CellError) and table is not None:
            at = min(table.files_of([error.row])[0], len(files) - 1)
            where, error.row = files[at], error.row - sum(table.lengths[:at])
            if at in table.lacking.get(error.column, ()):
                raise InputError(
                    f"{where} has no column {error.column!r}, as other files do. Read it apart."
                ) from None
        raise InputError(f"{where}: {error}") from None
    except _DAMAGED as error:
        raise InputError(f"{where} cannot be read: {str(error).strip()}") from error


def _load(
    files: dict[str, Path], options: ReadOptions, report: Report
) -> tuple[list[Table], dict[str, pd.DataFrame], list[str]]:
    """Return tables, the frames of those formats that say what is what, and the empty files."""
    tables: list[Table] = []
    frames: dict[str, pd.DataFrame] = {}
    empty: list[str] = []
    waiting: dict[str, tuple[formats.Text, formats.Dialect]] = {}
    folders: dict[str, str | None] = {}
    dialect: formats.Dialect | None = None
    rows = size = 0

    def parse_waiting() -> None:
        if waiting:
            with blaming([files[name] for name in waiting]):
                table = formats.parse_text(list(waiting.values()), list(waiting))
            tables.append(formats.with_folders(table, folders))
            empty.extend(n for n, count in zip(waiting, table.lengths, strict=True) if not count)
            waiting.clear()

    for name, path in track(list(files.items()), "Reading"):
        found, previous = None, dialect
        with blaming([path]):
            try:
                if format_of(path) != "text":
                    found = _read_file(path, name, options, report)
                    check_size(
                        rows := rows + len(found.cells if isinstance(found, Table) else found)
                    )
                else:
                    raw = formats.load_text(path, options.encoding)
                    if dialect is None or not dialect.fits(raw):
                        dialect = formats.find_dialect(raw, options, report)
            except EmptyError:
                empty.append(name)
                continue
        own = formats.folder_values(path) if "=" in path.parent.name or len(files) == 1 else {}
        alike = found is None and dialect and previous and dialect.parses_as(previous)
        if not alike or own != folders or size + len(raw) > _TOGETHER:
            parse_waiting()
            folders, size = own, 0
        if isinstance(found, Table):
            tables += [formats.with_folders(found, own)] if len(found.cells) else []
            empty += [] if len(found.cells) else [name]
        elif found is not None:
            frames[name] = found
        elif dialect is not None:
            waiting[name], size = (raw, dialect), size + len(raw)
    parse_waiting()
    return tables, frames, empty


def _read_file(path: Path, name: str, options: ReadOptions, report: Report) -> Table | pd.DataFrame:
    match format_of(path):
        case "parquet":
            return formats.read_parquet(path, name)
        case "json lines":
            return formats.read_json_lines(path, name, options)
        case "workbook":
            return formats.read_workbook(path, name, options, report)
        case "fits":
            return _from_light_curve(*formats.read_fits(path, options), options, name)
        case "wav":
            return _picked(formats.read_wav(path, name), options)
        case "ts":
            return _picked(formats.read_ts(path, options), options)
        case "tsf":
            return _picked(formats.read_tsf(path, options), options)
        case "npy":
            array = formats.read_npy(path)
            if array.ndim > 1:
                return _picked(formats.array_to_long(array, options), options)
            columns = {field: array[field] for field in array.dtype.names or ()}
            frame = formats.flat_frame(columns or {"y": np.array(array, float)})
            return _frame_to_long(frame, options, name, report)
    raise InputError("this format is not read. Save the data as CSV, JSON lines or Parquet.")


def _with_empty_series(long: pd.DataFrame, empty: list[str], report: Report) -> pd.DataFrame:
    """Among files that are a series each, an empty one is an empty series, and so gets a status."""
    facts = long.attrs["narrows"]
    if empty and facts["layout"] == "long" and facts["id"] is None and facts["channels"]:
        blanks = long[["ds"]].iloc[[0] * len(empty)].assign(unique_id=pd.array(empty, TEXT))
        long = pd.concat([long, blanks], ignore_index=True)
        long.attrs = {"narrows": facts}
    elif empty:
        report.notes.append(f"Skipped files with no rows: {listing(empty, 3)}")
    return long


def _frame_to_long(
    frame: pd.DataFrame, options: ReadOptions, name: str, report: Report | None = None
) -> pd.DataFrame:
    table = Table(pa.table({}), [name], [len(frame)], title=name)
    return to_long(frame, table, options, report or Report())[0]


def _picked(long: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """Apply the options that concern columns to a format that has its own layout."""
    if not any(
        (options.id_col, options.time_col, options.target_col, options.na_values, options.timezone)
    ):
        return long
    facts, targets = long.attrs["narrows"], options.target_col
    options = replace(options, target_col=targets or tuple(facts["channels"]), layout="long")
    picked = _frame_to_long(long, replace(options, na_values=options.na_values or ()), "")
    picked.attrs["narrows"].update(layout=facts["layout"], id=options.id_col or facts["id"])
    return picked


def from_arrow(cells: pa.Table, name: str = "series", **options: Any) -> pd.DataFrame:
    """Turn one Arrow table, flat or nested, into a long frame, with the options of `read`.

    ``name`` is the id of a lone series that the table does not name.
    """
    table = replace(formats.typed_table(cells, name), title=name)
    return table_to_long(table, ReadOptions.of(**{"na_values": ()} | options), Report())[0]


def from_tables(tables: Sequence[Any], **options: Any) -> pd.DataFrame:
    """Turn Astropy tables, such as lightkurve's light curves, into one long frame."""
    given, numbers = ReadOptions.of(**options), [str(at) for at in range(len(tables))]
    frames = [
        _from_light_curve(formats.table_frame(table), table.meta, given, name)
        for table, name in zip(tables, numbers, strict=True)
    ]
    return combine(frames, [f"table {name}" for name in numbers], numbers)


def _from_light_curve(
    frame: pd.DataFrame, header: Mapping[str, Any], options: ReadOptions, name: str
) -> pd.DataFrame:
    """Return the table of one light curve as a long frame, under the name of its object."""
    frame, options = resolved(frame, options)
    frame, time, values, clock = formats.light_curve(frame, header, options)
    ids = names.ids_among(frame) + names.matching(frame, names.BAND)
    named = dict.fromkeys([*(options.id_col or ()), *ids, time, *values, *options.keep])
    named |= dict.fromkeys(names.matching(frame, names.LABEL))
    error = names.error_of(values[0], list(frame))[:1] if values else []
    named |= dict.fromkeys(error)
    options = replace(options, time_col=(time,), target_col=values, layout="long")
    spelling = options.time_format or ("number" if frame[time].dtype.kind in "iuf" else None)
    options = replace(options, time_format=spelling, na_values=options.na_values or ())
    source = str(header.get("OBJECT") or header.get("LABEL") or "").strip()
    long = _frame_to_long(frame[list(named)], options, source or name)
    mission = str(header.get("TELESCOP")).strip().lower() in formats.BAD_QUALITY
    long.attrs["narrows"]["layout"] = "mission light curve" if mission else "light curve"
    long.attrs["narrows"] |= clock | ({"error": error[0]} if error else {})
    return long
