"""The look that all figures share, set on each artist and never in Matplotlib's settings."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, ScaledTranslation

from narrows.data import Panel
from narrows.view.content import time_name

INK, QUIET, RULE = "#1d2530", "#667080", "#e8eaed"
BLUE, AMBER, RED = "#0072b2", "#c98500", "#d55e00"
#: For any text that may be a user's, so that ``$x$`` is not set as mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
#: Widths in ems, the size of Matplotlib's font: a usual figure, and the least that is not narrow.
_WIDE, NARROW = 69, 42
#: The width of a letter of small text, and of a legend's entry without its letters.
LETTER, _HANDLE = 0.5, 3


def em() -> float:
    """The size of Matplotlib's font in inches, by which everything in a figure is measured."""
    return float(mpl.rcParams["font.size"]) / 72


def figure_width() -> float:
    """In inches: that of ``figure.figsize`` if the user has set it, and else a wide one."""
    width = mpl.rcParams["figure.figsize"][0]
    return _WIDE * em() if width == mpl.rcParamsDefault["figure.figsize"][0] else width


def width_in_ems(ax: Axes) -> float:
    return ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi / em()


def clipped(name: object, most: int = 40) -> str:
    """A name on one line, with its middle left out if it is too long for a figure."""
    name = " ".join(str(name).split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def frame(ax: Axes, xlabel: object, ylabel: object, title: str = "") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(QUIET)
    ax.tick_params(color=QUIET, labelsize="small")
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize("small")
    ax.set_xlabel(clipped(xlabel), fontsize="small", **PLAIN)
    ax.set_ylabel(clipped(ylabel), fontsize="small", **PLAIN)
    ax.set_title(title, loc="left", fontsize="medium", **PLAIN)


def time_label(panel: Panel, first: np.datetime64 | float) -> str:
    """The name of a time axis. Dated ticks may give only days or hours, so it has the start."""
    zone = f" ({zone})" if (zone := panel.timeline.clock.zone) else ""
    return f"from {pd.Timestamp(first):%Y-%m-%d}{zone}" if panel.dated else time_name(panel)


def date_axis(ax: Axes) -> None:
    # The times are already those of the wall clock, which no zone setting may shift.
    locator = AutoDateLocator(tz="UTC", minticks=2, maxticks=max(int(width_in_ems(ax) / 6), 6))
    # Matplotlib would add the last tick's month, which reads as that of every tick.
    dates = ConciseDateFormatter(locator, "UTC", show_offset=False)
    ax.xaxis.set(major_locator=locator, major_formatter=dates)


def key(
    on: Axes | Figure, items: Sequence[tuple[Artist, str]], title: str = "", **where: Any
) -> None:
    """Add a legend. Labels go in afterwards, since Matplotlib may drop one such as ``_a``."""
    handles = [handle for handle, _ in items]
    legend = on.legend(
        handles, [""] * len(items), frameon=False, fontsize="small", alignment="left", **where
    )
    for artist, (_, label) in zip(legend.get_texts(), items, strict=True):
        artist.set(text=clipped(label), **PLAIN)
    legend.set_title(clipped(title))
    legend.get_title().set(fontsize="small", **PLAIN)


def legend_columns(items: Sequence[tuple[Artist, str]], ems: float) -> int:
    """How many of a legend's entries fit side by side."""
    entry = _HANDLE + LETTER * max(len(clipped(label)) for _, label in items)
    return max(1, min(len(items), int(ems / entry)))


def key_outside(ax: Axes, items: Sequence[tuple[Artist, str]], title: str) -> None:
    """A legend to the right of the axes or, where they are narrow, below them."""
    where: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
    if width_in_ems(ax) < NARROW:
        below_label = ScaledTranslation(0, -2.6 * em(), ax.figure.dpi_scale_trans)
        where = {
            "loc": "upper center",
            "bbox_to_anchor": (0.5, 0),
            "bbox_transform": ax.transAxes + below_label,
            "ncols": legend_columns(items, width_in_ems(ax)),
        }
    key(ax, items, title, handletextpad=0.3, handlelength=1.2, columnspacing=0.8, **where)


def keep_inside(ax: Axes) -> None:
    """Shrink axes until their labels and legend fit the figure, unless a layout engine will."""
    figure = ax.get_figure(root=True)
    if figure is None or figure.get_layout_engine() is not None:
        return
    ax.set_anchor("N")  # Any height that a fixed aspect leaves over goes to a legend below.
    room = ax.figure.bbox.padded(-0.3 * em() * figure.dpi)
    for _ in range(4):  # Ticks, and an aspect that is fixed, change with the size.
        ax.apply_aspect()
        used = ax.get_tightbbox() or ax.bbox
        box = ax.bbox
        low = box.p0 + (room.p0 - used.p0).clip(0)
        high = box.p1 - (used.p1 - room.p1).clip(0)
        if (high > low).all() and (high - low < box.size).any():
            ax.set_position(Bbox([low, high]).transformed(ax.figure.transSubfigure.inverted()))
