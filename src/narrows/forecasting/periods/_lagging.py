"""Series that stop before the others. Without a hierarchy, each is forecast from its own end."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from narrows.data import InputError, NarrowsWarning, Panel, offsets_of, spans
from narrows.forecasting._arrays import Ints, Mask
from narrows.forecasting.features import is_stale, last_position, last_times, lined_up
from narrows.forecasting.prediction import Membership
from narrows.io.options import listing


@dataclass(frozen=True)
class Lagging:
    """How a panel's series stand at the time of its newest value.

    Attributes
    ----------
    steps : (series,)
        How far each one's last row lies before that time, or 0.
    ended : (series,)
        Whether it has been blank for too long to be merely late, as a hierarchy would judge it.
    """

    panel: Panel
    steps: Ints
    ended: Mask

    @classmethod
    def of(cls, panel: Panel) -> Self:
        lasts = _last_values(panel)
        has_value = lasts < panel.lengths
        ended = np.zeros(len(panel), bool)
        if panel.schema.hierarchy is not None or not panel.shares_times or not has_value.any():
            return cls(panel, np.zeros(len(panel), np.int64), ended)
        ticks = panel.ticks + lasts
        now = ticks[has_value].max()
        ended = is_stale(panel)
        behind = np.flatnonzero(has_value & (ticks < now) & ~ended)
        if len(behind):
            current = np.where(has_value & (ticks == now), panel.lengths, -1).argmax()
            with suppress(InputError):  # Too many to line up all count as late.
                together = lined_up(panel.take(np.append(behind, current)))
                ended[behind] = Membership.of(together).ended[:-1]
        return cls(panel, np.maximum(now + 1 - panel.ticks - panel.lengths, 0), ended)

    def caught_up(self) -> Panel:
        """The panel continued to the present: with 0 after a series has ended, or with blanks."""
        panel = self.panel
        offsets = offsets_of(panel.lengths + self.steps)
        rows = np.full(offsets[-1], -1)
        rows[spans(offsets[:-1], panel.lengths)] = np.arange(len(panel.values))
        pad = pd.api.extensions.take
        values = pad(panel.values, rows, allow_fill=True)
        after = (offsets[:-1] + _last_values(panel) + 1)[self.ended]
        values[spans(after, offsets[1:][self.ended] - after)] = 0
        covariates = {name: pad(c, rows, allow_fill=True) for name, c in panel.covariates.items()}
        return replace(panel, values=values, offsets=offsets, covariates=covariates, times=None)

    def warn_of_ended(self) -> None:
        """Name those that have ended, but for the stale ones, which every forecast names."""
        if not self.ended.any():
            return
        ended = np.flatnonzero(self.ended & ~is_stale(self.panel))
        if len(ended):
            warnings.warn(
                f"{len(ended):,} series ended long before the others: "
                f"{listing(self.panel.ids[ended].tolist(), 3)}. The first was last seen at "
                f"{last_times(self.panel.take(ended[:1]))[0]}. The table has totals from each "
                "one's own last row, as if it went on. Ignore the forecasts of those that have "
                "ended, or fit anew without them.",
                NarrowsWarning,
                stacklevel=3,
            )


def _last_values(panel: Panel) -> Ints:
    return last_position(panel, np.arange(len(panel)), lambda y: ~np.isnan(y))
