"""A series that is the sum or the difference of others. Their forecasts will not agree.

Such an identity is a column of a matrix of series that depends on the earlier columns, with
coefficients of 1 and −1. That shows only among fewer series than steps, so a large panel is
searched in blocks of neighbours. One example is enough.
"""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from narrows.data import NarrowsWarning, Panel
from narrows.forecasting._arrays import Floats, Ints

# The last steps that are compared.
_STEPS = 128
# Each series of an identity has changed at this many of them, or it could hold by chance.
_FEWEST_CHANGES = 10
# It may miss, as rounded figures do, by this share of the usual change of its steadiest series.
_TOLERANCE = 0.05
# A series that lacks more than this share of its block's steps is left out.
_MOST_MISSING = 0.2
# The series in a block, and the blocks that are searched in each order of the series.
_BLOCK = 48
_MOST_BLOCKS = 8
# The series of a larger panel are not sorted by their ids.
_MOST_SORTED = 20_000
# What the series is called that has been worked out from the others.
_DERIVED = re.compile(r"(?i)total|\bsum\b|\ball\b|profit|margin|\bnet\b|balance")
_TERMS_SHOWN = 4


def warn_of_identity(panel: Panel) -> None:
    if (signs := find_identity(panel)) is None:
        return
    derived = _derived(signs)
    terms = (-signs[derived] * signs.drop(derived)).sort_values(ascending=False, kind="stable")
    words = [f"{'+' if sign > 0 else '-'} {name!r}" for name, sign in terms.items()]
    if len(words) > _TERMS_SHOWN:
        words[_TERMS_SHOWN - 1 :] = [f"and {len(words) + 1 - _TERMS_SHOWN:,} more"]
    warnings.warn(
        f"Series {derived!r} is {' '.join(words).removeprefix('+ ')}, but each is forecast by "
        f"itself, so their forecasts will not agree. For ones that do, leave {derived!r} out, and "
        "work it out in the same way from the others' mean forecasts (RIB-mean) or sample paths.",
        NarrowsWarning,
        stacklevel=3,
    )


def find_identity(panel: Panel) -> pd.Series | None:
    """The signs, by id, with which three or more series add up to 0."""
    if len(panel) < 3:
        return None
    for series, signs in _candidates(panel):
        kept = signs != 0
        if kept.sum() >= 3 and _adds_up(_last_steps(panel, series[kept]), signs[kept]):
            return pd.Series(signs[kept], panel.ids[series[kept]].tolist())
    return None


def _candidates(panel: Panel) -> Iterator[tuple[Ints, Floats]]:
    """Some series with a sign for each, which may be 0."""
    for block in _blocks(panel):
        y = _last_steps(panel, block)
        y = y[~np.isnan(y).all(axis=1)]
        is_usable = np.isnan(y).sum(axis=0) <= _MOST_MISSING * len(y)
        is_usable &= _changes(y) >= _FEWEST_CHANGES
        y = y[:, is_usable]
        for signs in _dependences(y[~np.isnan(y).any(axis=1)]):
            yield block[is_usable], signs
    if len(panel) <= _MOST_SORTED:  # The largest series may be the total of all the others.
        every = np.arange(len(panel))
        sizes = np.nansum(abs(_last_steps(panel, every)), axis=0)
        yield every, np.where(every == sizes.argmax(), -1.0, 1.0)


def _blocks(panel: Panel) -> Iterator[Ints]:
    """Neighbours in the data, and by how their ids begin and end, as those of one shop are."""
    size = int(np.clip(np.median(panel.lengths) // 2, 4, _BLOCK))
    orders = [np.arange(len(panel))]
    if size < len(panel) <= _MOST_SORTED:
        ids = panel.ids.astype(str)
        orders += [ids.argsort(), ids.str[::-1].argsort()]
    for order in orders:
        for start in range(0, max(len(order) - size // 2, 1), size // 2)[:_MOST_BLOCKS]:
            yield order[start : start + size]


def _last_steps(panel: Panel, series: Ints) -> Floats:
    """The values (steps, series) up to the last time of most of them."""
    ticks = panel.ticks[series]
    lengths = panel.lengths[series]
    positions = int(np.median(ticks + lengths)) + np.arange(-_STEPS, 0)[:, None] - ticks
    is_within = (positions >= 0) & (positions < lengths)
    rows = np.where(is_within, panel.offsets[series] + positions, 0)
    return np.where(is_within, panel.values[rows, 0], np.nan)


def _dependences(y: Floats) -> Iterator[Floats]:
    """For each column of `y` that the earlier ones all but give, their rounded coefficients."""
    if len(y) <= _FEWEST_CHANGES:
        return
    y = y / (abs(y).max(initial=0) or 1)
    usual_changes = abs(np.diff(y, axis=0)).mean(axis=0)
    basis = np.empty((len(y), 0))
    independent: list[int] = []
    for k, column in enumerate(y.T):
        rest = column - basis @ (basis.T @ column)
        if abs(rest).mean() > _TOLERANCE * usual_changes[k]:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            independent.append(k)
        elif independent:
            signs = np.zeros(y.shape[1])
            signs[independent] = np.linalg.lstsq(y[:, independent], column)[0].round().clip(-1, 1)
            signs[k] = -1
            yield signs


def _adds_up(y: Floats, signs: Floats) -> bool:
    y = y[~np.isnan(y).any(axis=1)]
    if _changes(y).min() < _FEWEST_CHANGES:
        return False
    y = y / abs(y).max()
    return bool(abs(y @ signs).mean() <= _TOLERANCE * abs(np.diff(y, axis=0)).mean(axis=0).min())


def _changes(y: Floats) -> Ints:
    return (abs(np.diff(y, axis=0)) > 0).sum(axis=0)


def _derived(signs: pd.Series) -> object:
    """The series that is named as a result, or else the one that the others add up to."""
    named = [name for name in signs.index if _DERIVED.search(str(name).replace("_", " "))]
    return named[-1] if named else signs.drop_duplicates(keep=False).index.append(signs.index)[0]
