"""A map, ready to be drawn."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from narrows.data import Panel, offsets_of
from narrows.io import escape
from narrows.view._fans import Fans
from narrows.view._legend import NOVELTY_EDGES, legend
from narrows.view._pack import ragged, text
from narrows.view._page import Page, pack_blocks
from narrows.view._previews import dated_previews, previews, time_text
from narrows.view._scene import Scene
from narrows.view._traits import LAGS, PERIODS, traits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: A page shares this many preview values among its series, giving each 256 to 8,192.
_PREVIEW_BUDGET = 4_000_000


class Decoded(NamedTuple):
    """The decoder on a grid: ``series`` (y, x, channels, steps) and ``magnification`` (y, x)."""

    x: np.ndarray
    y: np.ndarray
    series: np.ndarray
    magnification: np.ndarray


class Details(NamedTuple):
    """What only a page needs. ``neighbors`` is (series, k), with -1 where there is none."""

    neighbors: np.ndarray
    decoded: Decoded
    fans: Fans | None = None


class Windows(NamedTuple):
    """For series cut from ``recordings``: each one's recording, and its first step in that."""

    recordings: Panel
    recording: np.ndarray
    start: np.ndarray


@dataclass(frozen=True)
class Chart(Scene):
    """Points on a map. The first ``len(panel)`` have series; any others were only fitted.

    Attributes
    ----------
    z : (points, 2)
        NaN for a series that has no place.
    novelty, fresh : (points,)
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
    fresh: np.ndarray
    columns: pd.DataFrame
    color: str | None = None
    panel: Panel | None = None
    status: np.ndarray | None = None
    windows: Windows | None = None
    details: Callable[[], Details] | None = None

    def page(self) -> Page:
        if self.panel is None or self.status is None or self.details is None:
            raise ValueError("A page needs the series, their status and the details.")
        panel, status, (neighbors, decoded, fans) = self.panel, self.status, self.details()
        described = np.empty((len(panel), 1 + len(LAGS) + len(PERIODS)), np.float32)

        def block(rows: np.ndarray) -> dict[str, Any]:
            part, near = panel.take(rows), neighbors[rows].astype(np.int32)
            described[rows] = traits(part.values, part.offsets)
            facts = self.columns.iloc[rows].astype(object)
            return {
                **dated_previews(part, _preview_size(panel)),
                **(fans.block(panel, rows, max(3 * fans.h, 24)) if fans else {}),
                "status": text(status[rows]),
                "facts": [text(row) for row in facts.where(facts.notna(), "").to_numpy()],
                "neighbors": ragged(near[near >= 0], (near >= 0).sum(axis=1)),
            }

        blocks = pack_blocks(len(panel), block)
        index = {
            **self._points(panel),
            "colorings": self._colorings(described),
            "traits": {"values": described.ravel(), "lags": LAGS, "periods": PERIODS},
            "grid": _grid(decoded),
            "fan": fans and fans.header(panel),
        }
        return Page("map", self.title or "Map of series", index, blocks)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw into ``ax``, or into a new pyplot figure."""
        from narrows.view._map_figure import SIZE, draw_chart

        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.figure(figsize=SIZE, layout="constrained").add_subplot()
        draw_chart(ax, self)
        return ax

    def draw(self, figure: "Figure") -> None:
        from narrows.view._map_figure import SIZE

        figure.set_size_inches(SIZE)
        self.plot(figure.add_subplot())

    def _points(self, panel: Panel) -> dict[str, Any]:
        table = pd.DataFrame({panel.schema.id_col: text(self.ids)})
        windows = None
        if self.windows:
            recordings, recording, start = self.windows
            times = dated_previews(recordings, _preview_size(recordings))
            windows = {
                "names": text(recordings.ids),
                "recordings": times,
                "recording": recording.astype(np.int32),
                "start": start.astype(np.float64),
                "length": int(panel.lengths.max()),
                "from": time_text(panel.stamps(np.arange(len(panel)), 0)),
            }
            for name, position in (("start", 0), ("end", panel.lengths - 1)):
                table[name] = pd.Series(text(panel.stamps(np.arange(len(panel)), position)))
        return {
            "summary": self.summary,
            "ids": text(self.ids),
            "given": len(panel),
            "x": self.z[:, 0].astype(np.float32),
            "y": self.z[:, 1].astype(np.float32),
            "novelty": self.novelty.astype(np.float32),
            "fresh": self.fresh.astype(np.uint8),
            "columns": text(self.columns),
            "windows": windows,
            "csv": _csv_lines(table),
        }

    def _colorings(self, described: np.ndarray) -> list[dict[str, Any]]:
        """Every way to colour the points, the chosen one first."""
        extra = pd.DataFrame(described[:, :2], columns=["spikiness", "smoothness"])
        legends = [
            ("novelty", legend(pd.Series(self.novelty), NOVELTY_EDGES)),
            *((str(name), legend(column)) for name, column in self.columns.items()),
            *((name, legend(column)) for name, column in extra.reindex(range(len(self.z))).items()),
        ]
        chosen = 0 if self.color is None else 1 + self.columns.columns.get_loc(self.color)
        legends.insert(0, legends.pop(chosen))
        return [{"name": name, **drawn._asdict()} for name, drawn in legends]


def _preview_size(panel: Panel) -> int:
    return int(np.clip(_PREVIEW_BUDGET // (len(panel) * panel.values.shape[1]), 256, 8192))


def _grid(decoded: Decoded) -> dict[str, Any]:
    *_, channels, steps = decoded.series.shape
    values = decoded.series.swapaxes(-1, -2).reshape(-1, channels)
    stretch = np.log(decoded.magnification.ravel().clip(np.finfo(np.float32).tiny))
    return {
        "x": decoded.x.astype(np.float64),
        "y": decoded.y.astype(np.float64),
        "steps": steps,
        "series": previews(values, offsets_of(np.full(len(stretch), steps)), steps),
        "stretch": np.interp(stretch, np.percentile(stretch, [5, 100]), [0, 255]).astype(np.uint8),
    }


def _csv_lines(table: pd.DataFrame) -> list[str]:
    """The header and each row, escaped as in any table of ours; the page only joins them."""
    table, lines = escape(table), list[str]()
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerows([table.columns, *table.fillna("").to_numpy()])
    return lines
