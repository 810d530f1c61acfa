"""Short copies of series, for drawing."""

import numpy as np

from narrows.data import offsets_of, owners, spans


def shorten(values: np.ndarray, offsets: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """The values that `kept_rows` chooses, and how many each series now has."""
    rows, counts = kept_rows(values, offsets, points)
    return np.take_along_axis(values, rows, axis=0), counts


def kept_rows(
    values: np.ndarray, offsets: np.ndarray, points: int
) -> tuple[np.ndarray, np.ndarray]:
    """Choose at most ``points`` values of each series, without losing a spike.

    A longer series is split into ``points // 2`` stretches, each of which gives its lowest and its
    highest value, in the order in which they occur.

    Parameters
    ----------
    values : (rows, channels) array, with NaN where missing
    offsets : (series + 1,) array

    Returns
    -------
    rows : (fewer rows, channels) array of the rows of ``values`` that each channel keeps
    counts : (series,) array of the rows that each series now has
    """
    lengths = np.diff(offsets)
    if lengths.max(initial=0) <= points:
        return np.broadcast_to(np.arange(len(values))[:, None], values.shape), lengths
    cut = lengths > points
    stretches = np.where(cut, points // 2, lengths)
    owner = owners(offsets_of(stretches))
    number = spans(0 * lengths, stretches)
    starts = offsets[owner] + number * lengths[owner] // stretches[owner]
    low = np.fmin.reduceat(values, starts)
    high = np.fmax.reduceat(values, starts)
    widths = np.diff(starts, append=len(values))
    row = np.arange(len(values))[:, None]
    found = [
        np.maximum.reduceat(row * (values == np.repeat(extreme, widths, axis=0)), starts)
        for extreme in (low, high)
    ]
    # A stretch with no value keeps its first row. One row kept twice would be read twice.
    first = starts[:, None]
    last = (starts + widths - 1)[:, None]
    early = np.maximum(np.minimum(*found), first)
    late = np.maximum(np.maximum(*found), first)
    pairs = np.stack(
        [np.where(early == late, first, early), np.where(late == first, last, late)], 1
    )
    return pairs[np.c_[np.ones(len(owner), bool), cut[owner]]], stretches * (1 + cut)
