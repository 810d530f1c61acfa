"""What the names of columns say about their roles."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import compress

from narrows.errors import InputError
from narrows.io.options import listing

# Patterns over `plain` names. In a tuple, an earlier pattern wins over a later one.
OUR_ID = "uniqueid"
OUR_TIME = "ds"
_SURE_ID = "(series|timeseries|ts|item|object|obj|source|star|o|diaobject)id|seriesname"
_LIKELY_ID = (
    "id|series|name|object|star|ticker|symbol|sensor|station|site|store|item|sku|subject|device"
)
ID = (OUR_ID, _SURE_ID, _LIKELY_ID)
# What else there is a series for, or a group of them.
GROUP = (
    "(region|country|state|city|area|zone|market|shop|store|branch|outlet|warehouse|dept|"
    "department|product|item|article|brand|customer|account|meter|machine|turbine|host|server|"
    "location|station|stn|site|sensor|patient|channel|metric|variable|indicator)(name|code|no|nr|nbr)?"
)
TIME = (
    OUR_TIME,
    "datetime|timestamp|date|time|t|step|timestep|timeidx|[bhm]?jd|hmjd|b[kt]jd|midpointmjdtai",
    "(time)?period[eo]?|fiscper|yyyymm(dd)?|ts|epoch|datum|fecha|zeit|seconds|(unix|epoch)?(date|time|timestamp|unix|epoch)"
    "(s|[mun]s|sec|seconds|utc|gmt|local|days|key|id)?|[a-z]*juliandate|"
    "(date|time|obs)[bhm]?jd|[bhm]?jd(obs|tdb|utc)",
)
# The parts that a time may be split into, coarsest first.
PARTS = {
    "year": "(fiscal|financial|calendar|iso)?year|yr|fy|yy|yyyy|jahr|a[ñn]n?o|ann[ée]e",
    "half": "half(year)?|semester",
    "quarter": "quarter|q|qtr|quartal|trimestre",
    "month": "month(name|no|number)?|mo|mon|mm|monat|mes|mois",
    "week": "(iso|epi|calendar)?week(no|num|number|ofyear)?|wk|kw|woche",
    "dayofyear": "doy|dayofyear|julianday",
    "day": "day(ofmonth)?|dd|dy|tag|d[ií]a|jour",
    "hour": "hour(ending|beginning|ofday)?|hr|hh|he|stunde|hora|heure|time|uhrzeit",
    "minute": "minute|mn|mi",
    "second": "second|sec|ss",
}
_ANY_PART = re.compile("|".join(f"(?P<{part}>{pattern})" for part, pattern in PARTS.items()))
TIME_OR_PART = (*TIME, *PARTS.values())
#: A numbered part of a year or of a day.
PERIOD = "(fiscal|accounting|posting|settlement|trading)?(period[eo]?|interval)(no|number)?"
REMARK = "notes?|comments?|remarks?|flags?"
WEEKDAY = "weekday|dayofweek|dayname|dow"
VALUE = ("y", "values?|obsvalue")
BRIGHTNESS = ("pdcsapflux", "(psf|sap)?flux", "(psf)?mag|magnitude|magpsf")
BAND = "band|passband|filter|filtercode|filterid|fid"
LABEL = "labels?|class|classlabel"
UNCERTAINTY = (
    "err|errors?|sigma|dy|uncertainty|(y|.*flux|.*mag|rate)(err|error|unc)|e(flux|mag)|errrate|"
    "sigmapsf"
)
ROW_NUMBER = "|index|idx|id|no|nr|n|row(id|no|num|number)?|record|obs|s(r|l)?no"
TOTAL = (
    r"(?i)\b(?:(?:sub)?totals?|sum|summe|totaa?le?|gesamt|insgesamt|all|overall|average|avg|mean)\b"
)
UNNAMED = r"column \d+|Unnamed: \d+|__index_level_\d+__"
#: Stands for the file's name among the id columns, unless a column is so called.
FILE = "file"
_NOT_PLAIN = re.compile(r"[(\[].*[)\]]|[\W_]")
_PER_DAY = {
    "ms|msec|milliseconds?": 86_400_000,
    "s|secs?|seconds?": 86_400,
    "ks": 86.4,
    "mins?|minutes?": 1_440,
    "h|hrs?|hours?": 24,
    "d|days?|[bhm]?jd": 1,
    "yrs?|years?": 1 / 365.25,
}


def per_day(name: object) -> float | None:
    """How many make a day of the unit in which a name ends, as "time (s)" or "t_min" does."""
    words = re.findall(r"[^\W\d_]+", str(name).casefold())[-1:]
    return next((count for unit, count in _PER_DAY.items() if matching(words, unit)), None)


@lru_cache(maxsize=2**16)
def plain(name: str) -> str:
    """Reduce a name to its letters and digits, in one case and without units in brackets."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return _NOT_PLAIN.sub("", name)


