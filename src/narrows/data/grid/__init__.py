"""The rows of a long frame, sorted into series and put on an even grid."""

from narrows.data.grid._anchors import fitting_anchors
from narrows.data.grid._cells import finite
from narrows.data.grid._even import evened
from narrows.data.grid._rates import at_one_rate
from narrows.data.grid._regular import binned, count_years
from narrows.data.grid._rows import Rows, read_rows

__all__ = [
    "Rows",
    "at_one_rate",
    "binned",
    "count_years",
    "evened",
    "finite",
    "fitting_anchors",
    "read_rows",
]
