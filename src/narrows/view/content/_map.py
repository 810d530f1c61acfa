"""What a page or figure of a map shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.view.content._forecast import Forecasts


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


class Windows(NamedTuple):
    """For series cut from ``recordings``: each one's recording, and its first step in that."""

    recordings: Panel
    recording: np.ndarray
    start: np.ndarray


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
