"""What only a page shows of a map: neighbours, decoded series and forecasts."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from narrows.compute import in_threads
from narrows.data.time import Timeline, read_times
from narrows.mapping.analysis import nearest
from narrows.mapping.fitted import FittedMap
from narrows.mapping.points import Placement
from narrows.view import DecoderGrid, Forecasts

# A page lists this many neighbours of each point.
_NEIGHBORS = 6
# Past this many points, they are sought among this many that lie nearby on the map,
_CANDIDATES = 10_000
# for tiles of at most this many points at a time.
_TILE = 512
# The decoder runs at about this many places for one channel,
_GRID_NODES = 900
# with at least this many along each side,
_FEWEST_NODES = 6
# and past the points by this share of the map's longer side.
_GRID_MARGIN = 0.14
# A decoded series is as long as the median one, within these bounds.
_DECODED_STEPS = (32, 1024)
# The intervals of forecasts, in percent.
_LEVELS = (80, 95)


def plane(z: NDArray) -> NDArray:
    """The first two coordinates; a map with only one is drawn along a line."""
    return np.c_[z, 0 * z[:, 0]][:, :2]


def neighbors(fitted: FittedMap, placed: Placement, others: NDArray, n_jobs: int | None) -> NDArray:
    """The rows (points, neighbours) of the nearest, or -1. Fitted `others` follow the placed."""
    points = placed.points
    rows = points.usable
    found = np.full((len(points), _NEIGHBORS), -1)
    if not len(rows):
        return found
    z = placed.z[rows]
    encodings = placed.encodings[rows]
    positions = points.positions[rows]
    exclusion = points.overlap.exclusion
    # A k-d tree's order keeps nearby points together, if it is cut into a power of two.
    tiles = np.array_split(KDTree(z).indices, 2 ** (len(z) // _TILE).bit_length())
    if len(others):
        rows = np.r_[rows, len(points) + np.arange(len(others))]
        z = np.r_[z, fitted.stored.z[others]]
        encodings = np.r_[encodings, fitted.stored.encodings[others]]
        positions = np.r_[positions, positions[-1] + exclusion * np.arange(1, len(others) + 1)]
    tree = KDTree(z)

    def search(tile: NDArray) -> NDArray:
        pool = np.arange(len(z))
        # A tile of a few points may be scattered, and is cheap to search in full.
        if len(z) > _CANDIDATES and len(tile) > 3 * _NEIGHBORS:
            pool = np.union1d(tile, tree.query(z[tile].mean(axis=0), _CANDIDATES)[1])
        near, distances = nearest(
            encodings[tile],
            encodings[pool],
            _NEIGHBORS,
            positions[pool],
            positions[tile],
            exclusion,
        )
        return np.where(np.isfinite(distances), rows[pool[near]], -1)

    results = list(in_threads(search, tiles, n_jobs, "Finding neighbours"))
    found[rows[np.concatenate(tiles)]] = np.concatenate(results)
    return found


def decoder_grid(fitted: FittedMap, placed: Placement, z: NDArray) -> DecoderGrid:
    """Simulate on a grid over `z`. Coordinates past the second are those of the nearest point."""
    components = z.shape[1]
    z = z[np.isfinite(z[:, 0])]
    if not len(z):
        z = np.zeros((1, components))
    low = plane(z).min(axis=0)
    high = plane(z).max(axis=0)
    margin = _GRID_MARGIN * ((high - low).max() or 1)
    size = high - low + 2 * margin
    channels = placed.panel.values.shape[1]
    counts = np.sqrt(_GRID_NODES / np.sqrt(channels) * size / size[::-1]).round().astype(int)
    x, y = map(np.linspace, low - margin, high + margin, counts.clip(_FEWEST_NODES))
    nodes = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    _, nearest_point = KDTree(plane(z)).query(nodes)
    places = np.c_[nodes, z[nearest_point, 2:]][:, :components]

    steps = int(np.clip(np.median(placed.panel.lengths), *_DECODED_STEPS))
    model = fitted.model
    series = model.decoder.simulate(model.extractor, places, steps, np.random.default_rng(0))
    magnification = model.decoder.magnification(model.extractor, places).reshape(len(y), len(x))
    return DecoderGrid(x, y, series.reshape(len(y), len(x), channels, steps), magnification)


def forecasts(forecaster: Any, placed: Placement, horizon: int | None) -> Forecasts:
    panel = replace(placed.panel, backend="pandas")
    with warnings.catch_warnings():
        if placed.points.window:  # Each is forecast from its own end, however long ago that is.
            panel = replace(panel, ids=pd.RangeIndex(len(panel)), named=False)
            warnings.filterwarnings("ignore", ".* had no value in the last year")
        forecast = forecaster.predict(horizon, df=panel, level=_LEVELS)

    def ticks(raw: NDArray) -> NDArray:
        return Timeline.starting(panel.step, panel.timeline.clock, raw).ticks

    # A joint forecaster starts all its forecasts together, however early a series ends.
    series = np.arange(len(panel))
    leads = len(forecast) // len(panel)
    begins, _ = read_times(forecast[panel.schema.time_col].iloc[::leads])
    delays = ticks(begins) - ticks(panel.raw_times(series, panel.lengths))
    return Forecasts.from_columns(series, panel.lengths + delays, forecast, "RIB", _LEVELS)
