"""Columns and the calendar's phases as numbers that a network reads directly."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from narrows.data import InputError, Panel
from narrows.forecasting._arrays import Floats, Ints, Singles

_MOST_CATEGORIES = 24
_DAY = 86_400e9
# Each cycle's length in days, and how many harmonics describe it.
CYCLES = {"day": (1, 2), "week": (7, 3), "year": (365.2425, 2)}


@dataclass(frozen=True)
class Coding:
    """How one column becomes numbers: standardised, or as a flag for each common category."""

    name: str
    mean: float = 0.0
    deviation: float = 1.0
    categories: list[str] | None = None

    @classmethod
    def of(cls, name: str, column: Any) -> "Coding":
        column = pd.Series(column).dropna()
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(np.float64)
            numbers = numbers[np.isfinite(numbers)]
            if not len(numbers):
                return cls(name)
            varies = np.ptp(numbers) > 0
            return cls(name, float(numbers.mean()), float(numbers.std()) if varies else 1.0)
        counts = column.astype(str).value_counts().sort_index()
        return cls(name, categories=counts.nlargest(_MOST_CATEGORIES).index.tolist())

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.categories)

    @property
    def names(self) -> list[str]:
        """A name for each of its columns."""
        name = repr(str(self.name))
        return [name] if self.categories is None else [f"{name}={c!r}" for c in self.categories]

    def encode(self, column: Any) -> Floats:
        """Shape (rows, width). A blank counts as the mean, or as none of the categories."""
        if self.categories is not None:
            codes, seen = pd.factorize(pd.Series(column))
            known = np.append(pd.Index(self.categories).get_indexer(seen.astype(str)), -1)
            return (known[codes, None] == np.arange(self.width)).astype(np.float64)
        try:
            numbers = pd.Series(column).to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(
                f"Column {self.name!r} held numbers when the model was fitted, and now does not."
            ) from None
        scores = (numbers[:, None] - self.mean) / self.deviation
        return np.where(np.isfinite(scores), scores, 0)


def encode(codings: list[Coding], columns: Any, rows: int) -> Floats:
    """The named columns side by side."""
    parts = [coding.encode(columns[coding.name]) for coding in codings]
    return np.hstack([np.zeros((rows, 0)), *parts])


def choose_cycles(panel: Panel, season: int) -> list[str]:
    """The cycles whose phase the network may know: those that the data go round at least twice."""
    cycles = ["season"] if season > 1 and panel.named else []
    if panel.dated:
        step = (panel.step.nanoseconds or _DAY * _days(panel)) / _DAY
        span = step * panel.lengths.max()
        cycles += [name for name, (days, _) in CYCLES.items() if step < days <= span / 2]
    return cycles


def _days(panel: Panel) -> float:
    return {"business": 1.4, "half-month": 15.22, "month": 30.44}[panel.step.kind] * panel.step.size


def harmonics(cycle: str) -> int:
    return 2 if cycle == "season" else CYCLES[cycle][1]


def phase_names(cycles: list[str]) -> list[str]:
    return [
        f"{cycle}.{wave}_{k + 1}"
        for cycle in cycles
        for wave in ("sin", "cos")
        for k in range(harmonics(cycle))
    ]


def phases(panel: Panel, cycles: list[str], season: int, series: Ints, positions: Ints) -> Singles:
    """Sines and cosines of where each position falls in each cycle; 0 where the data do not say."""
    turns = {"season": (panel.ticks[series] + positions) % season / season} if panel.named else {}
    if panel.dated and CYCLES.keys() & cycles:
        clock = panel.timeline.clock
        days = clock.wall(panel.raw_times(series, positions)) / clock.day
        turns |= {name: days / length % 1 for name, (length, _) in CYCLES.items()}
    waves = [np.zeros((len(series), 0), np.float32)]
    for cycle in cycles:
        turn = turns.get(cycle, np.zeros(len(series)))[:, None]
        angles = (2 * np.pi * turn * np.arange(1, harmonics(cycle) + 1)).astype(np.float32)
        waves += [wave(angles) * (cycle in turns) for wave in (np.sin, np.cos)]
    return np.hstack(waves)
