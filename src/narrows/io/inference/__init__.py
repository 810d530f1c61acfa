"""Which row and column of a table is what."""

from narrows.io.inference._columns import joined
from narrows.io.inference._decimals import find_decimal
from narrows.io.inference._header import HEAD_ROWS, find_header, named_table
from narrows.io.inference._long import resolved, to_long
from narrows.io.inference._nested import table_to_long
from narrows.io.inference.time import localize, swapped_back

__all__ = [
    "HEAD_ROWS",
    "find_decimal",
    "find_header",
    "joined",
    "localize",
    "named_table",
    "resolved",
    "swapped_back",
    "table_to_long",
    "to_long",
]
