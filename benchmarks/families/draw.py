"""One random case with a known truth, and a forecast of it by any forecaster."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

# Enough paths that the true medians and spreads are known to about a twentieth of the noise.
N_PATHS = 600


class Forecast(NamedTuple):
    """Each field is (series, h)."""

    median: np.ndarray
    mean: np.ndarray
    low80: np.ndarray
    high80: np.ndarray
    low95: np.ndarray
    high95: np.ndarray


class Reading(NamedTuple):
    """A second account of a history, such as that an odd last value is a real change.

    An interval may always be wide enough to hold it, and a mean may lean towards it.
    """

    expected: np.ndarray  # (series, h)
    must_cover: bool = False  # The history cannot rule it out, so the interval must allow it.
    may_follow: bool = False  # It is as good a guess as the truth, so the median may follow it.


@dataclass(frozen=True)
class Draw:
    """A history, the process that continues it, and what a right forecast must respect."""

    dates: pd.DatetimeIndex
    values: np.ndarray  # (series, steps), with NaN where a row is absent
    # Given a random generator and a shape (paths, series, h), it draws futures.
    process: Callable[[np.random.Generator, tuple], np.ndarray]
    # The median (series, h) of a forecaster that falls into this draw's trap.
    fooled: np.ndarray
    # What the median may miss by besides noise, since a history shows its process only so well.
    slack: np.ndarray | float = 0.0
    other: Reading | None = None
    floor: float = -np.inf  # No bound may go below it.
    ceiling: float = np.inf  # No bound may go above it.
    false_ceiling: float = -np.inf  # The upper 80% bound must go above it.
    # If given, the means of all series must add up to the true total within this share of it.
    total_tolerance: float | None = None
    options: dict = field(default_factory=dict)  # for `narrows.Forecaster`

    @property
    def h(self):
        return self.fooled.shape[1]

    @property
    def whole(self):
        """Whether the history holds only whole numbers."""
        return bool(np.nanmax(self.values % 1) == 0)

    @property
    def history(self):
        """A long frame, whose ids sort in the order of the series."""
        count, steps = self.values.shape
        columns = {
            "unique_id": np.repeat([f"s{k:02}" for k in range(count)], steps),
            "ds": np.tile(self.dates, count),
            "y": self.values.ravel(),
        }
        return pd.DataFrame(columns).dropna()

    def futures(self, seed=0):
        """Paths (paths, series, h) of the true process."""
        return self.process(np.random.default_rng(seed), (N_PATHS, *self.fooled.shape))
