"""Short copies of series, for drawing."""

import numpy as np

from narrows.data import offsets_of, owners, spans


def shorten(values: np.ndarray, offsets: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut each series down to at most ``points`` values without losing a spike.

    A longer series is split into ``points // 2`` stretches, each of which gives its lowest and its
    highest value, in the order in which they occur.

    Parameters
    ----------
    values : (rows, channels) array, with NaN where missing
    offsets : (series + 1,) array

    Returns
    -------
    values : (fewer rows, channels) array
    counts : (series,) array of the rows that each series now has
    """
    lengths = np.diff(offsets)
    if lengths.max(initial=0) <= points:
        return values, lengths
    cut = lengths > points
    stretches = np.where(cut, points // 2, lengths)
    owner, number = owners(offsets_of(stretches)), spans(0 * lengths, stretches)
    starts = offsets[owner] + number * lengths[owner] // stretches[owner]
    low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    widths, row = np.diff(starts, append=len(values)), np.arange(len(values))[:, None]
    at_low, at_high = (
        np.maximum.reduceat(row * (values == np.repeat(extreme, widths, axis=0)), starts)
        for extreme in (low, high)
    )
    pairs = np.where(
        (at_low < at_high)[:, None], np.stack([low, high], 1), np.stack([high, low], 1)
    )
    return pairs[np.c_[np.ones(len(owner), bool), cut[owner]]], stretches * (1 + cut)
