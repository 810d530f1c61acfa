"""The first stage: each series' past, on the clock of its seasons and without its odd values."""

from narrows.forecasting.history._doubts import newest_doubts
from narrows.forecasting.history._grid import Grid, follows_local_clock
from narrows.forecasting.history._history import History
from narrows.forecasting.history._readings import Reading, readings
from narrows.forecasting.history._returns import without_returns
from narrows.forecasting.history._runs import Runs, runs
from narrows.forecasting.history.excursions import Excursions, find_excursions, opening_steps

__all__ = [
    "Excursions",
    "Grid",
    "History",
    "Reading",
    "Runs",
    "find_excursions",
    "follows_local_clock",
    "newest_doubts",
    "opening_steps",
    "readings",
    "runs",
    "without_returns",
]
