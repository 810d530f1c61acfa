"""Matplotlib figures. Imported only to draw one, so that a page never waits for Matplotlib."""

from narrows.view.figures._forecast import draw_forecast
from narrows.view.figures._map import MAP_SIZE, draw_map

__all__ = ["MAP_SIZE", "draw_forecast", "draw_map"]
