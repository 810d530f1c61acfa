"""The compiled loops behind the candidates. They read and fill plain arrays.

A kernel allocates nothing, which halves the time to compile it. The function that calls it makes
its scratch arrays.
"""

from narrows.forecasting.candidates.kernels._analogs import FIELDS, PHASE_PARTS, WEIGHTINGS, analogs
from narrows.forecasting.candidates.kernels._autoregression import autoregress
from narrows.forecasting.candidates.kernels._backtests import BIASES, SIZES, STATISTICS
from narrows.forecasting.candidates.kernels._bank import LEVELS, N_SMOOTHERS, Bank
from narrows.forecasting.candidates.kernels._blanks import fill_blanks
from narrows.forecasting.candidates.kernels._breaks import (
    BREAK_FORECASTS,
    BREAK_STATISTICS,
    fit_breaks,
)
from narrows.forecasting.candidates.kernels._burg import LANES, burg
from narrows.forecasting.candidates.kernels._pooling import pool
from narrows.forecasting.candidates.kernels._pools import FAMILIES, POOLS
from narrows.forecasting.candidates.kernels._profiles import (
    MAIN,
    N_PROFILES,
    PROFILES,
    SMOOTH_RATIO,
)
from narrows.forecasting.candidates.kernels._seasons import seasonal_profiles
from narrows.forecasting.candidates.kernels._smoothing import (
    ERROR,
    N_TRACKS,
    SEASON,
    WATCHED,
    smooth,
)
from narrows.forecasting.candidates.kernels._trends import N_TRENDS, SLOPE, find_trends
from narrows.forecasting.candidates.kernels._typical import typical_values

__all__ = [
    "BIASES",
    "BREAK_FORECASTS",
    "BREAK_STATISTICS",
    "ERROR",
    "FAMILIES",
    "FIELDS",
    "LANES",
    "LEVELS",
    "MAIN",
    "N_PROFILES",
    "N_SMOOTHERS",
    "N_TRACKS",
    "N_TRENDS",
    "PHASE_PARTS",
    "POOLS",
    "PROFILES",
    "SEASON",
    "SIZES",
    "SLOPE",
    "SMOOTH_RATIO",
    "STATISTICS",
    "WATCHED",
    "WEIGHTINGS",
    "Bank",
    "analogs",
    "autoregress",
    "burg",
    "fill_blanks",
    "find_trends",
    "fit_breaks",
    "pool",
    "seasonal_profiles",
    "smooth",
    "typical_values",
]
