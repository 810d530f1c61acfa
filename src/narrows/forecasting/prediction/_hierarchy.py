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
from narrows.forecasting._arrays import Floats

TOTAL, BOTTOM = "total", "series"
# A series has ended if it has been blank for over a season, this many steps, and so many times its
# longest gap.
_LATE_STEPS, _LATE_GAPS = 6, 3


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
        names, tiers, rows = [TOTAL], [TOTAL], [np.zeros(len(panel), np.int64)]
        columns = [pd.DataFrame(index=[0])]
        for grouping in dict.fromkeys(tuple(one) for one in groupings if one):
            table = pd.DataFrame({name: panel.column(name) for name in grouping})
            if (blank := table.isna()).any(axis=None):
                name, i = blank.any().idxmax(), blank.any(axis=1).argmax()
                raise InputError(
                    f"Series {panel.ids.tolist()[i]!r} has no {name!r}, which hierarchy= needs."
                )
            groups, keys = pd.MultiIndex.from_frame(table.astype(object)).factorize()
            rows.append(len(names) + groups)
            names += [
                "/".join(f"{k}={v}" for k, v in zip(grouping, key, strict=True)) for key in keys
            ]
            tiers += ["/".join(grouping)] * len(keys)
            columns.append(pd.DataFrame(keys.tolist(), columns=list(grouping), dtype=object))
        if (twice := (ids := panel.ids.astype(str).append(pd.Index(names))).duplicated()).any():
            raise InputError(
                f"{ids[twice][0]!r} would name both a total of hierarchy= and something else. If "
                "the data hold their own totals, leave those out: they would be counted twice."
            )
        places = np.concatenate(rows), np.tile(np.arange(len(panel)), len(rows))
        sums = sparse.csr_array((np.ones(len(places[0])), places))
        return cls(
            pd.Index(names), tiers, sums, pd.concat(columns, ignore_index=True), _ended(panel)
        )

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
        totals, count = self.totals(panel), len(panel) + len(self.ids)
        return replace(
            panel.cut(
                np.append(np.arange(len(panel)), np.zeros(len(totals), np.int64)),
                0,
                panel.lengths[0],
            ),
            values=np.vstack([panel.values, totals.values]),
            offsets=offsets_of(np.full(count, panel.lengths[0])),
            ids=self.ids_after(panel),
            static=pd.concat(
                [panel.static.astype(object), totals.static.astype(object)], ignore_index=True
            ),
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
        missed, shifts = totals - self.sums @ own, np.zeros(own.shape)
        total_variances = total_variances / self.sums.sum(axis=1)[:, None]
        least = 1e-9 * total_variances.max() + 1e-300
        for lead in range(own.shape[1]):
            spread = self.sums * variances[:, lead]
            system = spread @ self.sums.T + sparse.diags_array(total_variances[:, lead] + least)
            shifts[:, lead] = spread.T @ np.atleast_1d(spsolve(system.tocsc(), missed[:, lead]))
        return shifts


def _ended(panel: Panel) -> NDArray[np.bool_]:
    rows = np.flatnonzero(~np.isnan(panel.values[:, 0]))
    series = owners(panel.offsets)[rows]
    last, gaps = np.append(np.diff(series) > 0, True)[: len(rows)], np.diff(rows, append=0) - 1
    longest, blank = np.zeros((2, len(panel)), np.int64)
    np.maximum.at(longest, series[~last], gaps[~last])
    blank[series[last]] = panel.offsets[series[last] + 1] - 1 - rows[last]
    return blank > np.maximum(_LATE_GAPS * longest, max([_LATE_STEPS, *panel.step.seasons()[:1]]))
