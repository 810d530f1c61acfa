"""How numbers are spelled, and whether their decimal mark is the point or the comma."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np

from narrows.errors import InputError
from narrows.io.cells import CURRENCY, FLAG, UNIT

#: What may set off thousands, under each decimal mark.
GROUP_MARKS = {".": "[,'’ ]", ",": "[.'’ ]"}
_DIGITS = r"(?:[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?[.,]?(?:[ed][-+]?[0-9]+)?|inf(?:inity)?)"
#: A cell that holds a number, in its named pieces.
PIECES = (
    rf"(?i)^(?P<bound>[<>≤≥]=?)? ?(?P<open>[-+(]?)(?P<before>{CURRENCY}?) *(?P<sign>[-(]?)"
    rf"(?P<digits>{_DIGITS})(?P<flag>{FLAG}?)(?P<after> ?{UNIT}?)(?P<close>[-)]?)(?P<last>{FLAG}?)$"
)
# A lead of this many cells settles the decimal mark.
_DECISIVE = 50
# More columns than this are steps. Each has too few cells to show a scale, so they are pooled.
_FEW_COLUMNS = 12
# Beside plain hundreds, marked numbers that start below this may be the thousands that follow them.
_FEW_THOUSANDS = 20
# It takes this many of each to be sure of that.
_FEWEST_OF_EACH = 3


def number_pattern(decimal: str) -> str:
    """The digits of a well-formed number under a decimal mark."""
    thousands = rf"[1-9][0-9]{{0,2}}(?:{GROUP_MARKS[decimal]}[0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    return rf"(?:[0-9]*|{thousands}{lakhs})(?:\{decimal}[0-9]*)?(?:[eEdD][-+]?[0-9]+)?"


_FITS = {mark: re.compile(number_pattern(mark)).fullmatch for mark in ".,"}


def _digits(cells: Iterable[str]) -> Iterator[str]:
    pieces = (re.match(PIECES, re.sub(r"\s", " ", cell.strip())) for cell in cells)
    return (found["digits"] for found in pieces if found)


def decimal_shown(cells: Iterable[str]) -> str | None:
    """Return the decimal mark that most cells allow, if they do not all allow both."""
    lead_of_point = 0
    for cell in _digits(cell for cell in cells if "," in cell or "." in cell):
        if _FITS["."](cell):
            lead_of_point += 1
        if _FITS[","](cell):
            lead_of_point -= 1
        if abs(lead_of_point) >= _DECISIVE:
            break
    if lead_of_point == 0:
        return None
    return "." if lead_of_point > 0 else ","


def find_decimal(
    samples: Mapping[str, Sequence[str]], usual: str | None, earlier: str | None = None
) -> str | None:
    """Return the decimal mark of some columns of numbers, or refuse to guess at ``1,234``.

    Where every mark has three digits after it, the column's plain numbers show on which scale
    it lies: 999 beside 1.000. Failing that, only the `usual` mark is taken for a decimal one.
    The mark of `earlier` files goes before both.
    """
    if shown := decimal_shown(chain(*zip_longest(*samples.values(), fillvalue=""))):
        return shown
    if earlier is not None:
        return earlier
    pooled = list(chain(*samples.values()))
    examples: dict[str, str] = {}
    for cells in [pooled] if len(samples) > _FEW_COLUMNS else samples.values():
        digits = list(_digits(cells))
        if marked := [cell for cell in digits if re.fullmatch(r"\d{1,3}[.,]\d{3}", cell)]:
            in_dollars = re.search("[$£]", "".join(cells))
            verdict = "." if in_dollars else _judge_scale(marked, digits, pooled, usual)
            examples.setdefault(verdict, marked[0])
    settled = examples.keys() & {".", ","}
    if len(settled) == 1:
        return settled.pop()
    if examples.keys() - {"usual"}:
        raise InputError(
            f"the mark in {next(iter(examples.values()))!r} could set off thousands or decimals. "
            "Give the decimal mark with decimal='.' or decimal=','."
        )
    return usual if examples else None


def _judge_scale(marked: list[str], digits: list[str], pooled: list[str], usual: str | None) -> str:
    """The decimal mark that a column shows, or "usual" if nothing speaks against that, or "open".

    `marked` are those of its `digits` that could be read either way, and `pooled` every column's.
    """
    mark = marked[0][-4]
    size = np.median([float(cell[:-4]) for cell in marked])
    hundreds = {cell for cell in digits if re.fullmatch(r"[1-9]\d\d", cell)}
    if hundreds and size < _FEW_THOUSANDS:
        if min(len(hundreds), len(marked)) < _FEWEST_OF_EACH:
            return "open"
        return "." if mark == "," else ","
    # Beside a column in the nine hundreds, 1.040 may well be over a thousand.
    near_thousand = size == 1 and any(re.fullmatch(r"9\d\d", cell) for cell in pooled)
    return "usual" if mark == usual and not near_thousand else "open"
