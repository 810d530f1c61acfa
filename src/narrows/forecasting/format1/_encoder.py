"""What the encoder reads: a few numbers a step, in units of the scale."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, kernel
from narrows.forecasting.format1._statistics import (
    AGE,
    CENTRE,
    SCALE,
    TimeScales,
    series_from,
    trailing,
)

_NAMES = [
    "level",
    "step",
    *(f"{lag}_{kind}" for lag in ("season", "long_season") for kind in ("change", "step_change")),
    "step_less_usual",
    *(f"less_mean_{width}" for width in (4, 16, 64)),
    "recent_motion",
    "lasting_motion",
    "value",
]
# Features of a step: for one series, and for each of many read together.
INPUTS = len(_NAMES)
FEW_INPUTS = 3
# The usual change at a step of the season is the mean over this many seasons.
_USUAL = 7


def names(lags: bool, members: int) -> list[str]:
    """What the encoder takes from each series."""
    return _NAMES[: INPUTS if members == 1 else FEW_INPUTS] if lags else ["less_midrange"]


@kernel
def encoder_inputs(
    table: Floats, firsts: Ints, rows: Ints, timescales: TimeScales, count: int
) -> Singles:
    """The first `count` features of x_t at each of `rows` (windows, steps); 0 where blank."""
    inputs = np.zeros((len(rows), rows.shape[1], count), np.float32)
    x = np.zeros(INPUTS)
    for i, first in enumerate(firsts):
        y, sums, motion = series_from(table, first)
        for j, row in enumerate(rows[i]):
            if row < first or table[SCALE, row] == 0 or table[AGE, row] > 0:
                continue
            t = row - first
            x[0] = y[t] - table[CENTRE, row]
            if timescales.lags:
                x[0] = (y[t] - trailing(sums, t, timescales.memory)) / 2
                x[1] = y[t] - y[t - 1]
                x[2] = y[t] - y[max(t - timescales.season, 0)]
            if count > FEW_INPUTS:
                _describe_step(y, sums, motion, t, timescales, x)
            for k in range(count):
                inputs[i, j, k] = x[k] / table[SCALE, row]
    return inputs


@kernel
def _describe_step(
    y: Floats, sums: Floats, motion: Floats, t: int, timescales: TimeScales, x: Floats
) -> None:
    """Changes against each season and against the usual, distances from means, and unrest."""
    for k, lag in enumerate((timescales.season, timescales.long_season)):
        x[2 + 2 * k] = y[t] - y[t - lag] if t > lag else 0.0
        x[3 + 2 * k] = x[1] - y[t - lag] + y[t - lag - 1] if t > lag else 0.0
    cycles = min((t - 1) // timescales.season, _USUAL)
    usual = 0.0
    for k in range(1, cycles + 1):
        usual += y[t - k * timescales.season] - y[t - k * timescales.season - 1]
    x[6] = x[1] - usual / max(cycles, 1)
    for k, width in enumerate((4, 16, 64)):
        x[7 + k] = y[t] - trailing(sums, t, width)
    x[10] = trailing(motion, t, 8)
    x[11] = trailing(motion, t, timescales.memory)
    x[12] = y[t] / 10
