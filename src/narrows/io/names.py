"""What the names of columns say about their roles."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

from narrows.errors import InputError
from narrows.io.options import listing

# Patterns over `plain` names. In a tuple, an earlier pattern wins over a later one.
ID = (
    "uniqueid",
    "(series|timeseries|ts|item|object|obj|source|star|o|diaobject)id|seriesname",
    "id|series|name|object|star|ticker|symbol|sensor|station|site|store|item|sku|subject|device",
)
TIME = (
    "ds",
    "datetime|timestamp|date|time|t|step|timestep|timeidx|[bhm]?jd|hmjd|b[kt]jd|midpointmjdtai",
    "period|epoch|datum|fecha|zeit|seconds|(time|timestamp)(s|ms|sec|utc|days)",
)
COARSE_TIME = "year|quarter|month|week|day|hour"
VALUE = ("y", "rib", "values?|target")
BRIGHTNESS = ("pdcsapflux", "(psf|sap)?flux", "(psf)?mag|magnitude|magpsf")
BAND = "band|passband|filter|filtercode|filterid|fid"
LABEL = "labels?|class|classlabel"
UNCERTAINTY = "err|errors?|sigma|dy|uncertainty|(y|.*flux|.*mag|rate)(err|error|unc)|e(flux|mag)"
UNNAMED = r"column \d+|Unnamed: \d+|__index_level_\d+__"


def plain(name: str) -> str:
    """Reduce a name to its letters and digits, in one case and without units in brackets."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[(\[].*[)\]]|[\W_]", "", name)


def matching(names: Iterable[str], *patterns: str) -> list[str]:
    """Return the names that fit the first pattern which any name fits."""
    plains = {name: plain(name) for name in names}
    for pattern in patterns:
        if found := [name for name, word in plains.items() if re.fullmatch(pattern, word)]:
            return found
    return []


def ids_among(names: Iterable[str]) -> list[str]:
    """Return the names that say that their column identifies something."""
    return [n for n in names if matching([n], *ID) or re.search(r"[_ ][iI][dD]$|[a-z]I[dD]$", n)]


def is_unnamed(name: str) -> bool:
    """Whether a name was made up for a column that had none."""
    return re.fullmatch(UNNAMED, name) is not None


def are_numbered(names: Sequence[str]) -> bool:
    """Whether names count up evenly, as ``V2, V3, V4`` and ``2001, 2002, 2003`` do."""
    parts = [re.fullmatch(r"(\D*)(\d{1,18})(?:\.0+)?", name) for name in names]
    if len(parts) < 3 or not all(parts) or len({part[1] for part in parts if part}) > 1:
        return False
    numbers = [int(part[2]) for part in parts if part]
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def alike(name: str, names: Sequence[str]) -> list[str]:
    """Return the column of this name, or those that differ only in case, spacing or nesting."""
    if name in names:
        return [name]
    same = [other for other in names if plain(other) == plain(name)]
    return same or [
        o for o in names if name == o.rpartition(".")[2] or o == name.rpartition(".")[2]
    ]


def respelling(name: str, names: Sequence[str]) -> str | None:
    """Return the one column that is `name` spelled otherwise, unless it is in other units."""
    found = alike(name, names)
    if len(found) != 1 or found[0] == name:
        return None
    asked, given = (re.findall(r"[(\[]\s*(.*?)\s*[)\]]", text) for text in (name, found[0]))
    return None if asked and given and asked != given else found[0]


def resolve(wanted: Iterable[str], names: Sequence[str], option: str) -> list[str]:
    """Find the one column that each name given to an option stands for."""
    found = {name: alike(name, names) for name in wanted}
    for name, columns in found.items():
        if len(columns) != 1:
            raise InputError(
                f"there is no column {name!r}, which {option} names. "
                f"The columns are {listing(names, 20)}."
            )
    return [columns[0] for columns in found.values()]
