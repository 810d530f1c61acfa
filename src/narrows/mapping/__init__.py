"""The map: a reservoir, its readouts, and an autoencoder judged by how well they predict."""

from narrows.mapping._estimator import SeriesMap, build_view, fitted_map, place
from narrows.mapping._segment import segment
from narrows.mapping.fitted import LabelSpreader, has_blank_classes
from narrows.mapping.segmentation import Segments

__all__ = [
    "LabelSpreader",
    "Segments",
    "SeriesMap",
    "build_view",
    "fitted_map",
    "has_blank_classes",
    "place",
    "segment",
]
