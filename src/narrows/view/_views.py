"""A map, a forecast or a timeline, with the ways to show it: a page, a figure or a file."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from narrows.data import InputError
from narrows.io import atomic
from narrows.view.content import ForecastContent, MapContent, TimelineContent
from narrows.view.pages import Page, forecast_page, map_page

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
        """Write ``.html``, ``.png`` or ``.pdf`` atomically. Returns any side folder."""
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            return self.page().save(path)
        if suffix not in (".png", ".pdf"):
            raise InputError(f"Cannot draw into {path}: end its name in .html, .png or .pdf.")
        with atomic(path) as temporary:
            self.figure().savefig(temporary, dpi=170)
        return None


class MapView(MapContent, View):
    def page(self) -> Page:
        return map_page(self)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw into ``ax``, or into a new pyplot figure."""
        from narrows.view.figures import MAP_SIZE, draw_map

        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.figure(figsize=MAP_SIZE, layout="constrained").add_subplot()
        draw_map(ax, self)
        return ax

    def draw(self, figure: "Figure") -> None:
        from narrows.view.figures import MAP_SIZE

        figure.set_size_inches(MAP_SIZE)
        self.plot(figure.add_subplot())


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
        raise InputError("Regimes have a figure but no page. End the name in .png or .pdf.")

    def plot(self, ax: "Axes") -> None:
        from narrows.view.figures import draw_timeline

        draw_timeline(ax, self)

    def draw(self, figure: "Figure") -> None:
        from narrows.view.figures import timeline_size

        figure.set_size_inches(timeline_size(self))
        self.plot(figure.add_subplot())
