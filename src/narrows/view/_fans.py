"""Forecasts as dense arrays, and their form in a page (drawn by ``assets/fan.js``)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from narrows.data import Panel, offsets_of, owners, spans
from narrows.view._pack import ragged
from narrows.view._previews import wall_clock


@dataclass(frozen=True)
class Fans:
    """Forecasts of a panel's series, any number for each.

    Attributes
    ----------
    series, origin : (forecasts,)
        The series, ascending, and the position in it of the first value forecast.
    median : (forecasts, h)
    lower, upper : (forecasts, levels, h)
    paths : (forecasts, paths, h), optional
    naive : (forecasts, h), optional
    """

    series: np.ndarray
    origin: np.ndarray
    levels: Sequence[float]
    median: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    paths: np.ndarray | None = None
    naive: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        series: np.ndarray,
        origin: np.ndarray,
        columns: Mapping[str, Any],
        name: str,
        levels: Sequence[float],
    ) -> "Fans":
        """Read ``name``, ``name-lo-80`` and so on, each holding one forecast after another."""
        levels, median = (
            sorted(set(levels)),
            np.reshape(np.asarray(columns[name]), (len(series), -1)),
        )
        lower, upper = (
            np.reshape(
                [np.asarray(columns[f"{name}-{side}-{level:g}"]) for level in levels],
                (len(levels), *median.shape),
            ).swapaxes(0, 1)
            for side in ("lo", "hi")
        )
        return cls(series, origin, levels, median, lower, upper)

    @property
    def h(self) -> int:
        return self.median.shape[1]

    def within(self, first: int, last: int) -> slice:
        """The forecasts of the series from ``first`` to ``last``, inclusive."""
        return slice(*np.searchsorted(self.series, [first, last + 1]))

    def extent(self, panel: Panel, rows: np.ndarray, history: int) -> tuple[np.ndarray, np.ndarray]:
        """Where consecutive series start and stop, with ``history`` steps before any forecast."""
        own = self.within(rows[0], rows[-1])
        first, stop = panel.lengths[rows], panel.lengths[rows]
        np.minimum.at(first, self.series[own] - rows[0], self.origin[own])
        np.maximum.at(stop, self.series[own] - rows[0], self.origin[own] + self.h)
        return np.maximum(first - history, 0), stop

    def header(self, panel: Panel) -> dict[str, Any]:
        return {
            "h": self.h,
            "levels": [float(level) for level in self.levels],
            "dated": panel.dated,
        }

    def block(self, panel: Panel, rows: np.ndarray, history: int) -> dict[str, Any]:
        """The times, recent values and forecasts of consecutive series."""
        own, (start, stop) = self.within(rows[0], rows[-1]), self.extent(panel, rows, history)
        owner = self.series[own] - rows[0]
        counts, past = np.bincount(owner, minlength=len(rows)), panel.cut(rows, start, stop)
        stamps = panel.stamps(rows[owners(offsets_of(stop - start))], spans(start, stop - start))
        times = wall_clock(stamps).to_numpy()
        if panel.dated:
            times = times.astype("M8[us]").view(np.int64) / 1000
        dtype = precision(past)
        curves = {
            name: getattr(self, name) for name in ("median", "lower", "upper", "paths", "naive")
        }
        return {
            "time": ragged(times.astype(np.float64), stop - start),
            "y": ragged(past.values[:, 0].astype(dtype), past.lengths),
            "origin": ragged((self.origin[own] - start[owner]).astype(np.int32), counts),
            **{k: ragged(v[own].astype(dtype), counts) for k, v in curves.items() if v is not None},
        }


def precision(panel: Panel) -> type[np.floating]:
    """Single precision halves a page, but is too coarse where a level dwarfs its variation."""
    starts = panel.offsets[:-1][panel.lengths > 0]
    low, high = (reduce.reduceat(panel.values[:, 0], starts) for reduce in (np.fmin, np.fmax))
    size = np.fmax(-low, high)
    coarse = (
        ((high > low) & (high - low < 1e-2 * size)) | (size > 1e30) | ((size > 0) & (size < 1e-30))
    )
    return np.float64 if coarse.any() else np.float32
