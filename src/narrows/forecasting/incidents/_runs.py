"""Runs of blanks, of zeros and of one repeated value that are far longer than a series' others."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from narrows.data import owners, spans
from narrows.forecasting._arrays import Floats, Ints, Mask
from narrows.forecasting.incidents._alarms import FEWEST_VALUES

# The fewest steps in a run that is an incident.
_SHORTEST = 5
# It lasts more than this many times as long as the series' usual long run of its kind,
_LONGER = 3
# which is the longest after this many, so that a fault that comes again does not excuse itself.
_OTHER_RUNS = 3
# If steps joined such runs independently, one so long would start with at most this chance.
_CHANCE = 1e-7
# It is an off season if this share of the same phases in other cycles are in such runs.
_OFF_SEASON = 0.75
# A year of 52 weeks, in weeks and in days. An off season lasts at least this share of one.
_YEARS_OF_WEEKS = frozenset({52, 364})
_LEAST_REST = 1 / 26
# A phase is closed if this share of its values are 0, and this share of the phases are open.
_CLOSED = 0.85
_LEAST_OPEN = 1 / 4
# A series has begun, and is no burst, once it has had this many values after its opening zeros.
_BEGUN = 8
# The least change is a series' unit of rounding if it comes this often,
_LEAST_TICKS = 3
# and is under this share of the values.
_COARSEST = 0.1


class Run(NamedTuple):
    """A run that is an incident: its first position in its series, and the one after its last."""

    kind: str
    start: int
    stop: int


class Runs(NamedTuple):
    """The first row, the length and the series of each run."""

    starts: Ints
    lengths: Ints
    series: Ints

    @classmethod
    def of(cls, member: Mask, joins: Mask, series: Ints) -> Self:
        """The runs of `member` rows, in which each row after the first `joins` the one before."""
        joins = joins & member & np.append(False, member[:-1] & (np.diff(series) == 0))
        starts = np.flatnonzero(member & ~joins)
        lasts = np.flatnonzero(member & ~np.append(joins[1:], False))
        return cls(starts, lasts + 1 - starts, series[starts])

    def where(self, kept: Mask) -> Self:
        return type(self)(*(column[kept] for column in self))


def not_begun(y: Floats, offsets: Ints) -> Mask:
    """The blanks before a series' first value, and the zeros before a product's launch."""
    series = owners(offsets)
    sold = pd.Series(np.nan_to_num(y) != 0).groupby(series).cummax().to_numpy()
    known = ~np.isnan(y)
    zeros_before = np.bincount(series, known & ~sold)
    sales = np.bincount(series, known & (y != 0))
    is_launch = sales >= np.maximum(zeros_before / 2, _BEGUN)
    return ~pd.Series(known).groupby(series).cummax().to_numpy() | (~sold & is_launch[series])


def yearly_rests(y: Floats, offsets: Ints, judged: Mask, seasons: tuple[int, ...]) -> Mask:
    """The zeros of an off season that comes each year.

    They show nothing of the noise, and their dates drift against a year of whole weeks.
    """
    rests = np.zeros(len(y), bool)
    is_zero = judged & (y == 0)
    for year in _YEARS_OF_WEEKS.intersection(seasons):
        runs = Runs.of(is_zero, is_zero, owners(offsets))
        runs = runs.where(runs.lengths >= max(_SHORTEST, _LEAST_REST * year))
        for row, length, owner in zip(*runs, strict=True):
            run = Run("outage", row - offsets[owner], row + length - offsets[owner])
            own = slice(offsets[owner], offsets[owner + 1])
            rests[row : row + length] = _is_off_season(run, is_zero[own], judged[own], year)
    return rests


def closed_hours(y: Floats, offsets: Ints, places: Ints, season: int) -> Mask:
    """The zeros at phases that are nearly always 0, such as a solar panel's nights.

    They show nothing of the spread. A slow seller has none, since none of its phases is open.
    """
    series = owners(offsets)
    shape = (len(offsets) - 1, season)
    cells = series * season + places % season
    counts = np.bincount(cells, ~np.isnan(y), np.prod(shape)).reshape(shape)
    zeros = np.bincount(cells, y == 0, np.prod(shape)).reshape(shape)
    is_open = zeros < (1 - _OFF_SEASON) * counts
    is_closed = (zeros > _CLOSED * counts) & (counts >= _SHORTEST)
    is_closed &= is_open.mean(axis=1, keepdims=True) >= _LEAST_OPEN
    return (y == 0) & is_closed.ravel()[cells]


def odd_runs(
    y: Floats, offsets: Ints, judged: Mask, seasons: tuple[int, ...], sensitivity: float
) -> dict[int, list[Run]]:
    """The runs among the `judged` rows that are incidents, for each series that has any."""
    series = owners(offsets)
    known = judged & ~np.isnan(y)
    everywhere = np.ones(len(y), bool)
    repeats = np.append(False, y[1:] == y[:-1])
    # For each kind: its runs, the rows that could be in one, and those of a run that prove nothing.
    kinds = {
        "missing": (Runs.of(judged & ~known, everywhere, series), judged, 0),
        "outage": (Runs.of(known & (y == 0), everywhere, series), known, 0),
        "stuck": (Runs.of(known & (y != 0), repeats, series), known & (y != 0), 1),
    }
    found: dict[int, list[Run]] = {}
    for kind, (runs, possible, free) in kinds.items():
        runs = runs.where(runs.lengths > free)
        trials = np.bincount(series, possible, len(offsets) - 1).astype(float)
        is_odd = _is_too_long(runs, trials, free, sensitivity)
        odd = runs.where(is_odd & ~_is_at_rest(runs, offsets, known)[runs.series])
        member = np.zeros(len(y), bool)
        member[spans(runs.starts, runs.lengths)] = True
        for row, length, owner in zip(*odd, strict=True):
            run = Run(kind, row - offsets[owner], row + length - offsets[owner])
            own = slice(offsets[owner], offsets[owner + 1])
            if not any(_is_off_season(run, member[own], judged[own], n) for n in seasons):
                found.setdefault(owner, []).append(run)
    return found


def _is_off_season(run: Run, member: Mask, judged: Mask, season: int) -> bool:
    """Whether the series' other cycles are mostly in such runs at the same phases."""
    steps = np.arange(len(member))
    is_alike = judged & ((steps - run.start) % season < run.stop - run.start)
    is_alike[run.start : run.stop] = False
    return is_alike.sum() >= _SHORTEST and member[is_alike].mean() > _OFF_SEASON


