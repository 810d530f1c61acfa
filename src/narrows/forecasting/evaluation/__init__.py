"""Backtests, and the scores that they report."""

from narrows.forecasting.evaluation._backtest import Backtest, backtest, cross_validation

__all__ = ["Backtest", "backtest", "cross_validation"]
