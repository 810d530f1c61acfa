"""From a panel and the user's settings to a fitted model."""

from narrows.forecasting.training._examples import Examples, draw_leads
from narrows.forecasting.training._fitting import fit, sample, trainer

__all__ = ["Examples", "draw_leads", "fit", "sample", "trainer"]
