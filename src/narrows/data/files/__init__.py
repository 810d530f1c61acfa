"""Reading users' files into a long frame, and writing results safely."""

from narrows.data.files._write import atomic, write_table

__all__ = ["atomic", "write_table"]
