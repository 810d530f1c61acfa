"""What a fitted model says of a panel: forecasts, totals, explanations and surprises."""

from narrows.forecasting.prediction._cohorts import without_blanks
from narrows.forecasting.prediction._explanation import effect_names, explain
from narrows.forecasting.prediction._forecasts import Request, add_into
from narrows.forecasting.prediction._hierarchy import BOTTOM, Hierarchy
from narrows.forecasting.prediction._membership import Membership
from narrows.forecasting.prediction._reconciliation import reconciled
from narrows.forecasting.prediction._surprise import surprise_columns
from narrows.forecasting.prediction._together import together

__all__ = [
    "BOTTOM",
    "Hierarchy",
    "Membership",
    "Request",
    "add_into",
    "effect_names",
    "explain",
    "reconciled",
    "surprise_columns",
    "together",
    "without_blanks",
]
