"""A place's holidays, from the `holidays` package."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from narrows.data import InputError, NarrowsWarning
from narrows.forecasting._arrays import Ints
from narrows.forecasting.days import day_numbers, years_of


def check_holidays(place: Any) -> None:
    if place is not None:
        _calendar_of(str(place), ())


def holidays_between(place: str, first: int, stop: int) -> dict[int, list[str]]:
    """The names of the holidays on each day from `first` up to `stop` that has any."""
    found = _holidays_of_years(place, *years_of(np.array([first, stop])).tolist())
    return {day: names for day, names in found.items() if first <= day < stop}


def warn_of_empty_years(place: str, first: int, stop: int) -> None:
    """Say if the calendar has no holidays in the year of some day from `first` up to `stop`."""
    first_year, last_year = years_of(np.array([first, stop - 1])).tolist()
    listed = np.array(list(_holidays_of_years(place, first_year, last_year)), np.int64)
    empty = np.setdiff1d(np.arange(first_year, last_year + 1), years_of(listed))
    if len(empty):
        warnings.warn(
            f"The calendar of holidays {place!r} has no days in {empty[0]}, so that year is "
            "forecast without any. Upgrade the package `holidays`, or give the days as a column "
            "in future_cols=.",
            NarrowsWarning,
            stacklevel=6,
        )


def places() -> dict[str, list[str]]:
    """The code of every country that has a calendar, and those of its regions."""
    import holidays

    return holidays.list_supported_countries(include_aliases=False)


@lru_cache(maxsize=1024)
def holiday_dates(place: str, first_year: int, last_year: int) -> Ints:
    """The days of the holidays in these years, for comparing many places."""
    with warnings.catch_warnings():
        # Some calendars warn of years that they hold only in part. The user has not named them.
        warnings.simplefilter("ignore")
        return day_numbers(sorted(_calendar_of(place, range(first_year, last_year + 1))))


@lru_cache(maxsize=32)
def _holidays_of_years(place: str, first: int, last: int) -> dict[int, list[str]]:
    calendar = _calendar_of(place, range(first, last + 1))
    return {int(day_numbers(date)): calendar.get_list(date) for date in sorted(calendar)}


def _calendar_of(place: str, years: Any) -> Any:
    import holidays

    country, _, region = place.strip().partition("-")
    try:
        whole = holidays.country_holidays(country.upper())
        spellings = {
            name.casefold(): name for name in (*whole.subdivisions_aliases, *whole.subdivisions)
        }
        # Asked for no language, or for one that it lacks, a calendar follows the machine's locale.
        language = "en_US" if "en_US" in whole.supported_languages else whole.default_language
        region = spellings.get(region.casefold(), region)
        return holidays.country_holidays(country.upper(), region or None, years, language=language)
    except NotImplementedError as error:
        raise InputError(
            f"holidays={place!r}: {error}. Give a country's ISO code, with a region's if it has "
            "its own holidays, such as 'DE' or 'AU-VIC'."
        ) from None
