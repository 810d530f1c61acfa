"""Forecasts of a draw: narrows', and two that show whether the checks are fair."""

import warnings
from dataclasses import replace

import numpy as np

import narrows

from .draw import Forecast

# A change of units may move a forecast by this share of the history's typical size.
UNITS_TOLERANCE = 0.005
# The units are changed by these. Neither is a power of ten, and the second keeps counts whole.
UNIT_FACTORS = (0.0037, 3000)


def narrows_forecast(draw, make=narrows.Forecaster, **options):
    """Fit the default forecaster to a draw alone, and forecast it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", narrows.NarrowsWarning)
        model = make(random_state=0, **(draw.options | options))
        table = model.fit(draw.history, h=draw.h).predict(draw.h, level=[80, 95], point="both")
    columns = ["RIB", "RIB-mean", "RIB-lo-80", "RIB-hi-80", "RIB-lo-95", "RIB-hi-95"]
    table = table.sort_values(["unique_id", "ds"])
    return Forecast(*(table[name].to_numpy(float).reshape(-1, draw.h) for name in columns))


def same_in_other_units(draw, forecast, **options):
    """Whether narrows gives `forecast` again in other units, but for the rounding of counts."""
    sizes = [np.median(np.abs(y[np.abs(y) > 0])) if np.any(y) else 0 for y in draw.values]
    allowed = UNITS_TOLERANCE * np.array(sizes)[:, None] + (1 if draw.whole else 0)
    for factor in UNIT_FACTORS:
        scaled = narrows_forecast(replace(draw, values=factor * draw.values), **options)
        if not np.all(np.abs(np.array(scaled) / factor - np.array(forecast)) <= allowed):
            return False
    return True


def _summary(paths):
    median, *bounds = np.quantile(paths, [0.5, 0.1, 0.9, 0.025, 0.975], axis=0)
    return Forecast(median, paths.mean(axis=0), *bounds)


def oracle_forecast(draw):
    """The forecast of one who knows the process and its doubts, but not the noise to come."""
    paths = draw.futures(seed=1)
    if draw.other and draw.other.must_cover:
        doubting = len(paths) // (2 if draw.other.may_follow else 10)
        paths[:doubting] += draw.other.expected - paths.mean(axis=0)
    return _summary(paths)


def fooled_forecast(draw):
    """The forecast of one who knows the noise, but falls into the draw's trap."""
    paths = draw.futures(seed=1)
    return _summary(paths - paths.mean(axis=0) + draw.fooled)
