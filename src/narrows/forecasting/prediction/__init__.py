"""What a fitted model says of a panel: forecasts, totals, explanations, surprises and incidents."""

from narrows.forecasting.prediction._explanation import explain
from narrows.forecasting.prediction._forecasts import Request
from narrows.forecasting.prediction._hierarchy import BOTTOM, Hierarchy
from narrows.forecasting.prediction._incidents import (
    ALARM,
    find_incidents,
    incident_table,
    surprise_columns,
)
from narrows.forecasting.prediction._reconciliation import reconciled

__all__ = [
    "ALARM",
    "BOTTOM",
    "Hierarchy",
    "Request",
    "explain",
    "find_incidents",
    "incident_table",
    "reconciled",
    "surprise_columns",
]
