"""Zeros that are more likely an export's filling than a record of nothing."""

import numpy as np
import pandas as pd

from narrows.data.grid import Rows
from narrows.data.panel import Panel
from narrows.data.update._pauses import OVER_LONGEST
from narrows.data.update._placing import Placed, stored_at
from narrows.errors import InputError

# Fewer values than this may well be corrected to 0 one by one.
_FEWEST_ERASED = 10
# Padding is told from a stock-out by lying in this many series at once,
_FEWEST_SERIES = 3
# and from a holiday by lasting this many steps.
_FEWEST_PADDED_STEPS = 4
# Slow sellers all rest by chance, so the rows must lack this many sales that were to be expected.
_FEWEST_MISSED = 20


def refuse_erasure(stored: Panel, rows: Rows, placed: Placed) -> None:
    """Refuse rows that turn most of the stored values that they fall on into 0."""
    new = rows.values[placed.rows, 0]
    is_restated = (np.nan_to_num(stored_at(stored, placed)) != 0) & ~np.isnan(new)
    is_erased = is_restated & (new == 0)
    count = is_erased.sum()
    if count >= _FEWEST_ERASED and 2 * count > is_restated.sum():
        row = placed.rows[is_erased.argmax()]
        raise InputError(
            f"The new rows would replace {count:,} stored values with 0, such as that of "
            f"{rows.name(row)} at {rows.clock.show(rows.times[row])}. Leave out rows that only "
            "fill the export. If they are right, say so with accept='corrections'."
        )


def refuse_padding(stored: Panel, end: int, rows: Rows, placed: Placed) -> None:
    """Refuse rows that have values after the stored `end`, and then a long run of only zeros.

    An export of a whole month has such rows for the days that are still to come.
    """
    values = rows.values[placed.rows, 0]
    ticks = stored.ticks[placed.series] + placed.positions
    last_active = ticks[np.nan_to_num(values) != 0].max(initial=end)
    is_padding = (ticks > last_active) & (values == 0)
    steps = len(np.unique(ticks[is_padding]))
    if last_active == end or steps < _FEWEST_PADDED_STEPS:
        return
    series, positions = stored.rows()
    is_active = np.nan_to_num(stored.values[:, 0]) != 0
    active_shares = pd.Series(is_active).groupby(series).mean()
    expected = active_shares.reindex(placed.series[is_padding], fill_value=0)
    active_ticks = np.unique((stored.ticks[series] + positions)[is_active])
    longest_rest = np.diff(active_ticks).max(initial=1) - 1
    is_everywhere = expected.index.nunique() >= max(_FEWEST_SERIES, len(stored) / 2)
    if is_everywhere and expected.sum() >= _FEWEST_MISSED and steps > OVER_LONGEST * longest_rest:
        first = rows.times[placed.rows[is_padding]].min()
        raise InputError(
            f"Every series is 0 in the last {steps:,} steps of the new rows, from "
            f"{rows.clock.show(first)}, and the history has no such run. Leave out times that "
            "are still to come. If 0 is right, say so with accept='gaps'."
        )
