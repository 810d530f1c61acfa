"""Statistics that gaps, spikes and steps do not upset."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

# What is usual is measured at this quantile, which a normal variable has at so many deviations.
_QUANTILE = 0.9
_AT_QUANTILE = 1.645
# Values further out than this many deviations are odd.
_ODD = 4.0
# So few values that are not 0, or so small a share, are exceptions in a series without noise.
_FEW = 8
_RARE = 0.02
# Up to this many values in a row may be outliers: one in this many of the series, within limits.
_STEPS_PER_OUTLIER = 50
_OUTLIER_RUNS = (2, 5)
# The noise near a value is measured over this many.
_NEARBY = 31
# So many equal values in a row may be a sensor that is stuck, or a shop that is shut.
_SHORTEST_STUCK = 8


def usual_spread(errors: NDArray) -> float:
    """The standard deviation, judged by the larger errors. Zeros count only if nearly all are."""
    sizes = np.abs(errors)
    sizes = sizes[sizes > 1e-9]
    if len(sizes) <= max(min(_FEW, len(errors) // 3), _RARE * len(errors)):
        return 0.0
    rank = int(_QUANTILE * (len(sizes) - 1))
    return float(np.partition(sizes, rank)[rank] / _AT_QUANTILE)


def clipped(errors: NDArray) -> NDArray:
    limit = _ODD * usual_spread(errors)
    return np.minimum(np.maximum(errors, -limit), limit)


def clipped_mean_square(errors: NDArray) -> float:
    errors = clipped(errors)
    return float(errors @ errors) / max(len(errors), 1)


def bridged(y: NDArray) -> NDArray:
    """With straight lines across its gaps."""
    is_known = ~np.isnan(y)
    if is_known.all():
        return y
    return np.interp(np.arange(len(y)), np.flatnonzero(is_known), y[is_known])


def about_line(y: NDArray) -> NDArray:
    """Less its least-squares line, along the first axis."""
    time = np.arange(len(y)) - (len(y) - 1) / 2
    return y - y.mean(axis=0) - np.multiply.outer(time, time @ y) / max(time @ time, 1)


def stuck(values: NDArray, periods: Sequence[int]) -> NDArray:
    """Whether each value is in a long run of equal ones that no season in `periods` repeats."""
    edges = np.flatnonzero(np.diff(values, prepend=np.nan, append=np.nan) != 0)
    is_stuck = np.zeros(len(values), bool)
    for at in np.flatnonzero(np.diff(edges) >= _SHORTEST_STUCK):
        run = np.arange(edges[at], edges[at + 1])
        echoes = [run + lag for p in periods if p > len(run) for lag in (-p, p)]
        echoes = [echo for echo in echoes if echo[0] >= 0 and echo[-1] < len(values)]
        is_stuck[run] = all(np.mean(values[echo] == values[run[0]]) < 0.5 for echo in echoes)
    return is_stuck


def _running_median(y: NDArray, reach: int) -> NDArray:
    """Of the values within `reach`. Near the ends it reaches less far, so that it keeps a step."""
    medians = scipy.ndimage.median_filter(y, 2 * reach + 1, mode="nearest")
    ends = min(2, len(y) // 2)
    # Repeating the last value gives it half the votes. So the last few go by those before them.
    for values, out in ((y, medians), (y[::-1], medians[::-1])):
        out[:ends] = sorted(values[: 2 * ends + 1].tolist())[ends]
    return medians


def without_outliers(y: NDArray) -> NDArray:
    """NaN in place of brief runs of values that lie far from those on both sides."""
    steps = np.flatnonzero(~np.isnan(y))
    known = y[steps]
    reach = min(max(len(known) // _STEPS_PER_OUTLIER, _OUTLIER_RUNS[0]), _OUTLIER_RUNS[1])
    medians = _running_median(known, reach)
    errors = known - medians
    # On a steep trend, most values are their own median, and the last two are far from theirs.
    spread = max(usual_spread(errors), usual_spread(np.diff(known)) / np.sqrt(2))
    # Beside a step, the median lies at the edge of the values on one side.
    padded = np.pad(medians, reach + 1, mode="edge")
    beside = np.abs(known - [padded[: len(known)], padded[-len(known) :]]).min(axis=0)
    is_odd = np.minimum(np.abs(errors), beside) > _ODD * spread + 1e-9
    if not is_odd.any():
        return y
    moves = np.abs(np.diff(known, prepend=known[0]))
    is_odd &= np.abs(errors) > _ODD * scipy.ndimage.median_filter(moves, _NEARBY, mode="mirror")
    y = y.copy()
    y[steps[is_odd]] = np.nan
    return y
