"""What pages and figures both draw from: plain results, their colours and their text."""

from narrows.view.content._coloring import color_columns
from narrows.view.content._forecast import (
    Explanation,
    ForecastContent,
    Forecasts,
    Scores,
    Surprises,
    rows_to_draw,
)
from narrows.view.content._legend import (
    ALERT,
    CLASS_STYLES,
    MARKERS,
    ON_DARK,
    PALETTE,
    Legend,
    legend,
)
from narrows.view.content._light_curves import band_colors, observations, period_text
from narrows.view.content._map import (
    ClusterContent,
    DecoderGrid,
    MapAnswers,
    MapContent,
    MapDetails,
    Measured,
    Profiles,
    Windows,
)
from narrows.view.content._shorten import kept_rows, shorten
from narrows.view.content._text import (
    channel_names,
    counted,
    headline,
    text,
    time_name,
    time_text,
    wall_clock,
)
from narrows.view.content._timeline import TimelineContent

__all__ = [
    "ALERT",
    "CLASS_STYLES",
    "MARKERS",
    "ON_DARK",
    "PALETTE",
    "ClusterContent",
    "DecoderGrid",
    "Explanation",
    "ForecastContent",
    "Forecasts",
    "Legend",
    "MapAnswers",
    "MapContent",
    "MapDetails",
    "Measured",
    "Profiles",
    "Scores",
    "Surprises",
    "TimelineContent",
    "Windows",
    "band_colors",
    "channel_names",
    "color_columns",
    "counted",
    "headline",
    "kept_rows",
    "legend",
    "observations",
    "period_text",
    "rows_to_draw",
    "shorten",
    "text",
    "time_name",
    "time_text",
    "wall_clock",
]
