"""The clusters of a fitted map."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from narrows.mapping.points import PointIndex


class Clusters(NamedTuple):
    """The clusters of the fitted points.

    Attributes
    ----------
    labels : (points,)
        -1 for a point that could not be placed.
    typical : (clusters, 3)
        The rows of each one's most typical members, or -1.
    """

    labels: NDArray
    typical: NDArray

    def extended(self, rows: NDArray, z: NDArray) -> "Clusters":
        """From the first of some `rows` to all the points at `z`: each joins its nearest."""
        rows = rows[: len(self.labels)]
        placed = np.isfinite(z[:, 0])
        labels = np.full(len(z), -1)
        labels[placed] = self.labels[KDTree(z[rows]).query(z[placed])[1]]
        labels[rows] = self.labels
        typical = np.where(self.typical < 0, -1, rows[self.typical])
        return Clusters(labels, typical)

    def table(self, index: PointIndex, volumes: NDArray, descriptions: list[str]) -> pd.DataFrame:
        """What `SeriesMap.clusters_` holds."""
        table: dict[str, object] = {
            "cluster": range(len(self.typical)),
            "size": np.bincount(self.labels[self.labels >= 0]),
        }
        for name, column in [("typical", index.ids), ("typical_start", index.starts)]:
            if column is not None:
                table[name] = [column[rows[rows >= 0]].tolist() for rows in self.typical]
        return pd.DataFrame(table | {"volume_share": volumes, "description": descriptions})
