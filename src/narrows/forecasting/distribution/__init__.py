"""Forecast distributions: a marginal from its knots, and the dependence between marginals."""

from narrows.forecasting.distribution._copula import (
    DEFAULT_COPULA,
    KERNELS,
    keeping_to_one_reading,
    kernels,
    no_more_persistent,
)
from narrows.forecasting.distribution._correlation import SHARED_STEPS, across_leads, across_series
from narrows.forecasting.distribution._knots import (
    MEDIAN,
    PROBABILITIES,
    SCORES,
    multiplied,
    pinball,
    score_of,
    value_at,
    widen,
)
from narrows.forecasting.distribution._marginal import Marginals, with_sign
from narrows.forecasting.distribution._mixture import mixture
from narrows.forecasting.distribution._normals import normals

__all__ = [
    "DEFAULT_COPULA",
    "KERNELS",
    "MEDIAN",
    "PROBABILITIES",
    "SCORES",
    "SHARED_STEPS",
    "Marginals",
    "across_leads",
    "across_series",
    "keeping_to_one_reading",
    "kernels",
    "mixture",
    "multiplied",
    "no_more_persistent",
    "normals",
    "pinball",
    "score_of",
    "value_at",
    "widen",
    "with_sign",
]
