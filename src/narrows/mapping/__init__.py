"""The map: a reservoir, its readouts, and an autoencoder judged by how well they predict."""

from narrows.mapping._estimator import SeriesMap, build_view, fill_labels, place
from narrows.mapping._segment import Segments, segment

__all__ = ["Segments", "SeriesMap", "build_view", "fill_labels", "place", "segment"]
