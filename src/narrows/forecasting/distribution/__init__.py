"""Forecast distributions: a marginal from its knots, and the dependence between marginals."""

from narrows.forecasting.distribution._dependence import (
    DEFAULT_COPULA,
    KERNELS,
    SHARED_STEPS,
    across_leads,
    across_series,
    kernels,
    no_more_persistent,
    normals,
)
from narrows.forecasting.distribution._marginal import (
    MEDIAN,
    PROBABILITIES,
    SCORES,
    Marginals,
    multiplied,
    pinball,
    score_of,
    value_at,
    widen,
)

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
    "kernels",
    "multiplied",
    "no_more_persistent",
    "normals",
    "pinball",
    "score_of",
    "value_at",
    "widen",
]
