"""From the values of a series to its features: readouts, resonators and the rest."""

from narrows.mapping.features._batch import (
    CONSTANT,
    EMPTY,
    MIN_PAIRS,
    MIN_TIMED_PAIRS,
    OK,
    SHORT,
    STATUSES,
    SeriesBatch,
    Spans,
)
from narrows.mapping.features._extractor import (
    Block,
    DecoderTarget,
    FeatureExtractor,
    supported_lags,
)
from narrows.mapping.features._readouts import MAX_DIRECTIONS, ReadoutBasis
from narrows.mapping.features._reservoir import Reservoir, advance
from narrows.mapping.features._resonators import FREQUENCIES
from narrows.mapping.features._summary import Summary, summarize
from narrows.mapping.features._timing import TIMING_BINS

__all__ = [
    "CONSTANT",
    "EMPTY",
    "FREQUENCIES",
    "MAX_DIRECTIONS",
    "MIN_PAIRS",
    "MIN_TIMED_PAIRS",
    "OK",
    "SHORT",
    "STATUSES",
    "TIMING_BINS",
    "Block",
    "DecoderTarget",
    "FeatureExtractor",
    "ReadoutBasis",
    "Reservoir",
    "SeriesBatch",
    "Spans",
    "Summary",
    "advance",
    "summarize",
    "supported_lags",
]
