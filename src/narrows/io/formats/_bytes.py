"""A file's text as UTF-8, however it is compressed or encoded."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from narrows.errors import InputError
from narrows.io.options import MAX_BYTES, check_size

Text = bytes | mmap.mmap
_CODE_PAGES = ("cp1250", "cp1251", "cp1252", "cp1253", "cp932", "cp949", "gb18030")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", *_CODE_PAGES)
#: A table's few accents say little of its code page, so the commonest gets this much more weight.
_PRIOR = {"Windows-1252": 3.5}
# Files are unpacked this many bytes at a time, and larger plain ones are mapped and not copied.
_BLOCK = 2**24
# UTF-16 with no mark is all ASCII too, but has a zero within this many bytes.
_FIRST_BYTES = 1_000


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


def load_text(path: Path, encoding: str | None) -> Text:
    """Return a file's text as UTF-8."""
    size = path.stat().st_size
    check_size(size, MAX_BYTES, "bytes")
    raw: Text
    if path.suffix.lower() in COMPRESSED:
        raw = _unpack(path, size)
    else:
        with path.open("rb", buffering=0) as file:
            large = size > _BLOCK
            raw = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if large else file.read()
    if not encoding and _is_ascii(raw):
        return raw
    raw = bytes(raw)
    if (found := encoding or _guess(raw)) is None:
        raise InputError("it is not text, and its extension names no other format that is read.")
    try:
        return raw.decode(found).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{error}. Name the file's encoding with encoding=.") from None


def _is_ascii(raw: Text) -> bool:
    return np.frombuffer(raw, np.uint8).max(initial=0) < 128 and 0 not in raw[:_FIRST_BYTES]


def _guess(raw: bytes) -> str | None:
    import chardet

    found = chardet.detect_all(
        raw, ignore_threshold=True, max_bytes=len(raw), include_encodings=_ENCODINGS
    )
    best = max(found, key=lambda one: one["confidence"] * _PRIOR.get(str(one["encoding"]), 1))
    return best["encoding"]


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
