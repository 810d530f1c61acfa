"""The table of `narrows forecast`, wherever its series are worked on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from narrows.cli.commands._id_parts import with_id_parts
from narrows.data import Panel
from narrows.distributed.job import ModelJob
from narrows.forecasting import period_totals, periods_frame
from narrows.forecasting.periods import Per

# The column of statuses until it is known whether they are shown. A part of an id may be "status".
_STATUS = " status"
# The statuses of series that are not forecast from their own past.
_FALLBACKS = ("short", "empty")


@dataclass(frozen=True, kw_only=True)
class ForecastTable(ModelJob):
    """Forecasts with their mean, the parts of a compound id, and perhaps each effect.

    Attributes
    ----------
    adds_history
        Whether each series is forecast after what the model has stored of its past.
    """

    h: int
    level: Sequence[float]
    X_df: pd.DataFrame | None = None
    per: Per | None = None
    explain: bool = False
    adds_history: bool = False

    def table(self, panel: Panel) -> pd.DataFrame:
        whole = self.model.with_history(panel) if self.adds_history else panel
        table = self._by_step(whole) if self.per is None else self._by_period(whole, self.per)
        rated = self.model.status(whole)
        by_id = rated["status"].set_axis(rated["unique_id"].astype(str))
        series, ids = table["unique_id"].factorize()
        # A total has no status of its own.
        table[_STATUS] = by_id.reindex(ids.astype(str), fill_value="ok").array.take(series)
        return with_id_parts(table, panel, whole)

    def _by_step(self, panel: Panel) -> pd.DataFrame:
        table = self.model.predict(self.h, df=panel, X_df=self.X_df, level=self.level, point="both")
        if not self.explain:
            return table
        effects = self.model.explain(self.h, df=panel, X_df=self.X_df)
        return pd.concat([table, effects.drop(columns=["unique_id", "ds", "RIB"])], axis=1)

    def _by_period(self, panel: Panel, per: Per) -> pd.DataFrame:
        totals = period_totals(self.model, self.h, panel, self.X_df, per)
        table = periods_frame(totals, self.level, "both")
        effects = totals.effects() if self.explain else {}
        names = [f"{name} (covariate)" if name in table else name for name in effects]
        return table.assign(**dict(zip(names, effects.values(), strict=True)))

    def statuses(self, table: pd.DataFrame) -> Counter[str]:
        return Counter(table[_STATUS][~table["unique_id"].duplicated()].value_counts().to_dict())

    def shown_columns(self, names: Sequence[str], statuses: Mapping[str, int]) -> dict[str, str]:
        """Statuses are shown only to mark a fallback, since tools take them for one more model."""
        if any(status in statuses for status in _FALLBACKS):
            return {name: name for name in names if name != "status"} | {_STATUS: "status"}
        return {name: name for name in names if name != _STATUS}
