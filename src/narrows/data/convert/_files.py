"""`narrows.read`: files as one long frame, with a row for each series and time."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from narrows.data.convert._convert import to_panel
from narrows.data.grid import Rows, read_rows
from narrows.data.panel import Panel, Schema
from narrows.errors import InputError
from narrows.io import LongFrame, Paths, ReadOptions, blaming, find_files, read_files
from narrows.ragged import owners

Names = str | Sequence[str] | None
# Rows of one id and time are looked for in this many. The estimators look in all.
_CHECKED_ROWS = 20_000


def read(
    paths: Paths,
    *,
    id_col: Names = None,
    time_col: Names = None,
    target_col: Names = None,
    keep: Names = None,
    layout: str | None = None,
    time_format: str | None = None,
    dayfirst: bool | None = None,
    timezone: str | None = None,
    decimal: str | None = None,
    na_values: str | float | Sequence[str | float] | None = None,
    agg: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    """Read files, folders or globs of time series into one long frame.

    No option is needed unless a file is ambiguous, and then the error names the one to give.

    Parameters
    ----------
    paths
        Delimited text or JSON (also compressed), Parquet, workbooks, ``.npy``, ``.ts``,
        ``.tsf``, WAV or FITS.
    id_col
        The column that names each series, or several that together do. "file" is the file's name.
    time_col
        The column of times, or those of its parts, such as a year and a quarter. With none in
        the file, steps are numbered from 0.
    target_col
        The column of values, or several channels, which keep their names. An empty list reads
        a file with no values, such as future covariates or labels.
    keep
        Columns, such as labels and covariates, not to be taken for ids, times or values.
        They come back under these names, in whatever case the file has them.
    layout
        "long" (a row per value), "wide" (a series per column), "rows" (a series per row) or
        "ucr" (a series per row, after its label).
    time_format
        How times are spelled: a `strptime` pattern, "unix-s", "unix-ms", "unix-us", "unix-ns",
        "serial" (a spreadsheet's days), "yyyyww" (ISO weeks), "yyyymmm", or "number" for plain
        numbers. "from-4" and "to-3" say that years run from April, or to March.
    dayfirst
        Whether 01/02/2024 is the first of February.
    timezone
        The zone of the times, such as "Europe/Berlin". Times that carry a zone are converted.
    decimal
        The decimal mark, "." or ",".
    na_values
        Further numbers or words that stand for a missing value. Giving any, even "", says that
        other codes such as -999 are data.
    agg
        How rows of one series and time are combined: "sum", "mean", "median", "min", "max",
        "first", "last" or "count". Under "sum" and "count", a step with no row is 0.
    encoding
        The encoding of a text file.
    sheet
        The sheet of a workbook.

    Returns
    -------
    pandas.DataFrame
        The columns ``unique_id``, ``ds`` and ``y``, then the others. ``attrs["narrows"]`` holds
        ``files``, ``layout``, the source columns taken as ``id``, ``time`` and ``value``, those
        left ``unused``, ``channels`` (the frame's columns of values), and ``notes`` and
        ``warnings`` on what was skipped.
    """
    given = dict(locals())
    files = find_files(given.pop("paths"))
    options = ReadOptions.of(**given)
    long = read_files(files, options)
    frame = long.frame
    schema = Schema(target_col=long.facts.channels, agg=agg)
    # A night's exposures may share a time, and folding or binning takes them as they are.
    if not schema.targets or (frame["ds"].dtype.kind == "f" and agg is None):
        return long.for_user()
    with blaming(files):
        if agg is not None:
            kept = [name for name in options.keep if name in frame]
            return _aggregated(long, replace(schema, past_cols=kept)).for_user()
        read_rows(frame[["unique_id", "ds", *schema.targets]][:_CHECKED_ROWS], schema, quiet=True)
    return long.for_user()


def _aggregated(long: LongFrame, schema: Schema) -> LongFrame:
    """A row for each step, or for each time that has any where the times are uneven."""
    source: Panel | Rows
    try:
        source = to_panel(long, schema)
        series, positions = source.rows()
        times = source.stamps(series, positions)
    except InputError:
        source = read_rows(long.frame, schema)
        series = owners(source.offsets)
        times = source.clock.index(source.times)
    columns = {"unique_id": source.ids.take(series), "ds": times}
    columns |= dict(zip(schema.targets, source.values.T, strict=True)) | source.covariates
    frame = pd.DataFrame(columns).join(source.static.take(series).reset_index(drop=True))
    # Whatever bins these rows later is to go on in the same way, and counts add up.
    further = "sum" if schema.agg == "count" else schema.agg
    return LongFrame(frame, replace(long.facts, agg=further))
