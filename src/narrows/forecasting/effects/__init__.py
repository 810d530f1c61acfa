"""Effects of covariates and of the calendar: a regression for each series, pooled across them."""

from narrows.forecasting.effects._days import local_ticks
from narrows.forecasting.effects._holidays import check_holidays
from narrows.forecasting.effects._likelihood import LEAST_FACTOR
from narrows.forecasting.effects._model import Effects, EffectsModel

__all__ = ["LEAST_FACTOR", "Effects", "EffectsModel", "check_holidays", "local_ticks"]
