"""Answers drawn from encodings: neighbours, alerts, clusters and labels."""

from narrows.mapping.analysis._alerts import DEAD_SEVERITY, Alerts, Monitor
from narrows.mapping.analysis._classify import Classifier
from narrows.mapping.analysis._clusters import (
    Halves,
    contrast,
    cut_into,
    find_clusters,
    typical_members,
)
from narrows.mapping.analysis._neighbors import NO_POSITION, Overlap, nearest, trustworthiness
from narrows.mapping.analysis._novelty import GAPS, KEPT_SHARES, Allowance, Isolation, rise
from narrows.mapping.analysis._wording import Wording

__all__ = [
    "DEAD_SEVERITY",
    "GAPS",
    "KEPT_SHARES",
    "NO_POSITION",
    "Alerts",
    "Allowance",
    "Classifier",
    "Halves",
    "Isolation",
    "Monitor",
    "Overlap",
    "Wording",
    "contrast",
    "cut_into",
    "find_clusters",
    "nearest",
    "rise",
    "trustworthiness",
    "typical_members",
]
