"""New steps that have rows, but lack more of them together than chance would.

In a model of events the absent rows would be stored as 0. Each may well be, as a slow seller's is,
so the evidence is summed over a group of series, and over steps in a row.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import exprel, xlogy

from narrows.data.grid import Rows
from narrows.data.panel import Panel
from narrows.data.update._pauses import OVER_LONGEST, SURE_EVENTS, THIN_SHARE, usual_steps
from narrows.data.update._placing import Placed
from narrows.errors import InputError, NarrowsWarning
from narrows.ragged import Ints

Floats = NDArray[np.float64]

# Earlier absences, such as a shop's holidays, are looked for in over a year of days.
_PRECEDENT_STEPS = 400
# A step with up to this share of all its usual rows may be a file that was cut short.
_CUT_SHARE = 0.6
# Rows that hold up to this share of what those of another new step do are strays.
_STRAY_AMOUNT = 0.1
# Series that lack a row on under this share of the steps are never slow sellers.
_SELDOM = 0.05
# The steps, of all groups together, that are judged at once.
_CELLS = 1_000_000


class _Grouping(NamedTuple):
    """Groups of one kind, such as shops, and the share of its usual rows at which one is absent."""

    names: pd.Index
    members: sparse.csr_array
    share: float = THIN_SHARE
    refuses: bool = True


@dataclass(frozen=True)
class _Record:
    """The rows of a history and the new ones, at the `ticks` at which any series has one.

    Attributes
    ----------
    counts, amounts : (series, ticks)
        1 for a row, and its size over its series' mean size. A new 0 or blank has no size.
    is_new, is_recent : (ticks,)
        Whether each is after the history, and whether it is among those that show what is usual.
    """

    ticks: Ints
    cycle: int
    counts: sparse.csr_array
    amounts: sparse.csr_array
    is_new: NDArray[np.bool_]
    is_recent: NDArray[np.bool_]

    @classmethod
    def of(cls, stored: Panel, end: int, given: Placed, values: Floats) -> Self | None:
        """It is None if the history is too short to show what is usual."""
        series, positions = stored.rows()
        ticks = stored.ticks[series] + positions
        sizes = np.abs(np.nan_to_num(stored.values[:, 0]))
        if (usual := usual_steps(stored.step, end + 1 - ticks[sizes > 0].min(initial=end))) is None:
            return None
        cycle, recent = usual
        is_kept = (sizes > 0) & (ticks > end - max(recent, _PRECEDENT_STEPS))
        if not is_kept.any():
            return None
        series = series[is_kept]
        ticks = ticks[is_kept]
        sizes = sizes[is_kept]
        means = pd.Series(sizes).groupby(series).mean().reindex(range(len(stored))).to_numpy()
        series = np.append(series, given.series)
        sizes = np.append(sizes, np.where(values == 0, np.nan, np.abs(values)))
        ticks = np.append(ticks, stored.ticks[given.series] + given.positions)
        columns, ticks = pd.factorize(ticks, sort=True)
        counts, amounts = (
            sparse.csr_array((cells, (series, columns)), (len(stored), len(ticks)))
            for cells in (np.ones(len(series)), sizes / means[series])
        )
        is_new = ticks > end
        return cls(ticks, cycle, counts, amounts, is_new, ~is_new & (ticks > end - recent))

    def evidence(self, members: sparse.csr_array, share: float) -> Floats:
        """Minus the log chance (groups, ticks) of so few rows, summed over steps in a row."""
        counts = (members @ self.counts).toarray()
        amounts = (members @ self.amounts).toarray()
        has_begun = counts.cumsum(axis=1) > 0
        is_known = has_begun & self.is_recent
        rows, dispersion = self._usual(counts, is_known)
        amount, amount_dispersion = self._usual(amounts, is_known)
        least = 1 / is_known.sum(axis=1, keepdims=True).clip(1)
        # The chance of no row, be their count binomial, Poisson or negative binomial.
        events = rows / exprel(np.log(np.maximum(dispersion, least)))
        # A series that seldom lacks a row shows by its values how many events it has.
        by_amount = amount / np.maximum(amount_dispersion, least)
        events = np.where(dispersion < _SELDOM, np.maximum(events, by_amount), events)
        with np.errstate(divide="ignore", invalid="ignore"):
            shares = counts / rows
            if members[:1].nnz == members.shape[1]:  # The group of all series.
                shares = np.fmin(shares, self._stray_shares(amounts / amount))
        is_absent = has_begun & (shares <= share)
        shares = np.where(is_absent, shares, 1)
        running = (events * (1 - shares + xlogy(shares, shares))).cumsum(axis=1)
        goes_on = is_absent | ((rows == 0) & (counts == 0))
        running -= np.maximum.accumulate(np.where(goes_on, 0, running), axis=1)
        return np.where(is_absent, running, 0)

    def _usual(self, cells: Floats, is_known: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The mean (groups, ticks) at each phase, and the variance over the mean (groups, 1)."""
        phases = self.ticks % self.cycle
        by_phase = sparse.eye_array(self.cycle, format="csr")[phases]
        cells = np.where(is_known, cells, 0)
        seen = is_known.astype(float) @ by_phase
        sums = cells @ by_phase
        means = np.where(seen > 1, sums / seen.clip(1), 0)
        squares = np.where(seen > 1, cells**2 @ by_phase - means * sums, 0).sum(axis=1)
        expected = (means * (seen - 1)).sum(axis=1)
        return means[:, phases], (squares / np.where(expected > 0, expected, 1))[:, None]

    def _stray_shares(self, shares: Floats) -> Floats:
        """Those of the usual amount that a few receipts make. Other units lower all steps alike."""
        fullest = np.nan_to_num(shares[:, self.is_new]).max()
        return np.where(shares <= _STRAY_AMOUNT * min(fullest, 1), shares, np.nan)


