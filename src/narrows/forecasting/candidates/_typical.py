"""Forecasts from the typical cycle, and from how the series has lately departed from it.

An average lets one odd day or week into the profile. A median of whole cycles does not, so these
forecasts go back to the usual pattern. Where days make up weeks, the cycles are weeks.
"""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.candidates.kernels import autoregress, typical_values

# The long season is the one that is read if it holds no more than this many main ones.
_MOST_CYCLES = 7
# The latest departure is that of one part in so many of a cycle, and of at least so many steps.
_LATEST_PARTS = 6
_FEWEST_STEPS = 2
# The lasting departure is the median of this many last cycles' own.
_LASTING_CYCLES = 5
# The values are scaled by no less than the first of these, and no more than the second.
_RATIO_LIMITS = (0.05, 20)
# The autoregression of the departures: its order, and the steps that it reads.
_ORDER = 26
_SPAN = 768


def typical_cycle(smoothed: SmoothedSeries, leads: Ints, stretch: Floats) -> NamedInputs:
    """`stretch` (origins, leads) takes an error at the lead that was tried to one at the lead."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    long_season = smoothed.bank.long_season
    period = long_season if season < long_season <= _MOST_CYCLES * season else season
    rows = np.arange(len(y))
    past = typical_values(y, smoothed.starts, rows - 1, rows, season, period)
    past = np.where(np.isnan(past), y, past)
    targets = smoothed.rows[:, None] + leads
    firsts, origins = (part.repeat(leads.shape[1]) for part in (smoothed.firsts, smoothed.rows))
    ahead = typical_values(y, firsts, origins, targets.ravel(), season, period).reshape(leads.shape)
    departures = y - past

    inputs = NamedInputs(forecasts={"typical": ahead})
    latest = max(season // _LATEST_PARTS, _FEWEST_STEPS)
    cycle = max(season, 2 * _FEWEST_STEPS)
    for name, width in (("latest", latest), ("cycle", cycle)):
        ratio = _ratio(smoothed.mean(y, width), smoothed.mean(past, width))
        inputs.forecasts[f"typical.by_{name}"] = ahead * ratio[:, None]
        inputs.changes[f"typical.{name}"] = smoothed.mean(departures, width)
        inputs.sizes[f"typical.{name}"] = smoothed.mean(abs(departures), width)
    inputs.sizes["typical.lasting"] = smoothed.mean(abs(departures), _LASTING_CYCLES * cycle)

    ratios = [
        _ratio(smoothed.mean(y, cycle, k * cycle), smoothed.mean(past, cycle, k * cycle))
        for k in range(_LASTING_CYCLES)
    ]
    inputs.forecasts["typical.by_lasting"] = ahead * np.median(ratios, axis=0)[:, None]
    at_phase = typical_values(departures, firsts, origins, targets.ravel(), season, season)
    inputs.forecasts["typical.by_phase"] = ahead + at_phase.reshape(leads.shape)
    for name, lag in (("last_cycle", season), ("last_period", period)):
        inputs.changes[f"typical.{name}"] = smoothed.last_cycle(departures, leads, lag)
    return inputs | _autoregression(smoothed, leads, past, ahead, stretch)


def _ratio(values: Floats, typical: Floats) -> Floats:
    ratios = np.divide(values, typical, out=np.ones(len(values)), where=typical > 0)
    return ratios.clip(*_RATIO_LIMITS)


def _autoregression(
    smoothed: SmoothedSeries, leads: Ints, past: Floats, ahead: Floats, stretch: Floats
) -> NamedInputs:
    """Of the departures of the roots, whose spread depends less on the time of day."""
    unknown = np.minimum(smoothed.bank.season, smoothed.origins // 2)
    starts = np.maximum(smoothed.rows + 1 - _SPAN, smoothed.firsts + unknown)
    departures = _root(smoothed.bank.y) - _root(past)
    mean, deviation = autoregress(departures, starts, smoothed.rows, leads, 0, _ORDER)
    root = _root(ahead) + mean
    as_tried = deviation / stretch
    return NamedInputs(
        forecasts={"ar.typical": root * abs(root)},
        sizes={"ar.typical": as_tried * (2 * abs(root) + as_tried)},
    )


def _root(y: Floats) -> Floats:
    return np.sign(y) * np.sqrt(abs(y))
