"""Interactive pages: their data, and the HTML, styles and scripts that show it."""

from narrows.view.pages._changes import changes_page
from narrows.view.pages._forecast import forecast_page
from narrows.view.pages._map import map_page
from narrows.view.pages._page import Page

__all__ = ["Page", "changes_page", "forecast_page", "map_page"]
