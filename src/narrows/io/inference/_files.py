"""Whether the rows of different files are of one series."""

import re

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import MONTH, TEXT
from narrows.io.facts import LongFrame
from narrows.io.inference._columns import Columns
from narrows.io.names import FILE
from narrows.ragged import Ints, spans

# A few revised values are a conflict to be shown. This share of them are other series.
_OTHER_SERIES = 0.25
# In more rows than this, files are compared only if their first rows share an id and a time.
_SEARCHED_ROWS = 1_000_000
# How many rows of each file count as its first.
_FIRST_ROWS = 5_000
# A gap of up to this many of the shortest steps is one step, since clocks drift and months differ.
_ONE_STEP = 1.1
# From a Friday to a Monday.
_WEEKEND = pd.Timedelta(days=3)
# A longer gap between files is usual if the data has over this many such gaps for each of theirs.
_USUAL_GAPS = 1.5


def _gaps(times: pd.Series, files: Ints) -> pd.Series:
    """The time from the end of the files that start earlier to the start of each."""
    ends = pd.Series(times.array).groupby(files).agg(["min", "max"]).sort_values("min")
    return (ends["min"] - ends["max"].cummax().shift()).iloc[1:]


def named_as_parts(names: list[str]) -> bool:
    """Whether files' names differ only in numbers or months, as sales_01 and sales_02 do."""
    stems = {re.sub(rf"(?i)\d+|(?<![a-z]){MONTH}(?![a-z])", "", name) for name in names}
    return len(stems) == 1


def dates_join(times: pd.Series | None, files: Ints) -> bool:
    """Whether each file's dates go on from another's, with no overlap and no unusual gap."""
    if times is None or times.dtype.kind != "M":
        return False
    gaps = _gaps(times, files)
    if not gaps.min() > pd.Timedelta(0):
        return False
    steps = pd.Series(times.unique()).sort_values().diff()
    # A weekend may lie between two files of days, and a night if nights also lie within files.
    next_step = _WEEKEND if steps.min().days == 1 else _ONE_STEP * steps.min()
    usual = (steps >= gaps.median()).sum() > _USUAL_GAPS * len(gaps) + 1
    return gaps.median() <= next_step or usual


def tell_apart(long: LongFrame, files: Ints, columns: Columns) -> pd.DataFrame:
    """Put the file's name before ids under which files hold different series; drop mere copies."""
    frame = long.frame
    facts = long.facts
    table = columns.table
    if columns.options.agg or table.folders or FILE in (columns.options.id_col or ()):
        return frame
    is_large = facts.layout == "long" and len(frame) > _SEARCHED_ROWS
    if is_large and not _first_rows_clash(frame, files, len(table.names)):
        return frame
    gaps = _gaps(frame["ds"], files)
    in_sequence = (gaps > gaps * 0).all()  # Zero, be the gaps durations or numbers.
    if in_sequence and (facts.layout != "wide" or frame["ds"].dtype.kind != "M"):
        return frame
    series, _ = pd.factorize(frame["unique_id"])
    if facts.band:  # A file for each band is no clash.
        series = frame.groupby([series, facts.band], dropna=False).ngroup().to_numpy()
    in_later_file = files != pd.Series(files).groupby(series).transform("min").to_numpy()
    if not in_later_file.any():
        return frame
    if not in_sequence:
        return _without_overlap(long, series, files, in_later_file.sum(), columns)
    if named_as_parts(table.names) or dates_join(frame["ds"], files):
        return frame
    raise InputError(
        "they have the same columns, at dates that do not join. If each file has series of "
        f"its own, give id_col={FILE!r}. If they are parts of one table, give agg='first'."
    )


def _first_rows_clash(frame: pd.DataFrame, files: Ints, count: int) -> bool:
    starts = np.searchsorted(files, np.arange(count))
    heads = spans(starts, np.minimum(np.diff(starts, append=len(files)), _FIRST_ROWS))
    return frame[["unique_id", "ds"]].take(heads).duplicated().any()


def _without_overlap(
    long: LongFrame, series: Ints, files: Ints, later_rows: int, columns: Columns
) -> pd.DataFrame:
    """Settle the rows whose id and time an earlier file has too.

    `later_rows` counts the rows whose id alone an earlier file has.
    """
    frame = long.frame
    keys = pd.DataFrame({"series": series, "ds": frame["ds"].array})
    again = keys.duplicated() & ~keys.assign(file=files).duplicated()
    copies = again & keys.assign(**{name: frame[name] for name in long.facts.channels}).duplicated()
    if (again & ~copies).sum() > _OTHER_SERIES * later_rows:
        prefix = pd.array(columns.table.names, TEXT).take(files)
        frame["unique_id"] = prefix + "/" + frame["unique_id"].astype(TEXT).array
        columns.settle(id_col=(FILE, *(columns.options.id_col or ())))
        columns.report.notes.append("Put the files' names before ids that they share")
    elif copies.any():
        columns.report.notes.append(f"Skipped {copies.sum():,} values that an earlier file has too")
        return frame[~copies].reset_index(drop=True)
    return frame
