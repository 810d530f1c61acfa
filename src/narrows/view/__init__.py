"""Pages and figures of plain results. Nothing here knows an estimator."""

from narrows.view._atlas import Atlas, Decoded, Details, Windows
from narrows.view._fans import Fans
from narrows.view._outlook import Outlook, Scores, Surprises
from narrows.view._page import Page
from narrows.view._scene import headline

__all__ = [
    "Atlas",
    "Decoded",
    "Details",
    "Fans",
    "Outlook",
    "Page",
    "Scores",
    "Surprises",
    "Windows",
    "headline",
]
