"""The default forecaster, as a row of stages."""

from narrows.forecasting.pipeline._builder import EnsembleBuilder
from narrows.forecasting.pipeline._features import EnsembleFeatures

__all__ = ["EnsembleBuilder", "EnsembleFeatures"]
