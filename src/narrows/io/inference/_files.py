"""Whether the rows of different files are of one series."""

import re

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io.cells import MONTH, TEXT
from narrows.io.inference._columns import Columns
from narrows.io.names import FILE
from narrows.ragged import Ints, spans

# A few revised values are a conflict to be shown. This share of them are other series.
_OTHER_SERIES = 0.25
# In more rows than this, files are compared only if their first rows share an id and a time.
_SEARCHED_ROWS, _FIRST_ROWS = 1_000_000, 5_000


def _gaps(times: pd.Series, files: Ints) -> pd.Series:
    """The time from the end of the files that start earlier to the start of each."""
    ends = pd.Series(times.array).groupby(files).agg(["min", "max"]).sort_values("min")
    return (ends["min"] - ends["max"].cummax().shift()).iloc[1:]


def are_parts(names: list[str], times: pd.Series | None, files: Ints) -> tuple[bool, bool]:
    """Whether files are named as parts, as sales_01 and sales_02, and whether their dates join."""
    stems = {re.sub(rf"(?i)\d+|(?<![a-z]){MONTH}(?![a-z])", "", name) for name in names}
    if (
        times is None
        or times.dtype.kind != "M"
        or not (gaps := _gaps(times, files)).min() > pd.Timedelta(0)
    ):
        return len(stems) == 1, False
    steps = pd.Series(times.unique()).sort_values().diff()
    # A weekend may lie between two files of days, and a night if nights also lie within files.
    next_step = max(1.1 * steps.min(), pd.Timedelta(days=3 * (steps.min().days == 1)))
    usual = (steps >= gaps.median()).sum() > 1.5 * len(gaps) + 1
    return len(stems) == 1, gaps.median() <= next_step or usual


def tell_apart(long: pd.DataFrame, files: Ints, columns: Columns) -> pd.DataFrame:
    """Put the file's name before ids under which files hold different series; drop mere copies."""
    given, table, facts = columns.options, columns.table, long.attrs["narrows"]
    if given.agg or table.folders or FILE in (given.id_col or ()):
        return long
    if facts["layout"] == "long" and len(long) > _SEARCHED_ROWS:
        starts = np.searchsorted(files, np.arange(len(table.names)))
        heads = spans(starts, np.minimum(np.diff(starts, append=len(files)), _FIRST_ROWS))
        if not long[["unique_id", "ds"]].take(heads).duplicated().any():
            return long
    gaps = _gaps(long["ds"], files)
    follow = (gaps > gaps * 0).all()
    if follow and (facts["layout"] != "wide" or long["ds"].dtype.kind != "M"):
        return long
    series = pd.factorize(long["unique_id"])[0]
    if band := long.attrs["narrows"].get("band"):  # A file for each band is no clash.
        series = long.groupby([series, band], dropna=False).ngroup().to_numpy()
    later = files != pd.Series(files).groupby(series).transform("min").to_numpy()
    if follow and later.any() and not any(are_parts(table.names, long["ds"], files)):
        raise InputError(
            "they have the same columns, at dates that do not join. If each file has series of "
            f"its own, give id_col={FILE!r}. If they are parts of one table, give agg='first'."
        )
    if follow or not later.any():
        return long
    keys = pd.DataFrame({"series": series, "ds": long["ds"].array})
    again = keys.duplicated() & ~keys.assign(file=files).duplicated()
    copies = again & keys.assign(**{name: long[name] for name in facts["channels"]}).duplicated()
    if (again & ~copies).sum() > _OTHER_SERIES * later.sum():
        prefix = pd.array(table.names, TEXT).take(files)
        long["unique_id"] = prefix + "/" + long["unique_id"].astype(TEXT).array
        columns.settle(id_col=(FILE, *(given.id_col or ())))
        columns.report.notes.append("Put the files' names before ids that they share")
    elif copies.any():
        columns.report.notes.append(f"Skipped {copies.sum():,} values that an earlier file has too")
        return long[~copies].reset_index(drop=True)
    return long
