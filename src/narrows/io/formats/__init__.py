"""Bytes to a table, a file a format."""

from narrows.io.formats._archives import (
    array_to_long,
    read_npy,
    read_ts,
    read_tsf,
    seems_transposed,
)
from narrows.io.formats._arrow import (
    count_values,
    folder_values,
    open_parquet,
    read_json,
    read_parquet,
    typed_table,
    with_folders,
)
from narrows.io.formats._bytes import COMPRESSED, Text, are_utf8, as_utf8, load_bytes
from narrows.io.formats._fits import BAD_QUALITY, flat_frame, light_curve, read_fits, table_frame
from narrows.io.formats._hats import hats_pixels
from narrows.io.formats._text import Dialect, find_dialect, parse_text
from narrows.io.formats._wav import read_wav
from narrows.io.formats._workbook import read_workbook, result_header

__all__ = [
    "BAD_QUALITY",
    "COMPRESSED",
    "Dialect",
    "Text",
    "are_utf8",
    "array_to_long",
    "as_utf8",
    "count_values",
    "find_dialect",
    "flat_frame",
    "folder_values",
    "hats_pixels",
    "light_curve",
    "load_bytes",
    "open_parquet",
    "parse_text",
    "read_fits",
    "read_json",
    "read_npy",
    "read_parquet",
    "read_ts",
    "read_tsf",
    "read_wav",
    "read_workbook",
    "result_header",
    "seems_transposed",
    "table_frame",
    "typed_table",
    "with_folders",
]
