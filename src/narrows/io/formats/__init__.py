"""Bytes to a table, a file a format."""

from narrows.io.formats._archives import array_to_long, read_npy, read_ts, read_tsf
from narrows.io.formats._fits import BAD_QUALITY, flat_frame, light_curve, read_fits, table_frame
from narrows.io.formats._text import COMPRESSED, read_text, read_workbook

__all__ = [
    "BAD_QUALITY",
    "COMPRESSED",
    "array_to_long",
    "flat_frame",
    "light_curve",
    "read_fits",
    "read_npy",
    "read_text",
    "read_ts",
    "read_tsf",
    "read_workbook",
    "table_frame",
]
