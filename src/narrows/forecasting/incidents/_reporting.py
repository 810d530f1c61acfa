"""Series that have stopped reporting, or have reported too little to be judged."""

import warnings

import numpy as np

from narrows.data import NarrowsWarning, Panel
from narrows.forecasting.features import observed, padded
from narrows.forecasting.incidents._alarms import FEWEST_VALUES
from narrows.io.options import listing

# The series should all reach the panel's last time if this share of them end within
_CURRENT = 1 / 4
# this many steps of it.
_LATE_STEPS = 2


def up_to_date(panel: Panel) -> Panel:
    """The panel with blanks after the series that stopped while the others went on.

    One that has been silent for longer than it reported has ended, and is left as it is.
    """
    stops = panel.ticks + panel.lengths
    silent = stops.max() - stops
    if not panel.dated or np.mean(silent <= _LATE_STEPS) < _CURRENT:
        return panel
    silent[(silent <= _LATE_STEPS) | (silent > panel.lengths)] = 0
    return padded(panel, np.zeros_like(silent), panel.lengths + silent) if silent.any() else panel


def warn_of_short(panel: Panel) -> None:
    short = panel.ids[observed(panel) < FEWEST_VALUES]
    if len(short):
        warnings.warn(
            f"{len(short):,} series have under {FEWEST_VALUES} values, and are not judged: "
            f"{listing(short.tolist(), 3)}. Give their earlier values too.",
            NarrowsWarning,
            stacklevel=3,
        )
