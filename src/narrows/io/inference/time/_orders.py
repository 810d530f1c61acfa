"""Columns in which some dates have the day first, and others the month."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from narrows.errors import InputError
from narrows.io.inference.time._dates import are_even
from narrows.ragged import Ints

_DATE = r"^\s*(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b"
# Fewer dates than this may well be even in the wrong order alone,
_FEWEST_TO_JUDGE = 6
# and fewer than this show no step.
_FEWEST_FOR_STEP = 3
# Steps within this share of each other are the same, since months differ in length.
_SAME_STEP = 0.15
# Dates of which over this share go against the rest are in no order.
_DISORDER = 0.2


def _readings(text: pd.Series) -> pd.DataFrame:
    """Each cell's date with the day first and with the month first, or NaT."""
    codes, distinct = text.factorize()
    first, _, second, year = (part for _, part in distinct.str.extract(_DATE).items())
    year = year.mask(year.str.len() == 2, "20" + year)
    spelled = {"day": second + "-" + first, "month": first + "-" + second}
    dates = {
        order: pd.to_datetime(year + "-" + rest, format="%Y-%m-%d", errors="coerce").array
        for order, rest in spelled.items()
    }
    return pd.DataFrame({order: one.take(codes, allow_fill=True) for order, one in dates.items()})


def with_one_order(text: pd.Series, files: Ints, names: Sequence[str]) -> pd.Series | None:
    """Put the day first in all dates, or return None if their files agree on the order."""
    dates = _readings(text).assign(file=files).dropna(subset=["day", "month"], how="all")
    dates = dates.drop_duplicates().set_index("file")
    orders, doubtful = _own_orders(dates)
    if not orders:
        return None
    differ = len(set(orders.values())) > 1
    sure, order = next(iter(orders.items()))
    step = _step(dates.loc[[sure], order])
    for file, own in doubtful.items():
        alike = [one for one in own if np.isclose(_step(own[one]), step, rtol=_SAME_STEP)]
        if differ or (alike and order not in alike):
            raise InputError(
                f"the dates of {names[file]!r} could have the day or the month first, and may "
                f"differ in that from those of {names[sure]!r}. If all files are alike, give "
                f"dayfirst={order == 'day'}. If not, read it apart, or write dates as 2024-01-31."
            )
    if not differ:
        return None
    month_first = np.isin(files, [file for file in orders if orders[file] == "month"])
    return text.mask(month_first, text.str.replace(_DATE, r"\3\2\1\2\4", regex=True))


def _own_orders(dates: pd.DataFrame) -> tuple[dict[int, str], dict[int, pd.DataFrame]]:
    """By file: what comes first where a file shows that, and both readings where it does not."""
    fits = dates.notna().groupby("file").all()
    orders = fits[fits["day"] != fits["month"]].idxmax(axis=1).to_dict()
    doubtful = {}
    for file, own in dates.loc[fits.index[fits.all(axis=1)]].groupby("file"):
        may_judge = len(own) >= _FEWEST_TO_JUDGE
        even = [order for order in own if may_judge and are_even(pd.DatetimeIndex(own[order]))]
        if len(even) == 1:
            orders[file] = even[0]
        elif not own["day"].equals(own["month"]):
            doubtful[file] = own
    return orders, doubtful


def _step(dates: pd.Series) -> float:
    """The usual number of days between distinct dates."""
    if len(dates) < _FEWEST_FOR_STEP:
        return np.nan
    return float(np.median(np.diff(np.sort(dates.to_numpy("M8[D]"))).astype(int)))


def swapped_back(cells: Sequence) -> list | None:
    """Mend a column that a spreadsheet of the other order converted where it could.

    It then took 02/01/2024 for 1 February, and left 13/01/2024 as text. None if it did not.
    """
    typed = [cell for cell in cells if isinstance(cell, date)]
    if not typed or max(cell.day for cell in typed) > 12:
        return None
    written = [cell if isinstance(cell, str) and re.match(_DATE, cell) else None for cell in cells]
    if not any(written) or (readings := _readings(pd.Series(written))).notna().all(axis=1).any():
        return None
    plain = readings["day"].fillna(readings["month"])
    mended = [
        cell.replace(month=cell.day, day=cell.month) if isinstance(cell, date) else cell
        for cell in cells
    ]
    before, after = (_disorder(column, plain) for column in (cells, mended))
    if min(before, after)[0] > _DISORDER:
        raise InputError(
            f"{next(filter(None, written))!r} is text among dates whose day and month the "
            "spreadsheet may have swapped. Read the file that it was made from, or retype them."
        )
    return mended if after < before else None


def _disorder(cells: Sequence, written: pd.Series) -> tuple[float, pd.Timedelta]:
    """The share of steps that go against the rest, and the length of all steps."""
    typed = pd.to_datetime(pd.Series([cell if isinstance(cell, date) else None for cell in cells]))
    steps = typed.dt.normalize().fillna(written).dropna().diff().dropna()
    rises = (steps > pd.Timedelta(0)).sum()
    falls = (steps < pd.Timedelta(0)).sum()
    return min(rises, falls) / max(rises + falls, 1), steps.abs().sum()
