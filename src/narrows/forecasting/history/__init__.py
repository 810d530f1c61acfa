"""The first stage: each series' past, laid out on the clock that its seasons follow."""

from narrows.forecasting.history._grid import Grid, follows_local_clock
from narrows.forecasting.history._history import History
from narrows.forecasting.history._returns import without_returns
from narrows.forecasting.history._runs import Runs, runs

__all__ = ["Grid", "History", "Runs", "follows_local_clock", "runs", "without_returns"]
