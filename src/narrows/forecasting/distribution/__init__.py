"""Forecast distributions: a marginal from its knots, and the dependence between marginals."""

from narrows.forecasting.distribution._dependence import (
    DEFAULT_COPULA,
    KERNELS,
    kernels,
    lead_factor,
    normals,
)
from narrows.forecasting.distribution._marginal import (
    MEDIAN,
    PROBABILITIES,
    SCORES,
    mean_of,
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
    "kernels",
    "lead_factor",
    "mean_of",
    "normals",
    "pinball",
    "score_of",
    "value_at",
    "widen",
]
