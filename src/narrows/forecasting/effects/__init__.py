"""Effects of covariates and of the calendar: a regression for each series, pooled across them."""

from narrows.forecasting.effects._holidays import check_holidays, holidays_between
from narrows.forecasting.effects._likelihood import LEAST_FACTOR
from narrows.forecasting.effects._model import Effects, EffectsModel
from narrows.forecasting.effects._named_events import EventTerms

__all__ = [
    "LEAST_FACTOR",
    "Effects",
    "EffectsModel",
    "EventTerms",
    "check_holidays",
    "holidays_between",
]
