"""Forecasts that pool the smoothers by how each has fared at a lead.

Leads 1, 3, 9, … are tried from past origins, and those between are interpolated, so that the
weights change smoothly along a forecast. Origins whole seasons back are tried at the lead itself.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel, subroutine
from narrows.forecasting.candidates.kernels._arithmetic import (
    TINY,
    ZERO,
    dot,
    interpolate,
    trailing_mean,
)
from narrows.forecasting.candidates.kernels._backtests import (
    CLIPPED_SIZE,
    N_STATISTICS,
    STATISTICS,
    TRIED_LEAD,
    Origin,
    Records,
    Trials,
    backtest,
    squarings,
)
from narrows.forecasting.candidates.kernels._bank import (
    LEVELS,
    N_LEVELS,
    N_SMOOTHERS,
    Bank,
    Terms,
    forecast,
    profile_share,
    seasonal_effect,
    weigh,
)
from narrows.forecasting.candidates.kernels._origins import SAME_PHASE, same_phase_origin
from narrows.forecasting.candidates.kernels._profiles import (
    LONG,
    MAIN,
    N_PROFILES,
    PROFILES,
    RATIO,
    SMOOTH_RATIO,
)

#: The smoothers that share a profile, and those that share a kind of level.
FAMILIES = [f"profile.{name}" for name in PROFILES] + [f"level.{name}" for name in LEVELS]
#: The ways to weigh all the smoothers. The first gives the centre.
POOLS = ("weighted", "best", "stacked", "recent", "one_step", "same_phase", "same_long_phase")
_WEIGHTED, _BEST, _STACKED, _RECENT, _ONE_STEP, _SAME_PHASE, _SAME_LONG_PHASE = range(len(POOLS))
# Each of these three is indexed by the season: the main one, then the long one.
_PHASE_POOLS = _SAME_PHASE, _SAME_LONG_PHASE
_PHASE_SIZES = STATISTICS.index("size.same_phase"), STATISTICS.index("size.same_long_phase")
_PHASE_BIASES = STATISTICS.index("bias.same_phase"), STATISTICS.index("bias.same_long_phase")
# What both seasons add, what the long one alone adds, and the smooth ratio profile's factor.
_N_SEASONS = 3
_BOTH_SEASONS, _LONG_SEASON, _SEASON_RATIO = range(_N_SEASONS)

# The leads that are tried are this many powers of this ratio.
_GRID_SIZE = 14
_GRID_RATIO = 3
# The weights are the errors to the power −(2 ^ this). The best pool's pick about one smoother.
_SQUARINGS = 4
_BEST_SQUARINGS = 6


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


class _Room(NamedTuple):
    """Scratch arrays (smoothers,) for one origin and lead.

    Attributes
    ----------
    forecasts, past_forecasts
        From the origin, and from a past one.
    errors
        The record by which the smoothers are being weighed.
    weights, one_step_weights, other_weights
        Those of the centre, those by the one-step errors, and those of the pool in hand.
    """

    forecasts: Singles
    past_forecasts: Singles
    errors: Singles
    weights: Singles
    one_step_weights: Singles
    other_weights: Singles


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
    room = _Room(*np.zeros((len(_Room._fields), N_SMOOTHERS), np.float32))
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
    room: _Room,
) -> None:
    """`tried_for` holds the origin that each row of `grid` was last filled for."""
    for i, t in enumerate(origins):
        origin = Origin(firsts[i], t, floors[i])
        weigh(errors[i], origin.floor, _SQUARINGS, room.one_step_weights)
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
            _pool_by_records(grid, low, share, origin.floor, sharpness, room, pools)
            _family_means(room, out.family_forecasts[i, j], out.family_errors[i, j])
            for which in range(MAIN, LONG + 1):
                count, size, bias = _try_same_phase(bank, origin, lead, which == LONG, terms, room)
                _pool_by_phase(which, count, size, bias, origin.floor, room, pools, found)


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


@subroutine
def _family_means(room: _Room, forecasts: Singles, errors: Singles) -> None:
    """The weighted mean forecast, and mean past error, of each of the `FAMILIES`."""
    for family in range(N_PROFILES + N_LEVELS):
        is_profile = family < N_PROFILES
        total = mean = error = ZERO
        for member in range(N_LEVELS if is_profile else N_PROFILES):
            level = member if is_profile else family - N_PROFILES
            profile = family if is_profile else member
            k = np.uint64(level * N_PROFILES + profile)
            total += room.weights[k]
            mean += room.weights[k] * room.forecasts[k]
            error += room.weights[k] * room.errors[k]
        forecasts[family] = mean / total
        errors[family] = error / total


@subroutine
def _pool_by_records(
    grid: Records,
    low: int,
    share: np.float32,
    floor: float,
    sharpness: int,
    room: _Room,
    pools: Singles,
) -> None:
    """Fill the `pools` that rest on the grid, `share` of the way from row `low` to the next.

    This leaves in `room` the centre's weights, and the errors that gave them.
    """
    other = room.other_weights
    pools[_ONE_STEP] = dot(room.one_step_weights, room.forecasts)

    interpolate(grid.stacked_weights[low], grid.stacked_weights[low + 1], share, other)
    pools[_STACKED] = dot(other, room.forecasts)

    interpolate(grid.recent_errors[low], grid.recent_errors[low + 1], share, room.errors)
    weigh(room.errors, floor, _SQUARINGS, other)
    pools[_RECENT] = dot(other, room.forecasts)

    interpolate(grid.errors[low], grid.errors[low + 1], share, room.errors)
    weigh(room.errors, floor, _BEST_SQUARINGS, other)
    pools[_BEST] = dot(other, room.forecasts)
    weigh(room.errors, floor, sharpness, room.weights)
    pools[_WEIGHTED] = dot(room.weights, room.forecasts)


@subroutine
def _pool_by_phase(
    which: int,
    count: int,
    size: float,
    bias: float,
    floor: float,
    room: _Room,
    pools: Singles,
    statistics: Singles,
) -> None:
    """Fill the pool and the statistics of season `which`, from what `_try_same_phase` found."""
    if count:
        weigh(room.errors, floor * count, _SQUARINGS, room.other_weights)
        pools[_PHASE_POOLS[which]] = dot(room.other_weights, room.forecasts)
        statistics[_PHASE_SIZES[which]] = size / count
        statistics[_PHASE_BIASES[which]] = bias / count
    else:
        pools[_PHASE_POOLS[which]] = pools[_WEIGHTED]
        statistics[_PHASE_SIZES[which]] = statistics[CLIPPED_SIZE]
        statistics[_PHASE_BIASES[which]] = 0


@subroutine
def _try_same_phase(
    bank: Bank, origin: Origin, lead: int, is_long: bool, terms: Terms, room: _Room
) -> tuple[int, float, float]:
    """Sum each smoother's absolute errors into `room.errors`.

    Returns how many there are, and the sums of the centre's absolute and signed errors.
    """
    first, t, _ = origin
    period = bank.long_season if is_long else bank.season
    count = 0
    size = bias = 0.0
    for k in range(N_SMOOTHERS):
        room.errors[k] = 0
    for i in range(SAME_PHASE if period > 1 else 0):
        past = same_phase_origin(bank, t, lead, is_long, i)
        if past >= bank.season - 1 and bank.seen[first + past + lead]:
            truth = np.float32(bank.y[first + past + lead])
            forecast(bank, first, past, lead, terms, room.past_forecasts)
            pooled = ZERO
            for k in range(N_SMOOTHERS):
                error = truth - room.past_forecasts[k]
                room.errors[k] += abs(error)
                pooled += room.weights[k] * error
            count += 1
            size += abs(float(pooled))
            bias += float(pooled)
    return count, size, bias
