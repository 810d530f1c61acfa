"""A bank of exponential smoothers: each seasonal profile under each of twelve kinds of level.

    forecast = (level + trend) × factor + addend

Their levels are kept for every step, so a forecast from any past origin costs one pass over the
bank. Smoother k has level ``k // N_PROFILES`` and profile ``k % N_PROFILES``.

The inner loops are written to become vector code. So they index by unsigned integers, which need
no test for a negative one; run to an array's length, since a constant one would be unrolled; and
choose between profiles by multiplying with masks of 0 and 1.
"""

from typing import NamedTuple, Self

import numpy as np

from narrows.forecasting._arrays import Floats, Singles, inlined, subroutine
from narrows.forecasting.candidates.kernels._arithmetic import ONE, TINY, ZERO
from narrows.forecasting.candidates.kernels._profiles import (
    DETRENDED,
    LONG,
    LONG_GAIN,
    MAIN,
    N_PROFILES,
    RATIO,
)
from narrows.forecasting.candidates.kernels._trends import (
    FLAT,
    GROWTH,
    MEDIUM_GROWTH,
    MEDIUM_SLOPE,
    N_TRENDS,
    RECENT_SLOPE,
    SLOPE,
)


class Level(NamedTuple):
    """A way to follow the level: the weight of the newest value, and the kind of trend."""

    gain: float
    trend: int


LEVELS = {
    "last": Level(1, FLAT),
    "quick": Level(0.55, FLAT),
    "medium": Level(0.25, FLAT),
    "slow": Level(0.09, FLAT),
    "still": Level(0.02, FLAT),
    "quick_slope": Level(0.9, SLOPE),
    "medium_slope": Level(0.35, SLOPE),
    "slow_slope": Level(0.12, SLOPE),
    "local_slope": Level(0.7, MEDIUM_SLOPE),
    "damped_slope": Level(0.85, RECENT_SLOPE),
    "growth": Level(0.8, GROWTH),
    "local_growth": Level(0.45, MEDIUM_GROWTH),
}
N_LEVELS = len(LEVELS)
N_SMOOTHERS = N_LEVELS * N_PROFILES

_TRENDS = np.array([level.trend for level in LEVELS.values()])
# The first smoothers of the two levels whose weights say which profiles to believe.
_QUICK = list(LEVELS).index("quick") * N_PROFILES
_SLOW = list(LEVELS).index("slow") * N_PROFILES
# An average of whole long cycles holds the main season too.
_REPLACES_MAIN = (1 - DETRENDED) * (LONG_GAIN > 0)
# The medium slope is damped, so that it never adds more than that of this many seasons.
_MEDIUM_REACH = 30
# The recent slope never adds more than that of one season and this many steps.
_RECENT_REACH = 6
# Growth changes the logarithm of a level by no more than this.
_MOST_GROWTH = 2
# No smoother's weight is less than this share of the best one's.
_LEAST_WEIGHT = np.float32(1e-12)


class Bank(NamedTuple):
    """The smoothers of series that lie end to end.

    Attributes
    ----------
    y, seen : (rows,)
        The values, with blanks filled, and 1 where there was a value.
    sums : (rows + 1,)
        The sum of `y` before each row.
    profiles : (2, rows, profiles)
        Of the main season, and of the long one.
    trends : (rows, trends)
        Each kind of trend, per step.
    levels : (rows, smoothers)
    """

    y: Floats
    seen: Floats
    sums: Floats
    profiles: Singles
    trends: Singles
    levels: Singles
    season: int
    long_season: int


class Terms(NamedTuple):
    """Scratch arrays, which hold the terms of the forecast last made.

    Attributes
    ----------
    factor, addend : (profiles,)
    trended : (profiles,)
        1 if the level follows its trend, and 0 if the profile holds a trend already.
    added, grown : (trends,)
        What each trend adds to a level: an amount, and a share of that level.
    """

    factor: Singles
    addend: Singles
    trended: Singles
    added: Singles
    grown: Singles

    @classmethod
    def zeros(cls) -> Self:
        return cls(
            factor=np.zeros(N_PROFILES, np.float32),
            addend=np.zeros(N_PROFILES, np.float32),
            trended=np.zeros(N_PROFILES, np.float32),
            added=np.zeros(N_TRENDS, np.float32),
            grown=np.zeros(N_TRENDS, np.float32),
        )


