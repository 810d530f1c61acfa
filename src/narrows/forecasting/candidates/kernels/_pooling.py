"""Forecasts that pool the smoothers by how each has fared at a lead.

Leads 1, 3, 9, … are tried from past origins, and those between are interpolated, so that the
weights change smoothly along a forecast. Origins whole seasons back are tried at the lead itself.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel
from narrows.forecasting.candidates.kernels._arithmetic import (
    TINY,
    trailing_mean,
)
from narrows.forecasting.candidates.kernels._backtests import (
    N_STATISTICS,
    TRIED_LEAD,
    Origin,
    Records,
    Trials,
    backtest,
    squarings,
)
from narrows.forecasting.candidates.kernels._bank import (
    N_SMOOTHERS,
    Bank,
    Terms,
    forecast,
    profile_share,
    seasonal_effect,
    weigh,
)
from narrows.forecasting.candidates.kernels._pools import (
    FAMILIES,
    POOLS,
    SQUARINGS,
    Room,
    family_means,
    pool_by_phase,
    pool_by_records,
    try_same_phase,
)
from narrows.forecasting.candidates.kernels._profiles import (
    LONG,
    MAIN,
    N_PROFILES,
    RATIO,
    SMOOTH_RATIO,
)

# What both seasons add, what the long one alone adds, and the smooth ratio profile's factor.
_N_SEASONS = 3
_BOTH_SEASONS, _LONG_SEASON, _SEASON_RATIO = range(_N_SEASONS)

# The leads that are tried are this many powers of this ratio.
_GRID_SIZE = 14
_GRID_RATIO = 3


class Pooled(NamedTuple):
    """Results for each origin and lead.

    Attributes
    ----------
    family_forecasts, family_errors : (origins, leads, families)
        The weighted mean forecast of each of the `FAMILIES`, and its smoothers' mean past error.
    pools : (origins, leads, pools)
    statistics : (origins, leads, statistics)
    seasons : (origins, leads, 3)
        What both seasons add, what the long one alone adds, and the smooth profile's ratio.
    """

    family_forecasts: Singles
    family_errors: Singles
    pools: Singles
    statistics: Singles
    seasons: Singles


def pool(
    bank: Bank, firsts: Ints, origins: Ints, leads: Ints, errors: Singles, floors: Floats
) -> Pooled:
    """Pool for `leads` (origins, leads), from `origins` in the series that start at `firsts`.

    `errors` (origins, smoothers) are one step ahead. No error counts as less than `floors`.
    """
    out = Pooled(
        family_forecasts=np.zeros((*leads.shape, len(FAMILIES)), np.float32),
        family_errors=np.zeros((*leads.shape, len(FAMILIES)), np.float32),
        pools=np.zeros((*leads.shape, len(POOLS)), np.float32),
        statistics=np.zeros((*leads.shape, N_STATISTICS), np.float32),
        seasons=np.zeros((*leads.shape, _N_SEASONS), np.float32),
    )
    room = Room(*np.zeros((len(Room._fields), N_SMOOTHERS), np.float32))
    tried_for = np.full(_GRID_SIZE, -1)
    scratch = tried_for, Terms.zeros(), Trials.zeros(), Records.zeros(_GRID_SIZE), room
    _pool(bank, firsts, origins, leads, errors, floors, out, *scratch)
    return out


@lean_kernel
def _pool(
    bank: Bank,
    firsts: Ints,
    origins: Ints,
    leads: Ints,
    errors: Singles,
    floors: Floats,
    out: Pooled,
    tried_for: Ints,
    terms: Terms,
    trials: Trials,
    grid: Records,
    room: Room,
) -> None:
    """`tried_for` holds the origin that each row of `grid` was last filled for."""
    for i, t in enumerate(origins):
        origin = Origin(firsts[i], t, floors[i])
        weigh(errors[i], origin.floor, SQUARINGS, room.one_step_weights)
        for j, lead in enumerate(leads[i]):
            low, share = _place_on_grid(lead)
            for row in range(low, low + (2 if share > 0 else 1)):
                if tried_for[row] != i:
                    tried_for[row] = i
                    trial = _GRID_RATIO**row
                    backtest(bank, origin, trial, room.one_step_weights, terms, trials, grid, row)
            found = out.statistics[i, j]
            for k in range(N_STATISTICS):
                below = grid.statistics[low, k]
                found[k] = (1 - share) * below + share * grid.statistics[low + 1, k]
            forecast(bank, origin.first, t, lead, terms, room.forecasts)
            _read_seasons(bank, origin, lead, terms, room.one_step_weights, out.seasons[i, j])
            pools = out.pools[i, j]
            sharpness = squarings(t, found[TRIED_LEAD], bank.season)
            pool_by_records(grid, low, share, origin.floor, sharpness, room, pools)
            family_means(room, out.family_forecasts[i, j], out.family_errors[i, j])
            for which in range(MAIN, LONG + 1):
                count, size, bias = try_same_phase(bank, origin, lead, which == LONG, terms, room)
                pool_by_phase(which, count, size, bias, origin.floor, room, pools, found)


@inlined
def _place_on_grid(lead: int) -> tuple[int, np.float32]:
    """The row of the longest tried lead up to `lead`, and the share of the way to the next."""
    row = 0
    shorter = 1
    while shorter * _GRID_RATIO <= lead and row < _GRID_SIZE - 2:
        row += 1
        shorter *= _GRID_RATIO
    return row, np.float32(min((lead / shorter - 1) / (_GRID_RATIO - 1), 1))


@inlined
def _read_seasons(
    bank: Bank, origin: Origin, lead: int, terms: Terms, weights: Singles, out: Singles
) -> None:
    """Fill `out` as `Pooled.seasons`, for the forecast last made."""
    first, t, _ = origin
    level = abs(trailing_mean(bank.sums[first:], t, bank.season))
    period = bank.long_season
    row = first + t + lead - ((lead - 1) // period + 1) * period
    total = TINY
    both = long = 0.0
    for q in range(N_PROFILES):
        share = profile_share(weights, q)
        total += share
        both += share * seasonal_effect(terms, q, level)
        if 1 < period <= t + 1:
            long += share * bank.profiles[LONG, row, q] * (level if RATIO[q] else 1)
    out[_BOTH_SEASONS] = both / total
    out[_LONG_SEASON] = long / total
    out[_SEASON_RATIO] = terms.factor[SMOOTH_RATIO]
