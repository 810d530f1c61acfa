"""How each smoother has fared at a lead, and the forecasts that pool them by that record.

Leads 1, 3, 9, … are tried from past origins, and those between are interpolated, so that the
weights change smoothly along a forecast. Origins whole seasons back are tried at the lead itself.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import (
    Floats,
    Ints,
    Singles,
    inlined,
    lean_kernel,
    subroutine,
)
from narrows.forecasting.candidates.kernels._profiles import (
    DETRENDED,
    N_PROFILES,
    RATIO,
    SMOOTH_RATIO,
    sort,
    trailing,
)
from narrows.forecasting.candidates.kernels._smoothers import (
    N_LEVELS,
    N_SMOOTHERS,
    Bank,
    forecast,
    scratch,
    seasonal_effect,
    weigh,
)

#: The forecasts that follow the mean for each profile and for each level. The first is the centre.
POOLS = ("weighted", "best", "stacked", "recent", "one_step", "same_phase", "same_long_phase")
_QUANTILES = (0.03, 0.2, 0.5, 0.8, 0.97)
#: Of the centre's past errors: sizes, then signed values, then what they rest on.
SIZES = ("clipped", "recent", "plain", "relative", "stacked", "same_phase", "same_long_phase")
BIASES = ("latest", "recent", "lasting", *(f"q{p}" for p in _QUANTILES), *SIZES[-2:])
STATISTICS = len(SIZES) + len(BIASES) + 2
_BIAS, _COUNT, _LEAD = len(SIZES), STATISTICS - 2, STATISTICS - 1

_GRID_RATIO, _GRID = 3, 14
# Past origins: the latest, those spread over the history, and those whole seasons back.
_RECENT, _LASTING, _SAME_PHASE = 16, 32, 8
_GOLDEN = 0.618034
# Stacking moves this share of the weight to the smoother that helps most, so many times.
_STACK_SHARE, _STACK_ROUNDS = 0.3, 3


class Pooled(NamedTuple):
    """Results for (origins, leads).

    Attributes
    ----------
    forecasts : (…, profiles + levels + pools)
    records : (…, profiles + levels)
        The mean past error of the smoothers behind each of the first forecasts.
    statistics : (…, STATISTICS)
    seasons : (…, 3)
        What both seasons add, what the long one alone adds, and the smooth profile's ratio.
    """

    forecasts: Singles
    records: Singles
    statistics: Singles
    seasons: Singles


def pool(
    bank: Bank,
    firsts: Ints,
    origins: Ints,
    leads: Ints,
    errors: Singles,
    floors: Floats,
    out: Pooled,
) -> None:
    """Fill `out`. `errors` are one step ahead, and `floors` the least that an error counts as."""
    size = _RECENT + _LASTING
    past = np.zeros((size, N_SMOOTHERS), np.float32), np.zeros(size, np.int64), np.zeros((3, size))
    records = np.zeros((_GRID, 3, N_SMOOTHERS), np.float32)
    grid = records, np.zeros((_GRID, STATISTICS)), np.zeros(_GRID, np.int64)
    _pool(bank, firsts, origins, leads, errors, floors, out, *scratch(), past, grid)


@lean_kernel
def _pool(
    bank: Bank,
    firsts: Ints,
    origins: Ints,
    leads: Ints,
    errors: Singles,
    floors: Floats,
    out: Pooled,
    work: Singles,
    wide: Singles,
    past: tuple[Singles, Ints, Floats],
    grid: tuple[Singles, Floats, Ints],
) -> None:
    """`past` is room for each tried origin, and `grid` for the results of each tried lead."""
    records, statistics, tried = grid
    now, record, weights, other, near = wide[0], wide[1], wide[2], wide[3], wide[4]
    for i, t in enumerate(origins):
        first, floor = firsts[i], floors[i]
        weigh(errors[i], floor, 4, near)
        for j, lead in enumerate(leads[i]):
            low, shorter = 0, 1
            while shorter * _GRID_RATIO <= lead and low < _GRID - 2:
                low, shorter = low + 1, shorter * _GRID_RATIO
            upper = np.float32(min((lead / shorter - 1) / (_GRID_RATIO - 1), 1))
            for g in range(low, low + 1 + (upper > 0)):
                if tried[g] <= i:
                    tried[g], trial = i + 1, shorter * (_GRID_RATIO if g > low else 1)
                    _try(bank, first, t, trial, floor, work, wide, past, records[g], statistics[g])
            found, pools = out.statistics[i, j], out.forecasts[i, j, N_PROFILES + N_LEVELS :]
            for k in range(STATISTICS):
                found[k] = (1 - upper) * statistics[low, k] + upper * statistics[low + 1, k]
            forecast(bank, first, t, lead, work, now)
            _describe_seasons(bank, first, t, lead, work, near, out.seasons[i, j])
            _mix(records[low, 0], records[low + 1, 0], upper, record)
            weigh(record, floor, _sharpness(t, found[_LEAD], bank.season), weights)
            _marginals(now, record, weights, out.forecasts[i, j], out.records[i, j])
            weigh(record, floor, 6, other)
            pools[0], pools[1], pools[4] = _dot(weights, now), _dot(other, now), _dot(near, now)
            _mix(records[low, 2], records[low + 1, 2], upper, other)
            pools[2] = _dot(other, now)
            _mix(records[low, 1], records[low + 1, 1], upper, record)
            weigh(record, floor, 4, other)
            pools[3] = _dot(other, now)
            for long in range(2):
                count, size, bias = _try_same_phase(bank, first, t, lead, long, work, wide)
                weigh(record, floor * count, 4, other)
                pools[5 + long] = _dot(other, now) if count else pools[0]
                found[_BIAS - 2 + long] = size / count if count else found[0]
                found[_COUNT - 2 + long] = bias / max(count, 1)


@inlined
def _sharpness(t: int, lead: float, season: int) -> int:
    """A short record earns less trust."""
    return 4 if t > 5 * max(lead, season, 6) else 3


@subroutine
def _dot(a: Singles, b: Singles) -> np.float32:
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@subroutine
def _mix(a: Singles, b: Singles, share: np.float32, out: Singles) -> None:
    for k in range(len(out)):
        out[k] = (np.float32(1) - share) * a[k] + share * b[k]


@subroutine
def _marginals(now: Singles, record: Singles, w: Singles, means: Singles, errors: Singles) -> None:
    """The weighted mean forecast, and mean record, of each profile and of each level."""
    for i in range(N_PROFILES + N_LEVELS):
        mass = mean = error = np.float32(0)
        for j in range(N_LEVELS if i < N_PROFILES else N_PROFILES):
            k = np.uint64(
                j * N_PROFILES + i if i < N_PROFILES else (i - N_PROFILES) * N_PROFILES + j
            )
            mass, mean, error = mass + w[k], mean + w[k] * now[k], error + w[k] * record[k]
        means[i], errors[i] = mean / mass, error / mass


@inlined
def _describe_seasons(
    bank: Bank, first: int, t: int, lead: int, work: Singles, weights: Singles, out: Singles
) -> None:
    level, period = abs(trailing(bank.sums[first:], t, bank.season)), bank.long_season
    row, total, both, long = first + t + lead - ((lead - 1) // period + 1) * period, 1e-30, 0.0, 0.0
    for q in range(N_PROFILES):
        share = DETRENDED[q] * (weights[N_PROFILES + q] + weights[3 * N_PROFILES + q])
        total, both = total + share, both + share * seasonal_effect(work, q, level)
        if 1 < period <= t + 1:
            long += share * bank.profiles[1, row, q] * (level if RATIO[q] else 1)
    out[0], out[1], out[2] = both / total, long / total, work[0, SMOOTH_RATIO]


@subroutine
def _past_origins(bank: Bank, first: int, t: int, lead: int, out: Ints) -> tuple[int, int, int]:
    """Returns how many are recent, how many there are, and the lead that the history allows."""
    season, long_season = bank.season, bank.long_season
    low = season - 1 if t > season > 1 else 2 * (t > 6)
    if long_season > 1 and t >= 1.25 * long_season + lead:
        low = long_season - 1
    lead = max(min(lead, (t - low + 1) // 2), 1)
    high, count, recent = t - lead, 0, 0
    span = min(high - low + 1, max(10 * season, 16 * lead, 120, 3 * long_season))
    for i in range(_RECENT + _LASTING):
        if i < _RECENT:
            back = i * (1 + lead // 12) + i * i * season // _RECENT**2
        else:
            back = (
                i - _RECENT if span <= _LASTING else int(span * (_GOLDEN * (i - _RECENT + 1) % 1))
            )
        if high - back >= low and bank.seen[first + t - back]:
            out[count] = high - back
            count, recent = count + 1, recent + (i < _RECENT)
    return recent, count, lead


@subroutine
def _try(
    bank: Bank,
    first: int,
    t: int,
    lead: int,
    floor: float,
    work: Singles,
    wide: Singles,
    past: tuple[Singles, Ints, Floats],
    records: Singles,
    found: Floats,
) -> None:
    """Fill `records` with mean errors, recent ones and stacked weights, and `found` with the rest.

    An origin at which most smoothers failed, as on a holiday, counts for less.
    """
    errors, origins, rows = past
    (recent, count, lead), near, room = (
        _past_origins(bank, first, t, lead, origins),
        wide[4],
        wide[5],
    )
    pooled, shares, ordered = rows[0], rows[1], rows[2]
    for r in range(count):
        truth, size = np.float32(bank.y[first + origins[r] + lead]), np.float32(0)
        forecast(bank, first, origins[r], lead, work, room)
        for k in range(N_SMOOTHERS):
            errors[r, k] = truth - room[k]
            size += near[k] * abs(truth - room[k])
        ordered[r] = shares[r] = size
    sort(ordered, count)
    limit = 2 * max(ordered[count // 2], 0.4 * ordered[count * 7 // 8]) + floor
    for k in range(N_SMOOTHERS):
        records[0, k] = records[1, k] = 0
    for r in range(count):
        shares[r] = min(1, limit / (shares[r] + 1e-30))
        lasting, lately = np.float32(shares[r] / count), np.float32(shares[r] * (r < recent))
        for k in range(N_SMOOTHERS):
            records[0, k] += lasting * abs(errors[r, k])
            records[1, k] += lately / np.float32(max(recent, 1)) * abs(errors[r, k])
    weigh(records[0], floor, _sharpness(t, lead, bank.season), records[2])
    for k in range(STATISTICS):
        found[k] = 0
    sums, width = bank.sums[first:], max(bank.season, 3)
    for r in range(count):
        pooled[r] = ordered[r] = error = _dot(records[2], errors[r])
        growth = (abs(trailing(sums, t, width)) + floor) / (
            abs(trailing(sums, origins[r], width)) + floor
        )
        recency = (r < recent) / max(recent, 1)
        found[0] += shares[r] * abs(error) / count
        found[1] += shares[r] * abs(error) * recency
        found[2] += abs(error) / count
        found[3] += shares[r] * abs(error) * min(growth, 10) / count
        found[_BIAS + 1] += error * recency
        found[_BIAS + 2] += error / count
    sort(ordered, count)
    for k, p in enumerate(_QUANTILES):
        found[_BIAS + 3 + k] = ordered[int(p * count)]
    found[_BIAS], found[_COUNT], found[_LEAD] = pooled[0], count, lead
    found[4] = _stack(errors[:count], pooled, shares, room, records[2]) / max(count, 1)


@subroutine
def _stack(errors: Singles, pooled: Floats, shares: Floats, room: Singles, w: Singles) -> float:
    """Move the weights `w` greedily towards whichever smoother would have erred least with them."""
    best = 0
    for _ in range(_STACK_ROUNDS):
        for k in range(N_SMOOTHERS):
            room[k] = 0
        for r in range(len(errors)):
            rest = np.float32(shares[r] * pooled[r] * (1 - _STACK_SHARE))
            part = np.float32(shares[r] * _STACK_SHARE)
            for k in range(N_SMOOTHERS):
                room[k] += abs(rest + part * errors[r, k])
        best = 0
        for k in range(N_SMOOTHERS):
            w[k] *= 1 - _STACK_SHARE
            # Twins differ by rounding alone, which must not choose between them.
            best = k if room[k] < 0.9999 * room[best] else best
        w[best] += _STACK_SHARE
        for r in range(len(errors)):
            pooled[r] += _STACK_SHARE * (errors[r, best] - pooled[r])
    return room[best]


@inlined
def _try_same_phase(
    bank: Bank, first: int, t: int, lead: int, long: int, work: Singles, wide: Singles
) -> tuple[int, float, float]:
    """Sum each smoother's errors into ``wide[1]``. Returns their count, and the centre's sums."""
    period, count, size, bias = bank.long_season if long else bank.season, 0, 0.0, 0.0
    record, weights, room = wide[1], wide[2], wide[5]
    for k in range(N_SMOOTHERS):
        record[k] = 0
    for i in range(_SAME_PHASE * (period > 1)):
        cycles = (lead - 1) // period + 1 + (i % 4 if long else i)
        origin = t - cycles * period - long * (i // 4) * bank.season
        if origin >= bank.season - 1 and bank.seen[first + origin + lead]:
            truth, error = np.float32(bank.y[first + origin + lead]), np.float32(0)
            forecast(bank, first, origin, lead, work, room)
            for k in range(N_SMOOTHERS):
                record[k] += abs(truth - room[k])
                error += weights[k] * (truth - room[k])
            count, size, bias = count + 1, size + abs(float(error)), bias + float(error)
    return count, size, bias
