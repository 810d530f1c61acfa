"""The points of a map, a series or a window each, and the tables that describe them."""

from narrows.mapping.points._index import PointIndex
from narrows.mapping.points._placement import Placement, gather
from narrows.mapping.points._points import Points, check_channels
from narrows.mapping.points._traits import Traits

__all__ = ["Placement", "PointIndex", "Points", "Traits", "check_channels", "gather"]
