"""Backtests, and the scores that they report."""

from narrows.forecasting.evaluation._backtest import Backtest, backtest
from narrows.forecasting.evaluation._windows import cross_validation

__all__ = ["Backtest", "backtest", "cross_validation"]
