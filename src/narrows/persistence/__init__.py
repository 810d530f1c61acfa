"""Model files: the container, today's format by named fields, and migrations from older ones."""

from narrows.persistence._container import FORMAT, Stored
from narrows.persistence._files import locked, read, write
from narrows.persistence._ids import pack_ids, unpack_ids
from narrows.persistence._panels import pack_panel, unpack_panel

__all__ = [
    "FORMAT",
    "Stored",
    "locked",
    "pack_ids",
    "pack_panel",
    "read",
    "unpack_ids",
    "unpack_panel",
    "write",
]
