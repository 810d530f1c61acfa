"""From raw values to what the reservoir reads: screened, standardised, and bridged over gaps."""

from narrows.mapping.series._batch import SeriesBatch
from narrows.mapping.series._screening import (
    CONSTANT,
    EMPTY,
    MIN_PAIRS,
    MIN_TIMED_PAIRS,
    MOSTLY,
    OK,
    SHORT,
    STATUSES,
)
from narrows.mapping.series._spans import Spans, with_gaps
from narrows.mapping.series._summary import Summary, summarize

__all__ = [
    "CONSTANT",
    "EMPTY",
    "MIN_PAIRS",
    "MIN_TIMED_PAIRS",
    "MOSTLY",
    "OK",
    "SHORT",
    "STATUSES",
    "SeriesBatch",
    "Spans",
    "Summary",
    "summarize",
    "with_gaps",
]
