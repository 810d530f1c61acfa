"""From a fitted map to the plain results that `narrows.view` draws."""

from narrows.mapping.explore._labels import Labelling
from narrows.mapping.explore._measured import cluster_view
from narrows.mapping.explore._view import map_view

__all__ = ["Labelling", "cluster_view", "map_view"]
