"""What pages and figures both draw from: plain results, their colours and their text."""

from narrows.view.content._coloring import color_columns
from narrows.view.content._forecast import (
    ForecastContent,
    Forecasts,
    Scores,
    Surprises,
    rows_to_draw,
)
from narrows.view.content._legend import MARKERS, NOVELTY_EDGES, Legend, legend
from narrows.view.content._light_curves import band_colors, observations, period_text
from narrows.view.content._map import DecoderGrid, MapContent, MapDetails, Windows
from narrows.view.content._shorten import shorten
from narrows.view.content._text import headline, text, time_text, wall_clock

__all__ = [
    "MARKERS",
    "NOVELTY_EDGES",
    "DecoderGrid",
    "ForecastContent",
    "Forecasts",
    "Legend",
    "MapContent",
    "MapDetails",
    "Scores",
    "Surprises",
    "Windows",
    "band_colors",
    "color_columns",
    "headline",
    "legend",
    "observations",
    "period_text",
    "rows_to_draw",
    "shorten",
    "text",
    "time_text",
    "wall_clock",
]
