"""Which columns hold the time, and how it is spelled."""

from narrows.io.inference.time._build import Times, build_time, in_order
from narrows.io.inference.time._columns import find_time, part_in
from narrows.io.inference.time._months import in_english
from narrows.io.inference.time._orders import swapped_back, with_one_order
from narrows.io.inference.time._periods import SPELLED_OUT, longer_periods, part_named
from narrows.io.inference.time._spellings import durations, to_times
from narrows.io.inference.time._zones import localize

__all__ = [
    "SPELLED_OUT",
    "Times",
    "build_time",
    "durations",
    "find_time",
    "in_english",
    "in_order",
    "localize",
    "longer_periods",
    "part_in",
    "part_named",
    "swapped_back",
    "to_times",
    "with_one_order",
]
