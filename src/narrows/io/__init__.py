"""Reading users' files into a long frame, and writing results safely."""

from narrows.io._find import find_files
from narrows.io._read import from_arrow, from_tables, read, series_names, with_partitions
from narrows.io._write import atomic, csv_text, write_table
from narrows.io.escape import escape

__all__ = [
    "atomic",
    "csv_text",
    "escape",
    "find_files",
    "from_arrow",
    "from_tables",
    "read",
    "series_names",
    "with_partitions",
    "write_table",
]
