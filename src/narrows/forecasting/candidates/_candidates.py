"""Every candidate forecast by name, with the centre and the scale that they are measured by."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates._autoregressions import autoregressions
from narrows.forecasting.candidates._breaks import breaks
from narrows.forecasting.candidates._long_cycle import last_long_cycle
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._odd_values import doubt, odd_values
from narrows.forecasting.candidates._past_cycles import analogs, same_phase
from narrows.forecasting.candidates._pooled import PooledSmoothers, pool_smoothers
from narrows.forecasting.candidates._recent import read_recent
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.candidates._typical import typical_cycle
from narrows.forecasting.candidates.kernels import ERROR

# In the usual error, the latest past origins have this weight, and all of them the rest.
_RECENT_SHARE = 0.25
# The one-step error is the mean of this many steps, or of a season if that is more.
_ONE_STEP_SPAN = 24
# Half the number of past origins at which a lead can be tried.
_HALF_TRIED = 24
# The inputs that tell of lead and length stop growing at these.
_MOST_LEAD = 2_000
_MOST_CYCLES_AHEAD = 50
_MOST_SEASON = 400
_MOST_STEPS = 1_000
_MOST_CYCLES = 14
_MOST_LONG_CYCLES = 5


class Candidates(NamedTuple):
    """The stage's result before scaling, in the units of ``smoothed.bank.y``.

    `SmoothedSeries.unscaled` turns a forecast into the units of the values that were given.

    Attributes
    ----------
    named
        The forecasts, the sizes of their errors, and all else that the decoder reads.
    centre : (origins, leads)
        The smoothers' weighted forecast, no lower than `lowest`.
    scale : (origins, leads)
        The size to expect of the centre's error. It is never 0.
    usual_error : (origins, leads)
        The same at the lead that was tried, which is shorter if the series is too short.
    one_step_error, least_error : (origins,)
        The smoothers' recent error one step ahead, and the least that any error counts as.
    lowest : (origins,)
        0, or −∞ if the series may be negative.
    varies : (origins,)
        False where the series is constant. The errors above then count as 1.
    hurdle : (origins,)
        Whether the series has had zeros lately, and never a negative value.
    seasons : (origins, leads, 2)
        What the main and the long season add.
    gap : (origins, leads)
        What doubtful newest values would add if they lasted; 0 if there are none that matter.
    """

    named: NamedInputs
    centre: Floats
    scale: Floats
    usual_error: Floats
    one_step_error: Floats
    least_error: Floats
    lowest: Floats
    varies: NDArray[np.bool_]
    hurdle: NDArray[np.bool_]
    seasons: Singles
    gap: Floats


def find_candidates(
    smoothed: SmoothedSeries,
    leads: Ints,
    first_sales: Floats | float,
    signed: NDArray[np.bool_] | bool = False,
) -> Candidates:
    """Forecast `leads` (origins, leads) steps ahead in every way.

    `first_sales` is the size to expect, at each origin, of a series that has been 0 throughout.
    `signed` marks the origins whose series may be negative, even if it has not been.
    """
    recent = read_recent(smoothed, first_sales / smoothed.units, signed)
    varies = recent.least_error > 0
    least_error = np.where(varies, recent.least_error, 1)
    pooled = pool_smoothers(smoothed, leads, least_error)
    usual_error = _usual_error(pooled.inputs) + least_error[:, None]
    one_step_error = _one_step_error(smoothed) + least_error
    scale = usual_error * pooled.stretch
    lowest = np.where(recent.signed, -np.inf, 0)
    centre = np.maximum(pooled.inputs.forecasts["pool.weighted"], lowest[:, None])
    doubted = doubt(smoothed, leads, centre, np.where(varies[:, None], scale, 0))
    named = (
        recent.inputs
        | pooled.inputs
        | autoregressions(smoothed, leads, pooled)
        | analogs(smoothed, leads, least_error)
        | same_phase(smoothed, leads)
        | typical_cycle(smoothed, leads, pooled.stretch)
        | last_long_cycle(smoothed, leads)
        | breaks(smoothed, leads)
        | odd_values(smoothed, leads, centre, one_step_error)
        | doubted.inputs
        | _lead_and_length(smoothed, leads)
        | _about_scale(pooled, scale, one_step_error, least_error)
    )
    return Candidates(
        named=named,
        centre=centre,
        scale=scale,
        usual_error=usual_error,
        one_step_error=one_step_error,
        least_error=least_error,
        lowest=lowest,
        varies=varies,
        hurdle=recent.hurdle,
        seasons=np.stack([pooled.season - pooled.long_season, pooled.long_season], axis=-1),
        gap=doubted.gap,
    )


def _usual_error(pooled: NamedInputs) -> NDArray:
    lasting = pooled.sizes["error.clipped"]
    recent = pooled.sizes["error.recent"]
    return (1 - _RECENT_SHARE) * lasting + _RECENT_SHARE * recent


def _one_step_error(smoothed: SmoothedSeries) -> Floats:
    span = max(smoothed.bank.season, _ONE_STEP_SPAN)
    return smoothed.mean(abs(smoothed.tracks[:, ERROR]), span)


def _about_scale(
    pooled: PooledSmoothers, scale: Floats, one_step_error: Floats, least_error: Floats
) -> NamedInputs:
    """What the scale rests on, and how it compares with the other sizes of error."""
    plain = {
        "stretch": np.log(pooled.stretch),
        "tried": pooled.tried / _HALF_TRIED - 1,
        "scale_over_one_step": np.log(scale / one_step_error[:, None]),
        "scale_over_floor": np.log(scale / least_error[:, None]) / 2 - 1,
    }
    return NamedInputs(plain=plain)


def _lead_and_length(smoothed: SmoothedSeries, leads: Ints) -> NamedInputs:
    """How far ahead the target is, and how long the series. Each is brought to about −2 … 2."""
    season = smoothed.bank.season
    long_season = smoothed.bank.long_season
    counts = smoothed.counts
    cycles_ahead = np.minimum((leads - 1) // season + 1, _MOST_CYCLES_AHEAD)
    long_cycles = np.minimum(counts / long_season, _MOST_LONG_CYCLES)
    plain = {
        "log_lead": np.log(np.minimum(leads, _MOST_LEAD)) / 2 - 1,
        "inverse_lead": 2 / leads,
        "lead_phase": 2 * ((leads - 1) % season + 1) / season - 1,
        "log_cycles_ahead": np.where(season > 1, np.log(cycles_ahead), 0),
        "log_season": np.full(len(counts), np.log(min(season, _MOST_SEASON)) / 2 - 1),
        "seasonal": np.full(len(counts), season > 1),
        "log_count": np.log(np.minimum(counts, _MOST_STEPS)) / 2 - 2,
        "inverse_count": 6 / (counts + 2),
        "log_cycles": np.log(np.minimum(counts / season, _MOST_CYCLES)) - 1.5,
        "long_cycles": np.where(long_season > 1, long_cycles / 2, 0),
    }
    return NamedInputs(plain=plain)
