"""Totals over groups of series, and forecasts of both that add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import spsolve

from narrows.data import InputError, Panel, offsets_of, owners
from narrows.forecasting._arrays import Floats, Ints

#: The id, and the tier, of the grand total.
TOTAL = "total"
#: The tier of the series themselves.
BOTTOM = "series"
# A series that has ended has been blank for more than a season, and more than this many steps.
_LATE_STEPS = 6
# It has also been blank for more than this many times its longest earlier gap.
_LATE_GAPS = 3


@dataclass(frozen=True)
class Hierarchy:
    """The totals above a panel's series.

    Attributes
    ----------
    sums : (totals, series)
        Which series each total holds.
    columns
        For each total, the values that its series share.
    ended : (series,)
        Which series have ended, and are 0 from then on.
    """

    ids: pd.Index
    tiers: list[str]
    sums: sparse.csr_array
    columns: pd.DataFrame
    ended: NDArray[np.bool_]

    @classmethod
    def of(cls, panel: Panel, groupings: Sequence[Sequence[str]]) -> Self:
        """The grand total, and then a total for each group of each of the `groupings`."""
        names = [TOTAL]
        tiers = [TOTAL]
        columns = [pd.DataFrame(index=[0])]
        parents = [np.zeros(len(panel), np.int64)]  # For each tier, the total of each series.
        for grouping in dict.fromkeys(tuple(one) for one in groupings if one):
            groups, keys = _groups(panel, grouping)
            parents.append(len(names) + groups)
            names += [_name(grouping, key) for key in keys]
            tiers += ["/".join(grouping)] * len(keys)
            columns.append(pd.DataFrame(keys.tolist(), columns=list(grouping), dtype=object))
        ids = pd.Index(names)
        _check_distinct(panel.ids.astype(str).append(ids))
        totals = np.concatenate(parents)
        series = np.tile(np.arange(len(panel)), len(parents))
        sums = sparse.csr_array((np.ones(len(totals)), (totals, series)))
        return cls(ids, tiers, sums, pd.concat(columns, ignore_index=True), _ended(panel))

    def totals(self, panel: Panel) -> Panel:
        """The totals of a lined-up panel. A series is 0 outside its life, but not in a gap."""
        y = panel.values.reshape(len(panel), -1)
        started = np.logical_or.accumulate(~np.isnan(y), axis=1)
        goes_on = np.logical_or.accumulate(~np.isnan(y[:, ::-1]), axis=1)[:, ::-1]
        living = np.where(started & (goes_on | ~self.ended[:, None]), y, 0)
        totals = np.where(self.sums @ started.astype(float) > 0, self.sums @ living, np.nan)
        count = len(self.ids)
        return replace(
            panel.cut(np.zeros(count, np.int64), 0, 0),
            values=totals.reshape(-1, 1),
            offsets=offsets_of(np.full(count, y.shape[1])),
            ids=self.ids,
            static=self.columns.reindex(columns=panel.static.columns),
            covariates={},
            times=None if panel.times is None else np.tile(panel.times[: y.shape[1]], count),
        )

    def ids_after(self, panel: Panel) -> pd.Index:
        """The ids of the panel's series, and then those of the totals."""
        return panel.ids.astype(str).append(self.ids)

    def with_totals(self, panel: Panel) -> Panel:
        """A lined-up panel's series, and then their totals, without covariates."""
        totals = self.totals(panel)
        steps = panel.lengths[0]
        # A total takes the timeline of the first series, which all share.
        sources = np.append(np.arange(len(panel)), np.zeros(len(totals), np.int64))
        static = [panel.static.astype(object), totals.static.astype(object)]
        return replace(
            panel.cut(sources, 0, steps),
            values=np.vstack([panel.values, totals.values]),
            ids=self.ids_after(panel),
            static=pd.concat(static, ignore_index=True),
            covariates={},
        )

    def reconcile(
        self, own: Floats, variances: Floats, totals: Floats, total_variances: Floats
    ) -> Floats:
        """The shifts (series, h) that bring the series' means to agree with those of their totals.

        Each forecast gives way in proportion to its variance, by weighted least squares. Series
        err together, so their sum is less sure than their variances say. To make up for that, a
        total's variance is divided by its count of series.
        """
        missed = totals - self.sums @ own
        shifts = np.zeros(own.shape)
        total_variances = total_variances / self.sums.sum(axis=1)[:, None]
        least = 1e-9 * total_variances.max() + 1e-300
        for lead in range(own.shape[1]):
            spread = self.sums * variances[:, lead]
            system = spread @ self.sums.T + sparse.diags_array(total_variances[:, lead] + least)
            shifts[:, lead] = spread.T @ np.atleast_1d(spsolve(system.tocsc(), missed[:, lead]))
        return shifts


def _groups(panel: Panel, grouping: Sequence[str]) -> tuple[Ints, pd.MultiIndex]:
    """The group of each series, and each group's values in the columns of `grouping`."""
    table = pd.DataFrame({name: panel.column(name) for name in grouping})
    blanks = np.argwhere(table.isna())
    if len(blanks):
        series, column = blanks[0]
        raise InputError(
            f"Series {panel.ids.tolist()[series]!r} has no {table.columns[column]!r}, which "
            "hierarchy= needs."
        )
    return pd.MultiIndex.from_frame(table.astype(object)).factorize()


def _name(grouping: Sequence[str], key: tuple) -> str:
    return "/".join(f"{column}={value}" for column, value in zip(grouping, key, strict=True))


def _check_distinct(ids: pd.Index) -> None:
    if ids.has_duplicates:
        raise InputError(
            f"{ids[ids.duplicated()][0]!r} would name both a total of hierarchy= and something "
            "else. If the data hold their own totals, leave those out: they would be counted twice."
        )


def _ended(panel: Panel) -> NDArray[np.bool_]:
    """Which series have been blank for too long to be merely late."""
    rows = np.flatnonzero(~np.isnan(panel.values[:, 0]))
    series = owners(panel.offsets)[rows]
    is_last = np.diff(series, append=len(panel)) > 0
    gaps_after = np.diff(rows, append=0) - 1
    longest_gap = np.zeros(len(panel), np.int64)
    np.maximum.at(longest_gap, series[~is_last], gaps_after[~is_last])
    blank_steps = np.zeros(len(panel), np.int64)
    blank_steps[series[is_last]] = panel.offsets[series[is_last] + 1] - 1 - rows[is_last]
    least = max([_LATE_STEPS, *panel.step.seasons()[:1]])
    return blank_steps > np.maximum(_LATE_GAPS * longest_gap, least)
