"""Which steps of each series lie in which period."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from narrows.data import InputError, Panel, offsets_of, owners, spans
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting._checks import LONGEST_HORIZON
from narrows.forecasting.periods._per import Per


class Spans(NamedTuple):
    """Periods of a panel's series, in order of series and then of time.

    Attributes
    ----------
    series : (periods,)
    starts, stops : (periods,)
        Leads, counted from the series' first forecast. Past steps have negative ones.
    labels : (periods,)
        The raw time that dates each.
    """

    series: Ints
    starts: Ints
    stops: Ints
    labels: NDArray

    @classmethod
    def ahead(cls, panel: Panel, per: Per, h: int) -> Self:
        """The periods that end within `h` steps. A series that has none gets its first."""
        found, alike = cls._distinct(panel, per, h)
        is_first = found.starts <= 0
        return found.take((found.stops > 0) & ((found.stops <= h) | is_first))._shared(alike)

    @classmethod
    def past(cls, panel: Panel, per: Per, most: int) -> Self:
        """The latest periods, up to `most`, that lie wholly within each series."""
        found, alike = cls._distinct(panel, per, 0)
        found = found.take(found.stops <= 0)
        later = np.searchsorted(found.series, found.series, "right") - np.arange(len(found.series))
        shared = found.take(later <= most)._shared(alike)
        return shared.take(shared.starts >= -panel.lengths[shared.series])

    @classmethod
    def _distinct(cls, panel: Panel, per: Per, h: int) -> tuple[Self, Ints]:
        """The periods of one series on each grid, and for every series the one that stands for it.

        They reach from a step before the series to a step after the horizon, so that a period
        that overlaps either end is seen to.
        """
        per.check(panel)
        alike = _longest_alike(panel)
        chosen = np.unique(alike)
        counts = panel.lengths[chosen] + h + 2
        series = chosen.repeat(counts)
        positions = spans(np.full(len(chosen), -1), counts)
        labels = per.labels(panel, series, positions)
        firsts = np.flatnonzero((positions == -1) | (labels != np.roll(labels, 1)))
        lasts = np.append(firsts[1:], len(series)) - 1
        leads = positions - panel.lengths[series]
        return cls(series[firsts], leads[firsts], leads[lasts] + 1, labels[firsts]), alike

    def _shared(self, alike: Ints) -> Self:
        offsets = self.offsets(len(alike))
        counts = np.diff(offsets)[alike]
        return self.take(spans(offsets[alike], counts))._replace(series=owners(offsets_of(counts)))

    def repeated(self, count: int) -> Self:
        """The first series' periods, for each of `count` series that are lined up with it."""
        return self._shared(np.zeros(count, np.int64))

    def take(self, periods: Any) -> Self:
        return type(self)(*(part[periods] for part in self))

    def offsets(self, n_series: int) -> Ints:
        """Where each series' periods start, and then where the last one's end."""
        return np.searchsorted(self.series, np.arange(n_series + 1))

    def recorded(self, panel: Panel, origins: Ints | None = None) -> tuple[Floats, Ints]:
        """The sum of the panel's values in each period, and the count of its blank ones.

        Lead 0 is at the position `origins` (series,), which by default follows each series' end.
        """
        lengths = panel.lengths[self.series]
        at = lengths if origins is None else origins[self.series]
        starts = np.clip(at + self.starts, 0, lengths)
        counts = np.clip(at + self.stops, 0, lengths) - starts
        values = panel.values[spans(panel.offsets[self.series] + starts, counts), 0]
        periods = owners(offsets_of(counts))
        is_blank = np.isnan(values)
        sums = np.bincount(periods, np.where(is_blank, 0, values), len(counts)).astype(float)
        return sums, np.bincount(periods[is_blank], minlength=len(counts))

    def totals(self, panel: Panel, origins: Ints | None = None) -> Floats:
        """Like `recorded`, the sum of each period; NaN unless the panel has all its values."""
        sums, blanks = self.recorded(panel, origins)
        lengths = panel.lengths[self.series]
        at = lengths if origins is None else origins[self.series]
        is_inside = (at + self.starts >= 0) & (at + self.stops <= lengths)
        return np.where(is_inside & (blanks == 0), sums, np.nan)

    def sum_leads(self, values: Floats) -> Floats:
        """The sums (…, periods) of `values` (…, series, h) over the leads of each period."""
        h = values.shape[-1]
        running = np.zeros((*values.shape[:-1], h + 1))
        np.cumsum(values, axis=-1, out=running[..., 1:])
        before = running[..., self.series, self.starts.clip(0, h)]
        return running[..., self.series, self.stops.clip(0, h)] - before


def _longest_alike(panel: Panel) -> Ints:
    """For each series, the longest of those that end with it on the same grid."""
    series = np.arange(len(panel))
    if panel.times is not None:
        return series
    longest_first = np.argsort(-panel.lengths, kind="stable")
    keys = np.rec.fromarrays([panel.raw_times(series, panel.lengths), panel.timeline.anchors])
    _, firsts, groups = np.unique(keys[longest_first], return_index=True, return_inverse=True)
    series[longest_first] = longest_first[firsts][groups]
    return series


def horizon_to_cover(panel: Panel, per: Per, h: int) -> int | None:
    """The least horizon that reaches the end of every period which `h` steps reach into."""
    reach = h
    while reach <= 2 * LONGEST_HORIZON:
        found, _ = Spans._distinct(panel, per, reach)
        needed = int(found.stops[found.starts < h].max())
        if needed <= reach:
            return needed
        reach *= 2
    return None


def check_covered(panel: Panel, per: Per, h: int) -> None:
    """Refuse a horizon within which no period of any series ends."""
    if (Spans.ahead(panel, per, h).stops > h).all():
        needed = horizon_to_cover(panel, per, h)
        remedy = f"Give h={needed} or more" if needed else "Give per= a shorter period"
        raise InputError(
            f"Totals per {per} need a period to end within the horizon, and none does within "
            f"{h:,} steps. {remedy}."
        )
