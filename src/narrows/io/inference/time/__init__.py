"""Which columns hold the time, and how it is spelled."""

from narrows.io.inference.time._build import Times, build_time, with_fiscal_years
from narrows.io.inference.time._columns import find_time, part_in
from narrows.io.inference.time._cycles import ORDERED_ROWS, past_midnight, running_on
from narrows.io.inference.time._months import in_english
from narrows.io.inference.time._orders import swapped_back, with_one_order
from narrows.io.inference.time._periods import SPELLED_OUT, longer_periods, part_named
from narrows.io.inference.time._spellings import are_minutes, durations, to_times
from narrows.io.inference.time._zones import localize

__all__ = [
    "ORDERED_ROWS",
    "SPELLED_OUT",
    "Times",
    "are_minutes",
    "build_time",
    "durations",
    "find_time",
    "in_english",
    "localize",
    "longer_periods",
    "part_in",
    "part_named",
    "past_midnight",
    "running_on",
    "swapped_back",
    "to_times",
    "with_fiscal_years",
    "with_one_order",
]
