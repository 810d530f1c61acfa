"""Pages and figures of plain results. Nothing here knows an estimator."""

from narrows.view._chart import Chart, Decoded, Details, Windows
from narrows.view._coloring import color_columns
from narrows.view._fans import Fans
from narrows.view._outlook import Outlook, Scores, Surprises, rows_to_draw
from narrows.view._page import Page
from narrows.view._scene import headline

__all__ = [
    "Chart",
    "Decoded",
    "Details",
    "Fans",
    "Outlook",
    "Page",
    "Scores",
    "Surprises",
    "Windows",
    "color_columns",
    "headline",
    "rows_to_draw",
]
