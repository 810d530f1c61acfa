"""The smoothers' past one-step errors, which show the series that move together."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from narrows.data import offsets_of, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.history import History

# A normal error's standard deviation over its mean size.
_DEVIATION_PER_SIZE = 1.25
# No error counts as more than this many standard deviations.
_LARGEST_ERROR = 4
# The smoothers are still settling for a season, or for one part in so many of a short series.
_SETTLING_PARTS = 3


class ErrorTrack(NamedTuple):
    """The errors (rows,) of some `series`, end to end, each up to its last value."""

    series: Ints
    lengths: Ints
    errors: Floats


def standardised(tracks: Iterable[ErrorTrack], history: History, season: int) -> Floats:
    """The error at each row of `history`, in its series' standard deviations; else 0."""
    found = np.zeros(len(history.values))
    for series, lengths, errors in tracks:
        firsts = offsets_of(lengths)[:-1]
        positions = spans(np.zeros_like(lengths), lengths)
        settling = np.minimum(season, lengths // _SETTLING_PARTS).repeat(lengths)
        errors = np.where(positions > settling, errors, 0)
        counts = np.maximum(np.add.reduceat(errors != 0, firsts), 1)
        deviations = _DEVIATION_PER_SIZE * np.add.reduceat(abs(errors), firsts) / counts
        rows = spans(history.ends[series] + 1 - lengths, lengths)
        found[rows] = errors / np.where(deviations > 0, deviations, 1).repeat(lengths)
    return found.clip(-_LARGEST_ERROR, _LARGEST_ERROR)
