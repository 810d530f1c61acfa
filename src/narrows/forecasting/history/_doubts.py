"""The newest values that a user should check: far from what was expected, and still in doubt."""

import numpy as np

from narrows.data import owners
from narrows.forecasting._arrays import Ints
from narrows.forecasting.history._history import History
from narrows.forecasting.history._runs import runs
from narrows.forecasting.history.excursions import find_excursions

# A change that has lasted longer than this many steps is no longer news, nor one of over a day.
_NEWEST_STEPS = 5
_DAYS_A_WEEK = 7
# A value is named if it is off by this share of what was expected.
_LEAST_SHARE = 0.25
# A series that is mostly 0 has no course to leave. This share at the phase must not be.
_LEAST_NONZERO = 0.5


def newest_doubts(history: History, season: int, long_season: int, lookback: int) -> Ints:
    """For each series, the row of its first such value; −1 if it has none."""
    rows = np.full(len(history.ends), -1)
    has_days = long_season == _DAYS_A_WEEK * season
    newest = max(_NEWEST_STEPS, season if has_days else 0)
    launches = history.launches(np.arange(len(rows)), history.ends, max(season, long_season))
    for run in runs(history, launches, history.ends, lookback):
        found = find_excursions(run.values, run.offsets, season, long_season)
        first = found.doubted_since[run.origins]
        ages = run.origins - first
        expected = found.usual[first]
        is_new = (first >= 0) & (ages < newest)
        is_far = abs(run.values[first] - expected) > _LEAST_SHARE * abs(expected)
        stretches = owners(run.offsets)
        in_phase = (np.arange(len(run.values)) - first[stretches]) % season == 0
        counts = np.bincount(stretches, in_phase)
        nonzero = np.bincount(stretches, in_phase & (run.values != 0))
        named = is_new & is_far & (nonzero > _LEAST_NONZERO * counts)
        rows[run.windows] = np.where(named, history.ends[run.windows] - ages, -1)
    return rows
