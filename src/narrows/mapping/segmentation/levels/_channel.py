"""One channel, made ready for the search: on its own scale, without its season and outliers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.segmentation.levels._cycles import COMMON_SEASONS, find_cycle
from narrows.mapping.segmentation.levels._robust import (
    clipped,
    clipped_mean_square,
    stuck,
    without_outliers,
)
from narrows.mapping.segmentation.levels._seasons import (
    EVOLVING_CYCLES,
    evolving_season,
    fit_season,
)

# Logarithms must make the moves this much likelier, in log likelihood.
_LOG_EVIDENCE = 3.0
# They are not tried on more zeros than this share. With any, this share of the mean is added.
_MOST_ZEROS = 0.1
_LOG_OFFSET = 0.05
# Noise counts as at least this share of the values' standard deviation, and of the season's.
_LEAST_NOISE = 1e-3
_SEASON_ERROR = 0.02
# A season of the calendar must come round this often.
_FEWEST_SEASONS = 2
# If this share of the values or more are in runs of equal ones, that is how the series moves.
_MOST_STUCK = 0.6
# A season is measured on the others alone if there are this many.
_FEWEST_IN_USE = 8
# Besides the calendar's, this many seasons are sought.
_SEASONS_SOUGHT = 2


class Scale(NamedTuple):
    """How values are standardised. Unless `offset` is None, they are ``log(values + offset)``."""

    centre: float
    spread: float
    offset: float | None = None

    @classmethod
    def of(cls, values: NDArray, offset: float | None = None) -> "Scale":
        known = cls(0.0, 1.0, offset).forward(values[~np.isnan(values)])
        size = np.abs(known).max() or 1.0  # Squares of the values themselves may overflow.
        return cls((known / size).mean() * size, (known / size).std() * size or 1.0, offset)

    def forward(self, values: NDArray) -> NDArray:
        if self.offset is not None:
            values = np.log(values + self.offset)
        return (values - self.centre) / self.spread

    def inverse(self, y: NDArray) -> NDArray:
        values = y * self.spread + self.centre
        return values if self.offset is None else np.exp(values) - self.offset


class Channel(NamedTuple):
    """
    Attributes
    ----------
    values
        As they were given.
    y
        On `scale`, less the seasons, with NaN for gaps and outliers.
    periods
        The seasons that were taken off.
    pattern
        Those seasons, if they evolve or belong to no calendar: they are then part of the dynamics.
    cycle
        The length of a cycle that is too irregular to be taken off, or 1.
    floor
        The least variance of noise that is believed.
    freedom
        The share of the degrees of freedom that the seasons left.
    """

    values: NDArray
    y: NDArray
    scale: Scale
    periods: tuple[int, ...]
    pattern: NDArray | None
    cycle: int
    floor: float
    freedom: float

    @classmethod
    def of(
        cls,
        values: NDArray,
        calendar: Sequence[int],
        shifts: NDArray | float = 0,
        breaks: Sequence[int] = (),
        scale: Scale | None = None,
    ) -> "Channel":
        """`calendar` holds the seasons to expect, and `shifts` any known steps, on the scale.

        A season that evolves starts afresh at the `breaks`.
        """
        periods = [period for period in calendar if _FEWEST_SEASONS * period <= len(values)]
        plain = Scale.of(values)
        cycle = find_cycle(plain.forward(values))
        whole_cycles = [p for p in periods if _shares(cycle, p)]
        scale = scale or _likelier_scale(values, plain, max([cycle, *whole_cycles]))
        whole = scale.forward(values)
        # Values that are stuck have no season.
        is_stuck = _out_of_use(values, [*periods, cycle])
        y = np.where(is_stuck, np.nan, whole)
        seasons, counts, cycle = _fit_seasons(y, periods, cycle, shifts)
        y = y - sum(seasons.values())

        usual = (*calendar, *COMMON_SEASONS)
        evolving = [period for period in seasons if period in usual and _shares(cycle, period)]
        pattern = sum(seasons.values()) if seasons.keys() - set(usual) else None
        cycle = 1 if evolving else cycle
        if period := max((p for p in evolving if len(y) > EVOLVING_CYCLES * p), default=0):
            # A longer season may have taken up part of how this one evolves, so it is fitted again.
            longer = [p for p in seasons if p > period]
            y = y + sum(seasons.pop(p) for p in longer)
            evolved = np.concatenate(
                [evolving_season(part, period) for part in np.split(y, breaks)]
            )
            y = y - evolved
            pattern = evolved + sum(seasons.values())
            counts[period] += len(y) / EVOLVING_CYCLES
            for p in longer:
                season, counts[p] = fit_season(y, p, shifts)
                y = y - season
                if counts[p]:
                    seasons[p] = season
        parameters = sum(counts.values())
        y = np.where(is_stuck, whole, y)
        pattern = None if pattern is None else np.where(is_stuck, 0, pattern)
        floor = _LEAST_NOISE**2 + _SEASON_ERROR**2 * sum(one.var() for one in seasons.values())
        floor += _tied_variance(values, y)
        freedom = max(1 - parameters / np.count_nonzero(~np.isnan(y)), 0.5)
        y = without_outliers(y) if cycle == 1 else whole
        return cls(values, y, scale, tuple(seasons), pattern, cycle, floor, freedom)

    def variance_by_level(self, before: int, cut: int, after: int) -> float:
        """The most that the level alone multiplies the variance of `y` by, across a cut.

        In amounts, noise may stay as it is, grow in proportion to the level, or lie in between.
        """
        sides = [
            side[~np.isnan(side)] for side in (self.values[before:cut], self.values[cut:after])
        ]
        if not all(len(side) and _are_amounts(side) for side in sides):
            return 1.0
        ratio = np.clip(sides[1].mean() / sides[0].mean(), 1e-6, 1e6)
        return float(ratio**2 if self.scale.offset is None else ratio**-2)

    def with_cycle(self, cycle: int) -> "Channel":
        """The same with its seasons and outliers left in, for blocks of `cycle` steps to hide."""
        return self._replace(y=self.scale.forward(self.values), cycle=cycle)


def _out_of_use(values: NDArray, periods: list[int]) -> NDArray:
    """The values that are stuck, unless that is how the series moves outside its longest run."""
    is_stuck = stuck(values, periods)
    if not is_stuck.any():
        return is_stuck
    runs = np.cumsum(np.diff(values, prepend=np.nan) != 0)
    longest = np.bincount(runs[is_stuck]).argmax()
    others = is_stuck[(runs != longest) & ~np.isnan(values)]
    return is_stuck & (len(others) >= _FEWEST_IN_USE and others.mean() < _MOST_STUCK)


def _fit_seasons(
    y: NDArray, periods: list[int], cycle: int, shifts: NDArray | float
) -> tuple[dict[int, NDArray], dict[int, float], int]:
    """Those of `periods`, and any other `cycle`; their parameters; and the cycle that is left."""
    seasons: dict[int, NDArray] = {}
    parameters: dict[int, float] = {}
    for _ in range(_SEASONS_SOUGHT):
        if not periods and cycle > 1 and cycle not in seasons:
            periods = [cycle]
        for period in periods:
            season, count = fit_season(y, period, shifts)
            if count:
                seasons[period] = season
                y = y - season
                parameters[period] = count
        if periods and seasons:
            cycle = find_cycle(y)
        periods = []
    return seasons, parameters, cycle


def _shares(cycle: int, period: int) -> bool:
    """Whether a cycle may be what is left of a season."""
    return cycle > 1 and (period % cycle == 0 or cycle % period == 0)


def _are_amounts(known: NDArray) -> bool:
    return known.min() >= 0 and np.mean(known == 0) <= _MOST_ZEROS


def _likelier_scale(values: NDArray, plain: Scale, period: int) -> Scale:
    """Logarithms, if the moves from season to season grow with the level."""
    known = values[~np.isnan(values)]
    if not _are_amounts(known):
        return plain
    logs = Scale.of(values, 0.0 if known.min() > 0 else _LOG_OFFSET * plain.centre)

    def log_size(scale: Scale) -> float:
        y = scale.forward(values)
        moves = np.diff(y[period:] - y[:-period])
        moves = np.abs(clipped(moves[~np.isnan(moves)]))
        return np.log(scale.spread * (moves.sum() / max(len(moves), 1) + 1e-9))

    # The Jacobian of the logarithm is its own mean.
    gain = len(known) * (log_size(plain) - log_size(logs) - logs.centre)
    return logs if gain > _LOG_EVIDENCE else plain


def _tied_variance(values: NDArray, y: NDArray) -> float:
    """Where values often repeat, as small counts do, a run of equal ones is no lack of noise."""
    ties = np.mean(values[1:] == values[:-1])
    return ties and ties * clipped_mean_square(np.diff(y[~np.isnan(y)], 2)) / 6
