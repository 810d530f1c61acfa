"""Matplotlib figures. Imported only to draw one, so that a page never waits for Matplotlib."""

from narrows.view.figures._forecast import draw_forecast
from narrows.view.figures._map import MAP_SIZE, draw_map
from narrows.view.figures._timeline import draw_timeline, timeline_size

__all__ = ["MAP_SIZE", "draw_forecast", "draw_map", "draw_timeline", "timeline_size"]
