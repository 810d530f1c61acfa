"""What a page or figure of a forecast, a backtest or a list of incidents shows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narrows.data import InputError, Panel
from narrows.view.content._legend import PALETTE
from narrows.view.content._text import season_name, text

#: How many series a figure holds: by default, of a backtest, and at most.
_PANELS, _BACKTEST_PANELS, _MOST_PANELS = 6, 4, 48


@dataclass(frozen=True)
class Forecasts:
    """Forecasts of a panel's series, any number for each.

    Attributes
    ----------
    series, origin : (forecasts,)
        The series, ascending, and the position in it of the first value forecast.
    median : (forecasts, h)
    lower, upper : (forecasts, levels, h)
    paths : (forecasts, paths, h), optional
    naive, mean : (forecasts, h), optional
    """

    series: np.ndarray
    origin: np.ndarray
    levels: Sequence[float]
    median: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    paths: np.ndarray | None = None
    naive: np.ndarray | None = None
    mean: np.ndarray | None = None

    @classmethod
    def from_columns(
        cls,
        series: np.ndarray,
        origin: np.ndarray,
        columns: Mapping[str, Any],
        name: str,
        levels: Sequence[float],
    ) -> "Forecasts":
        """Read ``name``, ``name-lo-80`` and so on, each holding one forecast after another."""
        levels = sorted(set(levels))
        median = np.reshape(np.asarray(columns[name]), (len(series), -1))
        lower, upper = (
            np.reshape(
                [np.asarray(columns[f"{name}-{side}-{level:g}"]) for level in levels],
                (len(levels), *median.shape),
            ).swapaxes(0, 1)
            for side in ("lo", "hi")
        )
        mean = columns.get(f"{name}-mean")
        mean = None if mean is None else np.reshape(np.asarray(mean), median.shape)
        return cls(series, origin, levels, median, lower, upper, mean=mean)

    @classmethod
    def none(cls) -> "Forecasts":
        rows = np.empty(0, int)
        curves = np.empty((0, 0, 1))
        return cls(rows, rows, [], np.empty((0, 1)), curves, curves)

    @property
    def h(self) -> int:
        return self.median.shape[1]

    def within(self, first: int, last: int) -> slice:
        """The forecasts of the series from ``first`` to ``last``, inclusive."""
        return slice(*np.searchsorted(self.series, [first, last + 1]))

    def apart(self, own: slice) -> np.ndarray:
        """Which of these forecasts to draw so that none overlaps another: the last, and so back."""
        series = self.series[own]
        origin = self.origin[own]
        chosen = np.zeros(len(series), bool)
        later = (-1, 0)
        for w in reversed(range(len(series))):
            if series[w] != later[0] or origin[w] + self.h <= later[1]:
                chosen[w] = True
                later = (series[w], origin[w])
        return chosen

    def extent(self, panel: Panel, rows: np.ndarray, history: int) -> tuple[np.ndarray, np.ndarray]:
        """Where consecutive series start and stop, with ``history`` steps before any forecast."""
        own = self.within(rows[0], rows[-1])
        first = panel.lengths[rows]
        stop = panel.lengths[rows]
        np.minimum.at(first, self.series[own] - rows[0], self.origin[own])
        np.maximum.at(stop, self.series[own] - rows[0], self.origin[own] + self.h)
        return np.maximum(first - history, 0), stop


class Surprises(NamedTuple):
    """For each row of a panel: its one-step forecast, its tail probability and its bits."""

    expected: np.ndarray
    tail: np.ndarray
    bits: np.ndarray


class Explanation(NamedTuple):
    """What moves the forecasts.

    Attributes
    ----------
    baseline : (series, h)
    effects
        Each as (series, h). With the baseline they add up to the median.
    covariates
        The past of each numeric covariate, by row of the panel, and its future (series, h).
    """

    baseline: np.ndarray
    effects: Mapping[str, np.ndarray]
    covariates: Mapping[str, tuple[np.ndarray, np.ndarray]]

    def styles(self, panel: Panel) -> list[tuple[str, str]]:
        """What each effect is called, and its colour, which is none of the forecast's blues."""
        colors = [*PALETTE[0][1:4], *PALETTE[1], PALETTE[0][5]]
        names = [
            re.sub(r"^season (\d+)$", lambda found: season_name(panel, int(found[1])), name)
            for name in text(self.effects)
        ]
        return [(name, colors[k % len(colors)]) for k, name in enumerate(names)]


