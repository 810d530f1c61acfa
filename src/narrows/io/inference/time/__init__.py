"""Which columns hold the time, and how it is spelled."""

from narrows.io.inference.time._build import build_time
from narrows.io.inference.time._columns import find_time, part_in
from narrows.io.inference.time._periods import SPELLED_OUT, longer_periods, part_named
from narrows.io.inference.time._spellings import to_times
from narrows.io.inference.time._zones import localize

__all__ = [
    "SPELLED_OUT",
    "build_time",
    "find_time",
    "localize",
    "longer_periods",
    "part_in",
    "part_named",
    "to_times",
]
