"""The alerts on a figure of a map: a ring around each, and the ids of the worst."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from narrows.view.content import ALERT, MapContent
from narrows.view.figures._style import PLAIN, clipped

_MOST_NAMED = 5
_NAME_LETTERS = 18
#: The room that a name takes, in shares of the axes' width and height.
_NAME_ROOM = (0.2, 0.05)


def _placed(content: MapContent) -> np.ndarray:
    alerts = content.alerts
    return alerts[np.isfinite(content.z[alerts]).all(axis=1)]


def ring_alerts(ax: Axes, content: MapContent, area: float) -> list[tuple[Line2D, str]]:
    """Ring them, around points of this `area`. Returns the legend's entry, if there are any."""
    count = len(content.alerts)
    if not count:
        return []
    rows = _placed(content)
    size = max(2.2 * np.sqrt(area), 6)
    (rings,) = ax.plot(*content.z[rows].T, "o", ms=size, mfc="none", mec=ALERT, mew=1.1, zorder=3)
    absent = f", {count - len(rows):,} not on the map" if len(rows) < count else ""
    return [(rings, f"alert ({count:,}{absent})")]


def name_alerts(ax: Axes, content: MapContent, at: np.ndarray) -> None:
    """Name the worst whose names have room. `at` has the points in shares of the axes."""
    named: list[int] = []
    for row in _placed(content)[:_MOST_NAMED]:
        if (np.abs(at[named] - at[row]) < _NAME_ROOM).all(axis=1).any():
            continue
        named.append(row)
        is_left = at[row, 0] < 0.5
        ax.annotate(
            clipped(str(content.ids[row]), _NAME_LETTERS),
            content.z[row],
            (7 if is_left else -7, 0),
            textcoords="offset points",
            ha="left" if is_left else "right",
            va="center",
            color=ALERT,
            fontsize="x-small",
            path_effects=[withStroke(linewidth=2, foreground="white")],
            **PLAIN,
        )
