"""Taking effects out of the past, and putting them back into a forecast."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import MEDIAN, SCORES, Marginals, multiplied, widen
from narrows.forecasting.effects import LEAST_FACTOR, Effects

# The knots of the 10% and the 90% point, and their distance in standard deviations.
_LOW_KNOT = 2
_HIGH_KNOT = -3
_DEVIATIONS_APART = 2.56
# Factors whose logarithms add up to less than this are shared out by their first derivative.
_SMALL_LOG = 0.05
# However often an event has been missed, its chance of 0 is at most this.
_MOST_MISSED = 0.999


def take_out(y: Floats, effects: Effects, series: Ints, steps: Ints) -> Floats:
    """The values `y` of `series`, at `steps`, less their effects. Closures and events are blank."""
    if not effects.parts.size:
        return y
    factors, amounts = factors_and_amounts(effects, series, steps)
    says_nothing = (factors < LEAST_FACTOR) | effects.events.is_event[steps]
    return np.where(says_nothing, np.nan, y / factors - amounts)


def put_back(forecasts: Marginals, effects: Effects, series: Ints, steps: Ints) -> Marginals:
    """`forecasts` of `series`, at `steps`, with their effects and the uncertainty of those."""
    if not effects.parts.size:
        return forecasts
    knots = forecasts.knots
    units = np.where(effects.ratio[series], knots[:, MEDIAN], 1)
    added_variances = effects.variances[steps] * units**2
    variances = ((knots[:, _HIGH_KNOT] - knots[:, _LOW_KNOT]) / _DEVIATIONS_APART) ** 2
    stretches = np.sqrt(1 + added_variances / np.where(variances > 0, variances, np.inf))
    factors, amounts = factors_and_amounts(effects, series, steps)
    knots, zero = multiplied(widen(knots, stretches[:, None]), forecasts.zero, factors)
    forecasts = forecasts._replace(knots=knots + amounts[:, None], zero=zero)
    return _with_events(forecasts, effects, steps)


def _with_events(forecasts: Marginals, effects: Effects, steps: Ints) -> Marginals:
    """`forecasts`, with a log-normal distribution at each event that has had a size before."""
    events = effects.events
    at = np.flatnonzero(~np.isnan(events.sizes[steps]))
    rows = steps[at]
    knots = forecasts.knots.copy()
    knots[at] = events.sizes[rows, None] * np.exp(events.deviations[rows, None] * SCORES)
    zero = forecasts.zero.copy()
    zero[at] = np.minimum(events.zero[rows], _MOST_MISSED)
    return forecasts._replace(knots=knots, zero=zero)


def share_out(
    effects: Effects, series: Ints, steps: Ints, without: Floats, together: Floats
) -> Floats:
    """What each effect (queries, effects) adds to point forecasts that were made `without` any.

    Factors share what they add `together` in proportion to their logarithms.
    """
    parts = effects.parts[steps]
    logs = parts.sum(axis=1)
    rates = np.divide(together - without, logs, out=without.copy(), where=abs(logs) > _SMALL_LOG)
    return parts * np.where(effects.ratio[series], rates, 1)[:, None]


def factors_and_amounts(effects: Effects, series: Ints, steps: Ints) -> tuple[Floats, Floats]:
    totals = effects.parts[steps].sum(axis=1)
    multiplies = effects.ratio[series]
    return np.exp(np.where(multiplies, totals, 0)), np.where(multiplies, 0, totals)
