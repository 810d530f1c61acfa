"""A map, a forecast or a timeline, with the ways to show it: a page, a figure or a file."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narrows.data import InputError
from narrows.io import atomic
from narrows.view.content import ClusterContent, ForecastContent, MapContent, TimelineContent
from narrows.view.pages import Page, changes_page, forecast_page, map_page

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class View(ABC):
    @abstractmethod
    def page(self) -> Page:
        """The interactive page."""

    @abstractmethod
    def draw(self, figure: "Figure") -> None:
        """Size and fill an empty figure."""

    def figure(self) -> "Figure":
        """A figure that pyplot knows nothing of, so that no back end is loaded."""
        from matplotlib.figure import Figure

        figure = Figure(layout="constrained")
        self.draw(figure)
        return figure

    def save(self, path: str | os.PathLike[str]) -> Path | None:
        """Write ``.html``, ``.png``, ``.pdf`` or ``.svg`` atomically. Returns any side folder."""
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            return self.page().save(path)
        if suffix not in (".png", ".pdf", ".svg"):
            raise InputError(f"Cannot draw into {path}: end its name in .html, .png, .pdf or .svg.")
        figure = self.figure()
        # It is drawn in memory, since Matplotlib's PDF writer fails again as it closes a full disk.
        drawn = BytesIO()
        figure.savefig(drawn, format=suffix[1:], dpi=max(170, 1000 / figure.get_figwidth()))
        with atomic(path) as temporary:
            temporary.write_bytes(drawn.getbuffer())
        return None


class MapView(MapContent, View):
    def page(self) -> Page:
        return map_page(self)

    def plot(self, ax: "Axes | None" = None, examples: int | None = None) -> "Axes":
        """Draw into ``ax``, or into a new pyplot figure, with up to ``examples`` inset series."""
        from narrows.view.figures import draw_map, map_size

        if examples is not None and not (isinstance(examples, Integral) and examples >= 0):
            raise InputError(f"examples={examples!r} is not a count. Give 0 or more, or None.")
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.figure(figsize=map_size(), layout="constrained").add_subplot()
        draw_map(ax, self, examples)
        return ax

    def draw(self, figure: "Figure") -> None:
        from narrows.view.figures import map_size

        figure.set_size_inches(map_size())
        self.plot(figure.add_subplot())


@dataclass(frozen=True)
class ClusterView(View):
    content: ClusterContent

    def page(self) -> Page:
        raise InputError("The map's page has the clusters. End this name in .png, .pdf or .svg.")

    def draw(self, figure: "Figure") -> None:
        from narrows.view.figures import draw_clusters

        draw_clusters(figure, self.content)


class ForecastView(ForecastContent, View):
    def page(self) -> Page:
        return forecast_page(self)

    def plot(self, ids: Sequence[Any] | None = None) -> "Figure":
        """Draw into a new pyplot figure, with a panel for each of ``ids``."""
        import matplotlib.pyplot as plt

        from narrows.view.figures import draw_forecast

        rows = self.figure_rows(ids)
        figure = plt.figure(layout="constrained")
        draw_forecast(figure, self, rows)
        return figure

    def draw(self, figure: "Figure") -> None:
        from narrows.view.figures import draw_forecast

        draw_forecast(figure, self, self.figure_rows())


class TimelineView(TimelineContent, View):
    def page(self) -> Page:
        return changes_page(self)

    def plot(self, ax: "Axes") -> None:
        from narrows.view.figures import draw_timeline

        draw_timeline(ax, self)

    def draw(self, figure: "Figure") -> None:
        from narrows.view.figures import timeline_size

        figure.set_size_inches(timeline_size(self))
        self.plot(figure.add_subplot())
