"""Regressions on a fixed season and a trend with at most one break, fitted afresh at each origin.

    y[t] = season[t mod period] + slope × t + size × z[t] + noise

z is 0 before the break. After it, z is 1 for a step, and rises by 1 a step for a bend. Every place
of the break is tried, each in constant time, from sums that grow backwards from the origin.
"""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, inlined, lean_kernel, subroutine

#: The forecasts: of all models weighted by their evidence, of those with a step, and with a bend.
BREAK_FORECASTS = ("weighted", "step", "bend")
#: The noise's standard deviation and autocorrelation, the log Bayes factors of a step, a bend and
#: a slope, and the steps since the likelier break.
BREAK_STATISTICS = ("deviation", "memory", "step", "bend", "slope", "age")
_DEVIATION, _MEMORY, _STEP_EVIDENCE, _BEND_EVIDENCE, _SLOPE_EVIDENCE, _AGE = range(6)
_MODELS = _FLAT, _LINE, _STEP, _STEP_ON_LINE, _BEND = range(5)
_N_MODELS = len(_MODELS)

# A fit needs this many values, and this many cycles if it is to have a season.
_FEWEST_VALUES = 6
_FEWEST_CYCLES = 1.5
# A break has at least this many values on each side.
_FEWEST_BESIDE = 3
# The price of a coefficient, and of a break's place, in nats for each log of the count of values.
_COEFFICIENT_PRICE = 0.5
_PLACE_PRICE = 0.75
# Squared errors under this share of the values' own are rounding.
_ROUNDING = 1e-9


class _Room(NamedTuple):
    """Scratch arrays for one origin. Time counts back from it, and so do the phases.

    Attributes
    ----------
    counts, means, mean_ages, profile : (period,)
        Of each phase: its values, their mean and mean age, and its level once the trend is out.
    squares, slopes, sizes, lengths, scores, weights : (models,)
        Of each model: its squared errors, its coefficients, the values since its break, its log
        evidence, and its weight in a forecast.
    """

    counts: Floats
    means: Floats
    mean_ages: Floats
    profile: Floats
    squares: Floats
    slopes: Floats
    sizes: Floats
    lengths: Floats
    scores: Floats
    weights: Floats


def fit_breaks(
    y: Floats, starts: Ints, rows: Ints, leads: Ints, season: int
) -> tuple[Singles, Singles]:
    """Fit the values of `y` (rows,) from `starts` to `rows` (origins,).

    Returns the forecasts (origins, leads, 3) and the statistics (origins, 6), or NaN.
    """
    room = _Room(*np.zeros((4, season)), *np.zeros((6, _N_MODELS)))
    forecasts = np.full((*leads.shape, len(BREAK_FORECASTS)), np.nan, np.float32)
    statistics = np.full((len(rows), len(BREAK_STATISTICS)), np.nan, np.float32)
    _run(y, starts, rows, leads, season, room, forecasts, statistics)
    return forecasts, statistics


@lean_kernel
def _run(
    y: Floats,
    starts: Ints,
    rows: Ints,
    leads: Ints,
    season: int,
    room: _Room,
    forecasts: Singles,
    statistics: Singles,
) -> None:
    for i, row in enumerate(rows):
        past = y[starts[i] : row + 1][::-1]
        if len(past) < _FEWEST_VALUES:
            continue
        period = season if len(past) >= max(_FEWEST_CYCLES * season, season + _FEWEST_VALUES) else 1
        _fit(past, period, room)
        freedom = len(past) - period - 2
        _score(len(past), freedom, room)
        for k, (first, last) in enumerate(((_FLAT, _BEND), (_STEP, _STEP_ON_LINE), (_BEND, _BEND))):
            variance = _weigh(first, last, room) / freedom
            _find_profile(period, room)
            if k == 0:
                _describe(past, period, variance, room, statistics[i])
            _shrink_profile(len(past), period, variance, room)
            for j, lead in enumerate(leads[i]):
                forecasts[i, j, k] = room.profile[-lead % period] + _trend(-lead, room)


@subroutine
def _fit(past: Floats, period: int, room: _Room) -> None:
    """Fit every model to `past`, newest first. The season is taken out of each regressor."""
    n = len(past)
    for phase in range(period):
        own = past[phase::period]
        total = 0.0
        for value in own:
            total += value
        room.counts[phase] = len(own)
        room.means[phase] = total / len(own)
        room.mean_ages[phase] = phase + period * (len(own) - 1) / 2
    yy = 0.0
    ty = 0.0
    tt = 0.0
    phase = 0
    for age in range(n):
        value = past[age] - room.means[phase]
        time = room.mean_ages[phase] - age
        yy += value * value
        ty += time * value
        tt += time * time
        phase = phase + 1 if phase + 1 < period else 0
    for model in range(_N_MODELS):
        on_line = model != _FLAT and model != _STEP
        room.slopes[model] = ty / tt if on_line else 0.0
        room.squares[model] = yy - ty * room.slopes[model]
        room.sizes[model] = 0.0
        room.lengths[model] = 0.0
    _try_breaks(past, period, yy, ty, tt, room)
    for model in range(_N_MODELS):
        room.squares[model] = max(room.squares[model], _ROUNDING * yy) + 1e-30


