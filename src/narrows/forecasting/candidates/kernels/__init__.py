"""The compiled loops behind the candidates. They read and fill plain arrays."""

from narrows.forecasting.candidates.kernels._analogs import FIELDS, WEIGHTINGS, analogs
from narrows.forecasting.candidates.kernels._autoregression import autoregress
from narrows.forecasting.candidates.kernels._backtests import (
    BIASES,
    POOLS,
    SIZES,
    STATISTICS,
    Pooled,
    pool,
)
from narrows.forecasting.candidates.kernels._blanks import fill_blanks
from narrows.forecasting.candidates.kernels._burg import LANES, burg
from narrows.forecasting.candidates.kernels._profiles import (
    N_PROFILES,
    PROFILES,
    SMOOTH_RATIO,
    seasonal_profiles,
)
from narrows.forecasting.candidates.kernels._smoothers import (
    ERROR,
    LEVELS,
    N_SMOOTHERS,
    N_TRACKS,
    N_TRENDS,
    SEASON,
    SLOPE,
    WATCHED,
    Bank,
    find_trends,
    smooth,
)

__all__ = [
    "BIASES",
    "ERROR",
    "FIELDS",
    "LANES",
    "LEVELS",
    "N_PROFILES",
    "N_SMOOTHERS",
    "N_TRACKS",
    "N_TRENDS",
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
    "Pooled",
    "analogs",
    "autoregress",
    "burg",
    "fill_blanks",
    "find_trends",
    "pool",
    "seasonal_profiles",
    "smooth",
]
