"""What the cell reads, and the decoder cannot see: the past, as patches that grow with age."""

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates._named import Named
from narrows.forecasting.candidates._smoothed import SmoothedSeries, running_sums
from narrows.forecasting.candidates.kernels import ERROR, LEVELS, PROFILES, SEASON, WATCHED

# The steps that the patches cover together, unless there are more patches than that.
_SPAN = 512
# These bring amounts, shares and the errors' autocorrelation to about the same size.
_AMOUNT_GAIN = 0.7
_SHARE_GAIN = 2
_MEMORY_GAIN = 2
_LARGEST_MEMORY = 3
# A smoother's error is set against the pool's in that patch, plus this share of the recent one.
_RECENT_ERROR_SHARE = 0.2
# This is added to that ratio before its logarithm is taken.
_LEAST_RECORD = 0.2

# The inputs that have the series' unit, the watched smoothers' errors, and the shares of steps.
_AMOUNTS = (
    "level",
    "adjusted_level",
    "error",
    "error_size",
    "motion",
    "season_size",
    "error_spread",
    "adjusted_change",
)
_RECORDS = [f"record[{list(LEVELS)[j]},{list(PROFILES)[q]}]" for j, q in WATCHED]
_SHARES = ("zeros", "blanks", "repeats", "rises")
PATCH_NAMES = [*_AMOUNTS, "error_memory", *_RECORDS, *_SHARES, "log_width", "log_season"]


def patch_edges(count: int) -> Ints:
    """How far before the origin each patch starts, oldest first, and then 0."""
    ages = np.arange(count, 0, -1)
    growing = np.rint((2 * _SPAN) ** (ages / count) / 2)
    return np.append(np.maximum(growing, ages).astype(np.int64), 0)


def patches(
    smoothed: SmoothedSeries, count: int, least_error: Floats, one_step_error: Floats
) -> tuple[Singles, NDArray[np.bool_]]:
    """x (patches, origins, names), and whether each patch lies in its series (patches, origins, 1).

    Amounts are measured in `one_step_error`. It and `least_error` are (origins,).
    """
    edges = np.maximum(smoothed.rows + 1 - patch_edges(count)[:, None], smoothed.firsts)
    widths = np.diff(edges, axis=0)
    means = _means_between(_tracks(smoothed), edges)
    spread = np.sqrt(np.maximum(means["squared_error"], 0) + least_error**2)
    amounts = means | {
        "level": means["level"] - smoothed.bank.y[smoothed.rows],
        "adjusted_level": means["adjusted_level"] - smoothed.adjusted[smoothed.rows],
        "error_spread": spread,
        "adjusted_change": means["adjusted_step"] * widths,
    }
    memory = _MEMORY_GAIN * means["error_product"] / spread**2
    usual_error = means["error_size"] + least_error + _RECENT_ERROR_SHARE * one_step_error
    relative = np.array([amounts[name] for name in _AMOUNTS]) / one_step_error
    records = (np.array([means[name] for name in _RECORDS]) + least_error) / usual_error
    columns = [
        *_AMOUNT_GAIN * np.arcsinh(relative.astype(np.float32)),
        memory.clip(-_LARGEST_MEMORY, _LARGEST_MEMORY),
        *np.log(_LEAST_RECORD + np.maximum(records, 0).astype(np.float32)),
        *(_SHARE_GAIN * means[name] for name in _SHARES),
        np.log(np.maximum(widths, 1)) / 2,
        np.full(widths.shape, np.log(smoothed.bank.season) / 2),
    ]
    x = np.array(columns, np.float32).transpose(1, 2, 0)
    return np.ascontiguousarray(x), widths[..., None] > 0


def _tracks(smoothed: SmoothedSeries) -> Named:
    """What is averaged over each patch. Each is (rows,)."""
    y = smoothed.bank.y
    adjusted = smoothed.adjusted
    error = smoothed.tracks[:, ERROR].astype(np.float64)
    step = adjusted - smoothed.before(adjusted, 1)
    watched_errors = abs(smoothed.tracks[:, : len(WATCHED)].T)
    return {
        "level": y,
        "adjusted_level": adjusted,
        "error": error,
        "error_size": abs(error),
        "motion": abs(step),
        "season_size": abs(smoothed.tracks[:, SEASON]),
        "squared_error": error**2,
        "adjusted_step": step,
        "error_product": error * smoothed.before(error, 1),
        **dict(zip(_RECORDS, watched_errors, strict=True)),
        "zeros": y == 0,
        "blanks": 1 - smoothed.bank.seen,
        "repeats": y == smoothed.before(y, 1),
        "rises": error > 0,
    }


def _means_between(tracks: Named, edges: Ints) -> Named:
    """Each track's means (patches, origins) between rows `edges` (patches + 1, origins), or 0.

    Few rows may be edges, so each track is first summed from one such row to the next.
    """
    is_edge = np.zeros(len(tracks["level"]) + 1, bool)
    is_edge[edges] = True
    is_edge[[0, -1]] = True
    starts = np.flatnonzero(is_edge[:-1])
    between = [np.add.reduceat(track, starts, dtype=np.float64) for track in tracks.values()]
    sums_before = running_sums(np.stack(between, axis=1))[is_edge.cumsum()[edges] - 1]
    widths = np.maximum(np.diff(edges, axis=0), 1)
    means = np.diff(sums_before, axis=0) / widths[..., None]
    return dict(zip(tracks, np.moveaxis(means, -1, 0), strict=True))
