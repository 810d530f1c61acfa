"""From a panel and the user's settings to a fitted, calibrated model."""

from narrows.forecasting.training._fitting import fit, sample

__all__ = ["fit", "sample"]