class Scores(NamedTuple):
    """A backtest's scores, for a model and then for the naive forecast.

    ``summary`` has a row for each of the two, and "MASE" and "coverage L" among its columns. The
    others have the columns (model, score), and are indexed by series' position and by lead.
    Under a hierarchy, ``summary`` and ``by_lead`` leave the totals out, and ``by_tier`` has the
    same two tables for each tier of totals.
    """

    summary: pd.DataFrame
    by_series: pd.DataFrame
    by_lead: pd.DataFrame
    by_tier: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]] = {}


@dataclass(frozen=True)
class ForecastContent:
    """Series with their forecasts.

    Attributes
    ----------
    status : (series,)
        "ok", or why a series' forecast is a fallback, or why it has none.
    details
        Gives the sample paths (forecasts, paths, h) and the surprises. Only a page calls it.
    explanation
        A figure calls it only if ``has_causes``: where more than seasons moves the forecasts.
    incidents
        Gives a row for each, the worst first: its ``series``, ``kind``, ``excess`` and ``size``,
        its times ``start``, ``end`` and ``worst``, and the range, ``low`` to ``high``, expected at
        the last. Where there are no forecasts, they are the subject.
    tiers : (series,)
        With a hierarchy, the tier of each: the series' own comes first, then "total" and so down.
    parents : (tiers of totals, series that are no total)
        The total that holds each series in each tier.
    horizon_totals
        Gives the forecast of each series' sum over the horizon, as one step.
    doubted : (series,)
        How many of each series' last values may be errors.
    holidays
        Gives the names of the holidays on each day, counted from 1970, from a first day up to
        a second.
    events
        Gives a row for each occurrence of a named event: its ``series``, its ``name``, and the
        positions of its ``first`` and ``last`` step.
    period
        If each value is a total, of what: "month", say.
    uneventful
        The ids of series that a page of incidents leaves out, since they have none.
    """

    title: str
    summary: str
    panel: Panel
    forecasts: Forecasts
    status: np.ndarray | None = None
    details: Callable[[], tuple[np.ndarray, Surprises]] | None = None
    scores: Scores | None = None
    tiers: np.ndarray | None = None
    explanation: Callable[[], Explanation] | None = None
    has_causes: bool = False
    incidents: Callable[[], pd.DataFrame] | None = None
    parents: np.ndarray | None = None
    horizon_totals: Callable[[], Forecasts] | None = None
    doubted: np.ndarray | None = None
    holidays: Callable[[int, int], Mapping[int, list[str]]] | None = None
    events: Callable[[], pd.DataFrame] | None = None
    period: str | None = None
    uneventful: Sequence[Any] = ()

    @property
    def only_incidents(self) -> bool:
        return not len(self.forecasts.series)

    def figure_rows(self, ids: Sequence[Any] | None = None) -> np.ndarray:
        """The series asked for, or else the first few: by tier, by incident or by error."""
        if ids is not None:
            return rows_to_draw(self.panel, ids)
        if self.only_incidents and self.incidents and len(found := self.incidents()):
            return found["series"].unique()[:_PANELS]
        if self.scores is None:
            own = np.zeros(len(self.panel)) if self.tiers is None else self.tiers == self.tiers[0]
            return np.argsort(own, kind="stable")[:_PANELS]
        errors = self.scores.by_series[self.scores.summary.index[0], "MASE"]
        ranked = (errors.dropna() if errors.count() else errors).sort_values(ascending=False).index
        ranks = np.linspace(0, len(ranked) - 1, min(len(ranked), _BACKTEST_PANELS))
        return ranked.to_numpy()[ranks.round().astype(int)]


def rows_to_draw(panel: Panel, ids: Sequence[Any] | None) -> np.ndarray:
    """The positions of the series `ids`, or else of the first few."""
    if ids is None:
        return np.arange(min(len(panel), _PANELS))
    wanted = text(ids if pd.api.types.is_list_like(ids) else [ids])
    if not 0 < len(wanted) <= _MOST_PANELS:
        raise InputError(
            f"A figure holds 1 to {_MOST_PANELS} series, not {len(wanted)}. Try explore()."
        )
    rows = pd.Index(text(panel.ids)).get_indexer(wanted)
    if (rows < 0).any():
        raise InputError(f"No series has the id {wanted[rows.argmin()]!r}.")
    return rows
