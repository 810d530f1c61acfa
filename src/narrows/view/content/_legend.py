"""Turn a column into colours and markers, the same on a page and in a figure."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.view.content._text import text, time_text

#: Okabe and Ito's colours, with others to fill two rows. Each row has a marker of its own, and the
#: colours within a row stay apart under red-green and blue-yellow colour blindness.
PALETTE = (
    ("#0072b2", "#e69f00", "#009e73", "#882255", "#56b4e9", "#d55e00"),
    ("#332288", "#cc79a7", "#999933", "#222222", "#ee3377", "#8c510a"),
)
MARKERS = ("o", "^", "s", "D")
#: From light to dark, so that the order shows in grey too.
RAMP = ("#b2c8dc", "#7fa3d4", "#8a72b8", "#a83c7c", "#741238", "#230a1c")
GREY = "#a9adb3"
_BLANK = "#d5d7da"
#: The ring around an alert. No class has this colour.
ALERT = "#f0001e"
#: What stands for a colour on a dark page. There the ramp runs from dim to bright.
ON_DARK = {
    "#0072b2": "#3d8fe0",
    "#882255": "#b8467c",
    "#56b4e9": "#a5dcfa",
    "#332288": "#7d6fe8",
    "#cc79a7": "#eab0d0",
    "#222222": "#f2f2f2",
    "#8c510a": "#a8651c",
    _BLANK: "#454c56",
    ALERT: "#ff4d5e",
    **dict(
        zip(RAMP, ("#3f566e", "#4f7ab8", "#9580d0", "#e070a8", "#ffa585", "#fff2b8"), strict=True)
    ),
}
NOVELTY_EDGES = (0, 50, 75, 90, 95, 99, 100)
SEVERITY_EDGES = (0, 0.5, 1, 2, 4, 8, np.inf)
#: The colour and the marker of each class, in order.
CLASS_STYLES = [
    (color, marker) for k, marker in enumerate(MARKERS) for color in PALETTE[k % len(PALETTE)]
]
_MOST = len(CLASS_STYLES)


class Entry(NamedTuple):
    label: str
    color: str
    marker: str = "o"


class Legend(NamedTuple):
    """``entries[codes[i]]`` is how point ``i`` is drawn; ``ordered`` if they form a scale."""

    codes: np.ndarray
    entries: list[Entry]
    ordered: bool

    @property
    def blank(self) -> int:
        """The code of the points that have no value, or -1."""
        return len(self.entries) - 1 if self.entries and self.entries[-1].color == _BLANK else -1

    def captions(self, name: str) -> list[str]:
        """The labels for use away from the legend, where a bare 3 has to be "cluster 3"."""
        return [f"{name} {e.label}" if e.label.isdecimal() else e.label for e in self.entries]


def legend(
    column: pd.Series, edges: tuple[float, ...] | None = None, if_blank: str = "no value"
) -> Legend:
    """Give classes a colour each, and split a measurement at ``edges``, by default its sextiles."""
    ordered = edges is not None or _is_measurement(column)
    codes, entries = _scale(column, edges) if ordered else _classes(column)
    blank = column.isna().to_numpy()
    codes = np.where(blank, len(entries), codes).astype(np.uint8)
    return Legend(codes, entries + [Entry(if_blank, _BLANK)] * bool(blank.any()), ordered)


def _is_measurement(column: pd.Series) -> bool:
    """Numbers and dates are, but for a few whole numbers and for long ones, which are names."""
    if column.dtype.kind in "iu" and (column.abs() > 2**53).any():
        return False
    whole = column.dtype.kind in "iu" or (
        column.dtype.kind == "f" and (column.dropna() % 1 == 0).all()
    )
    return column.dtype.kind in "iufM" and column.nunique() > (_MOST if whole else len(RAMP))


def _classes(column: pd.Series) -> tuple[np.ndarray, list[Entry]]:
    codes, names = pd.factorize(column, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    kept = np.sort(np.argsort(-counts, kind="stable")[:_MOST])
    entries = [Entry(name, *CLASS_STYLES[k]) for k, name in enumerate(text(names[kept]))]
    if len(names) > _MOST:
        entries.append(Entry(f"{len(names) - _MOST:,} more", GREY))
    return np.where(np.isin(codes, kept), np.searchsorted(kept, codes), _MOST), entries


def _scale(column: pd.Series, edges: tuple[float, ...] | None) -> tuple[np.ndarray, list[Entry]]:
    if edges is None:
        shares = np.linspace(0, 1, len(RAMP) + 1)
        # Of the distinct values, or one that is common would fill every range.
        cuts = pd.Index(column.drop_duplicates().quantile(shares, interpolation="nearest"))
    else:
        cuts = pd.Index(edges)
    names = time_text(cuts) if cuts.dtype.kind == "M" else _briefly(cuts.to_numpy(float))
    entries = [Entry(f"{names[k]} to {names[k + 1]}", color) for k, color in enumerate(RAMP)]
    if names[-1] == "inf":
        entries[-1] = entries[-1]._replace(label=f"{names[-2]} or more")
    return cuts[1:-1].searchsorted(column.fillna(cuts[0]), side="right"), entries


def _briefly(numbers: np.ndarray) -> list[str]:
    """The numbers, with the fewest digits that tell them apart."""
    for digits in range(3, 18):
        names = [f"{float(f'{number:.{digits}g}'):,.15g}" for number in numbers]
        if len(set(names)) == len(set(numbers)):
            break
    return names
