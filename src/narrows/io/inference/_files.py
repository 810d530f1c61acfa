"""Whether the rows of different files are of one series."""

import re

import numpy as np
import pandas as pd

from narrows.io.cells import MONTH
from narrows.ragged import Ints

# A few revised values are a conflict to be shown. This share of them are other series.
_OTHER_SERIES = 0.25


def _spans(times: pd.Series, files: Ints) -> pd.DataFrame:
    return pd.Series(times.array).groupby(files).agg(["min", "max"]).sort_values("min")


def follow_on(names: list[str], times: pd.Series | None, files: Ints) -> bool:
    """Whether files are named as parts, such as sales_01 and sales_02, and their dates join up."""
    if times is None or times.dtype.kind != "M":
        return False
    if len({re.sub(rf"(?i)\d+|(?<![a-z]){MONTH}(?![a-z])", "", name) for name in names}) > 1:
        return False
    spans = _spans(times, files)
    gaps = spans["min"] - spans["max"].shift()
    if len(spans) < 2 or gaps.min() <= pd.Timedelta(0):
        return False
    steps = pd.Series(times.unique()).sort_values().diff()
    # A weekend may lie between two files of days, and a night if nights also lie within files.
    next_step = max(1.1 * steps.min(), pd.Timedelta(days=3 * (steps.min().days == 1)))
    return gaps.median() <= next_step or (steps >= gaps.median()).sum() >= 1.5 * len(spans)


def overlap(long: pd.DataFrame, files: Ints) -> tuple[bool, np.ndarray | None]:
    """Whether files hold different series under the same ids; or else the rows that they repeat."""
    spans = _spans(long["ds"], files)
    if not (spans["min"] <= spans["max"].cummax().shift()).any():
        return False, None
    series = pd.factorize(long["unique_id"])[0]
    later = files != pd.Series(files).groupby(series).transform("min").to_numpy()
    if not later.any():
        return False, None
    keys = pd.DataFrame({"series": series, "ds": long["ds"].array})
    again = keys.duplicated() & ~keys.assign(file=files).duplicated()
    if not again.any():
        return False, None
    values = keys.assign(**{name: long[name].array for name in long.attrs["narrows"]["channels"]})
    copies = again & values.duplicated()
    return (again & ~copies).sum() > _OTHER_SERIES * later.sum(), copies.to_numpy()
