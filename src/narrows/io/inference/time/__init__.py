"""Which columns hold the time, and how it is spelled."""

from narrows.io.inference.time._columns import build_time, find_time, part_in
from narrows.io.inference.time._periods import SPELLED_OUT, part_named
from narrows.io.inference.time._spellings import localize, to_times

__all__ = [
    "SPELLED_OUT",
    "build_time",
    "find_time",
    "localize",
    "part_in",
    "part_named",
    "to_times",
]
