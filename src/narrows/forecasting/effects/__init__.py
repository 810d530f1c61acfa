"""Effects of covariates and of the calendar: a regression for each series, pooled across them."""

from narrows.forecasting.effects._days import local_ticks
from narrows.forecasting.effects._holidays import check_holidays
from narrows.forecasting.effects._model import Effects, EffectsModel

__all__ = ["Effects", "EffectsModel", "check_holidays", "local_ticks"]
