"""From a fitted map to the plain results that `narrows.view` draws."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from narrows.compute import in_threads
from narrows.data import InputError
from narrows.data.time import Timeline, read_times
from narrows.mapping._fitted import FittedMap
from narrows.mapping._points import Placement
from narrows.mapping._segment import Segments
from narrows.mapping.analysis import nearest
from narrows.view import (
    DecoderGrid,
    Forecasts,
    MapAnswers,
    MapDetails,
    MapView,
    Windows,
    color_columns,
    headline,
)

_NEIGHBORS = 6
#: Past this many points, neighbours are sought among this many that lie nearby on the map.
_CANDIDATES = 10_000
_TILE = 512
_GRID_NODES, _GRID_MARGIN = 900, 0.14
_LEVELS = (80, 95)
_WINDOW_VALUES = 200_000_000


def map_view(
    fitted: FittedMap,
    placed: Placement | None,
    color: Any = None,
    forecaster: Any = None,
    horizon: int | None = None,
    title: str = "",
    n_jobs: int | None = None,
) -> MapView:
    """The placed series and then any other fitted ones; with None, the fitted ones alone."""
    if forecaster is None and horizon is not None:
        raise InputError("horizon= needs a fitted Forecaster as forecaster=.")
    if placed is None:
        ids, z = fitted.stored.ids, _plane(fitted.stored.z)
        columns, name = color_columns(pd.DataFrame(index=ids), _unless_clusters(fitted, color))
        if fitted.answers:
            columns, name = _with_clusters(columns, name, color, fitted.clusters.labels)
        return MapView(title, "", ids, z, fitted.own_novelty, np.zeros(len(z), bool), columns, name)

    _check_size(placed)
    points, panel = placed.points, placed.panel
    ids, z, novelty = panel.ids, placed.z, placed.novelty
    if len(others := _other_fitted(fitted, placed)):
        names = fitted.stored.ids[others]
        ids = ids.astype(object).append(names if panel.named else "fitted " + names.astype(str))
        z, novelty = (
            np.r_[z, fitted.stored.z[others]],
            np.r_[novelty, fitted.own_novelty[others]],
        )
    fresh = np.r_[~placed.fitted, np.zeros(len(others), bool)]
    known = _known(placed, color)
    columns, name = color_columns(known, _unless_clusters(fitted, color, known), ids[len(panel) :])
    answers = None
    if placed.cluster is not None and fitted.answers:
        cluster = np.r_[placed.cluster, fitted.clusters.labels[others]]
        columns, name = _with_clusters(columns, name, color, cluster)
        descriptions = list(fitted.clusters.descriptions)
        severity, reason = np.asarray(placed.severity), np.asarray(placed.reason)
        answers = MapAnswers(cluster, columns.columns[-1], descriptions, severity, reason)
    windows = _windows(fitted, placed, others) if points.window else None

    def details() -> MapDetails:
        forecasts = None if forecaster is None else _forecasts(forecaster, placed, horizon)
        regimes = Segments.of(points.source, n_jobs).view() if points.window else None
        return MapDetails(
            _neighbors(fitted, placed, others, n_jobs),
            _decoded(fitted, placed, z),
            forecasts,
            regimes,
        )

    return MapView(
        title, _summary(fitted, placed, len(others)), ids, _plane(z), novelty, fresh, columns, name,
        panel, placed.status, windows, details, answers, n_jobs,
    )  # fmt: skip


def _unless_clusters(fitted: FittedMap, color: Any, known: Any = ()) -> Any:
    """``color``, or None if it asks for the map's own clusters."""
    own = isinstance(color, str) and color == "cluster" and color not in known
    return None if own and fitted.answers else color


def _with_clusters(
    columns: pd.DataFrame, name: str | None, color: Any, cluster: np.ndarray
) -> tuple[pd.DataFrame, str | None]:
    """Add the clusters as the last column. If there are several, they are the default colours."""
    column = "cluster (of the map)" if "cluster" in columns else "cluster"
    columns = columns.assign(
        **{column: pd.Categorical.from_codes(cluster, pd.RangeIndex(cluster.max() + 1))}
    )
    asked = isinstance(color, str) and color == "cluster" and name is None
    return columns, column if asked or (color is None and cluster.max() > 0) else name


def _check_size(placed: Placement) -> None:
    """Windows are copied to be drawn, and overlap can make that far more than the data."""
    points = placed.points
    values = len(points) * (points.window or 0) * points.source.values.shape[1]
    if values > max(_WINDOW_VALUES, 2 * points.source.values.size):
        raise InputError(
            f"The {len(points):,} windows hold {values:,} values, and a page or figure takes at "
            f"most {_WINDOW_VALUES:,}. Use a longer stride, or the table from locate()."
        )


def _plane(z: np.ndarray) -> np.ndarray:
    """The first two coordinates; a map with only one is drawn along a line."""
    return np.c_[z, 0 * z[:, 0]][:, :2]