@inlined
def forecast(bank: Bank, first: int, origin: int, lead: int, terms: Terms, out: Singles) -> None:
    """Fill `out` (smoothers,) with forecasts of the series that starts at row `first`."""
    read_profiles(bank, first, origin, lead, terms)
    move_levels(bank, first + origin, lead, terms, out)


@inlined
def read_profiles(bank: Bank, first: int, origin: int, lead: int, terms: Terms) -> None:
    """Fill the profiles' `terms`. A season counts once a whole cycle of it has been seen."""
    row = first + origin
    cycles = (lead - 1) // bank.season + 1
    long_cycles = (lead - 1) // bank.long_season + 1
    has_main = 1 < bank.season <= origin + 1
    has_long = 1 < bank.long_season <= origin + 1
    main_row = np.uint64(row + lead - cycles * bank.season if has_main else 0)
    long_row = np.uint64(row + lead - long_cycles * bank.long_season if has_long else 0)
    # An average of whole cycles holds the trend of one cycle, and needs that of the others.
    onward = np.float32((cycles - 1) * bank.season) * bank.trends[row, SLOPE]
    main = np.float32(has_main)
    long = np.float32(has_long)
    for q in range(np.uint64(len(terms.factor))):
        replaced = long * _REPLACES_MAIN[q]
        holds_level = (ONE - DETRENDED[q]) * max(main, replaced)
        index = main * (ONE - replaced) * (bank.profiles[MAIN, main_row, q] + holds_level * onward)
        index += long * bank.profiles[LONG, long_row, q]
        terms.factor[q] = max(ONE + RATIO[q] * (index - holds_level), ZERO)
        terms.addend[q] = (ONE - RATIO[q]) * index
        terms.trended[q] = ONE - holds_level


@inlined
def move_levels(bank: Bank, row: int, lead: int, terms: Terms, out: Singles) -> None:
    """Fill `out` (smoothers,) with the levels at `row`, moved on `lead` steps, under `terms`."""
    medium_damping = 1 + (lead - 1) / (_MEDIUM_REACH * bank.season)
    recent_damping = 1 + (lead - 1) / (_RECENT_REACH + bank.season)
    terms.added[SLOPE] = bank.trends[row, SLOPE] * lead
    terms.added[MEDIUM_SLOPE] = bank.trends[row, MEDIUM_SLOPE] * lead / medium_damping
    terms.added[RECENT_SLOPE] = bank.trends[row, RECENT_SLOPE] * lead / recent_damping
    for kind in range(GROWTH, MEDIUM_GROWTH + 1):
        x = min(max(bank.trends[row, kind] * lead, -_MOST_GROWTH), _MOST_GROWTH) / 4
        terms.grown[kind] = (1 + x * (1 + x * (0.5 + x / 6))) ** 4 - 1  # e^(4x) − 1, but quicker
    for j in range(np.uint64(N_LEVELS)):
        added = terms.added[_TRENDS[j]]
        grown = terms.grown[_TRENDS[j]]
        at = j * np.uint64(N_PROFILES)
        for q in range(np.uint64(len(terms.factor))):
            level = bank.levels[np.uint64(row), at + q]
            level += terms.trended[q] * (added + grown * level)
            out[at + q] = level * terms.factor[q] + terms.addend[q]


@subroutine
def weigh(errors: Singles, floor: float, squarings: int, out: Singles) -> None:
    """Fill `out` with weights ∝ (error + floor) ^ −(2 ^ squarings), which sum to 1."""
    margin = np.float32(floor + TINY)
    least = errors[0]
    for k in range(len(out)):
        least = min(least, errors[k])
    for k in range(len(out)):
        out[k] = (least + margin) / (errors[k] + margin)
    for _ in range(squarings):
        for k in range(len(out)):
            out[k] = max(out[k] * out[k], _LEAST_WEIGHT)
    total = ZERO
    for k in range(len(out)):
        total += out[k]
    for k in range(len(out)):
        out[k] /= total


@inlined
def profile_share(weights: Singles, profile: int) -> float:
    """A profile's weight in the bank's estimate of the season; 0 unless it is detrended."""
    return DETRENDED[profile] * (weights[_QUICK + profile] + weights[_SLOW + profile])


@inlined
def seasonal_effect(terms: Terms, profile: int, level: float | np.float32) -> float:
    """What a detrended profile adds to `level`, in the forecast last made."""
    return terms.addend[profile] + (terms.factor[profile] - ONE) * level
