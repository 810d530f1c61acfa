"""What a page or figure of a map shows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narrows.data import Panel
from narrows.view.content._forecast import Forecasts
from narrows.view.content._legend import NOVELTY_EDGES, SEVERITY_EDGES, Legend, legend
from narrows.view.content._timeline import TimelineContent


class DecoderGrid(NamedTuple):
    """The decoder on a grid: ``series`` (y, x, channels, steps) and ``magnification`` (y, x)."""

    x: np.ndarray
    y: np.ndarray
    series: np.ndarray
    magnification: np.ndarray


class Profiles(NamedTuple):
    """Curves over one axis, such as the hours of the day.

    Attributes
    ----------
    title, axis, unit
        What they show, what the axis is, and what the values are.
    ticks
        The name of each place on the axis.
    values : (curves, places), or (curves, 3, places)
        The latter holds the 10th, 50th and 90th percentiles of a group.
    is_log
        Whether values are best drawn on a logarithmic scale.
    """

    title: str
    axis: str
    unit: str
    ticks: list[str]
    values: np.ndarray
    is_log: bool = False


class ClusterContent(NamedTuple):
    """For each cluster: its count, share of the volume (or NaN), description and profile."""

    counts: np.ndarray
    volumes: np.ndarray
    descriptions: list[str]
    profiles: Profiles | None


class Measured(NamedTuple):
    """What a page needs in order to say how a selection differs.

    Attributes
    ----------
    measures, rules
        The records of `narrows.mapping.measures`, as plain mappings.
    rows, table
        The points that have been measured, and their values (rows, measures); NaN if not known.
    colorings
        A few more columns to colour by.
    spectra
        That of each point.
    """

    measures: list[dict[str, Any]]
    rules: dict[str, float]
    rows: np.ndarray
    table: np.ndarray
    colorings: pd.DataFrame
    spectra: Profiles | None


class MapDetails(NamedTuple):
    """What only a page needs. ``neighbors`` is (series, k), with -1 where there is none."""

    neighbors: np.ndarray
    grid: DecoderGrid
    forecasts: Forecasts | None = None
    regimes: TimelineContent | None = None
    measured: Measured | None = None
    clusters: ClusterContent | None = None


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
    severity_column
        The name of the page's column of severities.
    """

    cluster: np.ndarray
    column: str
    descriptions: list[str]
    severity: np.ndarray
    reason: np.ndarray
    severity_column: str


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
    label_column
        The column, if any, whose blanks a classifier has filled where it could.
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
    label_column: str | None = None

    @property
    def alerts(self) -> np.ndarray:
        """The points that are alerts, the worst first. Some may have no place."""
        if self.answers is None:
            return np.empty(0, int)
        severity = self.answers.severity
        return np.argsort(-severity, kind="stable")[: np.count_nonzero(severity > 1)]

    def legend_of(self, name: str | None) -> Legend:
        """The colours of a column, or with None those of novelty."""
        if name is None:
            return legend(pd.Series(self.novelty), NOVELTY_EDGES)
        if self.answers and name == self.answers.severity_column:
            return legend(self.columns[name], SEVERITY_EDGES, "not judged")
        if_blank = "no label" if name == self.label_column else "no value"
        return legend(self.columns[name], if_blank=if_blank)
