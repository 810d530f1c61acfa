"""Answers drawn from encodings: neighbours, alerts, clusters and labels."""

from narrows.mapping.analysis._alerts import Monitor, Verdicts
from narrows.mapping.analysis._classify import Classifier, fair_share
from narrows.mapping.analysis._clusters import (
    Halves,
    cut_into,
    find_clusters,
    typical_members,
)
from narrows.mapping.analysis._kernels import Features
from narrows.mapping.analysis._neighbors import (
    NO_POSITION,
    Overlap,
    nearest,
    rank_odds,
    trustworthiness,
)
from narrows.mapping.analysis._novelty import Isolation
from narrows.mapping.analysis._reach import Reach
from narrows.mapping.analysis._score_bias import (
    KEPT_SHARES,
    OUTAGES,
    SCATTERED_GAPS,
    Gaps,
    ScoreBias,
    rise,
)
from narrows.mapping.analysis._sizes import SIZE_QUANTILE, limit_factor
from narrows.mapping.analysis._smoothing import Smoother
from narrows.mapping.analysis._suggest import representatives

__all__ = [
    "KEPT_SHARES",
    "NO_POSITION",
    "OUTAGES",
    "SCATTERED_GAPS",
    "SIZE_QUANTILE",
    "Classifier",
    "Features",
    "Gaps",
    "Halves",
    "Isolation",
    "Monitor",
    "Overlap",
    "Reach",
    "ScoreBias",
    "Smoother",
    "Verdicts",
    "cut_into",
    "fair_share",
    "find_clusters",
    "limit_factor",
    "nearest",
    "rank_odds",
    "representatives",
    "rise",
    "trustworthiness",
    "typical_members",
]
