"""Series whose last value is long past, while others go on."""

import warnings

import numpy as np

from narrows.data import NarrowsWarning, Panel
from narrows.forecasting._arrays import Ints, Mask
from narrows.forecasting.features._interface import last_position
from narrows.io.options import listing

# A series is stale once it has had no value for over a year, which no off season lasts...
_DAYS = 366
# ...and for more than this many steps, by which yearly figures may be late.
_STEPS = 3
# Whole numbers in this range are years.
_YEARS = (1700, 2200)


def is_stale(panel: Panel) -> Mask:
    """Whether each series' last value lies over a year before the panel's last time."""
    series = np.arange(len(panel))
    lasts = _last_values(panel)
    is_late = (panel.ticks + panel.lengths).max() - 1 - (panel.ticks + lasts) > _STEPS
    is_late &= lasts < panel.lengths
    if not is_late.any():
        return is_late
    times = panel.raw_times(series, lasts)
    newest = panel.raw_times(series, panel.lengths - 1).max()
    if panel.dated:
        return is_late & (newest - times > _DAYS * panel.timeline.clock.day)
    firsts = panel.raw_times(series, 0)
    return is_late & (panel.step.size == 1 and _YEARS[0] < firsts.min() <= newest < _YEARS[1])


def live_first(panel: Panel) -> Panel:
    """The panel with its stale series after the others."""
    stale = is_stale(panel)
    return panel.take(np.argsort(stale, kind="stable")) if stale.any() else panel


def last_times(panel: Panel) -> list[str]:
    """When each series had its last value, in words."""
    times = panel.raw_times(np.arange(len(panel)), _last_values(panel))
    return [panel.timeline.clock.show(time) for time in times]


def warn_of_stale(panel: Panel) -> None:
    stale = np.flatnonzero(is_stale(panel))
    if len(stale):
        warnings.warn(
            f"{len(stale):,} series had no value in the last year of the data: "
            f"{listing(panel.ids[stale].tolist(), 3)}. The first was last seen at "
            f"{last_times(panel.take(stale[:1]))[0]}. Each is forecast from its own last row, as "
            "if it went on. Ignore the forecasts of those that have ended, or fit anew without "
            "them.",
            NarrowsWarning,
            stacklevel=4,
        )


def _last_values(panel: Panel) -> Ints:
    return last_position(panel, np.arange(len(panel)), lambda y: ~np.isnan(y))
