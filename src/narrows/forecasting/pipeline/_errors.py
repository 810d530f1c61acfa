"""The smoothers' past one-step errors, which show the series that move together."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from narrows.data import offsets_of, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates import ERROR, SmoothedSeries
from narrows.forecasting.history import History

# A normal error's standard deviation over its mean size.
_DEVIATION_PER_SIZE = 1.25
# No error counts as more than this many standard deviations.
_LARGEST_ERROR = 4
# The smoothers are still settling for a season, or for one part in so many of a short series.
_SETTLING_PARTS = 3


class ErrorTrack(NamedTuple):
    """The errors and the scaled values (rows,) of some `series`, each up to its last value."""

    series: Ints
    lengths: Ints
    errors: Floats
    values: Floats

    @classmethod
    def of(cls, series: Ints, smoothed: SmoothedSeries) -> Self:
        """`smoothed` holds one stretch of each of `series`, for a forecast from its end."""
        lengths = smoothed.counts[smoothed.setbacks == 0]
        errors = smoothed.tracks[:, ERROR].astype(np.float64)
        return cls(series, lengths, errors, np.where(smoothed.bank.seen, smoothed.bank.y, np.nan))

    def rows(self, history: History) -> Ints:
        return spans(history.ends[self.series] + 1 - self.lengths, self.lengths)


def usual_values(tracks: Iterable[ErrorTrack], history: History) -> Floats:
    """The scaled value at each row of `history`; NaN where it is blank or odd."""
    found = np.full(len(history.values), np.nan)
    for track in tracks:
        found[track.rows(history)] = track.values
    return found


def standardised(tracks: Iterable[ErrorTrack], history: History, season: int) -> Floats:
    """The error at each row of `history`, in its series' standard deviations; else 0."""
    found = np.zeros(len(history.values))
    for track in tracks:
        lengths = track.lengths
        firsts = offsets_of(lengths)[:-1]
        positions = spans(np.zeros_like(lengths), lengths)
        settling = np.minimum(season, lengths // _SETTLING_PARTS).repeat(lengths)
        errors = np.where(positions > settling, track.errors, 0)
        counts = np.maximum(np.add.reduceat(errors != 0, firsts), 1)
        deviations = _DEVIATION_PER_SIZE * np.add.reduceat(abs(errors), firsts) / counts
        found[track.rows(history)] = errors / np.where(deviations > 0, deviations, 1).repeat(
            lengths
        )
    return found.clip(-_LARGEST_ERROR, _LARGEST_ERROR)
