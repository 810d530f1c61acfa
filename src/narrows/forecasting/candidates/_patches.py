"""What the cell reads, and the decoder cannot see: the history, as patches that grow with age."""

import numpy as np
from numpy.typing import NDArray

from narrows.forecasting._arrays import Floats, Ints, Singles
from narrows.forecasting.candidates._history import History, running_sums
from narrows.forecasting.candidates._profiles import PROFILES
from narrows.forecasting.candidates._smoothers import ERROR, LEVELS, SEASON, WATCHED

# The steps that the patches cover together, unless there are more patches than that.
_SPAN = 512

_MEANS = ("level", "adjusted_level", "error", "error_size", "motion", "season_size")
_SHARES = ("zeros", "blanks", "repeats", "rises")
_RECORDS = [f"record[{list(LEVELS)[j]},{list(PROFILES)[q]}]" for j, q in WATCHED]
PATCH_NAMES = [
    *_MEANS,
    "error_spread",
    "adjusted_change",
    "error_memory",
    *_RECORDS,
    *_SHARES,
    "log_width",
    "log_season",
]


def patch_edges(count: int) -> Ints:
    """How far before the origin each patch starts, oldest first, and then 0."""
    steps = np.arange(count, -1, -1)
    growing = np.rint((2 * _SPAN) ** (steps / count) / 2)
    return np.maximum(growing, steps).astype(np.int64) * (steps > 0)


def patches(history: History, count: int, floors: Floats, units: Floats) -> tuple[Singles, NDArray]:
    """x (patches, origins, names), and whether each patch lies within its series."""
    y, tracks, seen = history.bank.y, history.tracks, history.bank.seen
    adjusted, error = y - tracks[:, SEASON], tracks[:, ERROR].astype(np.float64)
    steps = adjusted - history.before(adjusted, 1)
    columns = [y, adjusted, error, abs(error), abs(steps), abs(tracks[:, SEASON]), error**2, steps]
    columns += [error * history.before(error, 1), *abs(tracks[:, :ERROR].T)]
    columns += [y == 0, 1 - seen, y == history.before(y, 1), error > 0]
    edges = np.maximum(history.rows + 1 - patch_edges(count)[:, None], history.firsts)
    widths = np.diff(edges, axis=0)[..., None]
    x = np.diff(_sums_before(columns, edges), axis=0) / np.maximum(widths, 1)
    at, floors = len(_MEANS), floors[:, None]
    records, shares = x[..., at + 3 : -len(_SHARES)], x[..., -len(_SHARES) :]
    x[..., :2] -= np.stack([y, adjusted], axis=1)[history.rows]
    x[..., at] = np.sqrt(np.maximum(x[..., at], 0) + floors[:, 0] ** 2)
    x[..., at + 1] *= widths[..., 0]
    memory = 2 * x[..., at + 2] / x[..., at] ** 2
    sizes = (records + floors) / (x[..., 3, None] + floors + 0.2 * units[:, None])
    parts = [
        0.7 * np.arcsinh((x[..., : at + 2] / units[:, None]).astype(np.float32)),
        memory[..., None].clip(-3, 3),
        np.log(0.2 + np.maximum(sizes, 0).astype(np.float32)),
        2 * shares,
        np.log(np.maximum(widths, 1)) / 2,
        np.full(widths.shape, np.log(history.bank.season) / 2),
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32), widths > 0


def _sums_before(columns: list[NDArray], edges: Ints) -> Floats:
    """Each column's sum over the rows before each edge, on a last axis. Few rows may be edges."""
    marked = np.zeros(len(columns[0]) + 1, bool)
    marked[edges] = marked[[0, -1]] = True
    firsts = np.flatnonzero(marked[:-1])
    between = [np.add.reduceat(column, firsts, dtype=np.float64) for column in columns]
    return running_sums(np.stack(between, axis=1))[marked.cumsum()[edges] - 1]
