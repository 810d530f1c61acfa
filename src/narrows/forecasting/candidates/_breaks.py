"""Forecasts that allow for one shift of the level, or one turn of the trend."""

import numpy as np

from narrows.forecasting._arrays import Ints
from narrows.forecasting.candidates._named import NamedInputs
from narrows.forecasting.candidates._smoothed import SmoothedSeries
from narrows.forecasting.candidates.kernels import BREAK_FORECASTS, BREAK_STATISTICS, fit_breaks

# Each fit reads so many cycles, or so many steps if those are more.
_SPANS = {"near": (4, 40), "far": (10, 200)}
# It reads no more than these steps, or two cycles if those are more.
_MOST_STEPS = 480
# The logarithms that are forecast are no higher than this.
_HIGHEST_LOG = 7


def breaks(smoothed: SmoothedSeries, leads: Ints) -> NamedInputs:
    """Of the values and, where all are positive, of their logarithms."""
    y = smoothed.bank.y
    season = smoothed.bank.season
    logs = np.log(y, where=y > 0, out=np.zeros(len(y)))
    inputs = NamedInputs()
    for span_name, (cycles, steps) in _SPANS.items():
        span = min(max(cycles * season, steps), max(_MOST_STEPS, 2 * season))
        starts = np.maximum(smoothed.rows + 1 - span, smoothed.firsts)
        forecasts, statistics = fit_breaks(y, starts, smoothed.rows, leads, season)
        inputs |= _named(f"break.{span_name}", forecasts, statistics, units=1.0)

        is_positive = smoothed.mean(y <= 0, span) == 0
        starts = np.where(is_positive, starts, smoothed.rows)
        forecasts, statistics = fit_breaks(logs, starts, smoothed.rows, leads, season)
        forecasts = np.exp(np.minimum(forecasts, _HIGHEST_LOG))
        inputs |= _named(f"break.{span_name}_logs", forecasts, statistics, forecasts[..., 0])
    return inputs


def _named(
    name: str, forecasts: np.ndarray, statistics: np.ndarray, units: np.ndarray | float
) -> NamedInputs:
    """`units` turn the noise's standard deviation into one of the forecasts."""
    found = dict(zip(BREAK_STATISTICS, statistics.T, strict=True))
    evidence = {
        f"{name}.{kind}": np.arcsinh(found[kind] / 2) / 2 for kind in ("step", "bend", "slope")
    }
    return NamedInputs(
        forecasts={f"{name}.{kind}": forecasts[..., k] for k, kind in enumerate(BREAK_FORECASTS)},
        sizes={name: units * found["deviation"][:, None]},
        plain={
            **evidence,
            f"{name}.memory": 2 * found["memory"],
            f"{name}.age": np.log1p(found["age"]) - 2,
        },
    )
