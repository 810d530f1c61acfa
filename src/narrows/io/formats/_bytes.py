"""A file's text as UTF-8, however it is compressed or encoded."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from narrows.errors import InputError
from narrows.io.options import MAX_BYTES, check_size
from narrows.io.table import Report

Text = bytes | mmap.mmap
_AS_IS = ("ascii", "utf-8")
# A table has too few accents to tell code pages apart, and a guess that differed from one file to
# the next would split a series in two. So text that is not Unicode is taken for Western European.
_ENCODINGS = (*_AS_IS, "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Files are unpacked this many bytes at a time, and larger plain ones are mapped and not copied.
# The encoding is told from as many.
_BLOCK = 2**24


def _open_zip(file: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/", name)]
    if len(names) != 1:
        raise InputError(f"it holds {len(names)} files. Unpack it and read the folder.")
    return archive.open(names[0])


COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.input_stream(file, compression="zstd"),
    ".zip": _open_zip,
}


def load_text(path: Path, encoding: str | None, report: Report | None = None) -> Text:
    """Return a file's text as UTF-8."""
    return as_utf8(load_bytes(path), encoding, report)


def are_utf8(texts: Iterable[Text]) -> bool:
    """Whether some small files all are UTF-8 already. Asking of each would take far longer."""
    return _detected(b"\n".join(raw[: _BLOCK + 1] for raw in texts)) in _AS_IS


def _detected(raw: Text) -> str | None:
    import chardet

    head = raw[: _BLOCK + 1]  # The byte past the limit shows that a character may be cut.
    return chardet.detect(head, max_bytes=_BLOCK, include_encodings=_ENCODINGS)["encoding"]


def as_utf8(raw: Text, encoding: str | None, report: Report | None = None) -> Text:
    found = encoding
    if found is None:
        found = _detected(raw)
        if found in _AS_IS:
            return raw
        if report and found == "Windows-1252":
            report.notes.append(f"Read text as {found}. If names look wrong, give encoding=")
    if found is None:
        raise InputError(
            "it is not text, and its extension names no other format that is read. If it is "
            "text, name its encoding with encoding=."
        )
    try:
        return str(raw, found).removeprefix("\ufeff").encode()
    except LookupError as error:
        raise InputError(f"{error}. Give encoding= a name such as 'cp1251'.") from None


def load_bytes(path: Path) -> Text:
    """Return a file's bytes, unpacked."""
    size = path.stat().st_size
    check_size(size, MAX_BYTES, "bytes")
    if path.suffix.lower() in COMPRESSED:
        return _unpack(path, size)
    with path.open("rb", buffering=0) as file:
        return (
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if size > _BLOCK else file.read()
        )


def _unpack(path: Path, size: int) -> bytes:
    """Unpack a file. Once it is on course for half the limit, measure it before keeping more."""
    opener = COMPRESSED[path.suffix.lower()]
    measured = False
    with path.open("rb") as packed, opener(packed) as file, io.BytesIO() as text:
        while block := file.read(_BLOCK):
            text.write(block)
            if not measured and text.tell() * size > MAX_BYTES / 2 * packed.tell():
                _check_unpacked_size(path, opener)
                measured = True
        return text.getvalue()


def _check_unpacked_size(path: Path, opener: Callable[[IO[bytes]], Any]) -> None:
    total = 0
    with path.open("rb") as packed, opener(packed) as file:
        while block := file.read(_BLOCK):
            total += len(block)
            check_size(total, MAX_BYTES, "bytes")
