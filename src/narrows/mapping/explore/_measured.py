"""A map's measurements as pages and figures take them: for the lasso, and cluster by cluster."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from narrows.mapping.fitted import FittedMap
from narrows.mapping.measures import (
    RULES,
    Catalog,
    Measurements,
    Plan,
    cluster_profiles,
    spectra,
    volume_shares,
)
from narrows.mapping.points import Placement
from narrows.view import ClusterContent, ClusterView, Measured

# A page holds about this many values of measures. Past that, it has those of some of its points.
_PAGE_CELLS = 1_500_000
# A page can be coloured by these.
_COLORINGS = ("spikiness", "smoothness", "rhythm")


def cluster_view(fitted: FittedMap, placed: Placement | None, n_jobs: int | None) -> ClusterView:
    """Of the `placed` series, or with None of the fitted ones."""
    measurements = fitted.assessor.fitted
    labels = fitted.clusters.labels
    if placed is not None:
        measurements, _ = _measure(fitted, placed, n_jobs)
        labels = np.asarray(placed.cluster)
    return ClusterView(_clusters(fitted, measurements, labels))


def page_measurements(
    fitted: FittedMap, placed: Placement, others: NDArray, n_jobs: int | None
) -> tuple[Measured, ClusterContent | None]:
    """Of the placed points, and then of the fitted `others` if the map holds their measurements."""
    measurements, catalog = _measure(fitted, placed, n_jobs)
    rows = placed.points.usable
    labels = placed.cluster if fitted.analysis else None
    if labels is not None and fitted.assessor.fitted.is_whole:
        rows = np.r_[rows, len(measurements) + np.arange(len(others))]
        measurements = measurements.followed_by(fitted.assessor.fitted.take(others))
        labels = np.r_[labels, fitted.clusters.labels[others]]
    cells = len(rows) * len(catalog.measures)
    if cells > _PAGE_CELLS:
        kept = np.random.default_rng(0).choice(rows, len(rows) * _PAGE_CELLS // cells, False)
        rows = np.sort(kept)
    arrays = measurements.arrays
    colorings = {
        name: pd.DataFrame(arrays[name]).mean(axis=1) for name in _COLORINGS if name in arrays
    }
    records: list[dict[str, Any]] = [measure._asdict() for measure in catalog.measures]
    table = catalog.table(measurements.take(rows))
    measured = Measured(
        records, RULES._asdict(), rows, table, pd.DataFrame(colorings), spectra(measurements)
    )
    return measured, None if labels is None else _clusters(fitted, measurements, labels)


def _measure(
    fitted: FittedMap, placed: Placement, n_jobs: int | None
) -> tuple[Measurements, Catalog]:
    """As the fitted series were measured. If the map has none of that, the placed ones decide."""
    points = placed.points
    if fitted.analysis and fitted.assessor.fitted.is_whole:
        catalog = fitted.assessor.comparison.catalog
        return Measurements.of(points, catalog.reference.plan, n_jobs), catalog
    measurements = Measurements.of(points, Plan.of(points), n_jobs)
    return measurements, Catalog(measurements.take(points.usable))


def _clusters(fitted: FittedMap, measurements: Measurements, labels: NDArray) -> ClusterContent:
    count = len(fitted.descriptions)
    return ClusterContent(
        np.bincount(labels[labels >= 0], minlength=count),
        volume_shares(measurements, labels, count),
        fitted.descriptions,
        cluster_profiles(measurements, labels, count, fitted.model.extractor.timing),
    )
