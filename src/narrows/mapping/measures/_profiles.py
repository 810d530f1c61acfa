"""Measurements as pictures: each cluster's typical profile, and each series' spectrum."""

import calendar
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from narrows.mapping.measures._compare import quantiles
from narrows.mapping.measures._measure import figure
from narrows.mapping.measures._measurements import Measurements
from narrows.mapping.measures._names import cycle_words
from narrows.view import Profiles

# A cluster's spread is drawn between the outer two of these quantiles.
_SPREAD = (0.1, 0.5, 0.9)
_CALENDAR = {
    "day": ("Profile over the day", "hour", [f"{hour:02d}:00" for hour in range(24)]),
    "week": ("Profile over the week", "weekday", list(calendar.day_abbr)),
    "year": ("Profile over the year", "month", list(calendar.month_abbr)[1:]),
}


def volume_shares(measurements: Measurements, labels: NDArray, count: int) -> NDArray:
    """Each cluster's share of the first channel's total; NaN unless its values are amounts."""
    arrays = measurements.arrays
    if not measurements.plan.amounts[0] or "count" not in arrays:
        return np.full(count, np.nan)
    totals = np.nan_to_num(arrays["level"][:, 0] * arrays["count"][:, 0])
    volumes = np.bincount(labels[labels >= 0], totals[labels >= 0], count)
    return volumes / (volumes.sum() or np.nan)


def cluster_profiles(
    measurements: Measurements, labels: NDArray, count: int, timing: Sequence[str]
) -> Profiles | None:
    """The spread of each cluster's first channel, over whichever axis parts the clusters best.

    That is a season or the course from start to end, or on a map without `timing` the spectrum.
    """
    kinds = [*measurements.plan.seasons, "part", "phase"]
    choices = [_profiles(measurements, kind) for kind in kinds]
    if not timing:
        choices.insert(0, spectra(measurements))
    if not (usable := [choice for choice in choices if choice is not None]):
        return None
    spreads = [
        np.array([quantiles(choice.values[labels == k], _SPREAD) for k in range(count)])
        for choice in usable
    ]
    best = int(np.argmax([_contrast(spread) for spread in spreads]))
    return usable[best]._replace(values=spreads[best])


def _contrast(spreads: NDArray) -> float:
    """How far the clusters' medians lie apart, beside the spread within them."""
    low, middle, high = np.nan_to_num(spreads).swapaxes(0, 1)
    apart = middle.std(axis=0).sum()
    return float(apart / (apart + (high - low).mean(axis=0).sum() + 1e-300))


def spectra(measurements: Measurements) -> Profiles | None:
    """The percentage of each series' variance in each band, on average over its channels."""
    plan = measurements.plan
    if "share" not in measurements.arrays or len(plan.band_limits) < 2:
        return None
    noun, unit = cycle_words(plan)
    ticks = [f"{figure(low, 3)}–{figure(high, 3)}" for low, high in plan.band_limits]
    shares = 100 * measurements.arrays["share"].mean(axis=1)
    axis = f"{noun} in{unit}" if unit else noun
    return Profiles("Spectrum", axis, "% of the variance", ticks, shares, is_log=True)


def _profiles(measurements: Measurements, kind: str) -> Profiles | None:
    plan = measurements.plan
    arrays = measurements.arrays
    if kind not in arrays:
        return None
    values = arrays[kind][:, 0]
    unit = "standard deviations"
    if plan.amounts[0]:
        level = arrays["level"][:, :1]
        values = 100 + 100 * values * arrays["amplitude"][:, :1] / np.where(
            level > 0, level, np.nan
        )
        unit = "% of its mean"
    middles = (np.arange(plan.parts) + 0.5) / plan.parts
    if kind in _CALENDAR:
        title, axis, ticks = _CALENDAR[kind]
    elif kind == "repeat":
        firsts = -(-np.arange(values.shape[1]) * plan.period // values.shape[1])
        title, axis, ticks = f"Profile over {plan.period} steps", "step", list(map(str, firsts))
    elif kind == "phase":
        title, axis, ticks = "Folded brightness", "phase", [f"{2 * at:.2f}" for at in middles]
    elif plan.aligned:
        title, axis, ticks = "Shape", "step", [f"{int(at * plan.length)}" for at in middles]
    else:
        title, axis, ticks = "Shape", "way through", [f"{at:.0%}" for at in middles]
    # Steps that are longer than a bin leave some of them empty.
    filled = np.flatnonzero(np.isfinite(values).any(axis=0))
    if len(filled) < 2:
        return None
    title += f" of {plan.channels[0]}" if len(plan.channels) > 1 else ""
    return Profiles(title, axis, unit, [ticks[at] for at in filled], values[:, filled])
