"""New values that are more likely another quantity, another unit or a part than news."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data.grid import Rows
from narrows.data.panel import Panel
from narrows.data.update._placing import Placed, stored_at
from narrows.data.update._reading import NewRows
from narrows.errors import InputError, NarrowsWarning
from narrows.io.names import TOTAL, VALUE, is_called, respelling
from narrows.ragged import Ints, owners, spans

# Values are of another scale if their median is this many times the history's, or as much smaller.
# Cents for dollars are a hundred times, and an ordinary day may be half the usual one.
_OTHER_SCALE = 50
# That median also has to lie this many times beyond any stored value.
_BEYOND_RANGE = 3
# A history shows its scale with this many values other than 0.
_FEWEST_VALUES = 5
# Fewer values of the other sign than this may be returns.
_FEWEST_REVERSED = 3
# An export reverses signs if at least this share of its values has the other one.
_MOSTLY = 0.9
# A series is nearing 0 if its last value is under this share of its median.
_NEAR_ZERO = 0.5

# Rows of totals may miss the sum of the others by this share, as rounded figures do.
_TOTAL_TOLERANCE = 0.005

# A sum may be only a part of its step's rows if it is at most this share of the stored one,
_PART = 2 / 3
# unless the stored one is its series' largest, and over this many times the median.
_SPIKE = 3


def refuse_other_column(new: NewRows, stored: Panel) -> None:
    """Where a file lacks the usual column of values, a reader takes the next best."""
    reading = stored.reading
    given = new.facts.value
    if reading is None or given is None or not reading["target_col"]:
        return
    usual = reading["target_col"][0]
    are_long = reading["layout"] == new.facts.layout == "long"
    is_same = given == usual or respelling(usual, [given]) or is_called(given, *VALUE)
    if given in reading["unused"] or (are_long and not is_same):
        raise InputError(
            f"The new values come from the column {given!r}, but the history took its values from "
            f"{usual!r}. Give that. If both are the same quantity, say so with accept='column'."
        )


def refuse_new_totals(rows: Rows, places: Ints) -> None:
    """Refuse new series that are called totals and sum up the rest, in one tier or several."""
    is_total = places < 0
    is_total[is_total] = rows.ids[is_total].astype(str).str.contains(TOTAL)
    if not is_total.any():
        return
    values = np.nan_to_num(rows.values[:, 0])
    rest, totals = np.bincount(is_total[owners(rows.offsets)], values, minlength=2)
    tiers = totals / rest if rest else 0
    if round(tiers) >= 1 and abs(tiers - round(tiers)) <= _TOTAL_TOLERANCE:
        raise InputError(
            f"The new id {rows.ids[is_total].tolist()[0]!r} only sums up other rows, which would "
            "be counted twice. Leave it out. If it is a series, say so with accept='ids'."
        )


def refuse_parts(stored: Panel, rows: Rows, placed: Placed) -> None:
    """Refuse a late event that would replace the sum of all the events of its step."""
    old = stored_at(stored, placed)
    new = rows.values[placed.rows, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        suspects = np.flatnonzero((old != 0) & (new != 0) & (new / old <= _PART))
    if not len(suspects):
        return
    suspects = suspects[~_is_restated(stored, placed, new, suspects)]
    for at in suspects:
        series = placed.series[at]
        sizes = _sizes(stored.values[stored.offsets[series] : stored.offsets[series + 1], 0])
        median = np.nanmedian(sizes)
        is_spike = abs(old[at]) == np.nanmax(sizes) > _SPIKE * median
        if not (is_spike and abs(new[at]) > median / _SPIKE):
            row = placed.rows[at]
            raise InputError(
                f"The new rows of {rows.name(row)} at {rows.clock.show(rows.times[row])} come to "
                f"{new[at]:,.10g}, and would replace the stored {old[at]:,.10g}: they are not "
                "added to it. Give all the rows of that step. If these are all, say so with "
                "accept='corrections'."
            )


def _is_restated(stored: Panel, placed: Placed, new: NDArray, chosen: NDArray) -> NDArray[np.bool_]:
    """Whether at each chosen row's step, the rows hold most of what their series have stored."""
    ticks = stored.ticks[placed.series] + placed.positions
    own = stored.take(np.unique(placed.series))
    series, positions = own.rows()
    held = pd.Series(np.abs(own.values[:, 0])).groupby(own.ticks[series] + positions).sum()
    given = pd.Series(np.abs(new)).groupby(ticks).sum()
    return given[ticks[chosen]].to_numpy() > _PART * held[ticks[chosen]].to_numpy()


