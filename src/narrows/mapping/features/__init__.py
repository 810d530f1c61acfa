"""From the values of a series to its features: readouts, resonators and the rest."""

from narrows.mapping.features._batch import MIN_PAIRS, OK, SHORT, STATUSES, SeriesBatch, Spans
from narrows.mapping.features._extractor import DecoderTarget, FeatureExtractor, supported_lags
from narrows.mapping.features._readouts import MAX_DIRECTIONS, ReadoutBasis
from narrows.mapping.features._reservoir import Reservoir, run

__all__ = [
    "MAX_DIRECTIONS",
    "MIN_PAIRS",
    "OK",
    "SHORT",
    "STATUSES",
    "DecoderTarget",
    "FeatureExtractor",
    "ReadoutBasis",
    "Reservoir",
    "SeriesBatch",
    "Spans",
    "run",
    "supported_lags",
]
