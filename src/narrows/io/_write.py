"""Writing files so that an interrupt or a full disk loses nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from narrows.errors import InputError
from narrows.io._plan import Plan
from narrows.io._sheets import workbook_bytes
from narrows.io.cells import TEXT
from narrows.io.escape import escape
from narrows.io.results import RESULT_SHEET

# The rows under a sheet's header.
_SHEET_ROWS = 1_048_575


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces ``path`` once the block has finished.

    The temporary file is hidden, lies in the same folder and has the same suffix. If the block
    fails or is interrupted it is removed, and ``path`` stays as it was. A link is written
    through, and a file that is replaced keeps its permissions.
    """
    target = Path(path).resolve()
    temporary = target.with_name(f".narrows-{secrets.token_hex(6)}{Path(path).suffix}")
    try:
        temporary.touch(exist_ok=False)
        usual = temporary.stat().st_mode
        if target.exists():
            # Never more readable than the file it replaces, even while it is being written.
            temporary.chmod(target.stat().st_mode | 0o600)
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.chmod(target.stat().st_mode if target.exists() else usual)
        temporary.replace(target)
    except OSError as error:
        # A full disk names no file, and the temporary one means nothing to the user.
        if error.errno is None or error.filename not in (None, os.fspath(temporary)):
            raise
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)


def write_table(
    frame: pd.DataFrame, path: str | os.PathLike[str], plan: Plan | None = None
) -> None:
    """Write a frame atomically as ``.csv``, ``.parquet`` or ``.xlsx``, without its index.

    Parquet is exact. In a CSV file, text that a spreadsheet would run as a formula gets a
    leading apostrophe, which :func:`narrows.read` takes off again. In a workbook, text is text,
    and any `plan` is a second sheet.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".parquet", ".xlsx"):
        raise InputError(
            f"Cannot write a table to {path}: end its name in .csv, .parquet or .xlsx."
        )
    check_rows(path, len(frame))
    frame = frame.copy(deep=False)
    frame.attrs = {}  # They name the files that were read, which is no part of a result.
    with atomic(path) as temporary:
        if suffix == ".parquet":
            frame.to_parquet(temporary, index=False)
        elif suffix == ".xlsx":
            temporary.write_bytes(
                workbook_bytes({RESULT_SHEET: frame}, plan.add_to if plan else None)
            )
        else:
            temporary.write_bytes(csv_text(frame).encode())


def check_rows(path: str | os.PathLike[str], rows: int) -> None:
    """Refuse a table that is too long for the format of `path`."""
    if Path(path).suffix.lower() == ".xlsx" and rows > _SHEET_ROWS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows, not {rows:,}. Write .csv or .parquet."
        )


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    """Return a frame as escaped CSV, with its text in quotes if any of it needs them."""
    out = escape(frame)
    for position, (_, column) in enumerate(out.items()):
        if column.dtype.kind in "mM":  # As pandas spells them: no clock at midnight, and the zone.
            codes, distinct = column.factorize()
            spelled = distinct.astype(str).astype(TEXT)
            out.isetitem(position, spelled.array.take(codes, allow_fill=True))
    table = pa.Table.from_pandas(out, preserve_index=False)

    def written(quoting: str) -> str:
        sink = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(
            include_header=header, quoting_style=quoting, quoting_header=quoting
        )
        pyarrow.csv.write_csv(table, sink, options)
        return str(sink.getvalue(), "utf-8")

    try:
        return written("none")
    except pa.ArrowInvalid:
        return written("needed")
