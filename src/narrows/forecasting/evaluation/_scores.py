"""Scaled scores of forecasts, and the seasonal naive forecast to hold them against."""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtri

from narrows.data import owners
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.distribution import pinball

DECILES = tuple(k / 10 for k in range(1, 10))


def seasonal_error(values: Floats, offsets: Ints, season: int, power: int = 1) -> Floats:
    """The power mean of |y[t] − y[t − season]| for each series; NaN without such a pair."""
    series = owners(offsets)
    errors = np.abs(values[season:] - values[:-season])
    usable = (series[season:] == series[:-season]) & ~np.isnan(errors)
    series = series[season:][usable]
    sums = np.bincount(series, errors[usable] ** power, minlength=len(offsets) - 1)
    counts = np.bincount(series, minlength=len(offsets) - 1)
    with np.errstate(invalid="ignore"):
        return (sums / counts) ** (1 / power)


def seasonal_naive(values: Floats, offsets: Ints, season: int, h: int) -> tuple[Floats, Floats]:
    """The latest value at the same phase (else the latest of all), and its standard deviation.

    The deviation is that of a seasonal random walk, σ √(k + 1) after k whole seasons.

    Returns
    -------
    centre, deviation : (series, h)
    """
    rows = np.flatnonzero(~np.isnan(values))
    series = owners(offsets)[rows]
    leads = np.arange(h)
    # The last row at each phase, or −1. Phases that no lead reaches share the last column.
    latest = np.full((len(offsets) - 1, min(season, h) + 1), -1)
    phases = np.minimum((rows - offsets[1:][series]) % season, latest.shape[1] - 1)
    np.maximum.at(latest, (series, phases), rows)
    source = latest[:, leads % season]
    source = np.where(source >= 0, source, latest.max(axis=1, keepdims=True))
    sigma = seasonal_error(values, offsets, season, power=2)
    centre = np.append(values, np.nan)[source]
    return centre, sigma[:, None] * np.sqrt(leads // season + 1)


def normal_quantile(centre: Floats, deviation: Floats, probability: float) -> Floats:
    """A quantile of a normal forecast. The median stands even where the deviation is unknown."""
    return centre if probability == 0.5 else centre + ndtri(probability) * deviation


def quantile_loss(truth: Floats, quantiles: Mapping[float, Floats]) -> Floats:
    """Twice the pinball loss of each value, averaged over the quantiles' probabilities."""
    return np.mean([pinball(truth - q, p) for p, q in quantiles.items()], axis=0)
