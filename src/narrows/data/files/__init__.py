"""Reading users' files into a long frame, and writing results safely."""

from narrows.data.files._escape import escape
from narrows.data.files._find import find_files
from narrows.data.files._read import from_arrow, read, series_names, with_partitions
from narrows.data.files._write import atomic, csv_text, write_table

__all__ = [
    "atomic",
    "csv_text",
    "escape",
    "find_files",
    "from_arrow",
    "read",
    "series_names",
    "with_partitions",
    "write_table",
]
