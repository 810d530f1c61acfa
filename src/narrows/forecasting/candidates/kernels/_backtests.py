"""How each smoother, and their weighted mean, has fared at one lead from past origins."""

from typing import NamedTuple, Self

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, subroutine
from narrows.forecasting.candidates.kernels._arithmetic import TINY, ZERO, dot, sort, trailing_mean
from narrows.forecasting.candidates.kernels._bank import N_SMOOTHERS, Bank, Terms, forecast, weigh
from narrows.forecasting.candidates.kernels._origins import MOST_ORIGINS, past_origins
from narrows.forecasting.candidates.kernels._profiles import LONG_GAIN, N_PROFILES

_QUANTILES = (0.03, 0.2, 0.5, 0.8, 0.97)
#: The statistics of the weighted mean's past errors: sizes, signed values, and what they rest on.
SIZES = ("clipped", "recent", "plain", "relative", "stacked", "same_phase", "same_long_phase")
BIASES = ("latest", "recent", "lasting", *(f"q{p}" for p in _QUANTILES), *SIZES[-2:])
STATISTICS = (*(f"size.{k}" for k in SIZES), *(f"bias.{k}" for k in BIASES), "tried", "lead")
N_STATISTICS = len(STATISTICS)

CLIPPED_SIZE = STATISTICS.index("size.clipped")
TRIED_LEAD = STATISTICS.index("lead")
_RECENT_SIZE = STATISTICS.index("size.recent")
_PLAIN_SIZE = STATISTICS.index("size.plain")
_RELATIVE_SIZE = STATISTICS.index("size.relative")
_STACKED_SIZE = STATISTICS.index("size.stacked")
_LATEST_BIAS = STATISTICS.index("bias.latest")
_RECENT_BIAS = STATISTICS.index("bias.recent")
_LASTING_BIAS = STATISTICS.index("bias.lasting")
_FIRST_QUANTILE = STATISTICS.index(f"bias.q{_QUANTILES[0]}")
_TRIED = STATISTICS.index("tried")

# The weights are the errors to the power −(2 ^ this): gentler, where the record is short.
_SQUARINGS = 4
_SHORT_RECORD_SQUARINGS = 3
# A record is short up to this many times the lead, the season, or this many steps.
_SHORT_RECORD = 5
_SHORT_RECORD_STEPS = 6
# An origin counts for less if its error is more than this many times the typical one.
_OUTLIER = 2
# The typical error is the median, or this share of a high quantile if that is more.
_HIGH_QUANTILE = 7 / 8
_HIGH_SHARE = 0.4
# A relative error grows with the level: the mean of a season, or of at least this many steps.
_LEVEL_STEPS = 3
_MOST_GROWTH = 10
# A long season is untried until this many main cycles of trials have used it. Until then the errors
# of the smoothers that have it count as this many times what they were.
_TRIED_CYCLES = 2
_UNTRIED_ERROR = 2
# That matters where it holds this many main cycles, as a year does. A week holds little trend.
_TRENDING_CYCLES = 14
# Stacking moves this share of the weight to the smoother that helps most, so many times.
_STACK_SHARE = 0.3
_STACK_ROUNDS = 3
# Twins differ by rounding alone, which must not choose between them. A loss must fall to this.
_CLEARLY_LESS = 0.9999


class Records(NamedTuple):
    """The results of a backtest at each of some leads.

    Attributes
    ----------
    errors, recent_errors : (leads, smoothers)
        Mean absolute errors, at all past origins and at the latest ones.
    stacked_weights : (leads, smoothers)
    statistics : (leads, statistics)
    """

    errors: Singles
    recent_errors: Singles
    stacked_weights: Singles
    statistics: Floats

    @classmethod
    def zeros(cls, leads: int) -> Self:
        return cls(
            errors=np.zeros((leads, N_SMOOTHERS), np.float32),
            recent_errors=np.zeros((leads, N_SMOOTHERS), np.float32),
            stacked_weights=np.zeros((leads, N_SMOOTHERS), np.float32),
            statistics=np.zeros((leads, N_STATISTICS)),
        )