def matching(names: Iterable[str], *patterns: str) -> list[str]:
    """Return the names that fit the first pattern which any name fits."""
    names = list(names)
    plains = list(map(plain, names))
    for fits in (re.compile(pattern).fullmatch for pattern in patterns):
        if found := list(dict.fromkeys(compress(names, map(fits, plains)))):
            return found
    return []


def is_called(name: str, *patterns: str) -> bool:
    return _any_of(patterns).fullmatch(plain(name)) is not None


@lru_cache
def _any_of(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


class IdRank(IntEnum):
    """How surely a name says that its column names series."""

    NONE = 0
    GROUP = 1  # As "region", which may only describe them.
    LIKELY = 2  # As "sku".
    SURE = 3  # As "store_id".


@lru_cache(maxsize=2**16)
def id_rank(name: str) -> IdRank:
    if is_called(name, *TIME):
        return IdRank.NONE
    if is_called(name, OUR_ID, _SURE_ID) or re.search(r"[_ ][iI][dD]$|[a-z]I[dD]$", name):
        return IdRank.SURE
    if is_called(name, _LIKELY_ID):
        return IdRank.LIKELY
    return IdRank.GROUP if is_called(name, GROUP) else IdRank.NONE


def error_of(value: str, names: Sequence[str]) -> list[str]:
    """Return the columns named as the error of this one, or else as an error of its kind."""
    stem = re.escape(plain(value))
    # A table may have both magnitudes and fluxes, each with its error.
    if "mag" in stem:
        names = [name for name in names if "flux" not in plain(name)]
    elif "flux" in stem:
        names = [name for name in names if "mag" not in plain(name)]
    return matching(names, f"{stem}(err|error|unc|sigma)|(e|d|err|sigma){stem}", UNCERTAINTY)


def ids_among(names: Iterable[str]) -> list[str]:
    """Return the names that say that their column identifies something."""
    return [name for name in names if id_rank(name) >= IdRank.LIKELY]


@lru_cache(maxsize=2**16)
def part_called(name: str) -> str | None:
    """Return the part of a time that a name stands for."""
    found = _ANY_PART.fullmatch(plain(name))
    return found.lastgroup if found else None


def is_time_part(name: str) -> bool:
    return part_called(name) is not None or plain(name) in ("date", "datum")


def unit_in(name: str) -> str | None:
    """The part of a year that a name speaks of, as "Fiscal week" and "year_quarter" do."""
    units = {"week": "week|woche|sema[in]|^kw|wk$", "quarter": "quart|trimestr|qtr"}
    found = (unit for unit, word in units.items() if re.search(word, plain(name)))
    return None if "month" in plain(name) else next(found, None)


def is_unnamed(name: str) -> bool:
    """Whether a name was made up for a column that had none."""
    return re.fullmatch(UNNAMED, name) is not None


def alike(name: str, names: Sequence[str]) -> list[str]:
    """Return the column of this name, or those that differ only in case, spacing or nesting."""
    if name in names:
        return [name]
    if same := [other for other in names if plain(other) == plain(name)]:
        return same
    return [other for other in names if name == short_name(other) or other == short_name(name)]


def short_name(name: str) -> str:
    """The name of a nested column without its parent's: the flux of lc.flux."""
    return name.rpartition(".")[2]


def respelling(name: str, names: Sequence[str]) -> str | None:
    """Return the one column that is `name` spelled otherwise, unless it is in other units."""
    found = alike(name, names)
    if len(found) != 1 or found[0] == name:
        return None
    asked, given = (re.findall(r"[(\[]\s*(.*?)\s*[)\]]", text) for text in (name, found[0]))
    return None if asked and given and asked != given else found[0]


def resolve(wanted: Iterable[str], names: Sequence[str], option: str) -> tuple[str, ...]:
    """Find the one column that each name given to an option stands for."""
    exact = set(names)
    found = {name: [name] if name in exact else alike(name, names) for name in wanted}
    for name, columns in found.items():
        if len(columns) != 1:
            raise InputError(
                f"there is no column {name!r}, which {option} names. "
                f"The columns are {listing(names, 20)}."
            )
    return tuple(columns[0] for columns in found.values())
