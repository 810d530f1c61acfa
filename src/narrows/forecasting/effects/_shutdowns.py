"""Finding the runs of dates on which the series stop every year.

The days of a long stop hide each other from a test of single days, since they pull down the level
that each is compared with. So they are tested together, and share one effect.
"""

import numpy as np
import pandas as pd
from scipy import ndimage

from narrows.forecasting._arrays import Ints
from narrows.forecasting.effects._day_codes import dates_of_year
from narrows.forecasting.effects._likelihood import LEAST_FACTOR

# A shutdown has at least this many dates that were seen in two years...
_FEWEST_DATES = 4
# ...and no more than this many dates in all. A longer stop is a season.
_MOST_DATES = 31
# Days that stop at random would give a run like it in fewer than this share of panels.
_CHANCE = 1e-3
_DATES_A_YEAR = 366
# Stock-outs that happen to overlap have ragged ends. So of this many days on either side...
_FLANK = 7
# ...no more than this share may be stopped, beyond the share of all days that are.
_RAGGED = 0.15


def shutdown_dates(daily: pd.DataFrame) -> tuple[int, ...]:
    """The codes of the dates on which most series of `daily` (days, series) always stop."""
    stopped = _is_stopped(daily)
    dates = dates_of_year(daily.index.to_numpy())
    by_date = stopped.groupby(dates)
    runs, count = ndimage.label(by_date.transform("min") == 1)
    found: set[int] = set()
    for run in range(1, count + 1):
        codes = np.unique(dates[runs == run])
        if _FEWEST_DATES <= len(codes) <= _MOST_DATES and _is_shutdown(stopped, dates, codes):
            found.update(codes.tolist())
    return tuple(sorted(found))


def _is_stopped(daily: pd.DataFrame) -> pd.Series:
    """1 on a day when most series have next to nothing, 0 on another, and NaN without values."""
    daily = daily.loc[:, daily.min() >= 0]
    is_low = daily < LEAST_FACTOR * daily.where(daily > 0).median()
    shares = is_low.sum(axis=1) / daily.count(axis=1)
    return (shares > 0.5).astype(float).where(shares.notna())


def _is_shutdown(stopped: pd.Series, dates: Ints, codes: Ints) -> bool:
    inside = np.isin(dates, codes)
    years = stopped[inside].groupby(dates[inside]).count()
    flanks = ndimage.binary_dilation(inside, iterations=_FLANK) & ~inside
    usual = stopped.mean()
    return bool(
        (years >= 2).sum() >= _FEWEST_DATES
        and _DATES_A_YEAR * usual ** years.sum() < _CHANCE
        and stopped[flanks].mean() <= usual + _RAGGED
    )
