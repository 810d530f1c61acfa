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
from narrows.forecasting.distribution._sizes import limited, size_limits
from narrows.forecasting.distribution._support import Support, without_rare_negatives

__all__ = [
    "DEFAULT_COPULA",
    "KERNELS",
    "MEDIAN",
    "PROBABILITIES",
    "SCORES",
    "SHARED_STEPS",
    "Marginals",
    "Support",
    "across_leads",
    "across_series",
    "kernels",
    "limited",
    "multiplied",
    "no_more_persistent",
    "normals",
    "pinball",
    "score_of",
    "size_limits",
    "value_at",
    "widen",
    "without_rare_negatives",
]
