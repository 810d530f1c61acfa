"""Pages and figures of plain results. Nothing here knows an estimator."""

from narrows.view._views import ClusterView, ForecastView, MapView, TimelineView
from narrows.view.content import (
    ClusterContent,
    DecoderGrid,
    Explanation,
    Forecasts,
    MapAnswers,
    MapDetails,
    Measured,
    Profiles,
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
    "ClusterContent",
    "ClusterView",
    "DecoderGrid",
    "Explanation",
    "ForecastView",
    "Forecasts",
    "MapAnswers",
    "MapDetails",
    "MapView",
    "Measured",
    "Page",
    "Profiles",
    "Scores",
    "Surprises",
    "TimelineView",
    "Windows",
    "color_columns",
    "counted",
    "headline",
    "rows_to_draw",
]
