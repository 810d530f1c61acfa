"""Which row and column of a table is what."""

from narrows.io.inference._columns import joined, noted
from narrows.io.inference._header import Row, find_header, name_columns
from narrows.io.inference._long import resolved, to_long
from narrows.io.inference._nested import table_to_long

__all__ = [
    "Row",
    "find_header",
    "joined",
    "name_columns",
    "noted",
    "resolved",
    "table_to_long",
    "to_long",
]
