"""The map: a reservoir, its readouts, and an autoencoder judged by how well they predict."""

from narrows.mapping._estimator import SeriesMap, build_cluster_view, build_view, fitted_map, place
from narrows.mapping._segment import segment
from narrows.mapping.fitted import LabelSpreader, not_blank
from narrows.mapping.segmentation import Segments, check_segment_options

__all__ = [
    "LabelSpreader",
    "Segments",
    "SeriesMap",
    "build_cluster_view",
    "build_view",
    "check_segment_options",
    "fitted_map",
    "not_blank",
    "place",
    "segment",
]
