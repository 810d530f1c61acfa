"""The ways to weigh the smoothers' forecasts of one origin and lead into a few."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Singles, subroutine
from narrows.forecasting.candidates.kernels._arithmetic import (
    ZERO,
    dot,
    interpolate,
)
from narrows.forecasting.candidates.kernels._backtests import (
    CLIPPED_SIZE,
    STATISTICS,
    Origin,
    Records,
)
from narrows.forecasting.candidates.kernels._bank import (
    LEVELS,
    N_LEVELS,
    N_SMOOTHERS,
    Bank,
    Terms,
    forecast,
    weigh,
)
from narrows.forecasting.candidates.kernels._origins import SAME_PHASE, same_phase_origin
from narrows.forecasting.candidates.kernels._profiles import (
    N_PROFILES,
    PROFILES,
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
#: The weights are the errors to the power −(2 ^ this). The best pool's pick about one smoother.
SQUARINGS = 4
_BEST_SQUARINGS = 6


class Room(NamedTuple):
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


@subroutine
def family_means(room: Room, forecasts: Singles, errors: Singles) -> None:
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
def pool_by_records(
    grid: Records,
    low: int,
    share: np.float32,
    floor: float,
    sharpness: int,
    room: Room,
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
    weigh(room.errors, floor, SQUARINGS, other)
    pools[_RECENT] = dot(other, room.forecasts)

    interpolate(grid.errors[low], grid.errors[low + 1], share, room.errors)
    weigh(room.errors, floor, _BEST_SQUARINGS, other)
    pools[_BEST] = dot(other, room.forecasts)
    weigh(room.errors, floor, sharpness, room.weights)
    pools[_WEIGHTED] = dot(room.weights, room.forecasts)


@subroutine
def pool_by_phase(
    which: int,
    count: int,
    size: float,
    bias: float,
    floor: float,
    room: Room,
    pools: Singles,
    statistics: Singles,
) -> None:
    """Fill the pool and the statistics of season `which`, from what `try_same_phase` found."""
    if count:
        weigh(room.errors, floor * count, SQUARINGS, room.other_weights)
        pools[_PHASE_POOLS[which]] = dot(room.other_weights, room.forecasts)
        statistics[_PHASE_SIZES[which]] = size / count
        statistics[_PHASE_BIASES[which]] = bias / count
    else:
        pools[_PHASE_POOLS[which]] = pools[_WEIGHTED]
        statistics[_PHASE_SIZES[which]] = statistics[CLIPPED_SIZE]
        statistics[_PHASE_BIASES[which]] = 0


@subroutine
def try_same_phase(
    bank: Bank, origin: Origin, lead: int, is_long: bool, terms: Terms, room: Room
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
