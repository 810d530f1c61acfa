"""From a panel to the arrays that the network reads."""

from narrows.forecasting.features._interface import (
    LARGEST,
    FeatureBuilder,
    NetworkInputs,
    Origins,
    PanelFeatures,
    Queries,
)
from narrows.forecasting.features._panels import lined_up, observed, recent, statuses, warn_of
from narrows.forecasting.features._seasons import find_seasons
from narrows.forecasting.features.format1 import Format1Builder

#: Every builder that a model file may name.
BUILDERS: dict[str, type[FeatureBuilder]] = {Format1Builder.name: Format1Builder}

__all__ = [
    "BUILDERS",
    "LARGEST",
    "FeatureBuilder",
    "Format1Builder",
    "NetworkInputs",
    "Origins",
    "PanelFeatures",
    "Queries",
    "find_seasons",
    "lined_up",
    "observed",
    "recent",
    "statuses",
    "warn_of",
]
