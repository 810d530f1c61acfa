"""Files as one long frame."""

from __future__ import annotations

import csv
import lzma
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import narrows.io.formats as formats
import narrows.io.names as _names
from narrows.errors import InputError
from narrows.io._combine import combine
from narrows.io._find import FOREIGN, FORMATS, Paths, find_files, unpacked
from narrows.io.cells import TEXT
from narrows.io.formats import read_text, read_workbook
from narrows.io.inference import resolved, table_to_long, to_long
from narrows.io.options import EmptyError, Options, check_size
from narrows.progress import track

Names = str | Sequence[str] | None
_DAMAGED = (
    *(OSError, EOFError, ValueError, OverflowError, csv.Error, pa.ArrowException),
    *(lzma.LZMAError, zipfile.BadZipFile, zlib.error),
)


def read(
    paths: Paths,
    *,
    id_col: Names = None,
    time_col: str | None = None,
    target_col: Names = None,
    keep: Names = None,
    layout: str | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read files, folders or globs of time series into one long frame.

    No option is needed unless a file is ambiguous, and then the error names the one to give.

    Parameters
    ----------
    paths
        Delimited text (also compressed), Parquet, workbooks, ``.npy``, ``.ts``, ``.tsf`` or FITS.
    id_col
        The column that names each series, or several that together do.
    time_col
        The column of times. With none in the file, steps are numbered from 0.
    target_col
        The column of values, or several channels, which keep their names. An empty list reads
        a file with no values, such as future covariates or labels.
    keep
        Columns, such as labels and covariates, never to be taken for ids, times or values.
        They come back under these names, in whatever case the file has them.
    layout
        "long" (a row per value), "wide" (a series per column), "rows" (a series per row) or
        "ucr" (a series per row, after its label).
    dayfirst
        Whether 01/02/2024 is the first of February.
    decimal
        The decimal mark, "." or ",".
    encoding
        The encoding of a text file.
    sheet
        The sheet of a workbook.

    Returns
    -------
    pandas.DataFrame
        The columns ``unique_id``, ``ds`` and ``y``, then the others. ``attrs["narrows"]`` holds
        ``files``, ``layout``, the source columns taken as ``id``, ``time`` and ``value``, and
        ``channels``, the frame's columns of values.
    """
    columns = {"id_col": id_col, "time_col": time_col, "target_col": target_col, "keep": keep}
    spelling = {"dayfirst": dayfirst, "decimal": decimal, "encoding": encoding}
    options = Options.of(**columns, **spelling, layout=layout, sheet=sheet)
    files = find_files(paths)
    names = series_names(files)
    frames: dict[Path, pd.DataFrame | None] = {}
    total = 0
    for file, name in track(list(zip(files, names, strict=True)), "Reading"):
        try:
            frames[file] = long = _read_file(file, options, name)
            check_size(total := total + len(long))
        except InputError as error:
            if not isinstance(error, EmptyError) or len(files) == 1:
                raise InputError(f"{file}: {error}") from None
            frames[file] = None
        except _DAMAGED as error:
            raise InputError(f"{file} cannot be read: {str(error).strip()}") from error
    return combine(_with_stand_ins(frames, names), files, names)


def _with_stand_ins(
    frames: dict[Path, pd.DataFrame | None], names: list[str]
) -> list[pd.DataFrame]:
    """Let an empty file be an empty series among lone series, or an empty part among Parquet."""
    model = next((frame for frame in frames.values() if frame is not None), None)
    filled = []
    for (file, frame), name in zip(frames.items(), names, strict=True):
        if frame is None and model is not None:
            facts = model.attrs["narrows"]
            if facts["layout"] == "long" and facts["id"] is None and facts["channels"]:
                blanks = dict.fromkeys(facts["channels"], np.nan)
                frame = model[["unique_id", "ds"]][:1].assign(
                    unique_id=pd.array([name], TEXT), **blanks
                )
            elif FORMATS.get(file.suffix.lower()) == "parquet":
                frame = model[:0]
        if frame is None:
            raise InputError(f"{file}: it has no rows of data.")
        filled.append(frame)
    return filled


def from_arrow(table: pa.Table, name: str = "series", **options: Any) -> pd.DataFrame:
    """Turn one Arrow table, flat or nested, into a long frame, with the options of :func:`read`.

    ``name`` is the id of a lone series that the table does not name.
    """
    return table_to_long(table, Options.of(**options), name)


def with_partitions(table: pa.Table, path: Path) -> pa.Table:
    """Add the columns that a partitioned data set keeps in folder names, such as ``id=7``."""
    for folder in path.absolute().parents:
        column, is_partition, value = folder.name.partition("=")
        if not is_partition:
            break
        if column not in table.column_names:
            table = table.append_column(column, pa.repeat(unquote(value), len(table)))
    return table


def from_tables(tables: Sequence[Any], **options: Any) -> pd.DataFrame:
    """Turn Astropy tables, such as lightkurve's light curves, into one long frame."""
    given, names = Options.of(**options), [str(at) for at in range(len(tables))]
    frames = [
        _from_light_curve(formats.table_frame(table), table.meta, given, name)
        for table, name in zip(tables, names, strict=True)
    ]
    return combine(frames, [f"table {name}" for name in names], names)


def _from_light_curve(
    frame: pd.DataFrame, header: Mapping[str, Any], options: Options, name: str
) -> pd.DataFrame:
    """Return the table of one light curve as a long frame, under the name of its object."""
    frame, options = resolved(frame, options)
    frame, time, values = formats.light_curve(frame, header, options)
    ids = _names.ids_among(frame) + _names.matching(frame, _names.BAND)
    named = dict.fromkeys([*(options.id_col or ()), *ids, time, *values, *options.keep])
    named |= dict.fromkeys(_names.matching(frame, _names.LABEL))
    options = replace(options, time_col=time, target_col=values, layout="long")
    source = str(header.get("OBJECT") or header.get("LABEL") or "").strip()
    long = to_long(frame[list(named)], options, source or name)
    mission = str(header.get("TELESCOP")).strip().lower() in formats.BAD_QUALITY
    long.attrs["narrows"]["layout"] = "mission light curve" if mission else "light curve"
    return long


def series_names(files: list[Path]) -> list[str]:
    """Name each file by its stem, or, if two share one, by its path below their common folder."""
    names = [unpacked(file).stem for file in files]
    if len(set(names)) < len(names):
        root = os.path.commonpath([file.absolute() for file in files])
        paths = [file.absolute().relative_to(root) for file in files]
        names = [unpacked(path).with_suffix("").as_posix() for path in paths]
        return names if len(set(names)) == len(names) else [path.as_posix() for path in paths]
    return names


def _read_file(path: Path, options: Options, name: str) -> pd.DataFrame:
    if unpacked(path).suffix.lower() in FOREIGN:
        raise InputError("this format is not read. Save the data as CSV or Parquet.")
    form = FORMATS.get(unpacked(path).suffix.lower(), "text")
    if form == "parquet":
        return _read_parquet(path, options, name)
    if form == "fits":
        return _from_light_curve(*formats.read_fits(path, options), options, name)
    if form in ("ts", "tsf"):
        long = (formats.read_ts if form == "ts" else formats.read_tsf)(path, options)
        return _picked(long, options)
    if form == "npy":
        array = formats.read_npy(path)
        if array.ndim > 1:
            return _picked(formats.array_to_long(array, options), options)
        columns = {field: array[field] for field in array.dtype.names or ()}
        return to_long(formats.flat_frame(columns or {"y": np.array(array, float)}), options, name)
    return to_long(*(read_workbook if form == "workbook" else read_text)(path, options), name)


def _read_parquet(path: Path, options: Options, name: str) -> pd.DataFrame:
    with pq.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        longest = (max(g.column(at).num_values for at in range(g.num_columns)) for g in groups)
        check_size(sum(longest))
        long = table_to_long(with_partitions(file.read(), path), options, name)
    facts = long.attrs["narrows"]
    if "=" in path.parent.name and facts["layout"] == "long" and facts["id"] is None:
        raise InputError("it is a partition with no column of ids. Name that column with id_col=.")
    return long


def _picked(long: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Apply the options that name columns to a format that has its own layout."""
    if not (options.id_col or options.time_col or options.target_col):
        return long
    facts = long.attrs["narrows"]
    options = replace(options, target_col=options.target_col or tuple(facts["channels"]))
    picked = to_long(long, replace(options, layout="long"), "")
    picked.attrs["narrows"].update(layout=facts["layout"], id=options.id_col or facts["id"])
    return picked