def check_scale(stored: Panel, rows: Rows, placed: Placed, refuses: bool) -> None:
    """Refuse values in other units, if most series have them. Warn of those of a few series."""
    values = rows.values[placed.rows, 0]
    # A value that is repeated says nothing, and nor does one from before the history.
    is_news = (values != stored_at(stored, placed)) & (placed.positions >= 0)
    new = pd.Series(_sizes(values[is_news])).groupby(placed.series[is_news]).median().dropna()
    old = _sizes(stored.values[:, 0])
    # A blank at the end lets a series with no rows be reduced like the others.
    padded = np.append(old, np.nan)
    starts = stored.offsets[:-1]
    has_scale = (
        np.add.reduceat(~np.isnan(padded), starts, dtype=np.int64)[new.index] >= _FEWEST_VALUES
    )
    is_above = new > _BEYOND_RANGE * np.fmax.reduceat(padded, starts)[new.index]
    is_below = new < np.fmin.reduceat(padded, starts)[new.index] / _BEYOND_RANGE
    suspects = new.index[has_scale & (is_above | is_below)].to_numpy()
    lengths = stored.lengths[suspects]
    usual = (
        pd.Series(old[spans(starts[suspects], lengths)]).groupby(suspects.repeat(lengths)).median()
    )
    ratios = new[suspects] / usual
    odd = ratios.index[(ratios >= _OTHER_SCALE) | (ratios <= 1 / _OTHER_SCALE)]
    if not len(odd):
        return
    found = (
        f"In {len(odd):,} of {has_scale.sum():,} series the new values are of another scale: those "
        f"of {stored.ids[odd[:1]].tolist()[0]!r} are about {new[odd[0]]:.6g}, and its stored ones "
        f"about {usual[odd[0]]:.6g}. Check their units and their decimal mark."
    )
    if refuses and 2 * len(odd) > has_scale.sum():
        raise InputError(f"{found} If they are right, say so with accept='scale'.")
    warnings.warn(found, NarrowsWarning, stacklevel=5)


def refuse_other_sign(stored: Panel, rows: Rows, placed: Placed) -> None:
    """Refuse values of the other sign, in most of the series that have kept to one."""
    values = rows.values[placed.rows, 0]
    is_signed = np.nan_to_num(values) != 0
    series = placed.series[is_signed]
    signs = np.sign(values[is_signed])
    starts = stored.offsets[:-1]
    padded = np.append(stored.values[:, 0], np.nan)
    positives = np.add.reduceat(padded > 0, starts, dtype=np.int64)[series]
    negatives = np.add.reduceat(padded < 0, starts, dtype=np.int64)[series]
    has_one_sign = (np.minimum(positives, negatives) == 0) & (
        positives + negatives >= _FEWEST_VALUES
    )
    is_reversed = has_one_sign & (signs != np.sign(positives - negatives))
    count = is_reversed.sum()
    if count < _FEWEST_REVERSED or count < _MOSTLY * has_one_sign.sum():
        return
    # A balance that runs down through 0 has been nearing it, and a mirrored one has not.
    sizes = pd.Series(_sizes(stored.values[:, 0])).groupby(stored.rows()[0])
    nearness = (sizes.last() / sizes.median())[np.unique(series[is_reversed])]
    if len(nearness) < _FEWEST_REVERSED and nearness.median() < _NEAR_ZERO:
        return
    row = placed.rows[is_signed][is_reversed.argmax()]
    raise InputError(
        f"{count:,} new values have a sign that their series never had, such as the "
        f"{rows.values[row, 0]:,.10g} of {rows.name(row)}. Check whether the export reverses "
        "signs. If they are right, say so with accept='scale'."
    )


def _sizes(values: NDArray) -> NDArray:
    """Magnitudes, with a blank for 0, which is the same in any unit."""
    return np.where(values == 0, np.nan, np.abs(values))