def check_absences(stored: Panel, end: int, rows: Rows, given: Placed) -> None:
    """Refuse a group's absence after the tick `end`, or warn if it is one series' or no novelty."""
    is_later = stored.ticks[given.series] + given.positions > end
    if not is_later.any():
        return
    given = Placed(*(part[is_later] for part in given))
    if (record := _Record.of(stored, end, given, rows.values[given.rows, 0])) is None:
        return
    notes = []
    for grouping in _groupings(stored):
        new, so_far, longest = _absences(record, grouping)
        if not (is_absent := new.max(axis=1) >= SURE_EVENTS).any():
            continue
        precedent = OVER_LONGEST * longest if longest >= SURE_EVENTS else 0
        is_novel = is_absent & (so_far < SURE_EVENTS) & (new.max(axis=1) > precedent)
        group = (is_novel if is_novel.any() else is_absent).argmax()
        tick = record.ticks[record.is_new][np.argmax(new[group] >= SURE_EVENTS)]
        row = given.rows[np.argmax(stored.ticks[given.series] + given.positions == tick)]
        more = f" and {is_absent.sum() - 1:,} more" if is_absent.sum() > 1 else ""
        found = (
            f"Far more rows than usual are missing at {rows.clock.show(rows.times[row])}, for "
            f"{grouping.names[group]}{more}. Under agg= no row means 0."
        )
        if grouping.refuses and is_novel.any():
            raise InputError(
                f"{found} Give the missing rows too. If 0 is right, say so with accept='gaps'."
            )
        notes.append(f"{found} If rows were left out, give them.")
    if notes:
        warnings.warn(notes[0], NarrowsWarning, stacklevel=7)


def _absences(record: _Record, grouping: _Grouping) -> tuple[Floats, Floats, float]:
    """The evidence (groups, new ticks), that at the history's end, and the most within it."""
    new = []
    so_far = []
    longest = 0.0
    size = max(_CELLS // len(record.ticks), 1)
    for start in range(0, len(grouping.names), size):
        evidence = record.evidence(grouping.members[start : start + size], grouping.share)
        new.append(evidence[:, record.is_new])
        past = evidence[:, ~record.is_new]
        so_far.append(past[:, -1])
        longest = max(longest, past.max())
    return np.vstack(new), np.concatenate(so_far), longest


def _groupings(panel: Panel) -> Iterator[_Grouping]:
    """All series; those that share a part of an id or a static value; and each by itself."""
    whole = _Grouping(
        pd.Index(["the series as a whole"]), sparse.csr_array(np.ones((1, len(panel))))
    )
    yield whole
    for labels in _labels(panel):
        codes, names = pd.factorize(labels)
        members = sparse.csr_array((np.ones(len(panel)), (codes, np.arange(len(panel)))))
        if len(names) > 1 and len(several := np.flatnonzero(np.bincount(codes) > 1)):
            yield _Grouping(pd.Index(names)[several], members[several])
    yield whole._replace(share=_CUT_SHARE, refuses=False)
    names = "series '" + panel.ids.astype(str) + "'"
    yield _Grouping(names, sparse.eye_array(len(panel), format="csr"), refuses=False)


def _labels(panel: Panel) -> Iterator[pd.Series]:
    """What each series' group is called, for each way to group them."""
    columns = [[name] for name in (*panel.id_parts, *panel.schema.kept) if name in panel.static]
    for names in dict.fromkeys(map(tuple, filter(None, columns + panel.schema.groupings))):
        first, *rest = (f"{name}=" + panel.static[name].astype(str).fillna("") for name in names)
        yield first.str.cat(rest, sep="/") if rest else first
    ids = pd.Series(panel.ids.astype(str))
    if not panel.id_parts and ids.str.contains("/", regex=False).all():
        for _, part in ids.str.split("/", expand=True).fillna("").items():
            yield "the series with '" + part + "' in their ids"
