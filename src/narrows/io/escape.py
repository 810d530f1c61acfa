"""The escape that keeps a spreadsheet from running text as a formula, and its inverse."""

import numpy as np
import pandas as pd
import pyarrow as pa

from narrows.io.cells import TEXT

# A formula, or text with blanks at either end, which reading would otherwise trim. Text that
# already looks escaped is escaped again, so that the round trip is exact.
_AT_RISK = r"'*(?:[=+\-@ \t\r\n][\s\S]*|[\s\S]*[ \t\r\n])"
_PLAIN_NUMBER = r"-[0-9]+(?:\.[0-9]+)?"


def escape(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before every header and text cell that could be taken for a formula."""

    def guard(cells: pd.Series) -> pd.Series:
        text = cells.astype(TEXT)
        at_risk = text.str.fullmatch(_AT_RISK) & ~text.str.fullmatch(_PLAIN_NUMBER)
        return text.mask(at_risk, "'" + text)

    out = frame.set_axis(guard(frame.columns.to_series()), axis=1)
    for position, dtype in enumerate(out.dtypes):
        if dtype.kind in "OU":
            out.isetitem(position, guard(out.iloc[:, position]))
    return out


def unescape(text: pd.Series) -> pd.Series:
    """Undo :func:`escape`, and trim the blanks around cells that it did not protect."""
    if not any(map(_has_edges, pa.chunked_array(pa.array(text, pa.large_string())).chunks)):
        return text
    return text.str.strip(" \t\r\n").mask(text.str.fullmatch(f"'{_AT_RISK}"), text.str[1:])


def _has_edges(cells: pa.Array) -> bool:
    """Whether a cell may start or end in a blank or an apostrophe, bytes that precede "("."""
    _, offsets, data = cells.buffers()
    if not data:
        return False
    text = np.frombuffer(data, np.uint8)
    if text.min() >= ord("("):
        return False
    bounds = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    return bool((text.take([bounds[:-1], bounds[1:] - 1], mode="clip") < ord("(")).any())
