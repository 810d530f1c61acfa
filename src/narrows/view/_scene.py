"""What a map, a forecast and a backtest have in common: a page, a figure and a way to a file."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING

from narrows.data import InputError, Panel
from narrows.io import atomic
from narrows.view._page import Page

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def headline(panel: Panel, *notes: str, noun: str = "series") -> str:
    """The line under a page's title: what the data are, then the notes that are not empty."""
    lengths = dict.fromkeys(f"{length:,}" for length in (panel.lengths.min(), panel.lengths.max()))
    channels = panel.values.shape[1]
    parts = [
        f"{len(panel):,} {noun} of {' to '.join(lengths)} steps",
        f"{channels} channels" if channels > 1 else "",
        f"{panel.step} apart" if panel.step.kind not in ("none", "number") else "",
    ]
    return " · ".join(filter(None, [*parts, *notes]))


class Scene(ABC):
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
