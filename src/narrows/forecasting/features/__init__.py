"""From a panel to the arrays that the network reads."""

from narrows.forecasting.features._interface import FeatureBuilder, Inputs, PanelFeatures, Queries
from narrows.forecasting.features._panels import lined_up, observed, recent, statuses, warn_of
from narrows.forecasting.features._seasons import find_seasons
from narrows.forecasting.features.ensemble import EnsembleBuilder, EnsembleFeatures
from narrows.forecasting.features.format1 import Format1Builder, smoothed

#: Every builder that a model file may name.
BUILDERS: dict[str, type[FeatureBuilder]] = {b.name: b for b in (EnsembleBuilder, Format1Builder)}

__all__ = [
    "BUILDERS",
    "EnsembleBuilder",
    "EnsembleFeatures",
    "FeatureBuilder",
    "Format1Builder",
    "Inputs",
    "PanelFeatures",
    "Queries",
    "find_seasons",
    "lined_up",
    "observed",
    "recent",
    "smoothed",
    "statuses",
    "warn_of",
]
