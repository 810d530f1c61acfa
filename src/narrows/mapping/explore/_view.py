"""The points of a map as a figure or page shows them: places, colours and a headline."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from narrows.data import InputError
from narrows.data.time import Timeline, read_times
from narrows.mapping.explore._colors import Colors, colors
from narrows.mapping.explore._details import decoder_grid, forecasts, neighbors, plane
from narrows.mapping.explore._labels import Labelling, kept_labelling
from narrows.mapping.explore._measured import page_measurements
from narrows.mapping.fitted import FittedMap
from narrows.mapping.points import Placement
from narrows.mapping.segmentation import Segments
from narrows.view import MapAnswers, MapDetails, MapView, Windows, headline

# Windows are copied to be drawn, and may hold this many values, or twice as many as the data.
_WINDOW_VALUES = 200_000_000
# Points closer than this share of the map's standard deviation are copies of one series.
_SAME_PLACE = 1e-5


def map_view(
    fitted: FittedMap,
    placed: Placement | None,
    color: Any = None,
    forecaster: Any = None,
    horizon: int | None = None,
    title: str = "",
    n_jobs: int | None = None,
    labelling: Labelling | None = None,
) -> MapView:
    """The placed series and then any other fitted ones; with None, the fitted ones alone."""
    if forecaster is None and horizon is not None:
        raise InputError("horizon= needs a fitted Forecaster as forecaster=.")
    labelling = labelling or kept_labelling(fitted, placed)
    if placed is None:
        return _view_of_fitted(fitted, color, title, labelling)

    _check_size(placed)
    points = placed.points
    others = _other_fitted(fitted, placed)
    ids, z, novelty = _all_points(fitted, placed, others)
    fresh = np.r_[~placed.fitted, np.zeros(len(others), bool)]
    labels = None if labelling is None else labelling.columns(fitted, placed, others)
    found, answers = _answers(fitted, placed, others, ids, color, labels)
    windows = _windows(fitted, placed, others) if points.window else None

    def details() -> MapDetails:
        predicted = None if forecaster is None else forecasts(forecaster, placed, horizon)
        regimes = Segments.of(points.source, n_jobs).view() if points.window else None
        nearest = neighbors(fitted, placed, others, n_jobs)
        grid = decoder_grid(fitted, placed, z)
        measured, clusters = page_measurements(fitted, placed, others, n_jobs)
        return MapDetails(nearest, grid, predicted, regimes, measured, clusters)

    return MapView(
        title, _summary(fitted, placed, len(others)), ids, plane(z), novelty, fresh, found.columns,
        found.chosen, placed.panel, placed.status, windows, details, answers, n_jobs,
        label_column=None if labelling is None else labelling.name,
    )  # fmt: skip


def _all_points(
    fitted: FittedMap, placed: Placement, others: np.ndarray
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """The ids, places and novelties of the placed points, and then of the fitted `others`."""
    panel = placed.panel
    if not len(others):
        return panel.ids, placed.z, placed.novelty
    names = fitted.stored.ids[others]
    ids = panel.ids.astype(object).append(names if panel.named else "fitted " + names.astype(str))
    z = np.r_[placed.z, fitted.stored.z[others]]
    return ids, z, np.r_[placed.novelty, fitted.own_novelty[others]]


def _answers(
    fitted: FittedMap,
    placed: Placement,
    others: np.ndarray,
    ids: pd.Index,
    color: Any,
    labels: pd.DataFrame | None,
) -> tuple[Colors, MapAnswers | None]:
    """The colours of all points, and their clusters and alerts if the map finds any."""
    known = _known(placed, color)
    other_ids = ids[len(known) :]
    if placed.cluster is None or not fitted.analysis:
        return colors(known, other_ids, color, labels, None), None
    cluster = np.r_[placed.cluster, fitted.clusters.labels[others]]
    severity = np.asarray(placed.severity)
    found = colors(known, other_ids, color, labels, cluster, severity)
    reason = np.asarray(placed.reason)
    descriptions = fitted.descriptions
    return found, MapAnswers(cluster, found.cluster, descriptions, severity, reason, found.severity)


def _view_of_fitted(
    fitted: FittedMap, color: Any, title: str, labelling: Labelling | None
) -> MapView:
    """The fitted points alone, whose values are no longer at hand."""
    index = fitted.stored
    rows = np.arange(len(index.z))
    labels = None if labelling is None else labelling.columns(fitted, None, rows)
    cluster = fitted.clusters.labels if fitted.analysis else None
    found = colors(pd.DataFrame(index=index.ids), None, color, labels, cluster)
    return MapView(
        title, "", index.ids, plane(index.z), fitted.own_novelty, np.zeros(len(rows), bool),
        found.columns, found.chosen, label_column=None if labelling is None else labelling.name,
    )  # fmt: skip


def _check_size(placed: Placement) -> None:
    """Windows are copied to be drawn, and overlap can make that far more than the data."""
    points = placed.points
    values = len(points) * (points.window or 0) * points.source.values.shape[1]
    if values > max(_WINDOW_VALUES, 2 * points.source.values.size):
        raise InputError(
            f"The {len(points):,} windows hold {values:,} values, and a page or figure takes at "
            f"most {_WINDOW_VALUES:,}. Use a longer stride, or the table from locate()."
        )


def _other_fitted(fitted: FittedMap, placed: Placement) -> np.ndarray:
    """The fitted points that are not among those placed. Copies of one series share a place."""
    if fitted.index is None:
        return np.empty(0, int)
    rows = np.flatnonzero(np.isfinite(fitted.stored.z[:, 0]))
    z = fitted.stored.z[rows]
    distances, _ = KDTree(fitted.stored.z[placed.matches[placed.fitted]]).query(z)
    return rows[distances > _SAME_PLACE * z.std()]


def _windows(fitted: FittedMap, placed: Placement, others: np.ndarray) -> Windows:
    points = placed.points
    times = pd.DataFrame(points.bounds())
    if len(others) and fitted.stored.starts is not None:
        starts = fitted.stored.starts[others]
        raw, clock = read_times(starts.to_series())
        grid = Timeline.starting(fitted.step, clock, raw, _month_days(starts))
        ends = clock.index(grid.raw(np.arange(len(raw)), np.array((points.window or 1) - 1)))
        times = pd.concat([times, pd.DataFrame({"start": starts, "end": ends})], ignore_index=True)
    return Windows(points.source, points.series, points.starts, times)


def _month_days(times: pd.Index) -> np.ndarray | None:
    """The day on which a monthly series through each of `times` falls; 31 is any month's last."""
    return np.where(times.is_month_end, 31, times.day) if times.dtype.kind == "M" else None


def _known(placed: Placement, color: Any) -> pd.DataFrame:
    """The columns that the data holds for each point."""
    points = placed.points
    static = placed.panel.static
    id_col = placed.panel.schema.id_col
    extra = {}
    if (points.window and len(points.source) > 1) or (isinstance(color, str) and color == id_col):
        extra[id_col] = placed.panel.ids.astype(str)
    if points.window and "start" not in static:
        extra["start"] = points.bounds()["start"]
    return static.assign(**extra).set_axis(placed.panel.ids)


def _summary(fitted: FittedMap, placed: Placement, others: int) -> str:
    points = placed.points
    coordinates = placed.z.shape[1]
    unusable = len(points) - len(points.usable)
    return headline(
        placed.panel,
        f"a window every {fitted.options.window_stride:,} steps" if points.window else "",
        f"{unusable:,} could not be placed" if unusable else "",
        f"beside {others:,} fitted earlier" if others else "",
        f"the first 2 of {coordinates} coordinates" if coordinates > 2 else "",
        f"true neighbours kept: {fitted.quality:.2f} of 1 (trustworthiness)",
        noun="windows" if points.window else "series",
    )
