"""What a page or figure of a map shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.view.content._forecast import Forecasts
from narrows.view.content._timeline import TimelineContent


class DecoderGrid(NamedTuple):
    """The decoder on a grid: ``series`` (y, x, channels, steps) and ``magnification`` (y, x)."""

    x: np.ndarray
    y: np.ndarray
    series: np.ndarray
    magnification: np.ndarray


class MapDetails(NamedTuple):
    """What only a page needs. ``neighbors`` is (series, k), with -1 where there is none."""

    neighbors: np.ndarray
    grid: DecoderGrid
    forecasts: Forecasts | None = None
    regimes: TimelineContent | None = None


class Windows(NamedTuple):
    """For series cut from ``recordings``: each one's recording, and its first step in that.

    ``times`` has the ``start`` and ``end`` of every point, those that were only fitted too.
    """

    recordings: Panel
    recording: np.ndarray
    start: np.ndarray
    times: pd.DataFrame


class MapAnswers(NamedTuple):
    """What the map says of its points.

    Attributes
    ----------
    cluster : (points,)
        -1 for a point in none. The page's column of the same numbers is named ``column``.
    descriptions
        What sets each cluster apart.
    severity, reason : (series,)
        How odd each series is, where above 1 is an alert, and in what way.
    """

    cluster: np.ndarray
    column: str
    descriptions: list[str]
    severity: np.ndarray
    reason: np.ndarray


@dataclass(frozen=True)
class MapContent:
    """Points on a map. The first ``len(panel)`` have series; any others were only fitted.

    Attributes
    ----------
    z : (points, 2)
        NaN for a series that has no place.
    novelty, is_new : (points,)
        A percentile, and whether the point is newly placed rather than fitted.
    status : (len(panel),)
    columns
        What to colour by, with a row for each point. ``color`` names one, or is None for novelty.
    details
        Only a page calls it.
    """

    title: str
    summary: str
    ids: pd.Index
    z: np.ndarray
    novelty: np.ndarray
    is_new: np.ndarray
    columns: pd.DataFrame
    color: str | None = None
    panel: Panel | None = None
    status: np.ndarray | None = None
    windows: Windows | None = None
    details: Callable[[], MapDetails] | None = None
    answers: MapAnswers | None = None
    n_jobs: int | None = None
