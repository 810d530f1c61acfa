"""How far each day of each series is from the days around it."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.days import days_of

# Odd days are looked for in data that span at least this many days.
_LEAST_DAYS = 56
# The level is a running median of this many days, and a weekday's share one of this many weeks.
_LEVEL_DAYS = 29
_PROFILE_WEEKS = 13
# A day counts if it has this share of the series' usual number of values.
_LEAST_COVER = 0.8
# Zeros for this many days are an off-season. Monthly orders leave shorter runs.
_OFF_SEASON_DAYS = 40
# Ratios are taken after adding this share of the series' usual size, so that 0 has one.
_OFFSET = 0.1
# This quantile of a normal error's size is this many standard deviations.
_QUANTILE = 0.8
_QUANTILE_DEVIATIONS = 1.28
# A deviation is at least this share of the mean size, for series that seldom move.
_LEAST_SHARE = 0.5
# Beyond this many standard deviations, a score grows only as its logarithm.
_SOFT_LIMIT = 2.5


class OddDays(NamedTuple):
    """Robust scores in standard deviations, on a run of days. A day without values has NaN.

    Attributes
    ----------
    own : (days, series)
    pooled : (days, 1)
        Of the mean of the series' scores.
    daily : (days, series)
        The mean values that were scored.
    """

    own: pd.DataFrame
    pooled: pd.DataFrame
    daily: pd.DataFrame

    @classmethod
    def of(cls, values: Floats, series: Ints, days: Ints) -> Self:
        """The scores of `values` (rows,), which belong to `series` and fall on `days`."""
        daily = _daily_means(values, series, days)
        running = _without_off_seasons(daily)
        usual = running.where(running > 0).median()
        logs = np.log(running.clip(lower=0) + _OFFSET * usual)
        positive = running.min() >= 0
        scaled = pd.concat([logs.loc[:, positive], running.loc[:, ~positive]], axis=1)
        scores = _standardised(_less_level_and_week(scaled))
        own = _SOFT_LIMIT * np.arcsinh(scores / _SOFT_LIMIT)
        # A mean of fewer series varies more, which the root of their number makes up for.
        pooled = own.mean(axis=1) * np.sqrt(own.count(axis=1))
        return cls(own, _standardised(pooled.to_frame()), daily)

    def without(self, days: Ints) -> "OddDays":
        return OddDays(*(scores.drop(days, errors="ignore") for scores in self))


def can_have_odd_days(panel: Panel) -> bool:
    """Whether the steps are days or shorter, and span enough days to tell the usual ones."""
    if not panel.dated or np.isnan(panel.values).all():
        return False
    starts, stops = days_of(panel, *panel.rows())
    return bool((stops - starts).max() <= 1 and np.ptp(starts) >= _LEAST_DAYS)


def _daily_means(values: Floats, series: Ints, days: Ints) -> pd.DataFrame:
    grouped = pd.Series(values).groupby([days, series])
    counts = grouped.count().unstack()
    covered = counts >= _LEAST_COVER * counts.where(counts > 0).median()
    return grouped.mean().unstack().where(covered).reindex(range(days.min(), days.max() + 1))


def _without_off_seasons(daily: pd.DataFrame) -> pd.DataFrame:
    """Long runs of zeros are blanked, or the days beside them would be odd every year."""
    ends_run = daily.abs().rolling(_OFF_SEASON_DAYS, min_periods=1).max() == 0
    ends_run.iloc[: _OFF_SEASON_DAYS - 1] = False
    is_in_run = ends_run[::-1].rolling(_OFF_SEASON_DAYS, min_periods=1).max()[::-1] > 0
    return daily.mask(is_in_run)


def _less_level_and_week(daily: pd.DataFrame) -> pd.DataFrame:
    """What running medians of the level and of each weekday leave."""

    def running_median(table: pd.DataFrame, width: int) -> pd.DataFrame:
        return table.rolling(width, center=True, min_periods=1).median()

    level = daily.rolling(7, center=True, min_periods=1).mean()
    detrended = daily - running_median(level, _LEVEL_DAYS)
    weekdays = [running_median(detrended[day::7], _PROFILE_WEEKS) for day in range(7)]
    adjusted = daily - pd.concat(weekdays).sort_index()
    return adjusted - running_median(adjusted, _LEVEL_DAYS)


def _standardised(errors: pd.DataFrame) -> pd.DataFrame:
    errors = errors - errors.median()
    sizes = errors.abs()
    deviations = np.maximum(
        sizes.quantile(_QUANTILE) / _QUANTILE_DEVIATIONS, _LEAST_SHARE * sizes.mean()
    )
    return errors / deviations.where(deviations > 1e-9 * sizes.max())