@inlined
def _try_breaks(past: Floats, period: int, yy: float, ty: float, tt: float, room: _Room) -> None:
    """A name such as ``step_y`` is the sum of that regressor times the values.

    Those that end in ``_phases`` are what the phases' means take from a regressor's own squares.
    """
    step_y = step_t = bend_y = bend_t = bend_squares = 0.0
    step_phases = cross_phases = bend_phases = 0.0
    line_squares = room.squares[_LINE]
    phase = 0
    cycles = 0
    for age in range(len(past) - _FEWEST_BESIDE):
        length = age + 1
        step_y += past[age] - room.means[phase]
        step_t += room.mean_ages[phase] - age
        bend_y += step_y
        bend_t += step_t
        bend_squares += length * length
        share = 1 / room.counts[phase]
        step_phases += (2 * cycles + 1) * share
        cross_phases += period * cycles * (cycles + 1) / 2 * share
        bend_phases += 2 * cross_phases + step_phases
        cross_phases += step_phases
        phase += 1
        if phase == period:
            phase = 0
            cycles += 1
        if length < _FEWEST_BESIDE:
            continue
        step_own = length - step_phases
        bend_own = bend_squares - bend_phases
        _offer(_STEP, length, yy, step_y, 0.0, step_own, 0.0, tt, room)
        _offer(_STEP_ON_LINE, length, line_squares, step_y, step_t, step_own, ty, tt, room)
        _offer(_BEND, length, line_squares, bend_y, bend_t, bend_own, ty, tt, room)


@inlined
def _offer(
    model: int,
    length: int,
    squares: float,
    zy: float,
    zt: float,
    zz: float,
    ty: float,
    tt: float,
    room: _Room,
) -> None:
    """Keep a break for `model` if it leaves less of the `squares` than the best so far."""
    on_time = zt / tt
    product = zy - on_time * ty
    own = zz - on_time * zt
    if own > _ROUNDING * length**3 and product * product > own * (squares - room.squares[model]):
        size = product / own
        room.squares[model] = squares - size * product
        room.sizes[model] = size
        room.slopes[model] = ty / tt - size * on_time
        room.lengths[model] = length


@subroutine
def _score(n: int, freedom: int, room: _Room) -> None:
    """Each model's log evidence, by the Bayesian information criterion."""
    for model in range(_N_MODELS):
        price = 0.0 if model in (_FLAT, _STEP) else _COEFFICIENT_PRICE
        if model >= _STEP:
            price += _COEFFICIENT_PRICE + _PLACE_PRICE
        room.scores[model] = -freedom / 2 * np.log(room.squares[model]) - price * np.log(n)


@subroutine
def _weigh(first: int, last: int, room: _Room) -> float:
    """Weigh the models from `first` to `last` by their evidence. Returns their mean squares."""
    best = -np.inf
    for model in range(first, last + 1):
        best = max(best, room.scores[model])
    total = 0.0
    for model in range(_N_MODELS):
        room.weights[model] = np.exp(room.scores[model] - best) if first <= model <= last else 0.0
        total += room.weights[model]
    squares = 0.0
    for model in range(_N_MODELS):
        room.weights[model] /= total
        squares += room.weights[model] * room.squares[model]
    return squares


@inlined
def _trend(age: int, room: _Room) -> float:
    """The weighted trend, `age` steps before the origin."""
    total = 0.0
    for model in range(_N_MODELS):
        since = max(room.lengths[model] - age, 0.0)
        regressor = since if model == _BEND else min(since, 1.0)
        total += room.weights[model] * (room.sizes[model] * regressor - room.slopes[model] * age)
    return total


@subroutine
def _find_profile(period: int, room: _Room) -> None:
    """Each phase's mean, less the weighted trend's mean in it."""
    for phase in range(period):
        trend = 0.0
        for model in range(_N_MODELS):
            length = room.lengths[model]
            after = max(np.ceil((length - phase) / period), 0.0)
            mean_since = length - phase - period * (after - 1) / 2
            regressor = after * (mean_since if model == _BEND else 1.0) / room.counts[phase]
            own = room.sizes[model] * regressor - room.slopes[model] * room.mean_ages[phase]
            trend += room.weights[model] * own
        room.profile[phase] = room.means[phase] - trend


@subroutine
def _shrink_profile(n: int, period: int, variance: float, room: _Room) -> None:
    """Shrink the profile to its mean, as far as noise of this `variance` could have made it."""
    mean = 0.0
    for phase in range(period):
        mean += room.profile[phase] * room.counts[phase] / n
    squares = 1e-30
    for phase in range(period):
        squares += (room.profile[phase] - mean) ** 2 * room.counts[phase]
    kept = max(1 - (period - 1) * variance / squares, 0.0)
    for phase in range(period):
        room.profile[phase] = mean + kept * (room.profile[phase] - mean)


@subroutine
def _describe(past: Floats, period: int, variance: float, room: _Room, out: Singles) -> None:
    squares = 1e-30
    products = 0.0
    later = 0.0
    phase = 0
    for age in range(len(past)):
        error = past[age] - room.profile[phase] - _trend(age, room)
        squares += error * error
        products += error * later
        later = error
        phase = phase + 1 if phase + 1 < period else 0
    unbroken = max(room.scores[_FLAT], room.scores[_LINE])
    step = _STEP if room.scores[_STEP] > room.scores[_STEP_ON_LINE] else _STEP_ON_LINE
    out[_DEVIATION] = np.sqrt(variance)
    out[_MEMORY] = products / squares
    out[_STEP_EVIDENCE] = room.scores[step] - unbroken
    out[_BEND_EVIDENCE] = room.scores[_BEND] - unbroken
    out[_SLOPE_EVIDENCE] = room.scores[_LINE] - room.scores[_FLAT]
    out[_AGE] = room.lengths[step if room.scores[step] > room.scores[_BEND] else _BEND]
