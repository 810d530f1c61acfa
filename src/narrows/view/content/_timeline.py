"""Recordings cut into regimes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.data import Panel


@dataclass(frozen=True)
class TimelineContent:
    """A row for each segment: its series, the positions of its first and last step, its regime.

    `changes` and `evidence` are of the change that starts it: None and NaN for a series' first.
    """

    title: str
    panel: Panel
    series: NDArray
    firsts: NDArray
    lasts: NDArray
    regimes: NDArray
    changes: NDArray
    evidence: NDArray

    def table(self) -> pd.DataFrame:
        columns = {
            "start": self.panel.stamps(self.series, self.firsts),
            "end": self.panel.stamps(self.series, self.lasts),
            "regime": self.regimes,
            "change": pd.array(self.changes, pd.StringDtype(na_value=np.nan)),
            "evidence": self.evidence,
        }
        return self.panel.table(self.series, columns)
