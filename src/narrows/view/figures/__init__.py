"""Matplotlib figures. Imported only to draw one, so that a page never waits for Matplotlib."""

from narrows.view.figures._clusters import draw_clusters
from narrows.view.figures._forecast import draw_forecast
from narrows.view.figures._map import draw_map, map_size
from narrows.view.figures._timeline import draw_timeline, timeline_size

__all__ = [
    "draw_clusters",
    "draw_forecast",
    "draw_map",
    "draw_timeline",
    "map_size",
    "timeline_size",
]
