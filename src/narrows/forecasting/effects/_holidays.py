"""A place's holidays, from the `holidays` package."""

from functools import lru_cache
from typing import Any

import numpy as np

from narrows.data import InputError
from narrows.forecasting.effects._days import day_numbers

# The years that Python's dates can hold, with one to spare.
_FIRST_YEAR = 1
_LAST_YEAR = 9998


def check_holidays(place: Any) -> None:
    if place is not None:
        holidays_between(str(place), 0, 1)


def holidays_between(place: str, first: int, stop: int) -> dict[int, list[str]]:
    """The names of the holidays on each day from `first` up to `stop` that has any."""
    years = np.array([first, stop], "M8[D]").astype("M8[Y]").view(np.int64) + 1970
    found = _holidays_of_years(place, *years.clip(_FIRST_YEAR, _LAST_YEAR).tolist())
    return {day: names for day, names in found.items() if first <= day < stop}


@lru_cache(maxsize=8)
def _holidays_of_years(place: str, first: int, last: int) -> dict[int, list[str]]:
    import holidays

    country, _, region = place.strip().partition("-")
    try:
        # Names are asked for in one language, since by default they follow the user's locale.
        found = holidays.country_holidays(
            country.upper(), region.upper() or None, range(first, last + 1), language="en_US"
        )
    except NotImplementedError as error:
        raise InputError(
            f"holidays={place!r}: {error}. Give a country's ISO code, with a region's if it has "
            "its own holidays, such as 'DE' or 'AU-VIC'."
        ) from None
    return {int(day_numbers(date)): found.get_list(date) for date in found}
