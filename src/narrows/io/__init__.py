"""Reading users' files into a long frame, and writing results safely."""

from narrows.io._blame import blaming
from narrows.io._find import Paths, common_name, find_files, format_of, series_names
from narrows.io._objects import from_arrow, from_tables
from narrows.io._plan import MOST_PERIODS, Plan
from narrows.io._read import read_files, reported
from narrows.io._write import atomic, check_rows, csv_text, write_table
from narrows.io.escape import escape
from narrows.io.facts import Facts, LongFrame
from narrows.io.inference import localize
from narrows.io.options import ReadOptions

__all__ = [
    "MOST_PERIODS",
    "Facts",
    "LongFrame",
    "Paths",
    "Plan",
    "ReadOptions",
    "atomic",
    "blaming",
    "check_rows",
    "common_name",
    "csv_text",
    "escape",
    "find_files",
    "format_of",
    "from_arrow",
    "from_tables",
    "localize",
    "read_files",
    "reported",
    "series_names",
    "write_table",
]
