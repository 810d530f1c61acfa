"""From a batch of series to their features: readouts, resonators, ordinal patterns and timing."""

from narrows.mapping.features._extractor import Block, DecoderTarget, FeatureExtractor
from narrows.mapping.features._resonators import FREQUENCIES
from narrows.mapping.features._timing import CYCLES, TIMING_BINS, flat_shapes

__all__ = [
    "CYCLES",
    "FREQUENCIES",
    "TIMING_BINS",
    "Block",
    "DecoderTarget",
    "FeatureExtractor",
    "flat_shapes",
]
