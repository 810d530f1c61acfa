"""When an excursion has lasted long enough to be a real change, perhaps one of scale."""

import numpy as np

from narrows.forecasting._arrays import inlined, subroutine
from narrows.forecasting.history.excursions._series import Series

# A change is real after this many cycles, which is a little over a week of days.
_LONGEST_CYCLES = 9
# It is real sooner if those are over this many steps: the first for days, the second for others.
_LONGEST_OF_DAYS = 220
_LONGEST_STEPS = 35
_DAYS_A_WEEK = 7
# In a short series it is real once it is one part in so many of the history, and so many steps.
_LONGEST_PARTS = 3
_SHORTEST_STEPS = 3
# A real change by this factor is one of scale, and the past is brought to the new scale.
_NEW_SCALE = 4.0
# One by this factor is of units. It is real after so many steps, and a cycle if there is a longer.
_NEW_UNITS = 20.0
_UNITS_STEPS = 6
# A rise is neither if over this share of the past lay nearer the new level than the old.
_OFTEN = 0.05


@inlined
def is_real(series: Series, start: int, t: int) -> bool:
    """Whether the excursion from `start` has lasted too long, by row t, to be doubted."""
    if t - start >= longest_doubt(series, start):
        return True
    steps = _UNITS_STEPS + (series.season if series.long_season > 1 else 0)
    return t - start >= steps and _differs(_factor(series, start, t), _NEW_UNITS)


@inlined
def longest_doubt(series: Series, start: int) -> int:
    """The steps after which an excursion from `start` is a real change."""
    has_days = series.long_season == _DAYS_A_WEEK * series.season
    steps = _LONGEST_OF_DAYS if has_days else _LONGEST_STEPS
    longest = min(steps, _LONGEST_CYCLES * series.season, start // _LONGEST_PARTS)
    return max(longest, _SHORTEST_STEPS) + 1


@inlined
def _differs(factor: float, least: float) -> bool:
    return factor >= least or factor <= 1 / least


@subroutine
def _factor(series: Series, start: int, t: int) -> float:
    """An excursion's first values over what was expected; 1 unless all of those are positive."""
    recorded_sum = 0.0
    expected_sum = 0.0
    for row in range(start, min(t, start + _UNITS_STEPS)):
        if np.isnan(series.expected[row]):
            continue
        if not (series.rooted and series.y[row] > 0 and series.expected[row] > 0):
            return 1.0
        recorded_sum += series.y[row]
        expected_sum += series.expected[row]
    if expected_sum == 0 or _was_as_high(series, start, t, recorded_sum / expected_sum):
        return 1.0
    return (recorded_sum / expected_sum) ** 2


@subroutine
def _was_as_high(series: Series, start: int, t: int, rise: float) -> bool:
    """Whether a `rise` of the roots only returns to where the series has often been.

    To multiply such a past would put it far above the present.
    """
    if rise <= 1:
        return False
    high = 0
    count = 0
    for row in range(start, min(t, start + _UNITS_STEPS)):
        halfway = series.y[row] / np.sqrt(rise)
        for earlier in range(row - series.season, -1, -series.season):
            if earlier < start:
                high += series.kept[earlier] > halfway
                count += 1
    return high > _OFTEN * count


@subroutine
def rescale(series: Series, start: int, t: int) -> float:
    """Note a real change from `start` if it is one of scale. Returns what it did to the roots."""
    factor = _factor(series, start, t)
    if not _differs(factor, _NEW_SCALE):
        return 1.0
    series.factors[start] = factor
    series.rescaled_from[start] = t
    root = np.sqrt(factor)
    for row in range(start):
        series.kept[row] *= root
    return root