def _is_at_rest(runs: Runs, offsets: Ints, known: Mask) -> Mask:
    """Whether such runs are each series' usual state, so that its other values are the news.

    They are if it has hardly any others, or fewer than the run that it starts with.
    """
    count = len(offsets) - 1
    known_before = np.append(0, np.cumsum(known))
    inside = known_before[runs.starts + runs.lengths] - known_before[runs.starts]
    others = np.diff(known_before[offsets]) - np.bincount(runs.series, inside, count)
    is_opening = known_before[runs.starts] - known_before[offsets[runs.series]] < _BEGUN
    return others < np.maximum(np.bincount(runs.series, inside * is_opening, count), FEWEST_VALUES)


def _is_too_long(runs: Runs, trials: Floats, free: int, sensitivity: float) -> Mask:
    order = np.lexsort((-runs.lengths, runs.series))
    others = np.searchsorted(runs.series, runs.series) + _OTHER_RUNS
    has_others = others < np.searchsorted(runs.series, runs.series, side="right")
    usual = np.where(has_others, runs.lengths[order[np.where(has_others, others, 0)]], 0)
    steps = runs.lengths - free
    elsewhere = np.bincount(runs.series, steps, len(trials))[runs.series] - steps
    rates = (elsewhere + 1) / (trials[runs.series] - steps + 1)
    is_improbable = sensitivity * steps * np.log(rates) < np.log(_CHANCE)
    is_long = (sensitivity * runs.lengths >= _SHORTEST) & (runs.lengths > usual)
    return is_improbable & is_long & (sensitivity * runs.lengths > _LONGER * usual)


def rounding(y: Floats) -> Floats:
    """The unit (series, 1) in which each series of a block is rounded or counted, or 0."""
    changes = abs(np.diff(y, axis=1, prepend=np.nan))
    least = np.where(changes > 0, changes, np.inf).min(axis=1, keepdims=True)
    ticks = (changes > 0) & (changes < np.minimum(1.01 * least, _COARSEST * abs(y)))
    is_whole = ~(y % 1 > 0).any(axis=1, keepdims=True)
    return np.where(ticks.sum(axis=1, keepdims=True) >= _LEAST_TICKS, least, is_whole)