class Trials(NamedTuple):
    """Scratch arrays for one backtest.

    Attributes
    ----------
    origins : (trials,)
    errors : (trials, smoothers)
    pooled : (trials,)
        The error of the weighted mean.
    shares : (trials,)
        How much each origin counts, up to 1.
    ordered : (trials,)
        Whatever is being sorted.
    forecasts, losses : (smoothers,)
    """

    origins: Ints
    errors: Singles
    pooled: Floats
    shares: Floats
    ordered: Floats
    forecasts: Singles
    losses: Singles

    @classmethod
    def zeros(cls) -> Self:
        return cls(
            origins=np.zeros(MOST_ORIGINS, np.int64),
            errors=np.zeros((MOST_ORIGINS, N_SMOOTHERS), np.float32),
            pooled=np.zeros(MOST_ORIGINS),
            shares=np.zeros(MOST_ORIGINS),
            ordered=np.zeros(MOST_ORIGINS),
            forecasts=np.zeros(N_SMOOTHERS, np.float32),
            losses=np.zeros(N_SMOOTHERS, np.float32),
        )


class Origin(NamedTuple):
    """Step `t` of the series that starts at row `first`. No error counts as less than `floor`."""

    first: int
    t: int
    floor: float


@subroutine
def backtest(
    bank: Bank,
    origin: Origin,
    lead: int,
    one_step_weights: Singles,
    terms: Terms,
    trials: Trials,
    out: Records,
    row: int,
) -> None:
    """Fill `row` of `out`, for `lead` or else the longest that the history allows."""
    first, t, floor = origin
    recent, count, lead = past_origins(bank, first, t, lead, trials.origins)
    for r in range(count):
        truth = np.float32(bank.y[first + trials.origins[r] + lead])
        forecast(bank, first, trials.origins[r], lead, terms, trials.forecasts)
        size = ZERO
        for k in range(N_SMOOTHERS):
            error = truth - trials.forecasts[k]
            trials.errors[r, k] = error
            size += one_step_weights[k] * abs(error)
        trials.ordered[r] = trials.shares[r] = size
    _discount_outliers(trials, count, floor)
    _mean_errors(trials, count, recent, out.errors[row], out.recent_errors[row])
    if count and _is_long_season_untried(bank, t, trials.origins[0]):
        _distrust_long_profiles(out.errors[row], out.recent_errors[row])
    weights = out.stacked_weights[row]
    weigh(out.errors[row], floor, squarings(t, lead, bank.season), weights)
    for r in range(count):
        trials.ordered[r] = trials.pooled[r] = dot(weights, trials.errors[r])
    statistics = out.statistics[row]
    _summarise(bank, origin, trials, count, recent, statistics)
    statistics[TRIED_LEAD] = lead
    statistics[_STACKED_SIZE] = _stack(trials, count, weights) / max(count, 1)


@inlined
def squarings(t: int, lead: float, season: int) -> int:
    """How sharply to `weigh` by a record that ends at t. A short one earns less trust."""
    is_long = t > _SHORT_RECORD * max(lead, season, _SHORT_RECORD_STEPS)
    return _SQUARINGS if is_long else _SHORT_RECORD_SQUARINGS


@inlined
def _is_long_season_untried(bank: Bank, t: int, latest_trial: int) -> bool:
    """Whether forecasts from t use a long season that the trials hardly could."""
    first_use = bank.long_season - 1
    is_in_use = bank.long_season >= _TRENDING_CYCLES * bank.season and t >= first_use
    return is_in_use and latest_trial < first_use + _TRIED_CYCLES * bank.season


