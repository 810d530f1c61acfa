"""Finding the days of the month and of the year on which a series' errors recur."""

import numpy as np
import pandas as pd

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.effects._days import as_dates

#: Days of the month are 1 to 31 and this; days of the year are 100 × month + day.
LAST_DAY = 32
# A day is kept if its errors stand this many standard errors out in the mean of the series...
_POOLED_EVIDENCE = 3.8
# ...or this many in any one series.
_OWN_EVIDENCE = 6.0
_MOST_DAYS = 24
# The spread of a day's errors is taken as the usual one, with the weight of this many values.
_PRIOR_VALUES = 2
# A normal error's standard deviation over its mean size.
_DEVIATION = 1.25
# The number that stands for the mean of the series.
_POOLED = -1


def day_codes(days: Ints) -> dict[str, Ints]:
    """For each effect, the codes (ways, days) that each day answers to; 0 is none."""
    dates = as_dates(days)
    return {
        "day of month": np.stack([dates.day, np.where(dates.is_month_end, LAST_DAY, 0)]),
        "day of year": np.stack([100 * dates.month + dates.day]),
    }


def recurring_days(errors: Floats, series: Ints, days: Ints) -> dict[str, tuple[int, ...]]:
    """For each effect, the codes of the days on which `errors` (rows,) recur."""
    daily = pd.Series(errors).groupby([series, days]).mean().dropna()
    pooled = daily.groupby(level=1).mean()
    table = pd.concat([pd.concat({_POOLED: pooled}), daily])
    table = table / (_DEVIATION * table.abs().groupby(level=0).transform("mean") + 1e-12)
    codes = day_codes(table.index.get_level_values(1).to_numpy())
    return {effect: _standing_out(table, ways) for effect, ways in codes.items()}


def _standing_out(errors: pd.Series, codes: Ints) -> tuple[int, ...]:
    """The codes whose mean error is far from 0. `errors` is indexed by series and day."""
    series = np.tile(errors.index.get_level_values(0), len(codes))
    by_code = pd.Series(np.tile(errors, len(codes))).groupby([series, codes.ravel()])
    table = by_code.agg(["mean", "var", "size"]).dropna()
    count = table["size"]
    variance = (_PRIOR_VALUES + (count - 1) * table["var"]) / (_PRIOR_VALUES + count - 1)
    needed = np.where(table.index.get_level_values(0) == _POOLED, _POOLED_EVIDENCE, _OWN_EVIDENCE)
    evidence = (table["mean"].abs() * np.sqrt(count / variance) / needed).groupby(level=1).max()
    evidence = evidence.drop(0, errors="ignore").nlargest(_MOST_DAYS)
    return tuple(sorted(evidence.index[evidence > 1].tolist()))
