"""What a fitted model says of a panel: quantiles, sample paths and surprises."""

from narrows.forecasting.prediction._forecasts import paths, quantiles
from narrows.forecasting.prediction._surprise import surprises

__all__ = ["paths", "quantiles", "surprises"]
