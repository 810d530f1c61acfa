"""The escape that keeps a spreadsheet from running text as a formula, and its inverse."""

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.io.cells import TEXT

# A formula, or text with blanks at either end, which reading would otherwise trim. Text that
# already looks escaped is escaped again, so that the round trip is exact.
_AT_RISK = r"'*(?:[=+\-@ \t\r\n][\s\S]*|[\s\S]*[ \t\r\n])"
_PLAIN_NUMBER = r"-[0-9]+(?:\.[0-9]+)?"
# What comes along when text is pasted, and cannot be seen: spaces that do not break, a space of no
# width, a byte-order mark, a soft hyphen, and the marks of direction.
_ODD_SPACES = "[\u00a0\u2007\u2009\u202f]"
_INVISIBLE = "[\u200b\ufeff\u00ad\u200e\u200f]"
_LAST_ASCII = 127


def escape(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before every header and text cell that could be taken for a formula.

    So too before those that reading would tidy.
    """

    def guard(cells: pd.Series) -> pd.Series:
        text = cells.astype(TEXT)
        return text.mask(_is_at_risk(text) & ~text.str.fullmatch(_PLAIN_NUMBER), "'" + text)

    out = frame.set_axis(guard(frame.columns.to_series()), axis=1)
    for position, dtype in enumerate(out.dtypes):
        if dtype.kind in "OU":
            out.isetitem(position, guard(out.iloc[:, position]))
    return out


def unescape(text: pd.Series) -> pd.Series:
    """Undo :func:`escape`. Cells that it did not protect and that look alike become alike."""
    if not any(map(_may_be_untidy, pa.chunked_array(pa.array(text, pa.large_string())).chunks)):
        return text
    codes, distinct = text.factorize()
    cells = pd.Series(distinct)
    protected = cells.str.startswith("'") & _is_at_risk(cells.str[1:])
    cells = _as_seen(cells).str.strip(" \t\r\n").mask(protected, cells.str[1:])
    return pd.Series(cells.array.take(codes, allow_fill=True), text.index, name=text.name)


def _is_at_risk(text: pd.Series) -> pd.Series:
    codes, distinct = text.factorize()
    cells = pd.Series(distinct)
    at_risk = cells.str.fullmatch(_AT_RISK) | (cells != _as_seen(cells))
    return pd.Series(np.append(at_risk, False)[codes], text.index)  # A blank's code is -1.


def _as_seen(text: pd.Series) -> pd.Series:
    """Plain spaces, nothing invisible, and a letter with its accent as one character."""
    spaced = text.str.replace(_ODD_SPACES, " ", regex=True)
    return spaced.str.replace(_INVISIBLE, "", regex=True).str.normalize("NFC")


def _may_be_untidy(cells: pa.Array) -> bool:
    """Whether a cell is not ASCII, or may start or end in a byte before "(", as blanks and ' do."""
    _, offsets, data = cells.buffers()
    if not data:
        return False
    text = np.frombuffer(data, np.uint8)
    if text.max() > _LAST_ASCII:
        return True
    if text.min() >= ord("("):
        return False
    bounds = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    return bool((text.take([bounds[:-1], bounds[1:] - 1], mode="clip") < ord("(")).any())
