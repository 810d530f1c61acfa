"""The table of `narrows forecast`, wherever its series are worked on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from narrows.cli.commands._id_parts import with_id_parts
from narrows.data import Panel
from narrows.distributed.job import ModelJob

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
    explain: bool = False
    adds_history: bool = False

    def table(self, panel: Panel) -> pd.DataFrame:
        whole = self.model.with_history(panel) if self.adds_history else panel
        table = self.model.predict(self.h, df=whole, X_df=self.X_df, level=self.level, point="both")
        if self.explain:
            effects = self.model.explain(self.h, df=whole, X_df=self.X_df)
            table = pd.concat([table, effects.drop(columns=["unique_id", "ds", "RIB"])], axis=1)
        rated = self.model.status(whole)
        by_id = rated["status"].set_axis(rated["unique_id"].astype(str))
        # Each series has h rows. A total has no status of its own.
        statuses = by_id.reindex(table["unique_id"].iloc[:: self.h].astype(str), fill_value="ok")
        table[_STATUS] = statuses.array.repeat(self.h)
        return with_id_parts(table, panel, whole)

    def statuses(self, table: pd.DataFrame) -> Counter[str]:
        return Counter(table[_STATUS].iloc[:: self.h].value_counts().to_dict())

    def shown_columns(self, names: Sequence[str], statuses: Mapping[str, int]) -> dict[str, str]:
        """Statuses are shown only to mark a fallback, since tools take them for one more model."""
        if any(status in statuses for status in _FALLBACKS):
            return {name: name for name in names if name != "status"} | {_STATUS: "status"}
        return {name: name for name in names if name != _STATUS}
