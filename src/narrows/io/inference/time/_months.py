"""The names of months in other languages than English."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from narrows.io.cells import MONTH, YEAR

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_NAMES = (
    "january janner janvier enero gennaio janeiro januari",
    "february feber fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre setiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
# A name may be cut down to this many letters.
_SHORTEST = 3
_ENGLISH = [names[:_SHORTEST].title() for names in _NAMES]
_NUMBERS = {
    name[:length]: number
    for number, names in enumerate(_NAMES, 1)
    for name in names.split()
    for length in range(_SHORTEST, len(name) + 1)
    if name[:length] != "jui"  # June or July, in French.
}
# One or two such words may be chance, as in "out 1" or "set 2". This many months are not.
_FEWEST_MONTHS = 3
# A word with a day or a year before it, a year after it, or neither.
_DATED = re.compile(
    rf"\s*(?:(?P<before>{YEAR}|\d\d?)(?:er|\.)?[-/ ]?(?:de )?)?(?P<word>[^\W\d_]{{3,}})\.?"
    r"(?:[-/ ']+(?:de )?(?P<after>\d\d(?:\d\d)?\b.*))?\s*"
)


def month_number(word: str) -> int | None:
    bare = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
    return _NUMBERS.get(bare.lower().strip(" ."))


def _are_run(months: set[int]) -> bool:
    """Whether months are many, or follow each other evenly, as Jan, Marco and Julio do not."""
    gaps = np.diff(sorted(months), append=min(months, default=0) + 12)
    return len(months) >= _FEWEST_MONTHS and (len(months) > 6 or len(set(sorted(gaps)[:-1])) == 1)


def in_english(cells: Sequence[str], are_times: bool = False) -> dict[str, str]:
    """Respell cells such as "janv.-21", "3. März 2024" or "Okt", if most name a month.

    Unless they are known to be times, they have to name a run. English ones are left alone.
    """
    found = [match for match in map(_DATED.fullmatch, cells) if match]
    months = {match: number for match in found if (number := month_number(match["word"]))}
    are_several = are_times or _are_run(set(months.values()))
    are_english = all(re.fullmatch(MONTH, match["word"].lower()) for match in months)
    if are_english or not are_several or 2 * len(months) <= len(found):
        return {}
    return {
        match[0]: " ".join(filter(None, [match["before"], _ENGLISH[number - 1], match["after"]]))
        for match, number in months.items()
    }
