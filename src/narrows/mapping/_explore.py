"""From a fitted map to the plain results that `narrows.view` draws."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from narrows.compute import in_threads
from narrows.data import InputError
from narrows.mapping._fitted import FittedMap
from narrows.mapping._points import Placement
from narrows.mapping.analysis import nearest
from narrows.view import (
    DecoderGrid,
    Forecasts,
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
        columns, name = color_columns(pd.DataFrame(index=ids), color)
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
    columns, name = color_columns(_known(placed, color), color, ids[len(panel) :])
    windows = Windows(points.source, points.series, points.starts) if points.window else None

    def details() -> MapDetails:
        fans = None if forecaster is None else _fans(forecaster, placed, horizon)
        return MapDetails(
            _neighbors(fitted, placed, others, n_jobs), _decoded(fitted, placed, z), fans
        )

    return MapView(
        title, _summary(fitted, placed, len(others)), ids, _plane(z), novelty, fresh, columns, name,
        panel, placed.status, windows, details,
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
    return headline(
        placed.panel,
        f"{unusable:,} could not be placed" if unusable else "",
        f"beside {others:,} fitted earlier" if others else "",
        f"the first 2 of {coordinates} coordinates" if coordinates > 2 else "",
        f"trustworthiness {fitted.quality:.2f}",
        noun="windows" if points.window else "series",
    )


def _neighbors(
    fitted: FittedMap, placed: Placement, others: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """Among the series that the page can draw, joined by the other fitted ones if those are few."""
    points, exclusion = placed.points, placed.points.window or 1
    rows, found = points.usable, np.full((len(points), _NEIGHBORS), -1)
    if not len(rows):
        return found
    z, encodings, positions = placed.z[rows], placed.encodings[rows], points.positions[rows]
    tiles = np.array_split(KDTree(z).indices, 2 ** (len(z) // _TILE).bit_length())
    if len(others) and len(rows) <= 3 * _NEIGHBORS:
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


def _fans(forecaster: Any, placed: Placement, horizon: int | None) -> Forecasts:
    panel = replace(placed.panel, backend="pandas")
    if placed.points.window:  # Each is forecast from its own end, as a series of its own.
        panel = replace(panel, ids=pd.RangeIndex(len(panel)), named=False)
    forecast = forecaster.predict(horizon, df=panel, level=_LEVELS)
    return Forecasts.from_columns(np.arange(len(panel)), panel.lengths, forecast, "RIB", _LEVELS)
