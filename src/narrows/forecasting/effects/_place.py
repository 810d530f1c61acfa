"""Recognising whose holidays some series keep, from the days on which they are odd.

One odd day may be an accident. A dozen that are all holidays of one place are not, so a single
year is enough to know the next year's, also of feasts that follow the moon.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from narrows.forecasting._arrays import Ints
from narrows.forecasting.days import years_of
from narrows.forecasting.effects._holidays import holiday_dates, places
from narrows.forecasting.effects._odd_days import OddDays

# A day is odd if its score is beyond this, on the side that is being tried.
_ODD = 2.7
# A place is accepted if chance would match it as well less often than this. Hundreds are tried.
_CHANCE = 1e-7
# With fewer separate spells of odd days than this, no place is tried.
_LEAST_SPELLS = 5
# The last days that are compared, since calendars change.
_MOST_DAYS = 4 * 365
# The regions are tried of this many of the best countries.
_FINALISTS = 3


class _Match(NamedTuple):
    """The chance that as many of a place's holidays are odd, counted by days and by spells."""

    by_days: float
    by_spells: float
    place: str


def recognise_place(odd: OddDays) -> str | None:
    """The country, perhaps with a region, whose holidays are the odd days; None if none's are."""
    scores = odd.pooled.iloc[-_MOST_DAYS:, 0].dropna()
    matches = []
    for side in (-1, 1):
        spells = _spells(side * scores > _ODD)
        if spells.max() >= _LEAST_SPELLS:
            regions = places()
            countries = sorted(_match(country, spells) for country in regions)
            for *_, country in countries[:_FINALISTS]:
                within = [country, *(f"{country}-{region}" for region in regions[country])]
                matches += [_match(place, spells) for place in within]
    # One long closure can cover a week of holidays, so it is spells that must be convincing.
    convincing = [match for match in matches if match.by_spells < _CHANCE]
    return min(convincing).place if convincing else None


def _spells(odd: pd.Series) -> pd.Series:
    """For each day, the number of its run of odd days, from 1; 0 for an ordinary day."""
    starts = odd & ~odd.shift(fill_value=False)
    return starts.cumsum().where(odd, 0)


def _match(place: str, spells: pd.Series) -> _Match:
    days: Ints = spells.index.to_numpy()
    numbers = spells.to_numpy()
    on_holidays = numbers[np.isin(days, holiday_dates(place, *years_of(days[[0, -1]]).tolist()))]
    hits = on_holidays[on_holidays > 0]
    rate = np.mean(numbers > 0)

    def chance(count: int) -> float:
        return float(bdtrc(count - 1, len(on_holidays), rate))

    return _Match(chance(len(hits)), chance(len(np.unique(hits))), place)
