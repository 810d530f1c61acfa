"""What the encoder reads: a few numbers a step, in units of the scale."""

import numpy as np

from narrows.forecasting._tape import (
    AGE,
    CENTRE,
    SCALE,
    Floats,
    Geometry,
    Ints,
    Singles,
    kernel,
    series_from,
    trailing,
)

# Features of a step: for one series, and for each of many read together.
INPUTS, FEW_INPUTS = 13, 3
# The usual change at a step of the season is the mean over this many seasons.
_USUAL = 7


@kernel
def encoder_inputs(
    tracks: Floats, firsts: Ints, rows: Ints, geometry: Geometry, count: int
) -> Singles:
    """The first `count` features of x_t at each of `rows` (windows, steps); 0 where blank."""
    inputs, x = np.zeros((len(rows), rows.shape[1], count), np.float32), np.zeros(INPUTS)
    for i, first in enumerate(firsts):
        y, sums, motion = series_from(tracks, first)
        for j, row in enumerate(rows[i]):
            if row < first or tracks[SCALE, row] == 0 or tracks[AGE, row] > 0:
                continue
            t = row - first
            x[0] = y[t] - tracks[CENTRE, row]
            if geometry.lags:
                x[0], x[1] = (y[t] - trailing(sums, t, geometry.memory)) / 2, y[t] - y[t - 1]
                x[2] = y[t] - y[max(t - geometry.season, 0)]
            if count > FEW_INPUTS:
                _describe_step(y, sums, motion, t, geometry, x)
            for k in range(count):
                inputs[i, j, k] = x[k] / tracks[SCALE, row]
    return inputs


@kernel
def _describe_step(
    y: Floats, sums: Floats, motion: Floats, t: int, geometry: Geometry, x: Floats
) -> None:
    """Changes against each season and against the usual, distances from means, and unrest."""
    for k, lag in enumerate((geometry.season, geometry.long_season)):
        x[2 + 2 * k] = y[t] - y[t - lag] if t > lag else 0.0
        x[3 + 2 * k] = x[1] - y[t - lag] + y[t - lag - 1] if t > lag else 0.0
    cycles, usual = min((t - 1) // geometry.season, _USUAL), 0.0
    for k in range(1, cycles + 1):
        usual += y[t - k * geometry.season] - y[t - k * geometry.season - 1]
    x[6] = x[1] - usual / max(cycles, 1)
    for k, width in enumerate((4, 16, 64)):
        x[7 + k] = y[t] - trailing(sums, t, width)
    x[10], x[11] = trailing(motion, t, 8), trailing(motion, t, geometry.memory)
    x[12] = y[t] / 10
