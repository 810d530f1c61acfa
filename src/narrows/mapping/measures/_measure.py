"""One measure: how a difference in it is sized, and how it is put in words.

The page's ``panel/compare.js`` follows the same rules, with these very records.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

#: How templates end.
BOTH = "({ours}, {who} {theirs})"
THEIRS = "({who} {theirs})"
#: The floor, as a share of what is usual, of a measure that is compared by ratio alone.
NEGLIGIBLE = 1e-9
# A value that is under this share of the one it is compared with counts as "faint".
_FAINT = 0.25
# A number is shown to two digits, or to three from here on.
_THREE_DIGITS = 100


class Measure(NamedTuple):
    """Something that can be said of a series.

    Attributes
    ----------
    name
        As ``kind/channel`` or ``kind/channel/bin``.
    words
        A template for each case: "more" or "less" than the other side; "positive" or "negative";
        "faint"; "line", where that is known. A case without one is not spoken of. Templates may
        hold ``{ours}``, ``{theirs}``, ``{who}``, ``{ratio}``, ``{line}`` and ``{size}``, which is
        ours without its sign.
    weight, lesser
        How much a difference tells, and the share of that if we have less of it than the others.
    floor, ceiling
        A difference is sized against the smaller of the two values, kept within these.
    least
        Our value must be this high to be spoken of.
    percent
        Whether values are shares, and shown as percentages.
    topic, covers
        One clause is made on a topic, and none on the topics that an earlier clause covers.
    support
        The name of a measure that must differ too. Most are the same thing without units, since a
        difference may only follow from the level or the amplitude.
    line
        The name of the measure that says where in a band the variance lies.
    """

    name: str
    words: Mapping[str, str]
    weight: float = 1
    lesser: float = 1
    floor: float = 0
    ceiling: float = np.inf
    least: float = -np.inf
    percent: bool = False
    topic: str = ""
    covers: Sequence[str] = ()
    support: str | None = None
    line: str | None = None

    @property
    def kind(self) -> str:
        return self.name.partition("/")[0]

    @property
    def signed(self) -> bool:
        return "negative" in self.words

    def clause(self, ours: float, theirs: float, who: str, line: float = np.nan) -> str:
        """`ours` against `theirs`, which is the value of `who`."""
        cases = [
            *(["line"] if ours > theirs and np.isfinite(line) else []),
            *(["faint"] if abs(ours) < _FAINT * abs(theirs) else []),
            "positive" if ours >= 0 else "negative",
            "more" if ours > theirs else "less",
        ]
        template = next(self.words[case] for case in cases if case in self.words)
        largest = max(abs(ours), abs(theirs))
        digits = 2 + int(np.clip(np.log10(largest / abs(ours - theirs)), 0, 10))
        fields = {
            "{ours}": self._shown(ours, digits, self.signed),
            "{theirs}": self._shown(theirs, digits, self.signed),
            "{size}": self._shown(abs(ours), digits, False),
            "{ratio}": figure(ours / theirs if theirs else np.inf),
            "{line}": figure(line),
            "{who}": who,
        }
        for field, text in fields.items():  # A channel's name may hold braces.
            template = template.replace(field, text)
        return template

    def _shown(self, value: float, digits: int, signed: bool) -> str:
        text = figure(round(100 * value, digits), digits) + "%" if self.percent else None
        return ("+" if signed and value > 0 else "") + (text or figure(value, digits))


#: A measure, and its value for each point.
Column = tuple[Measure, NDArray]


def positive_median(values: NDArray) -> float:
    values = values[np.isfinite(values) & (values > 0)]
    return float(np.median(values)) if len(values) else 1.0


def figure(value: float, digits: int = 2) -> str:
    digits = max(digits, 3) if abs(value) >= _THREE_DIGITS else digits
    return f"{float(f'{value:.{digits}g}') + 0:,.12g}"


def sizes(measures: Sequence[Measure], ours: ArrayLike, theirs: ArrayLike) -> NDArray:
    """How much each difference (..., measures) matters, from 0 to 1. A factor of 3 gives a half.

    It is 0 for one that there are no words for.
    """
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    floor, ceiling, least = np.transpose([(m.floor, m.ceiling, m.least) for m in measures])
    signed, more, less = np.transpose(
        [(m.signed, "more" in m.words, "less" in m.words) for m in measures]
    )
    with np.errstate(all="ignore"):
        difference = np.abs(ours - theirs)
        smaller = np.minimum(np.abs(ours), np.abs(theirs)) * (np.sign(ours) == np.sign(theirs))
        size = difference / (difference + 2 * smaller.clip(floor, ceiling))
    spoken = (signed | np.where(ours > theirs, more, less)) & (ours >= least)
    return np.where(spoken, np.nan_to_num(size), 0)
