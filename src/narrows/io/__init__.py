"""Reading users' files into a long frame, and writing results safely."""

from narrows.io._find import Paths, common_name, find_files, format_of, series_names
from narrows.io._read import blaming, from_arrow, from_tables, read_files, reported
from narrows.io._write import atomic, csv_text, write_table
from narrows.io.escape import escape
from narrows.io.inference import localize
from narrows.io.options import ReadOptions

__all__ = [
    "Paths",
    "ReadOptions",
    "atomic",
    "blaming",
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
