"""Which row and column of a table is what."""

from narrows.io.inference._columns import joined
from narrows.io.inference._decimals import decimal_shown
from narrows.io.inference._header import HEAD_ROWS, find_header, named_table
from narrows.io.inference._long import resolved, to_long
from narrows.io.inference._nested import table_to_long
from narrows.io.inference.time import localize

__all__ = [
    "HEAD_ROWS",
    "decimal_shown",
    "find_header",
    "joined",
    "localize",
    "named_table",
    "resolved",
    "table_to_long",
    "to_long",
]