@inlined
def _distrust_long_profiles(errors: Singles, recent_errors: Singles) -> None:
    """Their records were earned without that season, whose first cycle also holds any trend."""
    for k in range(N_SMOOTHERS):
        if LONG_GAIN[k % N_PROFILES] > 0:
            errors[k] *= _UNTRIED_ERROR
            recent_errors[k] *= _UNTRIED_ERROR


@subroutine
def _discount_outliers(trials: Trials, count: int, floor: float) -> None:
    """An origin at which most smoothers failed, as on a holiday, counts for less.

    `shares` and `ordered` arrive holding the size of the smoothers' errors at each origin.
    """
    sort(trials.ordered, count)
    median = trials.ordered[count // 2]
    high = trials.ordered[int(count * _HIGH_QUANTILE)]
    limit = _OUTLIER * max(median, _HIGH_SHARE * high) + floor
    for r in range(count):
        trials.shares[r] = min(1, limit / (trials.shares[r] + TINY))


@inlined
def _mean_errors(trials: Trials, count: int, recent: int, of_all: Singles, lately: Singles) -> None:
    """Each smoother's mean absolute error, in all trials and in the first `recent`."""
    for k in range(N_SMOOTHERS):
        of_all[k] = lately[k] = 0
    for r in range(count):
        weight = np.float32(trials.shares[r] / count)
        recent_weight = np.float32(trials.shares[r]) / np.float32(recent) if r < recent else ZERO
        for k in range(N_SMOOTHERS):
            of_all[k] += weight * abs(trials.errors[r, k])
            lately[k] += recent_weight * abs(trials.errors[r, k])


@subroutine
def _summarise(
    bank: Bank, origin: Origin, trials: Trials, count: int, recent: int, out: Floats
) -> None:
    """Fill `out` (statistics,) from the pooled errors, which `ordered` also arrives holding."""
    sums = bank.sums[origin.first :]
    width = max(bank.season, _LEVEL_STEPS)
    level = abs(trailing_mean(sums, origin.t, width)) + origin.floor
    for k in range(N_STATISTICS):
        out[k] = 0
    if not count:  # One value allows no trial, and `trials` still holds another origin's.
        return
    for r in range(count):
        error = trials.pooled[r]
        clipped = trials.shares[r] * abs(error)
        growth = level / (abs(trailing_mean(sums, trials.origins[r], width)) + origin.floor)
        out[CLIPPED_SIZE] += clipped / count
        out[_PLAIN_SIZE] += abs(error) / count
        out[_RELATIVE_SIZE] += clipped * min(growth, _MOST_GROWTH) / count
        out[_LASTING_BIAS] += error / count
        if r < recent:
            out[_RECENT_SIZE] += clipped / recent
            out[_RECENT_BIAS] += error / recent
    sort(trials.ordered, count)
    for k, probability in enumerate(_QUANTILES):
        out[_FIRST_QUANTILE + k] = trials.ordered[int(probability * count)]
    out[_LATEST_BIAS] = trials.pooled[0]
    out[_TRIED] = count


@subroutine
def _stack(trials: Trials, count: int, weights: Singles) -> float:
    """Move `weights` greedily towards whichever smoother would have erred least with them.

    Returns the sum of the absolute errors that is left.
    """
    losses = trials.losses
    best = 0
    for _ in range(_STACK_ROUNDS):
        for k in range(N_SMOOTHERS):
            losses[k] = 0
        for r in range(count):
            kept = np.float32(trials.shares[r] * trials.pooled[r] * (1 - _STACK_SHARE))
            share = np.float32(trials.shares[r] * _STACK_SHARE)
            for k in range(N_SMOOTHERS):
                losses[k] += abs(kept + share * trials.errors[r, k])
        best = 0
        for k in range(N_SMOOTHERS):
            weights[k] *= 1 - _STACK_SHARE
            if losses[k] < _CLEARLY_LESS * losses[best]:
                best = k
        weights[best] += _STACK_SHARE
        for r in range(count):
            trials.pooled[r] += _STACK_SHARE * (trials.errors[r, best] - trials.pooled[r])
    return losses[best]
