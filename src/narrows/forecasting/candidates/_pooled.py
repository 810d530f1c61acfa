"""The smoothers' forecasts, pooled by their records, and the past errors of that pool."""

from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates import kernels
from narrows.forecasting.candidates._named import Named, NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.candidates.kernels import BIASES, LEVELS, POOLS, PROFILES, SIZES, SLOPE

# The smoothers are averaged by their profile, and by their kind of level.
_FAMILIES = [f"profile.{name}" for name in PROFILES] + [f"level.{name}" for name in LEVELS]
# The steps in each running median of the seasonally adjusted values.
_MEDIAN_WIDTHS = (3, 7, 21)


class PooledSmoothers(NamedTuple):
    """What the smoothers give. Each array is (origins, leads).

    Attributes
    ----------
    season, long_season
        What both seasons add at the target, and what the long one alone adds.
    ratio
        The factor at the target of the smooth multiplicative profile.
    tried
        The number of past origins that the errors rest on.
    stretch
        √(lead / the lead that was tried), by which the errors are expected to be larger.
    """

    inputs: NamedInputs
    season: Singles
    long_season: Singles
    ratio: Singles
    tried: Singles
    stretch: Floats


def pool_smoothers(smoothed: SmoothedSeries, leads: Ints, least_error: Floats) -> PooledSmoothers:
    """Pool for `leads` (origins, leads). No error counts as less than `least_error` (origins,)."""
    bank = smoothed.bank
    widths = len(_FAMILIES) + len(POOLS), len(_FAMILIES), kernels.STATISTICS, 3
    pooled = kernels.Pooled(*(np.zeros((*leads.shape, width), np.float32) for width in widths))
    kernels.pool(
        bank, smoothed.firsts, smoothed.origins, leads, smoothed.errors, least_error, pooled
    )
    season, long_season, ratio = np.moveaxis(pooled.seasons, -1, 0)
    *errors, tried, tried_lead = np.moveaxis(pooled.statistics, -1, 0)
    sizes = {f"error.{name}": errors[k] for k, name in enumerate(SIZES)}
    biases = {f"error.{name}": errors[k] for k, name in enumerate(BIASES, len(SIZES))}
    forecasts = _named(_FAMILIES + [f"pool.{name}" for name in POOLS], pooled.forecasts)
    forecasts["pool.unbiased"] = forecasts["pool.weighted"] + biases["error.q0.5"]
    trend = bank.trends[smoothed.rows, SLOPE, None] * leads
    inputs = NamedInputs(
        forecasts=forecasts | _running_medians(smoothed, season),
        sizes=_named(_FAMILIES, pooled.records) | sizes,
        changes=biases | {"season": season, "trend": trend},
    )
    return PooledSmoothers(inputs, season, long_season, ratio, tried, np.sqrt(leads / tried_lead))


def _named(names: list[str], array: Singles) -> Named:
    return dict(zip(names, np.moveaxis(array, -1, 0), strict=True))


def _running_medians(smoothed: SmoothedSeries, season: Singles) -> Named:
    """The median of the last few adjusted values, with the `season` at the target put back."""
    adjusted = smoothed.adjusted
    forecasts = {}
    for width in _MEDIAN_WIDTHS:
        ordered = np.sort(smoothed.sample(adjusted, width, width), axis=1)
        forecasts[f"median_{width}"] = ordered[:, width // 2, None] + season
    return forecasts
