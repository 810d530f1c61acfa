"""Autoregressions fitted afresh to the recent past of each origin, and run forward from it."""

import numpy as np

from narrows.forecasting._arrays import Floats, Ints, Singles, lean_kernel
from narrows.forecasting.candidates.burg import LANES, burg

# Further ahead than this, a forecast repeats the last cycle that was run.
_FURTHEST = 2_048


def autoregress(
    y: Floats, starts: Ints, rows: Ints, leads: Ints, lag: int, order: int, out: Singles
) -> None:
    """Fill `out` (origins, leads, 2) with forecasts of `y` and their standard deviations.

    The model is of the values from `starts` to `rows` or, with a `lag`, of their differences at
    that lag. It is NaN where there are none.
    """
    furthest = min(leads.max(), max(_FURTHEST, lag))
    work = np.zeros((5, (rows - starts).max() + LANES + max(furthest, order) + 1), np.float32)
    _run(y, starts, rows, leads, leads.max(axis=1), lag, order, work, np.zeros((3, furthest)), out)


@lean_kernel
def _run(
    y: Floats,
    starts: Ints,
    rows: Ints,
    leads: Ints,
    steps: Ints,
    lag: int,
    order: int,
    work: Singles,
    ahead: Floats,
    out: Singles,
) -> None:
    x, response, furthest = work[0], work[4], ahead.shape[1]
    for i, row in enumerate(rows):
        n, mean = row + 1 - starts[i] - lag, 0.0
        now, before = y[row + 1 - max(n, 0) :], y[starts[i] :]
        for t in range(n):
            mean += (now[t] - (before[t] if lag else y[row])) / n
        for t in range(n):
            x[t] = now[t] - (before[t] if lag else y[row]) - mean
        p = max(min(order, n // 4), 0)
        variance = (
            burg(x[:n], work[1, :p], work[2], work[3]) * (1 + (2 + p / 2) / n) if n > 0 else 0
        )
        for t in range(min(steps[i], furthest) * (n > 0)):
            value, shock = np.float32(0), np.float32(t == 0)
            for k in range(p):
                value += work[1, k] * x[n + t - p + k]
            for k in range(min(p, t)):
                shock += work[1, p - 1 - k] * response[t - 1 - k]
            x[n + t], response[t] = value, shock
            base = y[row] if not lag else ahead[0, t - lag] if t >= lag else y[row + 1 + t - lag]
            ahead[0, t] = base + mean + value
            ahead[1, t] = shock + (ahead[1, t - lag] if 0 < lag <= t else 0)
            ahead[2, t] = (ahead[2, t - 1] if t else 0) + variance * ahead[1, t] ** 2
        for j, lead in enumerate(leads[i]):
            t = lead - 1 if lead <= furthest else furthest - 1 - (furthest - lead) % max(lag, 1)
            out[i, j, 0] = ahead[0, t] if n > 0 else np.nan
            out[i, j, 1] = np.sqrt(ahead[2, t]) if n > 0 else np.nan
