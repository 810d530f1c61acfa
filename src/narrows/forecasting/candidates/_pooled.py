"""The smoothers' forecasts, pooled by their records, and the past errors of that pool."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates import kernels
from narrows.forecasting.candidates._named import Named, NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.candidates.kernels import BIASES, FAMILIES, POOLS, SIZES, SLOPE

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
    pooled = kernels.pool(
        bank, smoothed.firsts, smoothed.origins, leads, smoothed.errors, least_error
    )
    season, long_season, ratio = np.moveaxis(pooled.seasons, -1, 0)
    statistics = _named(kernels.STATISTICS, pooled.statistics)
    sizes = {f"error.{name}": statistics[f"size.{name}"] for name in SIZES}
    biases = {f"error.{name}": statistics[f"bias.{name}"] for name in BIASES}
    pools = _named([f"pool.{name}" for name in POOLS], pooled.pools)
    pools["pool.unbiased"] = pools["pool.weighted"] + biases["error.q0.5"]
    families = _named(FAMILIES, pooled.family_forecasts)
    trend = bank.trends[smoothed.rows, SLOPE, None] * leads
    inputs = NamedInputs(
        forecasts=families | pools | _running_medians(smoothed, season),
        sizes=_named(FAMILIES, pooled.family_errors) | sizes,
        changes=biases | {"season": season, "trend": trend},
    )
    stretch = np.sqrt(leads / statistics["lead"])
    return PooledSmoothers(inputs, season, long_season, ratio, statistics["tried"], stretch)


def _named(names: Sequence[str], array: Singles) -> Named:
    return dict(zip(names, np.moveaxis(array, -1, 0), strict=True))


def _running_medians(smoothed: SmoothedSeries, season: Singles) -> Named:
    """The median of the last few adjusted values, with the `season` at the target put back."""
    adjusted = smoothed.adjusted
    forecasts = {}
    for width in _MEDIAN_WIDTHS:
        ordered = np.sort(smoothed.sample(adjusted, width, width), axis=1)
        forecasts[f"median_{width}"] = ordered[:, width // 2, None] + season
    return forecasts
