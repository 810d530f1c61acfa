"""The labels that a page or figure shows: those that were given, and the classifier's."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.mapping.fitted import FittedMap, LabelSpreader
from narrows.mapping.points import Placement


class Labelling(NamedTuple):
    """What labels are called, and what fills them in. `column` has any that the data holds."""

    name: str
    spreader: LabelSpreader
    column: str | None = None

    def columns(self, fitted: FittedMap, placed: Placement | None, others: NDArray) -> pd.DataFrame:
        """The label and its confidence for the placed points, and then for the fitted `others`."""
        parts = [] if placed is None else [self.spreader.columns(placed, self.column)]
        if len(others):
            parts.append(self.spreader.fitted_columns(fitted.stored, others))
        table = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
        confidence = table["confidence"].round(2)
        return pd.DataFrame({self.name: table["label"], f"confidence in {self.name}": confidence})


def kept_labelling(fitted: FittedMap, placed: Placement | None) -> Labelling | None:
    """That of the labels which the map keeps, unless the data has them all already."""
    if fitted.labels is None:
        return None
    name = str(fitted.labels.name)
    if placed is None or name not in placed.points.source.static:
        return Labelling(name, fitted.own_spreader)
    are_kept = np.isin(placed.points.source.ids, fitted.labels.index).all() and placed.fitted.all()
    return None if are_kept else Labelling(f"{name} (predicted)", fitted.own_spreader)
