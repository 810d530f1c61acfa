"""The table of `narrows map`, wherever its series are worked on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from narrows.data import Panel
from narrows.distributed.job import ModelJob
from narrows.mapping import LabelSpreader, place

# The columns of places that a user's label may also be called.
_ANSWERS = ("cluster", "severity", "reason")


@dataclass(frozen=True, kw_only=True)
class MapTable(ModelJob):
    """Places, with a label beside each.

    Attributes
    ----------
    label
        A column that is constant within a series.
    spreader
        Fills in the label's blanks, and adds a column of its confidence.
    read
        Whether the data has the label's column. If not, every label is predicted.
    """

    label: str | None = None
    spreader: LabelSpreader | None = None
    read: bool = True

    def table(self, panel: Panel) -> pd.DataFrame:
        return self.tabulated(place(self.model, panel, encodings=self.spreader is not None))

    def tabulated(self, placed: Any) -> pd.DataFrame:
        """The table of series that have been placed already."""
        table = placed.frame()
        if self.label is None:
            return table
        if self.label in _ANSWERS:
            table = table.rename(columns={self.label: f"{self.label}_found"})
        if self.spreader is not None:
            found = self.spreader.columns(placed, self.label if self.read else None)
            return table.assign(**{self.label: found["label"], "confidence": found["confidence"]})
        if self.label in table:
            return table
        labels = placed.points.source.column(self.label)
        return table.assign(**{self.label: labels.array.take(placed.points.series)})
