"""The escape that keeps a spreadsheet from running text as a formula, and its inverse."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# A formula, or text with blanks at either end, which reading would otherwise trim. Text that
# already looks escaped is escaped again, so that the round trip is exact.
_AT_RISK = r"'*(?:[=+\-@ \t\r\n][\s\S]*|[\s\S]*[ \t\r\n])"
_PLAIN_NUMBER = r"-[0-9]+(?:\.[0-9]+)?"


def escape(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before every header and text cell that could be taken for a formula."""

    def guard(cells: pd.Series) -> pd.Series:
        text = cells.astype("str")
        at_risk = text.str.fullmatch(_AT_RISK) & ~text.str.fullmatch(_PLAIN_NUMBER)
        return text.mask(at_risk, "'" + text)

    out = frame.set_axis(guard(frame.columns.to_series()), axis=1)
    for position, dtype in enumerate(out.dtypes):
        if dtype.kind in "OU":
            out.isetitem(position, guard(out.iloc[:, position]))
    return out


def unescape(text: pd.Series) -> pd.Series:
    """Undo :func:`escape`, and trim the blanks around cells that it did not protect."""
    if not text.drop_duplicates().str.fullmatch(_AT_RISK).any():
        return text
    return text.str.strip(" \t\r\n").mask(text.str.fullmatch(f"'{_AT_RISK}"), text.str[1:])
