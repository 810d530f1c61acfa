"""The look that all figures share, set on each artist and never in Matplotlib's settings."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

INK, QUIET, RULE, BLUE, AMBER = "#1d2530", "#667080", "#e8eaed", "#0072b2", "#c98500"
#: For any text that may be a user's, so that ``$x$`` is not set as mathematics.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


def clipped(name: object, most: int = 40) -> str:
    """A name on one line, with its middle left out if it is too long for a figure."""
    name = " ".join(str(name).split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def frame(ax: Axes, xlabel: object, ylabel: object, title: str = "") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(QUIET)
    ax.tick_params(color=QUIET, labelsize=8)
    ax.set_xlabel(clipped(xlabel), fontsize=9, **PLAIN)
    ax.set_ylabel(clipped(ylabel), fontsize=9, **PLAIN)
    ax.set_title(title, loc="left", fontsize=10, **PLAIN)


def date_axis(ax: Axes) -> None:
    # The times are already those of the wall clock, which no zone setting may shift.
    locator = AutoDateLocator(tz="UTC", minticks=3, maxticks=8)
    ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, "UTC"))


def key(
    on: Axes | Figure, items: Sequence[tuple[Artist, str]], title: str = "", **where: Any
) -> None:
    """Add a legend. Labels go in afterwards, since Matplotlib may drop one such as ``_a``."""
    handles = [handle for handle, _ in items]
    legend = on.legend(
        handles, [""] * len(items), frameon=False, fontsize=8, alignment="left", **where
    )
    for artist, (_, label) in zip(legend.get_texts(), items, strict=True):
        artist.set(text=clipped(label), **PLAIN)
    legend.set_title(clipped(title))
    legend.get_title().set(fontsize=9, **PLAIN)
