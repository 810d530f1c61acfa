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
    lined_up,
    observed,
    recent,
    statuses,
    unpadded,
    warn_of,
    warn_of_doubts,
)
from narrows.forecasting.features._seasons import find_seasons

__all__ = [
    "DoubtWarning",
    "FeatureBuilder",
    "Inputs",
    "PanelFeatures",
    "Queries",
    "find_seasons",
    "last_position",
    "lined_up",
    "observed",
    "recent",
    "statuses",
    "unpadded",
    "warn_of",
    "warn_of_doubts",
]
