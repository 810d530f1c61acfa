"""What befalls a series, or its record. Most functions change `y` in place.

How often each happens is what the network believes of a doubtful history: one odd value is mostly
an error, two or three are as often a change, and six mostly are.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from pretraining.draws import Draws, Floats


class Series(NamedTuple):
    """What happened, which forecasts are scored against, and what was recorded, which they read."""

    actual: Floats
    recorded: Floats


def with_mishaps(d: Draws, y: Floats, m: int, step: str, is_steady: bool) -> Series:
    """`is_steady` series get more of them, as the others have spikes and shifts of their own."""
    often = 1.0 if is_steady else 0.22
    has_days = step in ("hourly", "minutes")
    is_sparse = (y == 0).mean() > 0.4
    shifted = _shift(d, y) if d.chance(0.26 * often) and not is_sparse else None
    if d.chance(0.65 * often if has_days else 0.22 * often) and not is_sparse:
        _odd_spells(d, y, m, step)
    if y.min() >= 0:
        _zeros(d, y, step, 0.15 if is_sparse else max(often, 0.4))
    actual = _coarse_or_blank(d, y, m)
    recorded = actual.copy()
    if d.chance(0.75 * often) and not is_sparse:
        _bad_values(d, recorded)
    if shifted is not None and d.chance(0.3):
        _bad_value(d, recorded, min(shifted + int(d.log(4, 30)), len(y) - 1))
    return Series(actual, recorded)


def _late(d: Draws, n: int) -> int:
    """A step, more likely late than early, as the origins of forecasts are."""
    return int(n * d.uniform() ** 0.6)


def _factor(d: Draws, least: float, most: float) -> float:
    return d.log(least, most) ** d.sign()


def _shift(d: Draws, y: Floats) -> int:
    """The level changes for good, or the units do. Returns when."""
    start = d.onset(_late(d, len(y)))
    factor = _factor(d, 1.15, 4) if d.chance(0.97) else _factor(d, 4, 1_000 ** d.uniform(0.3, 1))
    if y.min() < 0 or (factor > 1 and d.chance(0.25)):
        y[start:] += np.log(factor) * np.median(abs(y))
    else:
        y[start:] = _like(y, y[start:] * factor)
    return start


def _odd_spells(d: Draws, y: Floats, m: int, step: str) -> None:
    """Promotions, holidays and storms: the level changes for a while, and the cycle flattens."""
    n = len(y)
    has_days = step in ("hourly", "minutes")
    level = gaussian_filter1d(y, m) if has_days else y
    for _ in range(d.rng.integers(1, 4 + (n // (8 * m) if has_days else 0))):
        if has_days:
            length = int(m * (d.log(0.2, 1.5) if d.chance(0.65) else d.log(1.5, 10)))
        else:
            length = int(d.log(2, 8 if step == "daily" else 5))
        force = np.zeros(n)
        start = d.onset(_late(d, n))
        force[start : start + length] = 1
        if has_days and d.chance(0.6):
            width = m * d.log(0.02, 0.25)
            force = gaussian_filter1d(force, width)
            d.onsets[-1] -= int(2 * width)
        factor = d.log(1.1, 3) ** d.sign(0.35 if has_days else 0.6)
        disturbed = factor * (y + d.uniform(0, 0.7) * (level - y))
        y[:] = _like(y, y + force * (disturbed - y))


def _zeros(d: Draws, y: Floats, step: str, often: float) -> None:
    """Stock-outs, a late launch, and an end."""
    n = len(y)
    longest = {"daily": 30, "weekly": 9, "hourly": 60, "minutes": 200}.get(step, 5)
    if d.chance(0.2 * often):
        for _ in range(d.rng.integers(1, 4)):
            start = d.onset(_late(d, n))
            y[start : start + int(d.log(1, longest * (1 if d.chance(0.96) else 4)))] = 0
    if d.chance(0.008 * often):
        y[: d.onset(d.rng.integers(n))] = 0
    if d.chance(0.07 * often):
        y[d.onset(_late(d, n)) :] = 0


def _bad_values(d: Draws, y: Floats) -> None:
    for _ in range(d.rng.integers(1, 5 + min(len(y) // 20, 3))):
        _bad_value(d, y, _late(d, len(y)) if d.chance(0.8) else d.rng.integers(min(len(y), 12)))


def _bad_value(d: Draws, y: Floats, row: int) -> None:
    """A value that was partly booked, booked twice, mistyped or given in other units."""
    kind = d.uniform()
    if kind < 0.58:
        factor = _factor(d, 1.3, 5)
    elif kind < 0.95:
        factor = _factor(d, 5, 10_000)
    else:
        factor = 0
    y[row] = _like(y, y[row] * factor)


def _like(y: Floats, changed: Floats) -> Floats:
    """`changed`, in whole numbers if `y` is."""
    return np.rint(changed) if np.nanmax(y % 1) == 0 else changed


def _coarse_or_blank(d: Draws, y: Floats, m: int) -> Floats:
    n = len(y)
    if d.chance(0.03):
        resolution = np.median(abs(y - np.median(y))) * d.log(0.07, 1) + 1e-12
        y = np.round(y / resolution) * resolution
    if d.chance(0.012):
        y = y[np.maximum.accumulate(np.arange(n) * d.events(n, d.log(1.5, 40)))]
    if d.chance(0.07):
        gaps = d.events(n, d.log(4, 100) * (1 + m * d.chance(0.7)))
        y[1:][lfilter(np.ones(int(d.log(1, 2 * m + 2))), [1], gaps)[1:] > 0] = np.nan
    return y
