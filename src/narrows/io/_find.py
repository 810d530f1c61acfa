"""Expanding files, folders and globs into a list of files, and what their names say."""

import glob
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from pathlib import Path, PurePath

import pyarrow.parquet as pq

from narrows.errors import InputError, NarrowsWarning
from narrows.io._blame import blaming
from narrows.io.formats import COMPRESSED, hats_pixels, result_header
from narrows.io.options import listing
from narrows.io.results import is_result

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

FORMATS = {
    **dict.fromkeys(("", ".csv", ".tsv", ".tab", ".txt", ".dat", ".asc"), "text"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".fits", ".fit", ".fts", ".lc"), "fits"),
    **{f".{name}": name for name in ("npy", "ts", "tsf", "wav")},
}
# Any other name is tried as delimited text, but for those of data in formats that are not read,
_UNREAD_DATA = (".npz", ".h5", ".nc", ".mat", ".pkl", ".feather")
# and those of documents, which in a folder are mostly about the data and are skipped unsaid.
_DOCUMENTS = (".json", ".xml", ".html")
# A result's header shows in this many bytes.
_HEADER_BYTES = 4096
# Hidden files, Spark's marks such as _SUCCESS, Office's locks, and read-me files.
_NOT_DATA = re.compile(r"\..*|_[^=]*|~\$.*|(readme|licen[sc]e)\b.*", re.IGNORECASE)


@lru_cache(maxsize=2**16)
def _split(name: str) -> tuple[str, str]:
    """A name's stem, and the suffix of its format. That of its compression is dropped."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    if suffix.lower() in COMPRESSED or suffix.lower() == ".snappy":
        stem, suffix = os.path.splitext(stem)  # noqa: PTH122
    return stem, suffix.lower()


def format_of(path: Path) -> str | None:
    suffix = _split(path.name)[1]
    if suffix == ".json":  # It is read only where it is named.
        return "json"
    return None if suffix in _UNREAD_DATA + _DOCUMENTS else FORMATS.get(suffix, "text")


def find_files(paths: Paths) -> list[Path]:
    """Return the files that some paths stand for, each once.

    A folder stands for the files of known formats anywhere below it, sorted by name, without
    hidden files, names that start with an underscore, and read-me files. A path that does not
    exist is tried as a glob. Beside other files, those that narrows wrote are skipped.
    """
    found: dict[object, Path] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        fitting = [path] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        matches = sorted(map(Path, fitting))
        files = [
            file for match in matches for file in (_below(match) if match.is_dir() else [match])
        ]
        if not files:
            problem = "holds no file of a known format" if matches else "does not exist"
            raise InputError(f"{given} {problem}.")
        for file in files:
            stat = file.stat()
            found.setdefault((stat.st_dev, stat.st_ino) if stat.st_ino else file.resolve(), file)
    if not found:
        raise InputError("No file was named.")
    files = list(found.values())
    results = set(filter(_is_result, files)) if len(files) > 1 else set()
    if 0 < len(results) < len(files):
        shown = listing(sorted(map(str, results)), 3)
        warnings.warn(f"Skipped results of narrows: {shown}.", NarrowsWarning, stacklevel=3)
        return [file for file in files if file not in results]
    return files


def _is_result(path: Path) -> bool:
    """Whether narrows wrote a file, which must not come back as history."""
    with suppress(InputError), blaming([path]):  # Reading it will say what is wrong with it.
        form = format_of(path)
        if form == "workbook":
            return is_result(result_header(path))
        if form == "parquet":
            return is_result(pq.read_schema(path).names)
        with path.open("rb", buffering=0) as file:
            return _heads_result(file.read(_HEADER_BYTES).partition(b"\n")[0])
    return False


@lru_cache(maxsize=1)  # Most files of a folder have the header of the one before.
def _heads_result(line: bytes) -> bool:
    return is_result(re.split(r'"?[,;\t]"?', line.decode("ascii", "ignore").strip('"\r')))


def _below(folder: Path) -> Iterator[Path]:
    if (pixels := hats_pixels(folder)) is not None:
        yield from (file for part in pixels for file in _below(part))
        return
    with os.scandir(folder) as listed:
        entries = [entry for entry in listed if not _NOT_DATA.fullmatch(entry.name)]
    for entry in sorted(entries, key=lambda entry: entry.name):
        _, suffix = _split(entry.name)
        if entry.is_dir(follow_symlinks=False):
            yield from _below(folder / entry.name)
        elif entry.is_file() and suffix in FORMATS:
            yield folder / entry.name
        elif suffix in _UNREAD_DATA:
            message = f"Skipped the {suffix} files, a format that is not read."
            warnings.warn(message, NarrowsWarning, stacklevel=2)


def series_names(files: Sequence[Path]) -> list[str]:
    """Name each file by its stem, or, if two share one, by its path below their common folder."""
    names = [_split(file.name)[0] for file in files]
    if len(set(names)) < len(names):
        depth = len(_common_parts(files))
        paths = [PurePath(*file.absolute().parts[depth:]).as_posix() for file in files]
        names = [_split(path)[0] for path in paths]
        return names if len(set(names)) == len(names) else paths
    return names


def common_name(files: Sequence[Path]) -> str:
    """Name a series that all these files hold together: as the file, or as their folder."""
    if len(files) == 1:
        return _split(files[0].name)[0]
    return PurePath(*_common_parts([files[0], files[-1]])).name or "series"


def _common_parts(files: Sequence[Path]) -> Sequence[str]:
    """The folders that lead to all the files. Those on different drives have none."""
    levels = zip(*(file.absolute().parts for file in files), strict=False)
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
