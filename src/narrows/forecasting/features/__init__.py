"""What every kind of model shares on the way from a panel to the network's inputs."""

from narrows.forecasting.features._interface import (
    FeatureBuilder,
    Inputs,
    PanelFeatures,
    Queries,
    last_position,
)
from narrows.forecasting.features._panels import (
    DoubtWarning,
    fallbacks,
    lined_up,
    observed,
    padded,
    recent,
    statuses,
    unpadded,
    warn_of,
    warn_of_doubts,
)
from narrows.forecasting.features._seasons import find_seasons
from narrows.forecasting.features._stale import is_stale, last_times, live_first, warn_of_stale

__all__ = [
    "DoubtWarning",
    "FeatureBuilder",
    "Inputs",
    "PanelFeatures",
    "Queries",
    "fallbacks",
    "find_seasons",
    "is_stale",
    "last_position",
    "last_times",
    "lined_up",
    "live_first",
    "observed",
    "padded",
    "recent",
    "statuses",
    "unpadded",
    "warn_of",
    "warn_of_doubts",
    "warn_of_stale",
]
