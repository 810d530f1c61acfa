"""Reading users' files into a long frame, and writing results safely."""

from narrows.data.files._find import find_files
from narrows.data.files._read import from_arrow, read, with_partitions
from narrows.data.files._write import atomic, write_table

__all__ = ["atomic", "find_files", "from_arrow", "read", "with_partitions", "write_table"]
