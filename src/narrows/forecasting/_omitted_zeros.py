"""Sales whose export has no row where nothing was sold."""

import warnings

import numpy as np
import pandas as pd

from narrows.data import NarrowsWarning, Panel
from narrows.io.options import listing

# It takes this many separate gaps,
_FEWEST_GAPS = 5
# on this share of the steps if the least value is one unit, from which 0 is the next step down,
_SHARE_NEAR_ZERO = 0.1
# and otherwise on this share.
_SHARE = 0.5


def warn_of_omitted_zeros(panel: Panel) -> None:
    """Name whole numbers that are never 0 and often absent. Only the user knows which is meant."""
    y = panel.values[:, 0]
    is_blank = np.isnan(y)
    if panel.schema.agg or not is_blank.any() or (y == 0).any():
        return
    series, positions = (part[~is_blank] for part in panel.rows())
    y = y[~is_blank]
    gaps = _open_steps_between(panel, panel.ticks[series] + positions)
    gaps[np.diff(series, prepend=-1) > 0] = 0
    sizes = pd.Series(np.abs(y)).groupby(series).transform("min").to_numpy()
    columns = {"gaps": gaps > 0, "absent": gaps, "seen": 1, "whole": y % 1 == 0}
    own = pd.DataFrame(columns | {"in_units": y % sizes == 0}).groupby(series).sum()
    least_share = np.where(own["in_units"] == own["seen"], _SHARE_NEAR_ZERO, _SHARE)
    is_often_absent = own["absent"] >= least_share * (own["absent"] + own["seen"])
    found = own.index[
        is_often_absent & (own["gaps"] >= _FEWEST_GAPS) & own["whole"].eq(own["seen"])
    ]
    if len(found):
        warnings.warn(
            f"{len(found):,} series of whole numbers have no 0, but many steps with no value: "
            f"{listing(panel.ids[found].tolist(), 3)}. Those steps count as unknown. If they stand "
            "for 0, as in an export of sales, the forecasts are too high: fit with agg='sum', and "
            "no blank rows. If they are unknown, agg='mean' says so.",
            NarrowsWarning,
            stacklevel=3,
        )


def _open_steps_between(panel: Panel, ticks: np.ndarray) -> np.ndarray:
    """The steps since the tick before each, less those at which all series are always closed."""
    cycle = max(panel.step.seasons()[: 1 if panel.step.kind == "day" else None], default=1)
    cycles, phases = np.divmod(ticks, cycle)
    opened = np.cumsum(np.bincount(phases, minlength=cycle) > 0)
    return np.diff(cycles * opened[-1] + opened[phases], prepend=0) - 1
