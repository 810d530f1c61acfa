"""Errors that name the file which they are about."""

import csv
import lzma
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from narrows.errors import InputError
from narrows.io.cells import CellError
from narrows.io.options import EmptyError
from narrows.io.table import Table

# What the parsers raise for a damaged file.
_DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    csv.Error,
    ParseError,
    pa.ArrowException,
    struct.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def blaming(files: Sequence[object], table: Table | None = None) -> Iterator[None]:
    """Name the files in an error. Given their `table`, a bad cell is traced to its own file."""
    where = files[0] if len(files) == 1 else f"{files[0]} and {len(files) - 1:,} more files"
    try:
        yield
    except EmptyError:
        raise InputError(f"{where}: it is empty, or has no rows of data.") from None
    except InputError as error:
        if isinstance(error, CellError) and table is not None:
            at = min(table.files_of([error.row])[0], len(files) - 1)
            where = files[at]
            error.row -= sum(table.lengths[:at])
            if at in table.lacking.get(error.column, ()):
                raise InputError(
                    f"{where} has no column {error.column!r}, as other files do. Read it apart."
                ) from None
        raise InputError(f"{where}: {error}") from None
    except UnicodeError as error:
        raise InputError(f"{where}: {error}. Name the file's encoding with encoding=.") from None
    except _DAMAGED as error:
        raise InputError(f"{where} cannot be read: {str(error).strip()}") from error
