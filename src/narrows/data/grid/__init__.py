"""The rows of a long frame, sorted into series and put on an even grid."""

from narrows.data.grid._cadence import Grid, find_grid, grid_at, grid_of_events
from narrows.data.grid._rates import at_one_rate
from narrows.data.grid._regular import binned, on_grid, refuse_strays
from narrows.data.grid._rows import Rows, finite, read_rows

__all__ = [
    "Grid",
    "Rows",
    "at_one_rate",
    "binned",
    "find_grid",
    "finite",
    "grid_at",
    "grid_of_events",
    "on_grid",
    "read_rows",
    "refuse_strays",
]
