"""A forecast or a backtest, ready to be drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from narrows.data import InputError, Panel, spans
from narrows.view._fans import Fans
from narrows.view._pack import ragged, text
from narrows.view._page import Page, pack_blocks
from narrows.view._scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: A page shares this many past values among its series; each gets at least five horizons.
_HISTORY_BUDGET = 600_000
_PANELS = 6


class Surprises(NamedTuple):
    """For each row of a panel: its one-step forecast, its tail probability and its bits."""

    expected: np.ndarray
    tail: np.ndarray
    bits: np.ndarray


class Scores(NamedTuple):
    """A backtest's scores, for a model and then for the naive forecast.

    ``summary`` has a row for each of the two, and "MASE" and "coverage L" among its columns. The
    others have the columns (model, score), and are indexed by series' position and by lead.
    """

    summary: pd.DataFrame
    by_series: pd.DataFrame
    by_lead: pd.DataFrame


@dataclass(frozen=True)
class Outlook(Scene):
    """Series with their forecasts.

    Attributes
    ----------
    status : (series,)
        "ok", or why a series' forecast is a fallback.
    details
        Gives the sample paths (forecasts, paths, h) and the surprises. Only a page calls it.
    """

    title: str
    summary: str
    panel: Panel
    fans: Fans
    status: np.ndarray | None = None
    details: Callable[[], tuple[np.ndarray, Surprises]] | None = None
    scores: Scores | None = None

    def page(self) -> Page:
        paths, surprises = self.details() if self.details else (None, None)
        panel, fans = self.panel, replace(self.fans, paths=paths)
        history = max(min(_HISTORY_BUDGET // len(panel), 50_000), 5 * fans.h, 60)

        def block(rows: np.ndarray) -> dict[str, Any]:
            start = fans.extent(panel, rows, history)[0]
            content = {**fans.block(panel, rows, history), "skipped": start.tolist()}
            if self.status is not None:
                content["status"] = text(self.status[rows])
            counts = panel.lengths[rows] - start
            for name, values in surprises._asdict().items() if surprises else ():
                kept = values[spans(panel.offsets[rows] + start, counts)]
                content[name] = ragged(kept.astype(content["y"]["values"].dtype), counts)
            return content

        index = {
            "summary": self.summary,
            "ids": text(panel.ids),
            "given": len(panel),
            "fan": fans.header(panel),
            "oddest": surprises and self._oddest(surprises.tail),
            "scores": self.scores and self._tables(self.scores),
        }
        title = self.title or ("Backtest" if self.scores else "Forecast")
        return Page("forecast", title, index, pack_blocks(len(panel), block))

    def plot(self, ids: Sequence[Any] | None = None) -> "Figure":
        """Draw into a new pyplot figure, with a panel for each of ``ids``."""
        import matplotlib.pyplot as plt

        rows = self._rows(ids)
        figure = plt.figure(layout="constrained")
        self.draw(figure, rows)
        return figure

    def draw(self, figure: "Figure", rows: np.ndarray | None = None) -> None:
        from narrows.view._fan_figure import draw_outlook

        draw_outlook(figure, self, self._rows(None) if rows is None else rows)

    def _rows(self, ids: Sequence[Any] | None) -> np.ndarray:
        """The series asked for, else the first few, or a backtest's from worst to best."""
        if ids is not None or self.scores is None:
            return rows_to_draw(self.panel, ids)
        errors = self.scores.by_series[self.scores.summary.index[0], "MASE"]
        ranked = (errors.dropna() if errors.count() else errors).sort_values(ascending=False).index
        ranks = np.linspace(0, len(ranked) - 1, min(len(ranked), 4))
        return ranked.to_numpy()[ranks.round().astype(int)]

    def _oddest(self, tail: np.ndarray) -> np.ndarray:
        """The least tail probability among each series' last h values."""
        counts = np.minimum(self.panel.lengths, self.fans.h)
        least = np.full(len(counts), np.nan)
        recent = tail[spans(self.panel.offsets[1:] - counts, counts)]
        np.fmin.at(least, np.repeat(np.arange(len(counts)), counts), recent)
        return least

    def _tables(self, scores: Scores) -> dict[str, Any]:
        models, names = list(scores.summary.index), list(scores.summary.columns)

        def columns(table: pd.DataFrame) -> list[dict[str, np.ndarray]]:
            return [{name: table[m, name].to_numpy(np.float64) for name in names} for m in models]

        return {
            "models": models,
            "names": names,
            "overall": [row.to_numpy(np.float64) for _, row in scores.summary.iterrows()],
            "bySeries": columns(scores.by_series.reindex(range(len(self.panel)))),
            "byLead": columns(scores.by_lead.reindex(range(1, self.fans.h + 1))),
        }


def rows_to_draw(panel: Panel, ids: Sequence[Any] | None) -> np.ndarray:
    """The positions of the series `ids`, or else of the first few."""
    if ids is None:
        return np.arange(min(len(panel), _PANELS))
    wanted = text(ids if pd.api.types.is_list_like(ids) else [ids])
    if not 0 < len(wanted) <= 48:
        raise InputError(f"A figure holds 1 to 48 series, not {len(wanted)}. Try explore().")
    rows = pd.Index(text(panel.ids)).get_indexer(wanted)
    if (rows < 0).any():
        raise InputError(f"No series has the id {wanted[rows.argmin()]!r}.")
    return rows
