"""What each partition of a Dask frame goes through.

The estimators are imported late, since a map has no need of the forecaster, nor that of the map.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from narrows.data import Panel, Schema, Step
from narrows.distributed.job import Job, ModelJob

if TYPE_CHECKING:
    from narrows.forecasting.periods import Per
    from narrows.mapping import LabelSpreader


class Locate(ModelJob):
    def table(self, panel: Panel) -> pd.DataFrame:
        return self.model.locate(panel)


@dataclass(frozen=True, kw_only=True)
class Predict(ModelJob):
    h: int
    level: Sequence[float] | None
    X_df: Any
    per: "Per | None" = None

    def table(self, panel: Panel) -> pd.DataFrame:
        from narrows.forecasting import check_levels, period_totals, periods_frame

        if self.per is None:
            return self.model.predict(self.h, df=panel, X_df=self.X_df, level=self.level)
        totals = period_totals(self.model, self.h, panel, self.X_df, self.per)
        return periods_frame(totals, check_levels(self.level), "median")


@dataclass(frozen=True, kw_only=True)
class Classify(ModelJob):
    spreader: "LabelSpreader"

    def table(self, panel: Panel) -> pd.DataFrame:
        from narrows.mapping import place

        placed = place(self.model, panel)
        columns = placed.points.bounds() | self.spreader.columns(placed)
        table = panel.frame(placed.points.series, columns)
        # One type must serve every partition, and any may have a series with no label.
        return table.assign(label=table["label"].convert_dtypes())


@dataclass(frozen=True, kw_only=True)
class Segment(Job):
    options: Schema
    sensitivity: float
    n_changes: int | None

    @property
    def schema(self) -> Schema:
        return self.options

    @property
    def step(self) -> Step:
        return Step()

    def table(self, panel: Panel) -> pd.DataFrame:
        from narrows.mapping import Segments

        found = Segments.of(panel, self.options.n_jobs, self.sensitivity, self.n_changes)
        return panel.native(found.table())

    def on_one_core(self) -> Self:
        return replace(self, options=replace(self.options, n_jobs=1))
