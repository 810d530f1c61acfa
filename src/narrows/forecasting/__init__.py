"""The forecaster: a stochastic GRU trained with the recurrent information bottleneck."""

from narrows.forecasting._checks import check_horizon, check_levels, check_size
from narrows.forecasting._forecaster import Forecaster
from narrows.forecasting._frames import period_totals, periods_frame
from narrows.forecasting._updating import continued, take_events
from narrows.forecasting.evaluation import Backtest, backtest
from narrows.forecasting.prediction import Hierarchy

__all__ = [
    "Backtest",
    "Forecaster",
    "Hierarchy",
    "backtest",
    "check_horizon",
    "check_levels",
    "check_size",
    "continued",
    "period_totals",
    "periods_frame",
    "take_events",
]
