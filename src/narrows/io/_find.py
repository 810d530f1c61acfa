"""Expanding files, folders and globs into a list of files."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from narrows.errors import InputError
from narrows.io.formats import COMPRESSED

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

FORMATS = {
    **dict.fromkeys(("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".asc"), "text"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".fits", ".fit", ".fts", ".lc"), "fits"),
    ".npy": "npy",
    ".ts": "ts",
    ".tsf": "tsf",
}
# Any other name is tried as delimited text, but for these.
FOREIGN = (".json", ".jsonl", ".xml", ".html", ".npz", ".h5", ".nc", ".mat", ".pkl", ".feather")
_NOT_DATA = re.compile(r"\..*|_[^=]*|~\$.*|(readme|licen[sc]e)\b.*", re.IGNORECASE)


def unpacked(path: Path) -> Path:
    """Return a path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def find_files(paths: Paths) -> list[Path]:
    """Return the files that some paths stand for, each once.

    A folder stands for the files of known formats anywhere below it, sorted by name, without
    hidden files, names that start with an underscore, and read-me files. A path that does not
    exist is tried as a glob.
    """
    found: dict[Path, Path] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        fitting = [path] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        matches = sorted(map(Path, fitting))
        files = [file for match in matches for file in _files_at(match)]
        if not files:
            problem = "holds no file of a known format" if matches else "does not exist"
            raise InputError(f"{given} {problem}.")
        for file in files:
            found.setdefault(file.resolve(), file)
    if not found:
        raise InputError("No file was named.")
    return list(found.values())


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    known = (file for file in sorted(path.rglob("*")) if unpacked(file).suffix.lower() in FORMATS)
    return [
        file
        for file in known
        if file.is_file() and not any(map(_NOT_DATA.fullmatch, file.relative_to(path).parts))
    ]
