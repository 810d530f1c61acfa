"""From a fitted map to the plain results that `narrows.view` draws."""

from narrows.mapping.explore._view import map_view

__all__ = ["map_view"]
