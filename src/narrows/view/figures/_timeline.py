"""Regimes as a coloured timeline, with a lane for each recording."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.dates import date2num
from matplotlib.patches import Patch

from narrows.data import Panel
from narrows.view.content import PALETTE, TimelineContent, shorten, wall_clock
from narrows.view.figures._style import (
    INK,
    PLAIN,
    clipped,
    date_axis,
    em,
    figure_width,
    frame,
    keep_inside,
    key_outside,
    time_label,
)

_LANES = 16
_CHANNELS = 4
_POINTS = 3_000
_COLORS = [color for row in PALETTE for color in row if color != "#222222"]
_HEIGHT = 0.42
_SHADE = 0.4


def timeline_size(content: TimelineContent) -> tuple[float, float]:
    return figure_width(), em() * (10 + min(9 * len(content.panel), 3.6 * _LANES))


def draw_timeline(ax: Axes, content: TimelineContent) -> None:
    panel = content.panel
    cuts = np.bincount(content.series)
    shown = np.sort(np.argsort(-cuts, kind="stable")[:_LANES])
    for lane, series in enumerate(shown):
        own = content.series == series
        starts, stops = (
            _times(panel, series, at[own]) for at in (content.firsts, content.lasts + 1)
        )
        low = lane - _HEIGHT
        high = lane + _HEIGHT
        boxes = [
            [(a, low), (a, high), (b, high), (b, low)] for a, b in zip(starts, stops, strict=True)
        ]
        colors = [_COLORS[regime % len(_COLORS)] for regime in content.regimes[own]]
        ax.add_collection(PolyCollection(boxes, facecolors=colors, alpha=_SHADE, lw=0))
        _values(ax, panel, series, lane)
    ax.set_yticks(range(len(shown)), [clipped(name, 24) for name in panel.ids[shown]], **PLAIN)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.margins(x=0)
    title = clipped(content.title, 60)
    if len(shown) < len(panel):
        title += f" (the {len(shown)} of {len(panel):,} recordings with the most segments)"
    frame(ax, time_label(panel, wall_clock(panel.stamps(shown, 0)).min()), "", title.strip())
    if panel.dated:
        date_axis(ax)
    count = content.regimes[np.isin(content.series, shown)].max() + 1
    items = [
        (
            Patch(color=color, alpha=_SHADE, lw=0),
            ", ".join(map(str, range(count)[k :: len(_COLORS)])),
        )
        for k, color in enumerate(_COLORS[:count])
    ]
    heading = "regime" if len(shown) == 1 else "regime, in each"
    key_outside(ax, items, heading)
    keep_inside(ax)


def _times(panel: Panel, series: int, positions: np.ndarray) -> np.ndarray:
    times = wall_clock(panel.stamps(series, positions))
    if panel.dated:
        return date2num(times)
    return np.asarray(times, dtype=float)


def _values(ax: Axes, panel: Panel, series: int, lane: int) -> None:
    """The first few channels, one below another, each scaled to its share of the lane."""
    values = panel.values[panel.offsets[series] : panel.offsets[series + 1], :_CHANNELS]
    short = shorten(values, np.array([0, len(values)]), _POINTS)[0]
    times = _times(panel, series, np.linspace(0, len(values) - 1, len(short)).astype(int))
    height = 2 * _HEIGHT / short.shape[1]
    for channel, y in enumerate(short.T):
        if not np.isnan(y).all():
            low = np.nanmin(y)
            high = np.nanmax(y)
            y = (y - (low + high) / 2) / ((high - low) or 1)
            ax.plot(times, lane - _HEIGHT + height * (channel + 0.5 - 0.9 * y), color=INK, lw=0.35)
