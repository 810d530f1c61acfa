"""Telling which of today's holidays are those that a fit met.

The `holidays` package marks days as estimated or observed, and rewords names between versions.
"""

import re
from difflib import get_close_matches

from narrows.forecasting.days import day_numbers
from narrows.forecasting.effects._holidays import holidays_between

# What changes from year to year within a name: its being estimated, and a date that it replaces.
_PASSING = re.compile(r"estimated|\d+[-./]\d+[-./]\d+")
_OBSERVED = "observed"
# A model that was saved without its holidays' dates looks for their names between these days.
_UNDATED_SPAN = day_numbers(["2010-01-01", "2035-01-01"]).tolist()
# The least likeness, from 0 to 1, of a lost name to the one that is taken for its successor.
_LEAST_LIKENESS = 0.6


def first_dates(holidays: dict[int, list[str]]) -> dict[str, int]:
    """Each distinct holiday's name, in order, and the first day on which it falls."""
    firsts: dict[str, tuple[str, int]] = {}
    for day, names in holidays.items():
        for name in names:
            firsts.setdefault(_key(name), (name, day))
    return dict(sorted(firsts.values()))


def match_names(
    place: str, current: set[str], fitted: tuple[str, ...], dates: tuple[int, ...]
) -> dict[str, int]:
    """The place in `fitted` of each `current` name that has one.

    `dates` holds a day on which each fitted holiday fell, or is empty. A day off in lieu that the
    fit never met counts as the holiday that it stands in for. A place past the end of `fitted` is
    for a name that may be a fitted holiday's new one, where nothing tells whose.
    """
    places: dict[str, int] = {}
    for index, name in enumerate(fitted):
        places.setdefault(_key(name), index)
    if any(_key(name) not in places for name in current):
        if dates:
            places |= _by_date(place, places, dates)
        else:
            places |= _by_likeness(place, places, len(fitted))
    found = {}
    for name in current:
        key = _key(name)
        known = [places[k] for k in (key, _without_observed(key)) if k in places]
        if known:
            found[name] = known[0]
    return found


def _by_date(place: str, places: dict[str, int], dates: tuple[int, ...]) -> dict[str, int]:
    """The new names of renamed holidays: those that now stand on their dates."""
    holidays = holidays_between(place, min(dates), max(dates) + 1)
    renamed = {}
    for old, index in places.items():
        keys = [_key(name) for name in holidays.get(dates[index], [])]
        new = [key for key in keys if key not in places and key not in renamed]
        if old not in keys and new:
            renamed[get_close_matches(old, new, n=1, cutoff=0)[0]] = index
    return renamed


def _by_likeness(place: str, places: dict[str, int], count: int) -> dict[str, int]:
    """The new names of holidays whose names the calendar no longer has: the most alike.

    If some have none alike, the other new names are numbered from `count`.
    """
    holidays = holidays_between(place, *_UNDATED_SPAN)
    keys = {_key(name) for names in holidays.values() for name in names}
    new = sorted(keys - places.keys())
    lost = sorted(places.keys() - keys)
    renamed = {}
    for old in lost:
        for key in get_close_matches(old, new, n=1, cutoff=_LEAST_LIKENESS):
            if get_close_matches(key, lost, n=1) == [old]:
                renamed[key] = places[old]
    if len(renamed) < len(lost):
        others = [key for key in new if key not in renamed and key == _without_observed(key)]
        renamed |= {key: count + k for k, key in enumerate(others)}
    return renamed


def _key(name: str) -> str:
    """The words of a name that stay the same from year to year."""
    return " ".join(re.findall(r"\w+", _PASSING.sub("", name.casefold())))


def _without_observed(key: str) -> str:
    return " ".join(word for word in key.split() if word != _OBSERVED)
