"""Arrays and text on their way into a page, where ``scripts/common/store.js`` reads them."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from narrows.data import offsets_of


def ragged(values: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
    """Rows of unequal length: row ``i`` is the next ``counts[i]`` of ``values``, flattened."""
    width = int(np.prod(values.shape[1:]))
    offsets = offsets_of(counts) * width
    return {"values": values.ravel(), "offsets": offsets.astype(np.int32)}


def pack(content: Mapping[str, Any]) -> str:
    """Compress nested lists, dictionaries and arrays into Base64, which no text can break out of.

    The bytes are the length of a JSON header, the header, and then each array that it points to.
    """
    body = bytearray()

    def refer(array: np.ndarray) -> dict[str, Any]:
        start = len(body)
        body.extend(array.tobytes())
        return {"$array": array.dtype.name, "start": start, "stop": len(body)}

    header = json.dumps(content, default=refer, allow_nan=False).encode()
    packed = zlib.compress(len(header).to_bytes(4, "little") + header + body, level=1)
    return base64.b64encode(packed).decode()
