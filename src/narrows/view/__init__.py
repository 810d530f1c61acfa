"""Pages and figures of plain results. Nothing here knows an estimator."""

from narrows.view._views import ForecastView, MapView, TimelineView
from narrows.view.content import (
    DecoderGrid,
    Explanation,
    Forecasts,
    MapAnswers,
    MapDetails,
    Scores,
    Surprises,
    Windows,
    color_columns,
    counted,
    headline,
    rows_to_draw,
)
from narrows.view.pages import Page

__all__ = [
    "DecoderGrid",
    "Explanation",
    "ForecastView",
    "Forecasts",
    "MapAnswers",
    "MapDetails",
    "MapView",
    "Page",
    "Scores",
    "Surprises",
    "TimelineView",
    "Windows",
    "color_columns",
    "counted",
    "headline",
    "rows_to_draw",
]