def _other_fitted(fitted: FittedMap, placed: Placement) -> np.ndarray:
    """The fitted points that are not among those placed. Copies of one series share a place."""
    if fitted.index is None:
        return np.empty(0, int)
    rows = np.flatnonzero(np.isfinite(fitted.stored.z[:, 0]))
    z = fitted.stored.z[rows]
    return rows[KDTree(fitted.stored.z[placed.matches[placed.fitted]]).query(z)[0] > 1e-5 * z.std()]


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
    points, static = placed.points, placed.panel.static
    extra, id_col = {}, placed.panel.schema.id_col
    if (points.window and len(points.source) > 1) or (isinstance(color, str) and color == id_col):
        extra[id_col] = placed.panel.ids.astype(str)
    if points.window and "start" not in static:
        extra["start"] = points.bounds()["start"]
    return static.assign(**extra).set_axis(placed.panel.ids)


def _summary(fitted: FittedMap, placed: Placement, others: int) -> str:
    points, coordinates = placed.points, placed.z.shape[1]
    unusable = len(points) - len(points.usable)
    stride = points.window and (fitted.options.stride or points.window // 2)
    return headline(
        placed.panel,
        f"a window every {stride:,} steps" if stride else "",
        f"{unusable:,} could not be placed" if unusable else "",
        f"beside {others:,} fitted earlier" if others else "",
        f"the first 2 of {coordinates} coordinates" if coordinates > 2 else "",
        f"true neighbours kept: {fitted.quality:.2f} of 1 (trustworthiness)",
        noun="windows" if points.window else "series",
    )


def _neighbors(
    fitted: FittedMap, placed: Placement, others: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Among the placed series and the other fitted ones."""
    points, exclusion = placed.points, placed.points.window or 1
    rows, found = points.usable, np.full((len(points), _NEIGHBORS), -1)
    if not len(rows):
        return found
    z, encodings, positions = placed.z[rows], placed.encodings[rows], points.positions[rows]
    tiles = np.array_split(KDTree(z).indices, 2 ** (len(z) // _TILE).bit_length())
    if len(others):
        rows = np.r_[rows, len(points) + np.arange(len(others))]
        z, encodings = (
            np.r_[z, fitted.stored.z[others]],
            np.r_[encodings, fitted.stored.encodings[others]],
        )
        positions = np.r_[positions, positions[-1] + exclusion * np.arange(1, len(others) + 1)]
    tree = KDTree(z)

    def search(tile: np.ndarray) -> np.ndarray:
        pool = np.arange(len(z))
        if len(z) > _CANDIDATES and len(tile) > 3 * _NEIGHBORS:
            pool = np.union1d(tile, tree.query(z[tile].mean(axis=0), _CANDIDATES)[1])
        near, apart = nearest(
            encodings[tile],
            encodings[pool],
            _NEIGHBORS,
            positions[pool],
            positions[tile],
            exclusion,
        )
        return np.where(np.isfinite(apart), rows[pool[near]], -1)

    results = list(in_threads(search, tiles, n_jobs, "Finding neighbours"))
    found[rows[np.concatenate(tiles)]] = np.concatenate(results)
    return found


def _decoded(fitted: FittedMap, placed: Placement, z: np.ndarray) -> DecoderGrid:
    """Simulate on a grid. Coordinates past the second are those of the nearest point."""
    z = z[np.isfinite(z[:, 0])]
    z = z if len(z) else np.zeros((1, z.shape[1]))
    low, high = _plane(z).min(axis=0), _plane(z).max(axis=0)
    margin = _GRID_MARGIN * ((high - low).max() or 1)
    size = high - low + 2 * margin
    channels = placed.panel.values.shape[1]
    counts = np.sqrt(_GRID_NODES / np.sqrt(channels) * size / size[::-1]).round().astype(int)
    x, y = map(np.linspace, low - margin, high + margin, counts.clip(6))
    nodes = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    places = np.c_[nodes, z[KDTree(_plane(z)).query(nodes)[1], 2:]][:, : z.shape[1]]
    steps = int(np.clip(np.median(placed.panel.lengths), 32, 1024))
    decoder, extractor = fitted.model.decoder, fitted.model.extractor
    series = decoder.simulate(extractor, places, steps, np.random.default_rng(0))
    stretch = decoder.magnification(extractor, places).reshape(len(y), len(x))
    return DecoderGrid(x, y, series.reshape(len(y), len(x), channels, steps), stretch)


def _forecasts(forecaster: Any, placed: Placement, horizon: int | None) -> Forecasts:
    panel = replace(placed.panel, backend="pandas")
    if placed.points.window:  # Each is forecast from its own end, as a series of its own.
        panel = replace(panel, ids=pd.RangeIndex(len(panel)), named=False)
    forecast = forecaster.predict(horizon, df=panel, level=_LEVELS)
    # A joint forecaster starts all its forecasts together, however early a series ends.
    series = np.arange(len(panel))
    begins = read_times(forecast[panel.schema.time_col].iloc[:: len(forecast) // len(panel)])[0]
    begun, ended = (
        Timeline.starting(panel.step, panel.timeline.clock, raw).ticks
        for raw in (begins, panel.raw_times(series, panel.lengths))
    )
    return Forecasts.from_columns(series, panel.lengths + begun - ended, forecast, "RIB", _LEVELS)
