"""A `SeriesMap` of format 1, as one of format 2."""

from typing import Any

from numpy.typing import NDArray


def from_format1(
    meta: dict[str, Any], arrays: dict[str, NDArray]
) -> tuple[dict[str, Any], dict[str, NDArray]]:
    return meta, arrays
