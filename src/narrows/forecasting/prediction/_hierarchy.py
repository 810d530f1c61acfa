"""Totals over groups of series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from narrows.data import InputError, Panel
from narrows.forecasting._arrays import Floats, Ints
from narrows.forecasting.prediction._membership import Membership

#: The id, and the tier, of the grand total.
TOTAL = "total"
#: The tier of the series themselves.
BOTTOM = "series"


@dataclass(frozen=True)
class Hierarchy:
    """The totals above a panel's series.

    Attributes
    ----------
    sums : (totals, series)
        Which series each total holds.
    columns
        For each total, the values that its series share.
    """

    ids: pd.Index
    tiers: list[str]
    sums: sparse.csr_array
    columns: pd.DataFrame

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
        return cls(ids, tiers, sums, pd.concat(columns, ignore_index=True))

    def totals(self, panel: Panel) -> Panel:
        """The totals of a lined-up panel. A series is 0 outside its life, but not in a gap."""
        y = panel.values.reshape(len(panel), -1)
        membership = Membership.of(panel)
        positions = np.arange(y.shape[1])
        begun = positions >= membership.firsts[:, None]
        sums = self.sums @ np.where(begun & ~membership.absent(positions), y, 0)
        any_begun = self.sums @ begun.astype(float) > 0
        return self.as_panel(panel, np.arange(len(self.ids)), np.where(any_begun, sums, np.nan))

    def as_panel(self, panel: Panel, totals: Ints, values: Floats) -> Panel:
        """Some `totals`, with `values` (totals, steps) for the last steps of a lined-up `panel`."""
        stop = panel.lengths[0]
        return replace(
            panel.cut(np.zeros(len(totals), np.int64), stop - values.shape[1], stop),
            values=values.reshape(-1, 1),
            ids=self.ids[totals],
            static=self.columns.reindex(totals, columns=panel.static.columns).reset_index(
                drop=True
            ),
            covariates={},
        )

    def parents(self) -> Ints:
        """The total that holds each series, as (tiers, series). Totals count on from the series."""
        count = self.sums.shape[1]
        return count + np.sort(self.sums.tocsc().indices.reshape(count, -1)).T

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
