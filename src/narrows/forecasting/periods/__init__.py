"""Totals by week, month or any other period: which steps each holds, and its forecast."""

from narrows.forecasting.periods._counted import counted, without_lost_rows
from narrows.forecasting.periods._lagging import Lagging
from narrows.forecasting.periods._per import Per
from narrows.forecasting.periods._spans import Spans, check_covered, horizon_to_cover
from narrows.forecasting.periods._totals import TOTAL_PATHS, PeriodWarning, Totals

__all__ = [
    "TOTAL_PATHS",
    "Lagging",
    "Per",
    "PeriodWarning",
    "Spans",
    "Totals",
    "check_covered",
    "counted",
    "horizon_to_cover",
    "without_lost_rows",
]
